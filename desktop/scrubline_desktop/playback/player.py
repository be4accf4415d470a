"""Moves the playhead during play, and keeps the picture on the frame that belongs to it."""

from __future__ import annotations

import time

from PySide6.QtCore import QObject, Qt, QTimer, Signal

from scrubline.domain.case import Part
from scrubline.domain.intervals import SECOND, clock
from scrubline.media.recording import Recording
from scrubline_desktop.playback.pictures import Picture, read_picture
from scrubline_desktop.playback.sound import Sound
from scrubline_desktop.tasks import Lane
from scrubline_desktop.workspace import Workspace

_TICK_MS = 15
_RETRY_MS = 2000
_HEIGHTS = (360, 540, 720, 1080, 1440, 2160)
"""Frames are decoded at one of a few heights, so that resizing the window does not decode at every step."""


class Player(QObject):
    """One frame is decoded at a time. The next is for wherever the playhead is by then, so requests never pile up."""

    changed = Signal()

    def __init__(self, workspace: Workspace) -> None:
        super().__init__(workspace)
        self._state, self._tasks = workspace.state, workspace.tasks
        self.picture: Picture | None = None
        self.notice: tuple[str, str] | None = None
        """A heading and a sentence on why there is no picture."""
        self._source: tuple[str, tuple[Part, ...]] | None = None
        self._recording = Recording([])
        self._sound = Sound(self._tasks)
        self._height = self._decoded_height = _HEIGHTS[1]
        self._decoding = False
        self._jumps = self._jumps_shown = 0
        self._steps = 0
        self._ticked = 0.0
        self._ticker = QTimer(self, interval=_TICK_MS, timerType=Qt.TimerType.PreciseTimer)
        self._ticker.timeout.connect(self._tick)
        self._retry = QTimer(self, interval=_RETRY_MS, singleShot=True)
        self._retry.timeout.connect(self._fetch)
        self._state.case_changed.connect(self._open)
        self._state.jumped.connect(self._jump)
        self._state.transport_changed.connect(self._follow_transport)
        self._open()

    def fit(self, height: int) -> None:
        self._height = next((step for step in _HEIGHTS if step >= height), _HEIGHTS[-1])
        self._fetch()

    def step(self, frames: int) -> None:
        """Steps wait for the frame they start from, so none is lost however fast the key repeats."""
        self._state.set_playing(False)
        if self.notice:
            self._state.skip(frames)
        else:
            self._steps += frames
            self._fetch()

    def close(self) -> None:
        """Call once the tasks have ended."""
        self._ticker.stop()
        self._retry.stop()
        self._sound.stop()
        self._recording.close()

    def _open(self) -> None:
        case = self._state.case
        if (source := (case.id, case.parts) if case else None) != self._source:
            previous = self._recording
            self._tasks.run(Lane.FRAMES, lambda _: previous.close())
            self._source, self._recording = source, Recording(case.videos if case else [])
            self._retry.stop()
            self._show(None, None)
            self._jump()

    def _jump(self) -> None:
        self._jumps += 1
        self._steps = 0
        self._sound.stop()
        self._fetch()

    def _follow_transport(self) -> None:
        self._sound.stop()
        self._ticked = time.monotonic()
        if self._state.playing:
            self._ticker.start()
        else:
            self._ticker.stop()

    def _tick(self) -> None:
        state, before, self._ticked = self._state, self._ticked, time.monotonic()
        if self._decoding and self._jumps_shown != self._jumps and not self.notice:
            return  # After a jump the clock waits for the picture, or the start of a clip would be missed.
        at_us = state.playhead_us
        state.advance(state.playhead_us + round((self._ticked - before) * state.speed * SECOND))
        if state.marks and at_us < state.marks[1] - 1 <= state.playhead_us:
            state.set_playing(False)
            state.seek(state.marks[1] - 1)
            state.reached_out.emit()
        elif state.playhead_us >= state.last_us:
            state.set_playing(False)
        elif self.picture and state.speed == 1 and not state.muted:
            self._sound.keep_up(self._recording, state.playhead_us)
        self._fetch()

    def _fetch(self) -> None:
        recording, time_us, height, jumps = self._recording, self._state.playhead_us, self._height, self._jumps
        if not recording.duration_us:
            self._show(None, ("No video", "This case has labels only. Its timeline and search work as usual."))
        elif time_us >= recording.duration_us:
            self._show(None, ("No video here", f"The video ends at {clock(recording.duration_us)}."))
        elif self._decoding or self._retry.isActive():
            return
        elif self.picture and self.picture.covers(time_us) and self._decoded_height == height:
            self._jumps_shown = jumps
            if self._steps:
                self._take_step(self.picture)
        else:

            def decoded(picture: Picture) -> None:
                if recording is self._recording:
                    self._decoded_height, self._jumps_shown = height, jumps
                    self._show(picture, None)

            def failed(text: str) -> None:
                if recording is self._recording:
                    self._steps = 0
                    self._retry.start()  # The drive that holds the file may come back.
                    self._show(None, ("The video cannot be shown", text))

            self._decoding = True
            self._tasks.run(
                Lane.FRAMES,
                lambda _: read_picture(recording, time_us, height),
                decoded,
                failed=failed,
                ended=self._fetch_next,
            )

    def _fetch_next(self) -> None:
        self._decoding = False
        self._fetch()

    def _take_step(self, picture: Picture) -> None:
        forward = self._steps > 0
        self._steps -= 1 if forward else -1
        target_us = picture.end_us if forward else picture.start_us - 1
        if 0 <= target_us < self._recording.duration_us:
            self._state.advance(target_us)
            self._fetch()
        else:
            self._steps = 0

    def _show(self, picture: Picture | None, notice: tuple[str, str] | None) -> None:
        if picture is not self.picture or notice != self.notice:
            self.picture, self.notice = picture, notice
            self.changed.emit()
