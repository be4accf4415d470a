"""Episodes: spans of one kind with their flicker merged, which is what people count and order."""

from __future__ import annotations

from typing import NamedTuple

from scrubline.domain.intervals import SECOND, Range
from scrubline.domain.spans import Entry, OriginKind, Track

FLICKER_US = 10 * SECOND
"""A break this short does not end an episode."""


class Episode(NamedTuple):
    """`entry` is what its longest span says; `origin` is the least authoritative of its spans'."""

    case_id: str
    track: Track
    start_us: int
    end_us: int
    entry: Entry
    origin: OriginKind

    @property
    def range(self) -> Range:
        return self.start_us, self.end_us

    @property
    def length_us(self) -> int:
        return self.end_us - self.start_us

    def cut(self, piece: Range) -> Episode:
        return Episode(self.case_id, self.track, *piece, self.entry, self.origin)
