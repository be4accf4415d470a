import math
from itertools import groupby, product

import numpy as np
import pytest

from scrubline.analysis import decoding
from scrubline.analysis.decoding import decode
from scrubline.analysis.phases import NO_LABEL, find_labels
from scrubline.domain.intervals import SECOND
from scrubline.learning.segmenter_parts import fit_prior
from scrubline.models.segmenter import Decoding, Prior


def score(path, evidence, support, prior):
    segments = [(phase, len(list(group))) for phase, group in groupby(path)]
    total = prior.first[path[0]] + prior.last[path[-1]] + sum(evidence[n, phase] for n, phase in enumerate(path))
    start = 0
    for number, (phase, length) in enumerate(segments):
        total += support[start : (start := start + length), phase].max()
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
    prior = Prior(rng.normal(size=3), rng.normal(size=3), transitions, rng.random(3), rng.random(3) + 0.3)
    evidence, support = rng.normal(scale=3, size=(2, 1 + seed % 7, 3))
    best = max(product(range(3), repeat=len(evidence)), key=lambda path: score(path, evidence, support, prior))
    assert tuple(decode(evidence, support, 1, prior)) == best


USUAL = Decoding(fit_prior([np.repeat(range(5), 60)] * 40, SECOND, "abcde"), np.eye(5), 4.5)


def decoded(order, lengths, in_view=None):
    truth = np.repeat(order, lengths)
    in_view = np.ones(len(truth), bool) if in_view is None else in_view
    return find_labels(USUAL, 0.01 + 0.95 * np.eye(5)[truth], in_view, SECOND), truth


@pytest.mark.parametrize(
    ("order", "lengths"),
    [
        ([2, 3, 4], 60),
        ([0, 1], 60),
        ([3], 10),
        ([0, 1, 3, 4], 60),
        ([0, 1, 2, 1, 2, 3, 4], 80),
        ([0, 1, 2, 3, 4], [60, 900, 60, 60, 60]),
    ],
    ids=["starts late", "stops early", "an excerpt", "skips", "repeats", "runs long"],
)
def test_forty_cases_in_the_usual_order_do_not_outvote_the_picture(order, lengths):
    path, truth = decoded(order, lengths)
    assert [phase for phase, _ in groupby(path)] == order
    assert (path == truth).mean() > 0.98


def test_a_phase_may_outlast_the_decoders_window(monkeypatch):
    monkeypatch.setattr(decoding, "LONGEST_STEPS", 100)
    path, truth = decoded([0, 1, 2], [60, 450, 60])
    assert path.tolist() == truth.tolist()


def test_a_long_absence_has_no_phase_and_a_short_one_keeps_it():
    in_view = np.repeat([True, False, True, False, True], [20, 10, 60, 120, 30])
    path, _ = decoded([0, 1], [60, 180], in_view)
    assert [(phase, len(list(run))) for phase, run in groupby(path)] == [(0, 60), (1, 30), (NO_LABEL, 120), (1, 30)]
