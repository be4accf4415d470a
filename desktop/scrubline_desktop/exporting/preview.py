"""Playing a screening as it will be saved."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
from PySide6.QtCore import QElapsedTimer, QObject, QTimer, Signal
from PySide6.QtGui import QImage

from scrubline.analysis.privacy.screening import Cut, Screening
from scrubline.domain.spans import Stroke
from scrubline.media.picture import Box
from scrubline.media.recording import Recording
from scrubline_desktop.playback.pictures import Picture
from scrubline_desktop.tasks import Lane, Tasks

_HEIGHT = 720
_TICK_MS = 20


class Preview(QObject):
    """Times count from the start of what will be saved."""

    moved = Signal()
    shown = Signal()
    failed = Signal(str)

    def __init__(self, tasks: Tasks, parent: QObject) -> None:
        super().__init__(parent)
        self.screening: Screening | None = None
        self.time_us = 0
        self.picture: Picture | None = None
        self.cut: Cut | None = None
        """The one that `picture` comes from."""
        self._boxes: Sequence[Box] = ()
        self._drawing: Sequence[Stroke] = ()
        self._tasks, self._reader = tasks, _Reader()
        self._reading = self._stale = False
        self._clock, self._timer = QElapsedTimer(), QTimer(self, interval=_TICK_MS)
        self._timer.timeout.connect(lambda: self.seek(self.time_us + 1000 * self._clock.restart()))

    @property
    def playing(self) -> bool:
        return self._timer.isActive()

    @property
    def last_us(self) -> int:
        return self.screening.duration_us - 1 if self.screening else 0

    def set_screening(self, screening: Screening | None) -> None:
        self.screening, self.picture, self.cut = screening, None, None
        self._timer.stop()
        self.seek(self.time_us if screening else 0)
        self.shown.emit()

    def set_marks(self, boxes: Sequence[Box], drawing: Sequence[Stroke]) -> None:
        self._boxes, self._drawing = tuple(boxes), drawing
        self._read()

    def toggle(self) -> None:
        if self.playing:
            self._timer.stop()
        elif self.last_us:
            self._clock.start()
            self._timer.start()
            self.seek(self.time_us % self.last_us)
        self.moved.emit()

    def step(self, *, forwards: bool) -> None:
        self._timer.stop()
        if self.picture:
            self.seek(self.picture.end_us if forwards else self.picture.start_us - 1)

    def seek(self, time_us: int) -> None:
        self.time_us = max(0, min(time_us, self.last_us))
        if self.time_us == self.last_us:
            self._timer.stop()
        if not (self.picture and self.picture.covers(self.time_us)):
            self._read()
        self.moved.emit()

    def close(self) -> None:
        self.set_screening(None)
        reader = self._reader
        self._tasks.run(Lane.FRAMES, lambda _: reader.close())

    def _read(self) -> None:
        """One read at a time, so that a drag skips the frames it has passed."""
        self._stale = self._reading
        screening, time_us, boxes, drawing = self.screening, self.time_us, self._boxes, self._drawing
        if self._reading or not screening:
            return

        def done(result: tuple[Cut, Picture]) -> None:
            if self.screening is screening:
                self.cut, self.picture = result
                self.shown.emit()

        def failed(cause: str) -> None:
            if self.screening is screening:
                self._timer.stop()
                self.failed.emit(cause)

        def ended() -> None:
            self._reading = False
            if self._stale:
                self._read()

        self._reading, read = True, self._reader.read
        self._tasks.run(
            Lane.FRAMES, lambda _: read(screening, time_us, boxes, drawing), done, failed=failed, ended=ended
        )


class _Reader:
    """Used only on its lane's thread."""

    def __init__(self) -> None:
        self._open: tuple[Cut, Recording] | None = None

    def read(
        self, screening: Screening, time_us: int, boxes: Sequence[Box], drawing: Sequence[Stroke]
    ) -> tuple[Cut, Picture]:
        cut, shift_us = next((cut, shift) for cut, shift in screening.placed() if time_us < cut.range[1] + shift)
        if not self._open or self._open[0] is not cut:
            self.close()
            self._open = cut, Recording(cut.case.videos)
        frame = cut.frame_at(self._open[1], time_us - shift_us, _HEIGHT)
        pixels = np.ascontiguousarray(cut.render(frame, boxes, drawing))
        height, width = pixels.shape[:2]
        image = QImage(pixels.data, width, height, 3 * width, QImage.Format.Format_RGB888).copy()
        return cut, Picture(frame.start_us + shift_us, frame.end_us + shift_us, image)

    def close(self) -> None:
        if self._open:
            self._open[1].close()
        self._open = None
