"""The frames that the large models look at, and what they have seen in each."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import cv2
import numpy as np

from scrubline.domain.intervals import SECOND
from scrubline.media.picture import WHOLE, Box, Pixels

CHANGE = 12
"""The mean difference, in grey levels of a thumbnail, from the last frame chosen."""
LONGEST_US = 6 * SECOND
_THUMBNAIL = (32, 18)

Point = tuple[float, float]


@dataclass(frozen=True)
class Thing:
    """Places are fractions of its shot's `view`."""

    name: str
    box: Box
    score: float
    outline: tuple[tuple[Point, ...], ...] = ()
    depth: float | None = None
    attribute: str = ""
    action: str = ""
    object: str = ""


@dataclass(frozen=True)
class Shot:
    """The frame at `start_us`, which stands for all until `end_us`."""

    start_us: int
    end_us: int
    view: Box = WHOLE
    """The part of the frame that holds the picture, which is all that the models see."""
    things: tuple[Thing, ...] = ()


def changes(frames: Iterable[tuple[int, Pixels]]) -> Iterator[int]:
    """The times of the first frame, and of each that differs from the last chosen or comes long after it."""
    chosen_us, chosen = 0, None
    for time_us, pixels in frames:
        small = cv2.resize(pixels, _THUMBNAIL, interpolation=cv2.INTER_AREA).astype(np.int16)
        if chosen is None or time_us - chosen_us >= LONGEST_US or np.abs(small - chosen).mean() >= CHANGE:
            chosen_us, chosen = time_us, small
            yield time_us
