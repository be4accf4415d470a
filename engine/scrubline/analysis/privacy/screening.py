"""What a check of the frames decided, and the picture that follows from it. Previews and files both come from here."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass, field, replace
from enum import StrEnum
from functools import cached_property, lru_cache, partial

import numpy as np
from numpy.typing import NDArray

from scrubline.domain.case import Case, Part
from scrubline.domain.intervals import SECOND, Range, merge, overlap
from scrubline.domain.spans import Stroke
from scrubline.media.decoder import Frame
from scrubline.media.picture import WHOLE, Box, Pixels, black_out, bounding_box, crop, draw, fill
from scrubline.media.recording import Recording
from scrubline.media.shots import Shot, Shots, stencilled

ROUNDING_US = 1000
"""A frame that a range touches for less than this is in it only because a time was rounded."""


class Found(StrEnum):
    TEXT = "text"
    PERSON = "a person"
    INSET = "an inset"


@dataclass(frozen=True)
class Mask:
    found: Found
    range: Range
    box: Box
    """As fractions of the whole frame."""


@dataclass(frozen=True)
class Cut:
    """A stretch of one video file, in its case's time."""

    case: Case
    range: Range
    size: tuple[int, int]
    """The width and height of the whole frame."""
    view: NDArray[np.bool_] | None = field(default=None, compare=False, repr=False)
    """Where the endoscope's picture is. None leaves the frame whole."""
    hidden: tuple[Range, ...] = ()
    masks: tuple[Mask, ...] = ()

    @property
    def duration_us(self) -> int:
        return self.range[1] - self.range[0]

    @property
    def part(self) -> tuple[Part, int]:
        """The file, and the time at which it starts."""
        return [(part, start_us) for part, start_us in self.case.part_starts if start_us <= self.range[0]][-1]

    @cached_property
    def box(self) -> Box:
        """Around the view. Its corners are on even pixels, since video stores a colour for each four."""
        if self.view is None:
            return WHOLE
        pairs = np.array(self.size) / 2
        start, end = np.reshape(bounding_box(self.view), (2, 2)) * pairs
        x0, y0, x1, y1 = np.minimum(1, [np.floor(start) / pairs, np.ceil(end) / pairs]).flatten().tolist()
        return x0, y0, x1, y1

    @property
    def shown_size(self) -> tuple[int, int]:
        height, width = crop(np.empty((*self.size[::-1], 0), np.uint8), self.box).shape[:2]
        return width, height

    def shows(self, box: Box) -> bool:
        """Whether any of a box is in the view, or next to it."""
        if self.view is None:
            return True
        rows, columns = self.view.shape
        x0, y0, x1, y1 = (int(edge * side) for edge, side in zip(box, (columns, rows) * 2, strict=True))
        return bool(self.view[max(0, y0 - 1) : y1 + 2, max(0, x0 - 1) : x1 + 2].any())

    def shots(self) -> Iterator[Shot]:
        """Every frame, with its times cut to the range, which they tile."""
        start_us, end_us = self.range
        with closing(Shots(*self.part)) as shots:
            while start_us < end_us:
                shot = shots.at(min(start_us + ROUNDING_US * (start_us == self.range[0]), end_us - 1))
                until_us = end_us if shot.end_us > end_us - ROUNDING_US else shot.end_us
                yield replace(shot, start_us=start_us, end_us=until_us)
                start_us = until_us

    def frame_at(self, recording: Recording, time_us: int, max_height: int | None = None) -> Frame:
        """The one of `shots` that is on screen at a time."""
        start_us, end_us = self.range
        time_us = min(max(min(time_us, end_us - ROUNDING_US), start_us + ROUNDING_US), end_us - 1)
        frame = recording.frame_at(time_us, max_height)
        return Frame(max(start_us, frame.start_us), min(end_us, frame.end_us), frame.pixels)

    def render(self, frame: Frame, boxes: Sequence[Box] = (), drawing: Sequence[Stroke] = ()) -> Pixels:
        return self._covered(frame.pixels, (*boxes, *self._covers((frame.start_us, frame.end_us))), drawing)

    def rendered_shots(self, boxes: Sequence[Box] = ()) -> Iterator[Shot]:
        """What `render` makes of each frame. Planes go through a stencil, which is what it makes of a white one."""
        white = np.full(self.size[::-1], 255, np.uint8)
        stencil = lru_cache(1)(lambda covers: self._covered(white, (*boxes, *covers)))
        for shot in self.shots():
            covers = tuple(self._covers((shot.start_us, shot.end_us)))
            planes = shot.planes and stencilled(shot.planes, self.box, stencil(covers))
            yield replace(shot, planes=planes, pixels=partial(self._rendered, shot, boxes))

    def _rendered(self, shot: Shot, boxes: Sequence[Box]) -> Pixels:
        return self.render(shot.frame(), boxes)

    def _covers(self, frame: Range) -> list[Box]:
        if any(overlap(frame, hidden) for hidden in self.hidden):
            return [WHOLE]
        return [mask.box for mask in self.masks if overlap(frame, mask.range)]

    def _covered(self, whole: Pixels, covers: Sequence[Box], drawing: Sequence[Stroke] = ()) -> Pixels:
        pixels = whole.copy() if self.view is None else black_out(whole, self.view)
        for stroke in drawing:
            draw(pixels, stroke)
        for box in covers:
            fill(pixels, box)
        return crop(pixels, self.box)


@dataclass(frozen=True)
class Screening:
    """Cuts that play one after another. Its own times count from the start of the first."""

    cuts: tuple[Cut, ...]

    @property
    def duration_us(self) -> int:
        return sum(cut.duration_us for cut in self.cuts)

    @property
    def size(self) -> tuple[int, int]:
        widths, heights = zip(*(cut.shown_size for cut in self.cuts), strict=True)
        return max(widths), max(heights)

    def placed(self) -> Iterator[tuple[Cut, int]]:
        """Each cut, and what to add to its case's times to get the screening's."""
        start_us = 0
        for cut in self.cuts:
            yield cut, start_us - cut.range[0]
            start_us += cut.duration_us

    def hidden(self) -> list[Range]:
        return merge((start + shift, end + shift) for cut, shift in self.placed() for start, end in cut.hidden)

    def masked(self, found: Found) -> list[Range]:
        masks = ((mask, shift) for cut, shift in self.placed() for mask in cut.masks if mask.found == found)
        return merge((mask.range[0] + shift, mask.range[1] + shift) for mask, shift in masks)

    @property
    def shows_nothing(self) -> bool:
        return self.hidden() == [(0, self.duration_us)]

    def summary(self) -> list[str]:
        """What was done to the picture, in sentences."""
        if all(cut.view is None for cut in self.cuts):
            return ["The picture is as recorded, and has not been checked."]
        cropped = any(cut.view is not None and not cut.view.all() for cut in self.cuts)
        lines = ["Cropped to the endoscope\u2019s view."] * cropped
        if hidden := self.hidden():
            lines.append(f"Hid what may be outside the body{self._when(hidden)}.")
        lines += [f"Masked {found}{self._when(ranges)}." for found in Found if (ranges := self.masked(found))]
        return lines + ["Found nothing to hide or mask."] * (len(lines) == cropped)

    def _when(self, ranges: Sequence[Range]) -> str:
        if self.duration_us == 1:
            return ""
        if ranges[0] == (0, self.duration_us):
            return " throughout"
        listed = ", ".join(f"{start / SECOND:.1f}\u2013{end / SECOND:.1f} s" for start, end in ranges[:4])
        return f" at {listed}" + f" and {len(ranges) - 4} more" * (len(ranges) > 4)
