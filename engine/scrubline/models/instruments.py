"""The heads that find instruments in a frame's regions, and say what each is doing."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from scrubline.domain.intervals import Range
from scrubline.domain.spans import Entry
from scrubline.models.algebra import Floats, Labels, Mask, linear, sigmoid, softmax
from scrubline.models.boxes import BoxHead

TOP_REGIONS = 2
STAGES = 3
"""What an instrument does depends on the phase, and on which third of it this is."""
ANY_PHASE = -1


def presence(heat: Floats) -> Floats:
    """(frames, regions, instruments) logits -> (frames, instruments) probabilities."""
    return sigmoid(np.sort(heat, axis=1)[:, -TOP_REGIONS:].mean(1))


def close_ups(heat: Floats, regions: Floats) -> Floats:
    """(frames, instruments, width): the regions where each instrument is, averaged."""
    return softmax(heat.transpose(0, 2, 1) / 2) @ regions


def contexts(stretches: Sequence[tuple[Range, str]], phases: Sequence[str], times: Labels) -> Labels:
    """The row of `ActionHeads.prior` for each time, given which phase lies where."""
    rows = np.full(len(times), ANY_PHASE)
    for (start, end), phase in stretches:
        if phase in phases:
            inside = (start <= times) & (times < end)
            rows[inside] = phases.index(phase) * STAGES + (times[inside] - start) * STAGES // (end - start)
    return rows


@dataclass(frozen=True)
class ActionHeads:
    entries: list[Entry]
    phases: list[str]
    instrument: Floats
    """(width + 1, instruments), applied to every region."""
    triplet: Floats
    """(width + 1, entries), applied to the instrument's own regions."""
    prior: Floats
    """(phases * STAGES + 1, entries) log-probabilities, given the entry's instrument."""
    calibration: Floats
    boxes: BoxHead | None = None
    """Only where there were boxes to learn from, and perhaps for only some of the instruments."""

    @property
    def instruments(self) -> list[str]:
        return instruments_of(self.entries)

    @property
    def own(self) -> Mask:
        """(instruments, entries)"""
        return np.array([[entry.subject == name for entry in self.entries] for name in self.instruments])

    def look(self, regions: Floats) -> tuple[Floats, Floats]:
        """Each region's logit for each instrument, and each frame's for each entry."""
        heat = linear(self.instrument, regions)
        logits = linear(self.triplet, close_ups(heat, regions))
        return heat, logits[:, self.own.argmax(0), np.arange(len(self.entries))]

    def doing(self, logits: Floats, context: Labels) -> Floats:
        """(frames, instruments, entries): what each instrument is doing, supposing that it is there."""
        return softmax((logits + self.prior[context])[:, None] + np.where(self.own, 0, -1e4).astype(np.float32))


def instruments_of(entries: Sequence[Entry]) -> list[str]:
    return sorted({entry.subject for entry in entries})
