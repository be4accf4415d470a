"""What is being played, where it has come to, and how it plays. GUI thread only."""

from __future__ import annotations

from PySide6.QtCore import QObject, Signal

from scrubline.domain.case import Case
from scrubline.domain.intervals import SECOND, Range

SPEEDS = (0.25, 0.5, 1.0, 1.5, 2.0, 4.0, 8.0, 16.0)


class PlayState(QObject):
    playhead_moved = Signal()
    jumped = Signal()
    """The playhead was moved by something other than play."""
    transport_changed = Signal()
    marks_changed = Signal()
    reached_out = Signal()
    """Play has come to the out mark, and is not looping. If it started inside the marks, it has paused there."""
    view_changed = Signal()
    """Another case or view is to be played."""
    loop_changed = Signal()
    """`loop_range` may be different, though the marks are the same."""

    def __init__(self, parent: QObject | None = None) -> None:
        super().__init__(parent)
        self.case: Case | None = None
        self.view = 0
        """0 is the main picture, and n is `case.views[n - 1]`."""
        self.playhead_us = 0
        """During play, always a time of the frame on screen, so whatever is marked there reopens on that frame."""
        self.slack_us = 0
        """During `jumped`: how much later the jump may land, if the picture comes sooner there."""
        self.playing = False
        self.backwards = False
        self.speed = 1.0
        self.looping = False
        self.muted = False
        self.volume = 100
        self.marks: Range | None = None
        """The stretch of the open case between the in and out marks."""

    @property
    def last_us(self) -> int:
        return max(0, self.case.duration_us - 1) if self.case else 0

    def advance(self, time_us: int) -> None:
        self.playhead_us = max(0, min(time_us, self.last_us))
        self.playhead_moved.emit()

    def seek(self, time_us: int, slack_us: int = 0) -> None:
        self.advance(time_us)
        self.slack_us = slack_us
        self.jumped.emit()
        self.slack_us = 0

    def skip(self, seconds: int) -> None:
        self.seek(self.playhead_us + seconds * SECOND)

    def set_playing(self, playing: bool, *, backwards: bool = False) -> None:
        if playing and not backwards and self.playhead_us >= self.last_us:
            self.seek(0)
        self.playing = playing and self.last_us > 0
        self.backwards = self.playing and backwards
        self.transport_changed.emit()

    def shuttle(self, *, backwards: bool) -> None:
        """Play that way at 1x, or twice as fast if it is playing that way already."""
        again = self.playing and self.backwards == backwards
        self.speed = next((speed for speed in SPEEDS if speed >= 2 * self.speed), SPEEDS[-1]) if again else 1.0
        self.set_playing(True, backwards=backwards)

    def set_speed(self, speed: float) -> None:
        self.speed = speed
        self.transport_changed.emit()

    def shift_speed(self, step: int) -> None:
        self.set_speed(SPEEDS[max(0, min(len(SPEEDS) - 1, SPEEDS.index(self.speed) + step))])

    def set_muted(self, muted: bool) -> None:
        self.muted = muted
        self.transport_changed.emit()

    def set_volume(self, percent: int) -> None:
        self.volume = max(0, min(100, percent))
        self.set_muted(False)

    def set_marks(self, marks: Range | None) -> None:
        self.marks = marks
        self.marks_changed.emit()

    def loop_range(self) -> Range:
        return self.marks or (0, self.last_us + 1)
