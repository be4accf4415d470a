"""The stretch of the case that the timeline has in view."""

from __future__ import annotations

from PySide6.QtCore import QObject, Signal

from scrubline.domain.intervals import SECOND, Range
from scrubline_desktop.state import ViewState

CLOSEST_US = 2 * SECOND
_LEAD = 0.1
"""How far into the view the playhead is put when it has left it."""


class Zoom(QObject):
    changed = Signal()

    def __init__(self, state: ViewState, parent: QObject) -> None:
        super().__init__(parent)
        self._state = state
        self.start_us, self.length_us = 0, 1
        self.held = False
        """While the mouse drags, the view does not chase the playhead."""
        self._case: tuple[str, int] | None = None
        self._following = True
        state.case_changed.connect(self._open)
        state.playhead_moved.connect(self._follow)
        state.jumped.connect(self._rejoin)
        self._open()

    @property
    def range(self) -> Range:
        return self.start_us, self.start_us + self.length_us

    @property
    def whole_us(self) -> int:
        return self._state.last_us + 1

    def show(self, start_us: float, length_us: float) -> None:
        length_us = round(min(self.whole_us, max(CLOSEST_US, length_us)))
        start_us = round(max(0, min(self.whole_us - length_us, start_us)))
        if (start_us, length_us) != (self.start_us, self.length_us):
            self.start_us, self.length_us = start_us, length_us
            self.changed.emit()
        # Someone who has looked away from the playhead is not dragged back to it.
        self._following = self._holds(self._state.playhead_us)

    def fit(self) -> None:
        self.show(0, self.whole_us)

    def scale(self, factor: float, about_us: int | None = None) -> None:
        """`about_us` stays where it is on screen. By default that is the playhead, or the middle if it is away."""
        if about_us is None:
            now = self._state.playhead_us
            about_us = now if self._holds(now) else self.start_us + self.length_us // 2
        length_us = min(self.whole_us, max(CLOSEST_US, self.length_us / factor))
        self.show(about_us - (about_us - self.start_us) * length_us / self.length_us, length_us)

    def pan(self, views: float) -> None:
        self.show(self.start_us + views * self.length_us, self.length_us)

    def _holds(self, time_us: int) -> bool:
        return self.start_us <= time_us < self.start_us + self.length_us

    def _open(self) -> None:
        case = self._state.case
        if (opened := (case.id, case.duration_us) if case else None) != self._case:
            self._case = opened
            self.fit()

    def _rejoin(self) -> None:
        self._following = True
        self._follow()

    def _follow(self) -> None:
        state = self._state
        if self._holds(state.playhead_us):
            self._following = True
        elif self._following and not self.held:
            place = (1 - _LEAD if state.backwards else _LEAD) if state.playing else 0.5
            self.show(state.playhead_us - place * self.length_us, self.length_us)
