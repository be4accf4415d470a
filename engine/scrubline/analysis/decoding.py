"""Semi-Markov decoding: the likeliest run of labels, given each moment's evidence and their usual order and length."""

from __future__ import annotations

import math

import numpy as np

from scrubline.models.algebra import Floats, Labels
from scrubline.models.segmenter import Prior

LONGEST_STEPS = 2048
CONTINUING = -15.0
"""A stretch of more than `LONGEST_STEPS` is decoded as several, at this log-probability each. So time is linear."""


def decode(evidence: Floats, support: Floats, step_seconds: float, prior: Prior) -> Labels:
    """The label at each step. A stretch scores the sum of its `evidence` and the best of its `support`.

    Both are (steps, labels). A recording may start or stop in the middle of a phase, so its first and last stretch pay
    only for lasting at least as long as they do.
    """
    steps, labels = evidence.shape
    seconds = np.arange(1, min(steps, LONGEST_STEPS) + 1)[:, None] * step_seconds
    deviations = (np.log(seconds) - prior.log_seconds_mean) / prior.log_seconds_deviation
    exactly = -0.5 * deviations**2 - np.log(seconds * prior.log_seconds_deviation * math.tau**0.5 / step_seconds)
    at_least = np.log(np.vectorize(math.erfc)(deviations / 2**0.5) / 2 + 1e-300)
    transitions = np.where(np.eye(labels), CONTINUING if steps > LONGEST_STEPS else -np.inf, prior.transitions)

    total = np.vstack([np.zeros(labels), evidence.cumsum(0)])
    entering = np.empty((steps, labels))  # The best score of all before a stretch that starts here, less total[here].
    entering[0] = prior.first
    best_support = support.astype(float)  # From each start up to `end`.
    came_from, began = np.zeros((2, steps + 1, labels), np.intp)
    every = np.arange(labels)
    for end in range(1, steps + 1):
        starts = slice(max(0, end - LONGEST_STEPS), end)
        np.maximum(best_support[starts], support[end - 1], out=best_support[starts])
        by_start = entering[starts] + (at_least if end == steps else exactly)[end - starts.start - 1 :: -1]
        if not starts.start:
            by_start[0] = entering[0] + at_least[end - 1]
        by_start += best_support[starts]
        best = by_start.argmax(0)
        began[end], ending = starts.start + best, by_start[best, every] + total[end]
        if end < steps:
            onward = ending[:, None] + transitions
            came_from[end] = onward.argmax(0)
            entering[end] = onward.max(0) - total[end]

    path = np.empty(steps, np.intp)
    end, label = steps, (ending + prior.last).argmax()
    while end:
        start = began[end, label]
        path[start:end] = label
        end, label = start, came_from[start, label]
    return path
