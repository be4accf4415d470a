"""A small convolutional head that draws a box round each instrument's working end."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from scrubline.models.algebra import Floats, linear, sigmoid
from scrubline.models.frames import REGION_GRID

CENTRES = (np.indices((REGION_GRID, REGION_GRID))[::-1].reshape(2, -1).T.astype(np.float32) + 0.5) / REGION_GRID
"""(regions, 2): x and y."""
USUAL_SIZE = 0.3
SAME_OBJECT = 0.4
"""Regions whose boxes overlap this much have seen the same thing."""


def overlaps(one: Floats, other: Floats) -> Floats:
    """Intersection over union of boxes in the last axis. The other axes broadcast."""
    shared = (np.minimum(one[..., 2:], other[..., 2:]) - np.maximum(one[..., :2], other[..., :2])).clip(0).prod(-1)
    union = (one[..., 2:] - one[..., :2]).prod(-1) + (other[..., 2:] - other[..., :2]).prod(-1) - shared
    return np.asarray(shared / np.maximum(union, 1e-9))


@dataclass(frozen=True)
class BoxHead:
    instruments: list[str]
    projection: Floats
    """(width + 1, channels)"""
    places: Floats
    """(regions, channels)"""
    convolutions: list[Floats]
    """(channels * 3 * 3 + 1, channels), each added to its input."""
    answers: Floats
    """(channels + 1, instruments * 5): the logit of being at the centre, the way to it in regions, and the log size."""

    def find(self, regions: Floats) -> tuple[Floats, Floats]:
        """The clearest of each instrument: (frames, instruments) scores, and boxes in fractions of the picture."""
        answers = self.answer(regions).transpose(0, 2, 1, 3)  # (frames, instruments, regions, 5)
        centres, sizes = CENTRES + answers[..., 1:3] / REGION_GRID, USUAL_SIZE * np.exp(answers[..., 3:].clip(-4, 2))
        scores, boxes = sigmoid(answers[..., 0]), np.concatenate([centres - sizes / 2, centres + sizes / 2], -1)
        best = np.take_along_axis(boxes, scores.argmax(-1)[..., None, None], 2)
        votes = (scores**2 + 1e-12) * (overlaps(boxes, best) >= SAME_OBJECT)
        agreed = (votes[..., None] * boxes).sum(2) / votes.sum(2, keepdims=True)
        return scores.max(-1), agreed.clip(0, 1)

    def answer(self, regions: Floats) -> Floats:
        """(frames, regions, instruments, 5)"""
        hidden = linear(self.projection, regions) + self.places
        for convolution in self.convolutions:
            grid = hidden.clip(0).reshape(len(hidden), REGION_GRID, REGION_GRID, hidden.shape[2])
            around = sliding_window_view(np.pad(grid, ((0, 0), (1, 1), (1, 1), (0, 0))), (3, 3), (1, 2))
            hidden += linear(convolution, around.reshape(*hidden.shape[:2], len(convolution) - 1))
        return linear(self.answers, hidden.clip(0)).reshape(*hidden.shape[:2], len(self.instruments), 5)
