"""Every frame of a stretch, left as it was decoded where that is how a clip stores it.

Turning a frame into RGB and back costs more than decoding it, and loses a little of it.
"""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache, partial
from typing import Any

import av
import cv2
import numpy as np
from av.video.plane import VideoPlane
from av.video.reformatter import ColorRange

from scrubline.domain.case import Part
from scrubline.media.decoder import Decoder, Frame
from scrubline.media.picture import Box, Pixels, crop
from scrubline.media.recording import Recording

Planes = tuple[Pixels, ...]
"""Luma, then the two planes of chroma at half its width and height: BT.709, in the limited range."""

_BT709, _UNSPECIFIED = 1, 2
_HIGH_DEFINITION = 720
_BLACK = (16, 128, 128)
_GAINS = np.array([[1.164, 0, 1.793], [1.164, -0.213, -0.533], [1.164, 2.112, 0]])
_TO_RGB = np.column_stack([_GAINS, -_GAINS @ _BLACK])


@dataclass(frozen=True)
class Shot:
    """What is on screen during [start_us, end_us). For the thread that decoded it."""

    start_us: int
    end_us: int
    planes: Planes | None
    """None if the file stores its frames in any other way, or they must be turned, stretched or deinterlaced."""
    pixels: Callable[[], Pixels]

    def frame(self) -> Frame:
        return Frame(self.start_us, self.end_us, self.pixels())

    def sampled(self, box: Box, size: tuple[int, int]) -> Pixels:
        """A part of the picture, small and in RGB. Fine lines are not smoothed away."""
        if self.planes is None:
            return np.asarray(cv2.resize(crop(self.pixels(), box), size), np.uint8)
        small = cv2.merge([cv2.resize(crop(plane, box), size) for plane in self.planes])
        return np.asarray(cv2.transform(small, _TO_RGB), np.uint8)


class Shots:
    """One file of a case, in the case's time."""

    def __init__(self, part: Part, start_us: int) -> None:
        with Recording([part.video]) as recording:
            recording.frame_at(0, max_height=2)  # Refuses a file that is no longer the case's.
        self._start_us, self._end_us = start_us, start_us + part.duration_us
        self._decoder = Decoder(part.path)
        self._is_upright = "DISPLAYMATRIX" not in self._decoder.shown_at(0).picture.frame.side_data

    def close(self) -> None:
        self._decoder.close()

    def at(self, time_us: int) -> Shot:
        shown = self._decoder.shown_at(time_us - self._start_us)
        end_us = self._end_us if shown.end_us is None else self._start_us + shown.end_us
        frame = shown.picture.frame
        planes = tuple(map(_array, frame.planes)) if self._is_plain(frame) else None
        return Shot(self._start_us + shown.start_us, end_us, planes, cache(partial(self._decoder.render, shown, None)))

    def _is_plain(self, frame: av.VideoFrame) -> bool:
        size, display = (frame.width, frame.height), self._decoder.display
        return (
            self._is_upright
            and size == (display.width, display.height)
            and not (frame.width % 2 or frame.height % 2 or frame.interlaced_frame)
            and frame.format.name == "yuv420p"
            and frame.color_range != ColorRange.JPEG
            and (frame.colorspace == _BT709 or (frame.colorspace == _UNSPECIFIED and frame.height >= _HIGH_DEFINITION))
        )


def stencilled(planes: Planes, box: Box, stencil: Pixels) -> Planes:
    """The part in a box with even corners, kept where a stencil of that size is 255, and black where it is 0."""
    # Chroma is shared by four pixels, and goes if any of them does.
    shared = ((stencil[::2] & stencil[1::2]).view(np.uint16) == 0xFFFF).view(np.uint8)
    return tuple(
        np.asarray(cv2.copyTo(crop(plane, box), kept, np.full_like(kept, black)), np.uint8)
        for plane, kept, black in zip(planes, (stencil, shared, shared), _BLACK, strict=True)
    )


def _array(plane: VideoPlane) -> Pixels:
    data: Any = plane  # Its annotations leave out that it is a buffer.
    return np.ndarray((plane.height, plane.width), np.uint8, data, strides=(plane.line_size, 1))
