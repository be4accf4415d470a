"""Unnamed scenes: the stretches between the clearest changes in the picture."""

from __future__ import annotations

from itertools import pairwise

import numpy as np

from scrubline.domain.intervals import SECOND
from scrubline.domain.spans import Entry, Origin, Span, Track
from scrubline.models.algebra import Floats

WINDOW_US = 20 * SECOND
SHORTEST_US = 10 * SECOND
LEAST_CHANGE = 0.02
"""In cosine distance between the mean picture before a cut and after it."""


def scene_spans(looks: Floats, step_us: int, end_us: int, origin: Origin) -> list[Span]:
    """`looks` is (steps, width) unit vectors. Scenes of a long recording are longer, so that they stay few."""
    steps, window = len(looks), WINDOW_US // step_us
    shortest = max(SHORTEST_US // step_us, steps // 50)
    changes = np.zeros(steps)
    for step in range(shortest, steps - shortest + 1):
        before, after = looks[max(0, step - window) : step].mean(0), looks[step : step + window].mean(0)
        changes[step] = 1 - before @ after / np.linalg.norm(before) / np.linalg.norm(after)

    cuts = [0, end_us]
    for step in np.flatnonzero(changes >= LEAST_CHANGE).tolist():
        start = max(0, step - shortest)
        if start + changes[start : step + shortest].argmax() == step:
            cuts.append(step * step_us)
    return [
        Span(Track.SCENES, start, end, Entry(f"scene {number}"), origin)
        for number, (start, end) in enumerate(pairwise(sorted(cuts)), 1)
    ]
