"""A second case, kept at the same point of the same phase as the open one. GUI thread only."""

from __future__ import annotations

from dataclasses import dataclass

from PySide6.QtCore import QObject, Signal

from scrubline.domain.alignment import Link, Stage, align, carry, link_at, stages_of
from scrubline.domain.case import Case
from scrubline.domain.procedure import Procedure
from scrubline.domain.spans import Track
from scrubline.library import Library, Timeline
from scrubline_desktop.tasks import Lane, Task
from scrubline_desktop.workspace import Workspace


@dataclass(frozen=True)
class Side:
    case: Case
    procedure: Procedure
    stages: list[Stage]


@dataclass(frozen=True)
class Pair:
    first: Side
    second: Side | None
    links: list[Link]
    """With no phase in common there is one link, without a name, which pairs equal times."""
    choices: list[Case]
    """For the second case: those of the same procedure, then the rest."""

    @property
    def sides(self) -> list[Side]:
        return [self.first, self.second] if self.second else [self.first]

    @property
    def by_clock(self) -> bool:
        return bool(self.second) and not any(link.name for link in self.links)


class Pairing(QObject):
    """Both play at their true pace. The second waits if it ends a phase first, and catches up when the first does."""

    changed = Signal()
    moved = Signal()

    def __init__(self, workspace: Workspace, parent: QObject) -> None:
        super().__init__(parent)
        self._workspace, self._state = workspace, workspace.state
        self.pair: Pair | None = None
        self.link: Link | None = None
        self.second_us: int | None = None
        """None where the second case has nothing to match. Without a `link`, it is being looked at on its own."""
        self.waiting = False
        self._wanted_id = ""
        self._lead_us = 0
        self._active = False
        self._reading: Task | None = None
        self._state.timeline_changed.connect(self._read)
        self._state.playhead_moved.connect(self._follow)
        self._state.jumped.connect(self._place)

    def set_active(self, active: bool) -> None:
        self._active = active
        state = self._state
        if active and state.case and state.selection and self._wanted_id not in {*state.selection} - {state.case.id}:
            self._wanted_id = next(case_id for case_id in state.selection if case_id != state.case.id)
        self._read()

    def choose_first(self, case: Case) -> None:
        if self._state.case and case.id == self._wanted_id:
            self._wanted_id = self._state.case.id
        self._state.open_case(case.id)

    def choose_second(self, case: Case) -> None:
        self._wanted_id = case.id
        self._read()

    def swap(self) -> None:
        if self.pair and self.pair.second:
            self._wanted_id = self.pair.first.case.id
            self._state.open_case(self.pair.second.case.id, self.second_us or 0)

    def seek_second(self, time_us: int) -> None:
        if link := link_at(self.pair.links if self.pair else [], time_us, second=True):
            self._state.seek(carry(time_us, link.second, link.first))
        else:
            self._state.set_playing(False)
            self.link, self.second_us, self.waiting = None, time_us, False
            self.moved.emit()

    def _read(self) -> None:
        if self._reading:
            self._reading.cancel()
        timeline, library, wanted_id = self._state.timeline, self._workspace.library, self._wanted_id
        if not self._active or not timeline:
            self._show(None)
        else:
            self._reading = self._workspace.tasks.run(
                Lane.COMPARE, lambda _: _pair_up(library, timeline, wanted_id), self._show
            )

    def _show(self, pair: Pair | None) -> None:
        self.pair = pair
        if pair and pair.second:
            self._wanted_id = pair.second.case.id
        self.link, self.second_us = None, None
        self.changed.emit()
        self._place()

    def _place(self) -> None:
        now_us = self._state.playhead_us
        link = self.link = link_at(self.pair.links if self.pair else [], now_us)
        self.second_us, self.waiting = carry(now_us, link.first, link.second) if link else None, False
        self._lead_us = (self.second_us or 0) - now_us
        self.moved.emit()

    def _follow(self) -> None:
        link, now_us = self.link, self._state.playhead_us
        if link and link.first[0] <= now_us < link.first[1]:
            self.second_us = max(link.second[0], min(now_us + self._lead_us, link.second[1] - 1))
            self.waiting = self.second_us < now_us + self._lead_us
            self.moved.emit()
        elif self.pair:
            self._place()


def _pair_up(library: Library, timeline: Timeline, wanted_id: str) -> Pair:
    case = timeline.case
    alike = {peer.id for peer in library.peers(case)}
    others = [other for other in reversed(library.cases()) if other.id != case.id]
    choices = sorted(others, key=lambda other: other.id not in alike)
    chosen = min(choices, key=lambda one: (one.id != wanted_id, one.id not in alike, not one.parts), default=None)
    timelines = [timeline, library.timeline(chosen)] if chosen else [timeline]
    divisions = [[stages_of(one.spans(track)) for one in timelines] for track in (Track.PHASES, Track.STEPS)]
    stages = max(divisions, key=lambda found: sum(map(bool, found)))
    sides = [Side(one.case, one.procedure, own) for one, own in zip(timelines, stages, strict=True)]
    if not chosen:
        return Pair(sides[0], None, [], choices)
    both = (0, min(side.case.duration_us for side in sides))
    return Pair(sides[0], sides[1], align(*stages) or [Link("", both, both)], choices)
