import math
from itertools import groupby, product

import numpy as np
import pytest

from scrubline.analysis.decoding import PhasePrior, decode


def score(path, evidence, prior):
    segments = [(phase, len(list(group))) for phase, group in groupby(path)]
    total = prior.first[path[0]] + prior.last[path[-1]] + sum(evidence[n, phase] for n, phase in enumerate(path))
    for number, (phase, length) in enumerate(segments):
        deviation = prior.log_seconds_deviation[phase]
        z = (math.log(length) - prior.log_seconds_mean[phase]) / deviation
        if number in (0, len(segments) - 1):
            total += math.log(math.erfc(z / 2**0.5) / 2)
        else:
            total += -z * z / 2 - math.log(length * deviation * math.tau**0.5)
        if number:
            total += prior.transitions[segments[number - 1][0], phase]
    return total


@pytest.mark.parametrize("seed", range(12))
def test_decoding_finds_the_best_of_all_paths(seed):
    rng = np.random.default_rng(seed)
    transitions = np.where(np.eye(3), -1e9, rng.normal(size=(3, 3)))
    prior = PhasePrior(rng.normal(size=3), rng.normal(size=3), transitions, rng.random(3), rng.random(3) + 0.3)
    evidence = rng.normal(scale=3, size=(1 + seed % 7, 3))
    best = max(product(range(3), repeat=len(evidence)), key=lambda path: score(path, evidence, prior))
    assert tuple(decode(evidence, 1, prior)) == best
