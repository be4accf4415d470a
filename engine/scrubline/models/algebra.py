"""The few operations that the small heads are made of."""

from __future__ import annotations

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.floating]
Mask = NDArray[np.bool_]
Labels = NDArray[np.intp]


def linear(matrix: Floats, inputs: Floats) -> Floats:
    """`matrix` has its bias in the last row."""
    rows: Floats = inputs.reshape(-1, inputs.shape[-1]) @ matrix[:-1] + matrix[-1]
    return rows.reshape(*inputs.shape[:-1], matrix.shape[1])


def unstandardised(weights: Floats, bias: Floats | float, mean: Floats, deviation: Floats) -> Floats:
    """The matrix for `linear` that does to raw inputs what `weights` and `bias` do to standardised ones."""
    scaled = weights / deviation[:, None]
    return np.vstack([scaled, bias - mean @ scaled]).astype(np.float32)


def softmax(logits: Floats) -> Floats:
    weights: Floats = np.exp(logits - logits.max(-1, keepdims=True))
    weights /= weights.sum(-1, keepdims=True)
    return weights


def sigmoid(logits: Floats) -> Floats:
    return np.asarray((1 + np.tanh(logits / 2)) / 2)


def logit(probabilities: Floats) -> Floats:
    within = np.clip(probabilities, 1e-3, 1 - 1e-3)
    return np.asarray(np.log(within / (1 - within)))


def calibrated(calibration: Floats, scores: Floats) -> Floats:
    """Platt scaling, by a slope and an offset: the chance that an answer with this score is right."""
    return sigmoid(calibration[0] * logit(scores) + calibration[1])


def unit(vectors: Floats) -> NDArray[np.float32]:
    """Stored features are half precision, which is too little to add up in."""
    exact = vectors.astype(np.float32, copy=False)
    return np.asarray(exact / np.linalg.norm(exact, axis=-1, keepdims=True), np.float32)


def window_mean(rows: Floats, first: int, last: int) -> Floats:
    """For each row, the mean of those from `first` to `last` places on. The ends repeat."""
    places = np.arange(len(rows))
    return np.asarray(np.mean([rows[(places + shift).clip(0, len(rows) - 1)] for shift in range(first, last + 1)], 0))


def nearest(times: Labels, wanted: Labels) -> Labels:
    """For each wanted time, the place of the nearest of these rising ones."""
    return np.searchsorted((times[1:] + times[:-1]) // 2, wanted)
