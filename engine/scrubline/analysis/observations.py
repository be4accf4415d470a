"""What a procedure's heads see in each frame, before anything is decided about time."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, fields

import numpy as np
from numpy.typing import NDArray

from scrubline.media.picture import WHOLE, Box
from scrubline.models.frames import REGION_GRID, Features
from scrubline.models.heads import Floats, Heads, linear, phase_inputs, sight

BOX_MARGIN = 2.0
"""An instrument's box holds the regions whose logit is within this of its best region's."""


@dataclass(frozen=True)
class Observations:
    """A few hundred bytes a frame, so that a day of video fits in memory."""

    in_view: NDArray[np.bool_]
    typical: NDArray[np.bool_]
    presence: Floats
    """(frames, instruments) probabilities."""
    boxes: Floats
    """(frames, instruments, 4), as fractions of the whole frame."""
    triplet_logits: Floats
    phase_logits: Floats
    centred_logits: Floats
    """The centred phase head's logits before centring, which a linear head allows to be put off."""
    appearance_logits: Floats
    """The share of `centred_logits` that comes from appearance. Its mean over the case is what centring takes away."""

    def __getitem__(self, rows: NDArray[np.intp] | NDArray[np.bool_] | slice) -> Observations:
        return Observations(*(getattr(self, field.name)[rows] for field in fields(self)))

    @staticmethod
    def join(chunks: Sequence[Observations]) -> Observations:
        return Observations(*(np.concatenate([getattr(c, f.name) for c in chunks]) for f in fields(Observations)))


def observe(heads: Heads, features: Features, picture: Box = WHOLE) -> Observations:
    seen = sight(heads.instrument, features)
    inputs = phase_inputs(seen.appearance, seen.presence)
    subjects = [heads.instruments.index(entry.subject) for entry in heads.entries]
    return Observations(
        *heads.recognise(features),
        presence=seen.presence,
        boxes=_boxes(seen.heat, picture),
        triplet_logits=linear(heads.triplet, seen.close_ups)[:, subjects, np.arange(len(subjects))],
        phase_logits=linear(heads.phase, inputs),
        centred_logits=linear(heads.phase_centred, inputs),
        appearance_logits=seen.appearance @ heads.phase_centred[: seen.appearance.shape[1]],
    )


def _boxes(heat: Floats, picture: Box) -> Floats:
    hot = heat >= heat.max(1, keepdims=True) - BOX_MARGIN
    rows, columns = np.divmod(np.arange(heat.shape[1])[:, None], REGION_GRID)
    low = [np.where(hot, place, REGION_GRID).min(1) for place in (columns, rows)]
    high = [np.where(hot, place + 1, 0).max(1) for place in (columns, rows)]
    x0, y0, x1, y1 = picture
    boxes: Floats = np.stack(low + high, -1) / REGION_GRID * ([x1 - x0, y1 - y0] * 2) + [x0, y0] * 2
    return boxes
