"""Semi-Markov decoding: the likeliest run of phases, given each moment's evidence and their usual order and length."""

from __future__ import annotations

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.floating]


@dataclass(frozen=True)
class PhasePrior:
    first: Floats
    """(phases,) log-probability of a recording starting in each."""
    last: Floats
    transitions: Floats
    """(from, to) log-probabilities."""
    log_seconds_mean: Floats
    log_seconds_deviation: Floats


def decode(evidence: Floats, step_seconds: float, prior: PhasePrior) -> NDArray[np.intp]:
    """`evidence` is (steps, phases) log-likelihoods. Returns the phase at each step.

    A recording may start or stop in the middle of a phase, so its first and last phase pay only for lasting at least
    as long as they do.
    """
    steps, phases = evidence.shape
    seconds = np.arange(1, steps + 1)[:, None] * step_seconds
    deviations = (np.log(seconds) - prior.log_seconds_mean) / prior.log_seconds_deviation
    exactly = -0.5 * deviations**2 - np.log(seconds * prior.log_seconds_deviation * math.tau**0.5 / step_seconds)
    at_least = np.log(np.vectorize(math.erfc)(deviations / 2**0.5) / 2 + 1e-300)

    total = np.vstack([np.zeros(phases), evidence.cumsum(0)])
    entering = np.empty((steps, phases))  # The best score of all before a phase that starts here, less total[here].
    entering[0] = prior.first
    came_from = np.zeros((steps + 1, phases), np.intp)
    began = np.zeros((steps + 1, phases), np.intp)
    for end in range(1, steps + 1):
        by_start = entering[:end] + (at_least if end == steps else exactly)[end - 1 :: -1]
        by_start[0] = entering[0] + at_least[end - 1]
        began[end] = by_start.argmax(0)
        ending = by_start[began[end], np.arange(phases)] + total[end]
        if end < steps:
            onward = ending[:, None] + prior.transitions
            came_from[end] = onward.argmax(0)
            entering[end] = onward.max(0) - total[end]

    path = np.empty(steps, np.intp)
    end, phase = steps, (ending + prior.last).argmax()
    while end:
        start = began[end, phase]
        path[start:end] = phase
        end, phase = start, came_from[start, phase]
    return path
