"""What a procedure's heads see in each frame, before anything is decided about time."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, fields

import numpy as np

from scrubline.media.picture import WHOLE, Box
from scrubline.models.algebra import Floats, Labels, Mask
from scrubline.models.frames import REGION_GRID, Features
from scrubline.models.heads import SEGMENTED, Heads
from scrubline.models.instruments import ActionHeads, presence

BOX_MARGIN = 2.0
"""An instrument's rough box holds the regions whose logit is within this of its best region's."""
LEAST_BOX_SCORE = 0.05
"""Below this the box head has not seen the instrument, which may have been taught in a make that it does not know."""


@dataclass(frozen=True)
class Observations:
    """A kilobyte or two a frame, so that a day of video fits in memory. What the heads lack has no columns."""

    in_view: Mask
    phases: Floats
    steps: Floats
    """Described rows, named after their tracks."""
    presence: Floats
    """(frames, instruments) probabilities."""
    boxes: Floats
    """(frames, instruments, 4), as fractions of the whole frame."""
    box_scores: Floats
    """(frames, instruments), from 0 to 1: higher where the box is likelier to be right."""
    triplet_logits: Floats

    def __getitem__(self, rows: Labels | slice) -> Observations:
        return Observations(*(getattr(self, field.name)[rows] for field in fields(self)))

    @staticmethod
    def join(chunks: Sequence[Observations]) -> Observations:
        return Observations(*(np.concatenate([getattr(c, f.name) for c in chunks]) for f in fields(Observations)))


def observe(heads: Heads, features: Features, picture: Box = WHOLE) -> Observations:
    nothing: Floats = np.zeros((len(features), 0), np.float32)
    described = {track: own.descriptor.describe(features) for track, own in heads.segmenters.items()}
    sighted = nothing, nothing, nothing, nothing
    if heads.actions:
        regions = features.region_vectors()
        heat, logits = heads.actions.look(regions)
        boxes, scores = _boxes(heads.actions, regions, heat)
        x0, y0, x1, y1 = picture
        sighted = presence(heat), boxes * ([x1 - x0, y1 - y0] * 2) + [x0, y0] * 2, scores, logits
    phases, steps = (described.get(track, nothing) for track in SEGMENTED)
    return Observations(heads.recogniser.recognise(features)[0], phases, steps, *sighted)


def _boxes(heads: ActionHeads, regions: Floats, heat: Floats) -> tuple[Floats, Floats]:
    boxes, scores = _rough_boxes(heat), presence(heat)
    if heads.boxes:
        own = [heads.instruments.index(name) for name in heads.boxes.instruments]
        sure, drawn = heads.boxes.find(regions)
        boxes[:, own] = np.where(sure[..., None] >= LEAST_BOX_SCORE, drawn, boxes[:, own])
        scores[:, own] *= sure
    return boxes, scores


def _rough_boxes(heat: Floats) -> Floats:
    hot = heat >= heat.max(1, keepdims=True) - BOX_MARGIN
    rows, columns = np.divmod(np.arange(heat.shape[1])[:, None], REGION_GRID)
    low = [np.where(hot, place, REGION_GRID).min(1) for place in (columns, rows)]
    high = [np.where(hot, place + 1, 0).max(1) for place in (columns, rows)]
    boxes: Floats = np.stack(low + high, -1) / REGION_GRID
    return boxes
