"""Keeps the picture, the sound and the playhead together."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import NamedTuple

from PySide6.QtCore import QObject, QTimer, Signal

from scrubline.domain.case import Case, View
from scrubline.domain.intervals import SECOND, clock
from scrubline.media.recording import Recording
from scrubline_desktop.playback.ahead import Ahead
from scrubline_desktop.playback.clock import Clock
from scrubline_desktop.playback.pictures import Footage, Picture
from scrubline_desktop.playback.sound import Sound
from scrubline_desktop.playback.state import PlayState
from scrubline_desktop.tasks import Lane
from scrubline_desktop.workspace import Workspace

_RETRY_MS = 2000
_HEIGHTS = (360, 540, 720, 1080, 1440, 2160, 4320)
"""Frames are decoded at one of a few heights, so that resizing the window does not decode at every step."""
_RUN = 12
"""Video decodes only forwards, so reverse play reads this many pictures at a time and shows them last first."""
_RUN_STEP_US = SECOND // 30
_FASTEST_RUN = 2
"""Above this speed pictures lie so far apart that a run saves nothing."""


class Blank(NamedTuple):
    """Why there is no picture."""

    heading: str
    reason: str
    unreadable: bool = False
    lost: bool = False
    """A file is gone or holds something else, so looking for it could help."""


class Player(QObject):
    """One request is decoded at a time. The next is for wherever the clock is by then, so requests never pile up."""

    changed = Signal()

    def __init__(self, workspace: Workspace, state: PlayState | None = None) -> None:
        """By default it plays the open case."""
        super().__init__(workspace)
        self._state, self._tasks, self._library = state or workspace.state, workspace.tasks, workspace.library
        self.picture: Picture | None = None
        self.notice: Blank | None = None
        self._source: tuple[str, View] | None = None
        self._footage = Footage(View("", ()))
        self._ahead = Ahead(self._tasks)
        self._heard = Recording([])
        self._sound = Sound(self._tasks)
        self._height = self._decoded_height = _HEIGHTS[1]
        self._decoding = self._stepped_back = False
        self._restarts = self._steps = self._slack_us = 0
        self._earlier: list[Picture] = []
        """In reverse play, what is still to be shown, in time order."""
        self._retry = QTimer(self, interval=_RETRY_MS, singleShot=True)
        self._retry.timeout.connect(self._fetch)
        self._clock = Clock(self._state, self)
        self._clock.ticked.connect(self._tick)
        self._clock.restarted.connect(self._restart)
        self._state.view_changed.connect(self._open)
        self._open()

    def fit(self, height: int) -> None:
        self._height = next((step for step in _HEIGHTS if step >= height), _HEIGHTS[-1])
        self._fetch()

    def expect(self, starts: Sequence[tuple[Case, int]]) -> None:
        """These cases may be opened next, at these times, so their first pictures are got ready."""
        self._ahead.expect(starts, self._height)

    def step(self, frames: int) -> None:
        """Steps wait for the frame they start from, so none is lost however fast the key repeats."""
        self._state.set_playing(False)
        if self.notice:
            self._state.skip(frames)
        else:
            self._steps, self._slack_us = self._steps + frames, 0
            self._fetch()

    def close(self) -> None:
        """Call once the tasks have ended."""
        self._clock.stop()
        self._retry.stop()
        self._sound.stop()
        self._footage.close()
        self._ahead.close()

    def _open(self) -> None:
        case = self._state.case
        main = View("", case.parts if case else ())
        view = (main, *case.views)[self._state.view] if case else main
        self._heard = Recording(main.videos)
        if (source := (case.id if case else "", view)) != self._source:
            previous = self._footage
            self._tasks.run(Lane.FRAMES, lambda _: previous.close())
            footage, picture, self._decoded_height = self._ahead.take(case) or (Footage(view), None, self._height)
            self._source, self._footage = source, footage
            self._show(picture if picture and picture.covers(self._state.playhead_us) else None, None)
            self._clock.restart()

    def _restart(self) -> None:
        self._restarts += 1
        self._slack_us = self._state.slack_us
        self._steps, self._stepped_back, self._earlier = 0, False, []
        self._clock.held = True  # The clock waits for the picture, or the start of a clip would be missed.
        self._sound.stop()
        self._retry.stop()
        self._fetch()

    def _tick(self) -> None:
        state = self._state
        if state.muted or state.backwards or not self._heard.duration_us or (self.notice and self.notice.unreadable):
            self._sound.stop()
        else:
            self._sound.keep_up(self._heard, self._clock.now_us, state.speed, state.volume)
        self._fetch()

    def _fetch(self) -> None:
        state = self._state
        time_us = self._clock.now_us if state.playing else state.playhead_us
        if blank := self._blank_at(time_us):
            self._show(None, blank)
        if blank or self._retry.isActive():
            self._arrive(time_us)
        elif self.picture and state.backwards and state.speed <= _FASTEST_RUN and self._has_arrived():
            self._rewind(self.picture, time_us)
        elif self._decoding:
            return
        elif self.picture and self.picture.covers(time_us) and self._decoded_height == self._height:
            self._arrive(time_us)
            self._take_step(self.picture)
        else:
            self._decode(time_us)

    def _has_arrived(self) -> bool:
        return bool(self.picture and self.picture.covers(self._state.playhead_us))

    def _blank_at(self, time_us: int) -> Blank | None:
        start_us, end_us = self._footage.start_us, self._footage.end_us
        if start_us == end_us:
            return Blank("No video", "This case has labels only. Its timeline and search work as usual.")
        if time_us < start_us:
            return Blank("No video here", f"This view starts at {clock(start_us)}.")
        return Blank("No video here", f"The video ends at {clock(max(0, end_us))}.") if time_us >= end_us else None

    def _arrive(self, time_us: int) -> None:
        """What is on screen is right for this time."""
        self._clock.held, self._slack_us = False, 0
        if time_us != self._state.playhead_us:
            self._state.advance(time_us)

    def _decode(self, time_us: int) -> None:
        restarts, height, ahead = self._restarts, self._height, time_us != self._state.playhead_us

        def decoded(pictures: list[Picture]) -> None:
            current = restarts == self._restarts
            # A pause keeps the picture that the user paused on. While they drag, a late one is better than none.
            if current or not ahead:
                self._decoded_height = height
                self._show(pictures[0], None)
            if current and self._slack_us and pictures[0].start_us > time_us:
                self._state.seek(pictures[0].start_us)
            elif current:
                self._arrive(time_us)

        self._read([time_us], decoded, self._slack_us)

    def _rewind(self, picture: Picture, time_us: int) -> None:
        while time_us < picture.start_us and self._earlier:
            picture = self._earlier.pop()
        self._show(picture, None)
        self._arrive(max(picture.start_us, min(time_us, picture.end_us - 1)))
        end_us, restarts = (self._earlier or [picture])[0].start_us, self._restarts
        first_us = max(0, self._footage.start_us)
        if end_us <= first_us:
            return
        self._clock.held = time_us < picture.start_us
        if not self._decoding and len(self._earlier) < _RUN:

            def decoded(pictures: list[Picture]) -> None:
                if restarts == self._restarts:
                    self._earlier[:0] = pictures

            self._read(range(end_us - 1, first_us - 1, -round(_RUN_STEP_US * self._state.speed))[:_RUN][::-1], decoded)

    def _read(self, times_us: Sequence[int], decoded: Callable[[list[Picture]], None], slack_us: int = 0) -> None:
        footage, height, restarts, case = self._footage, self._height, self._restarts, self._state.case

        def failed(text: str) -> None:
            if restarts == self._restarts:
                self._steps = 0
                self._retry.start()  # The drive that holds the file may come back.
                self._tasks.run(
                    Lane.FRAMES, lambda _: is_lost(), lambda lost: explain(text, lost), failed=lambda _: explain(text)
                )

        def is_lost() -> bool:
            return bool(case and self._library.missing_videos(case))

        def explain(text: str, lost: bool = False) -> None:
            if restarts == self._restarts:
                self._show(None, Blank("The video cannot be shown", text, unreadable=True, lost=lost))

        def ended() -> None:
            self._decoding = False
            self._fetch()

        self._decoding = True
        self._tasks.run(
            Lane.FRAMES,
            lambda _: footage.read(times_us, height, slack_us),
            lambda pictures: decoded(pictures) if footage is self._footage else None,
            failed=failed,
            ended=ended,
        )

    def _take_step(self, picture: Picture) -> None:
        if self._stepped_back:
            self._stepped_back = False
            self._state.advance(picture.start_us)
        if not self._steps:
            return
        forward = self._steps > 0
        self._steps -= 1 if forward else -1
        target_us = picture.end_us if forward else picture.start_us - 1
        if 0 <= target_us <= self._state.last_us and not self._blank_at(target_us):
            self._stepped_back = not forward
            self._state.advance(target_us)
            self._fetch()
        else:
            self._steps = 0

    def _show(self, picture: Picture | None, notice: Blank | None) -> None:
        if picture is not self.picture or notice != self.notice:
            self.picture, self.notice = picture, notice
            self.changed.emit()
