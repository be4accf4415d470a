"""Frames as Qt images. These functions decode, so they run off the GUI thread."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
from PySide6.QtGui import QImage

from scrubline.domain.case import Case, View
from scrubline.media.decoder import Frame
from scrubline.media.recording import Recording


@dataclass(frozen=True)
class Picture:
    """What is on screen during [start_us, end_us)."""

    start_us: int
    end_us: int
    image: QImage

    def covers(self, time_us: int) -> bool:
        return self.start_us <= time_us < self.end_us


def as_picture(frame: Frame) -> Picture:
    pixels = np.ascontiguousarray(frame.pixels)
    height, width = pixels.shape[:2]
    borrowed = QImage(pixels.data, width, height, 3 * width, QImage.Format.Format_RGB888)
    # The conversion copies the pixels, into the format that Qt paints fastest.
    return Picture(frame.start_us, frame.end_us, borrowed.convertToFormat(QImage.Format.Format_RGB32))


class Footage:
    """One view of a case, by the case's time."""

    def __init__(self, view: View) -> None:
        self._recording = Recording(view.videos)
        self.start_us, self.end_us = view.offset_us, view.offset_us + self._recording.duration_us

    def read(self, times_us: Iterable[int], max_height: int, slack_us: int = 0) -> list[Picture]:
        """The different pictures at these times, which rise. Each may be `slack_us` late, if that is quicker."""
        found: list[Picture] = []
        for time_us in times_us:
            if not found or not found[-1].covers(time_us):
                own = as_picture(self._recording.frame_within(time_us - self.start_us, slack_us, max_height))
                found.append(Picture(own.start_us + self.start_us, own.end_us + self.start_us, own.image))
        return found

    def close(self) -> None:
        self._recording.close()


def read_thumbnail(case: Case, time_us: int, max_height: int) -> QImage:
    with Recording(case.videos) as recording:
        return as_picture(recording.frame_at(time_us, max_height)).image
