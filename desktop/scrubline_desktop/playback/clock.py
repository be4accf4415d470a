"""The time that play has come to, and where play stops or starts again."""

from __future__ import annotations

import time

from PySide6.QtCore import QObject, Qt, QTimer, Signal

from scrubline.domain.intervals import SECOND
from scrubline_desktop.playback.state import PlayState

_TICK_MS = 15


class Clock(QObject):
    """It runs ahead of the playhead, which moves only once the picture for a time is on screen."""

    ticked = Signal()
    restarted = Signal()
    """It was set back to the playhead: by a jump, a pause, or a change of speed or direction."""

    def __init__(self, state: PlayState, parent: QObject) -> None:
        super().__init__(parent)
        self._state = state
        self.now_us = 0
        self.held = False
        """While this is set, time stands still."""
        self._rate = self._read_at = 0.0
        self._loop = (0, 0)
        self._inside_marks = False
        self._ticker = QTimer(self, interval=_TICK_MS, timerType=Qt.TimerType.PreciseTimer)
        self._ticker.timeout.connect(self._tick)
        state.jumped.connect(self.restart)
        state.transport_changed.connect(self._follow_transport)
        for changed in (state.marks_changed, state.loop_changed):
            changed.connect(self._find_bounds)

    def restart(self) -> None:
        self.now_us, self._read_at = self._state.playhead_us, time.monotonic()
        self._find_bounds()
        self.restarted.emit()

    def stop(self) -> None:
        self._ticker.stop()

    def _follow_transport(self) -> None:
        state = self._state
        rate = state.playing * (-state.speed if state.backwards else state.speed)
        if rate == self._rate:
            self._loop = state.loop_range()
            return
        self._rate = rate
        if rate:
            self._ticker.start()
        else:
            self.stop()
        self.restart()

    def _find_bounds(self) -> None:
        state = self._state
        self._loop = state.loop_range()
        self._inside_marks = bool(state.marks and state.marks[0] <= state.playhead_us < state.marks[1])

    def _tick(self) -> None:
        state, before_us, before, self._read_at = self._state, self.now_us, self._read_at, time.monotonic()
        if self.held:
            return
        self.now_us += round((self._read_at - before) * self._rate * SECOND)
        start_us, end_us = loop = self._loop
        if state.looping and not start_us <= self.now_us < min(end_us, state.last_us + 1):
            state.seek(end_us - 1 if state.backwards else start_us)
            self._loop = loop  # Another range may lie around the place where this one starts.
            return
        last_marked_us = min(state.marks[1] - 1, state.last_us) if state.marks and not state.looping else -1
        reached_out = before_us < last_marked_us <= self.now_us
        if reached_out and self._inside_marks:
            self._pause_at(last_marked_us)
        elif not 0 <= self.now_us <= state.last_us:
            self._pause_at(self.now_us)
        else:
            self.ticked.emit()
        if reached_out:
            state.reached_out.emit()

    def _pause_at(self, time_us: int) -> None:
        self._state.set_playing(False)
        self._state.seek(time_us)
