"""Looping one moment, with what lies around it, in a player of its own."""

from __future__ import annotations

from collections.abc import Sequence

from PySide6.QtCore import Signal

from scrubline.domain.annotation import Moment
from scrubline.domain.case import Case, Part
from scrubline.domain.intervals import SECOND, Range, hull, overlap
from scrubline.library.assignments import Footage
from scrubline_desktop.playback.player import Player
from scrubline_desktop.playback.state import PlayState
from scrubline_desktop.tasks import Lane
from scrubline_desktop.widgets.toasts import hint
from scrubline_desktop.workspace import Workspace

CONTEXT_US = 10 * SECOND


class Reel(PlayState):
    """The playhead and marks count from the footage's start, which for an assignment's clip is `offset_us`."""

    loaded = Signal()
    trimmed = Signal()

    def __init__(self, workspace: Workspace) -> None:
        super().__init__(workspace)
        self._workspace = workspace
        self.looping = True
        self.moment: Moment | None = None
        self.footage: Footage | None = None
        """None until it has been looked up."""
        self.failure = ""
        self.offset_us = 0
        self.reach: Range = (0, 1)
        """The moment with its context."""
        self._times: Range = (0, 1)
        self._next: Sequence[Moment] = ()
        self._found: dict[Moment, Footage] = {}
        self._finding: set[Moment] = set()
        self._on_screen = False
        self.player = Player(workspace, self)
        workspace.state.library_changed.connect(self._found.clear)

    @property
    def trim(self) -> Range | None:
        """In the case's time, if it is not the whole moment."""
        return self._times if self.moment and self._times != self.moment.range else None

    def present(self, moment: Moment | None, times: Range | None = None, following: Sequence[Moment] = ()) -> None:
        self.moment, self.footage, self.failure = moment, None, ""
        self._times = times or (moment.range if moment else (0, 1))
        self._load()
        self.expect(following)

    def expect(self, following: Sequence[Moment]) -> None:
        self._next = following
        wanted = [one for one in (self.moment, *following) if one]
        for moment in self._found.keys() - wanted:
            del self._found[moment]
        for moment in wanted:
            if moment not in self._found and moment not in self._finding:
                self._find(moment)
        ready = [(one, self._found[one]) for one in following if one in self._found]
        self.player.expect([(_case(one, own), max(0, one.start_us - own.extent[0])) for one, own in ready])

    def set_on_screen(self, on_screen: bool) -> None:
        self._on_screen = on_screen
        self.set_playing(on_screen)

    def loop_range(self) -> Range:
        """The marks, or once the user has moved outside them, the context too."""
        return self.marks if self.marks and self.marks[0] <= self.playhead_us < self.marks[1] else self.reach

    def go(self, time_us: int) -> None:
        self.seek(max(self.reach[0], min(time_us, self.reach[1] - 1)))

    def trim_in(self) -> None:
        if self.marks:
            picture = self.player.picture
            start_us = picture.start_us if picture and picture.covers(self.playhead_us) else self.playhead_us
            self._trim((start_us, self.marks[1] if self.marks[1] > start_us else self._whole()[1]))

    def trim_out(self) -> None:
        if self.marks:
            picture = self.player.picture
            end_us = picture.end_us if picture and picture.covers(self.playhead_us) else self.playhead_us + 1
            self._trim((self.marks[0] if self.marks[0] < end_us else self._whole()[0], end_us))

    def untrim(self) -> None:
        if self.marks:
            self._trim(self._whole())

    def _whole(self) -> Range:
        assert self.moment
        return self._own(self.moment.range)

    def _own(self, times: Range) -> Range:
        return max(0, times[0] - self.offset_us), min(self.last_us + 1, times[1] - self.offset_us)

    def _trim(self, marks: Range) -> None:
        if not overlap(marks, self._whole()):
            hint(self._workspace.state, "A trimmed range must keep some of the clip.")
            return
        assert self.moment
        whole = marks == self._whole()
        self._times = self.moment.range if whole else (marks[0] + self.offset_us, marks[1] + self.offset_us)
        self.set_marks(marks)
        self.trimmed.emit()

    def _find(self, moment: Moment) -> None:
        def found(footage: Footage) -> None:
            self._found[moment] = footage
            if moment == self.moment and not self.footage:
                self._load()
            self.expect(self._next)

        def failed(cause: str) -> None:
            if moment == self.moment:
                self.failure = cause
                self.loaded.emit()

        self._finding.add(moment)
        self._workspace.tasks.run(
            Lane.READS,
            lambda _: self._workspace.library.footage(moment),
            found,
            failed=failed,
            ended=lambda: self._finding.discard(moment),
        )

    def _load(self) -> None:
        moment = self.moment
        footage = self.footage = self._found.get(moment) if moment else None
        self.case, self.marks, self.playhead_us = None, None, 0
        if moment and footage:
            self.case, self.offset_us = _case(moment, footage), footage.extent[0]
            start_us, end_us = hull([moment.range, self._times])
            self.reach, self.marks = self._own((start_us - CONTEXT_US, end_us + CONTEXT_US)), self._own(self._times)
            self.playhead_us = self.marks[0]
        self.view_changed.emit()
        self.jumped.emit()
        self.set_playing(self._on_screen)
        self.loaded.emit()


def _case(moment: Moment, footage: Footage) -> Case:
    """One for each moment, so that each has a decoder that already stands at its start."""
    parts = tuple(Part(video[0], video[2] if len(video) == 3 else "", video[1]) for video in footage.videos)
    return Case(str(moment), "", footage.extent[1] - footage.extent[0], parts=parts)
