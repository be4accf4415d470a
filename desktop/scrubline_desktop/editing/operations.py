"""The corrections that a user can make, and the span that they are made to."""

from __future__ import annotations

from bisect import bisect_left, bisect_right
from collections import deque
from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING, NamedTuple

from PySide6.QtCore import QCoreApplication, QEventLoop, QObject, QTimer, Signal
from PySide6.QtWidgets import QWidget

from scrubline.domain import corrections
from scrubline.domain.case import Case
from scrubline.domain.corrections import Edge
from scrubline.domain.intervals import SECOND, clock, clocks
from scrubline.domain.spans import Entry, Span, Stroke, Track
from scrubline.library import Timeline
from scrubline.library.corrections import NOUNS
from scrubline_desktop.editing.editors import ask_entry, likely_next
from scrubline_desktop.editing.sketch import Sketch
from scrubline_desktop.state import Guess
from scrubline_desktop.widgets.toasts import hint
from scrubline_desktop.workspace import Workspace

if TYPE_CHECKING:
    from scrubline_desktop.watching.screen import Screen
    from scrubline_desktop.window import Window

_ACTION_US = 5 * SECOND
"""The length of an action added without marks."""
_NUDGES_END_MS = 300


class Move(NamedTuple):
    """A boundary on its way to another time."""

    span: Span
    edge: Edge
    time_us: int


class Editing(QObject):
    """A command acts on the selected span, or else on the phase at the playhead."""

    changed = Signal()
    """The selection or the moving boundary."""
    attached = Signal(QWidget)

    sketch: Sketch
    video: Screen

    def __init__(self, workspace: Workspace, window: Window) -> None:
        super().__init__(workspace)
        self._workspace, self._window = workspace, window
        self._library, self._state = workspace.library, workspace.state
        self.selected: Span | None = None
        self.moving: Move | None = None
        self.saving = 0
        """How many edits are on their way to the library."""
        self._waiting: deque[Callable[[], object]] = deque()
        self._nudging = QTimer(self, interval=_NUDGES_END_MS, singleShot=True)
        self._nudging.timeout.connect(self.drop)
        self._state.timeline_changed.connect(self._check_selection)

    def attach(self, video: Screen) -> None:
        self.video, self.sketch = video, Sketch(video, self._state, self._window.player, self._draw)
        self.attached.emit(video)

    def select(self, span: Span | None) -> None:
        if span != self.selected:
            self.selected = span
            self.changed.emit()
            self._state.commands_changed.emit()

    def undo(self) -> None:
        self._end_nudging()
        self._in_turn(partial(self._travel, self._library.undo, "Undone"))

    def can_redo(self) -> bool:
        return bool(self._workspace.next_change)

    def redo(self) -> None:
        self._in_turn(partial(self._travel, self._library.redo, "Redone"))

    def add(self, track: Track) -> None:
        """Between the marks, or else from the playhead."""
        marks, now = self._state.marks, self._state.playhead_us

        def ask(timeline: Timeline) -> None:
            start_us, end_us = marks or (now, now + _ACTION_US if track == Track.ACTIONS else None)
            earlier = [span.entry.label for span in timeline.spans(track) if span.start_us < start_us]
            guess = Entry(likely_next(timeline.procedure, track, earlier[-1] if earlier else None))

            def save(entry: Entry) -> None:
                self._save(
                    timeline.case, partial(self._library.add_span, timeline.case, track, start_us, end_us, entry)
                )
                if marks:
                    self._state.set_marks(None)

            when = f"{'Starts at' if track in (Track.PHASES, Track.STEPS) else 'At'} {clock(start_us)}"
            when = clocks(start_us, end_us) if end_us else when
            ask_entry(self._window, self._workspace, f"New {NOUNS[track]}", when, track, guess, save)

        self._when_saved(ask)

    def adopt(self, guess: Guess) -> None:
        if case := self._state.case:
            self._save(case, partial(self._library.add_span, case, Track.PHASES, *guess))

    def rename(self) -> None:
        def ask(case: Case, span: Span) -> None:
            def save(entry: Entry) -> None:
                self._save(case, partial(self._library.rename_span, case, span, entry))

            title = f"Change {NOUNS[span.track]}"
            ask_entry(self._window, self._workspace, title, clocks(*span.range), span.track, span.entry, save)

        self._on_span(ask)

    def split(self) -> None:
        now = self._state.playhead_us
        self._on_span(lambda case, span: self._save(case, partial(self._library.split_span, case, span, now)), at=now)

    def merge(self, edge: Edge) -> None:
        def merge(case: Case, span: Span) -> None:
            if other := corrections.next_to_merge(span, edge, self._spans(span.track)):
                self._save(case, partial(self._library.merge_spans, case, span, other))
            else:
                side = "before" if edge == Edge.START else "after"
                hint(self._state, f"There is no {NOUNS[span.track]} {side} this one to merge it with.")

        self._on_span(merge)

    def confirm(self) -> None:
        self._on_span(lambda case, span: self._save(case, partial(self._library.confirm_span, case, span)))

    def confirm_track(self) -> None:
        def confirm(timeline: Timeline) -> None:
            track = self.selected.track if self.selected else Track.PHASES
            work = partial(self._library.confirm_track, timeline.case, track, timeline.spans(track))
            self._save(timeline.case, work, f"All {NOUNS[track]}s are confirmed.")

        self._when_saved(confirm)

    def delete(self) -> None:
        def delete(timeline: Timeline) -> None:
            if span := self.selected:
                work = partial(self._library.delete_span, timeline.case, span)
                self._save(timeline.case, work, f"The {NOUNS[span.track]} is deleted. Undo brings it back.")

        self._when_saved(delete)

    def drag(self, span: Span, edge: Edge, time_us: int) -> None:
        """Show the boundary and the picture at a time, or as near as it can go. `drop` saves it."""
        first, last = corrections.edge_limits(span, edge, self._spans(span.track), self._state.last_us + 1)
        self.moving = Move(span, edge, max(first, min(last, time_us)))
        self._state.set_playing(False)
        self._state.seek(self.moving.time_us)
        self.changed.emit()

    def drop(self) -> None:
        move, case = self.moving, self._state.case
        if move and case and move.time_us != move.span.range[move.edge]:
            self._save(case, partial(self._library.move_boundary, case, *move), ended=lambda: self._stop_move(move))
        else:
            self.abandon()

    def finish(self) -> None:
        """Save the edits that are still waiting their turn, each of which needs the outcome of the one before."""
        flags = QEventLoop.ProcessEventsFlag
        while self.saving or self._nudging.isActive():
            QCoreApplication.processEvents(flags.WaitForMoreEvents | flags.ExcludeUserInputEvents)

    def abandon(self) -> None:
        self._stop_move(self.moving)

    def nudge(self, by_us: int) -> None:
        """Move the boundary nearest the playhead. Presses in quick succession are one edit."""

        def nudge(_: Case, span: Span) -> None:
            edge = _nearest_edge(span, self._state.playhead_us)
            move = self.moving or Move(span, edge, span.range[edge])
            self.select(move.span)
            self.drag(move.span, move.edge, move.time_us + by_us)
            self._nudging.start()

        self._on_span(nudge, nudging=True)

    def bring_boundary(self) -> None:
        """Move the nearest boundary to the playhead."""
        now = self._state.playhead_us

        def bring(_: Case, span: Span) -> None:
            self.drag(span, _nearest_edge(span, now), now)
            self.drop()

        self._on_span(bring)

    def _draw(self, time_us: int, stroke: Stroke, ended: Callable[[], object]) -> None:
        if case := self._state.case:
            self._save(case, partial(self._library.draw, case, time_us, [stroke]), ended=ended)

    def _save(
        self, case: Case, edit: Callable[..., Span | None], notice: str = "", ended: Callable[[], object] | None = None
    ) -> None:
        selected = self.selected

        def done(span: Span | None) -> None:
            # What the user has picked in the meantime stays picked.
            if self._state.case and self._state.case.id == case.id and self.selected in (None, selected):
                self.select(span)
            if notice:
                self._state.notify(notice)

        def carry_on() -> None:
            self.saving -= 1
            if ended:
                ended()
            while self._waiting and not self.saving:
                self._waiting.popleft()()

        self.saving += 1
        self._workspace.correct(case, partial(edit, by=self._state.person), done, carry_on)

    def _when_saved(self, act: Callable[[Timeline], object], *, nudging: bool = False) -> None:
        """A key pressed while an edit is being saved applies to what that edit leaves."""
        case = self._state.case

        def run() -> None:
            if (timeline := self._state.timeline) and case and timeline.case.id == case.id:
                act(timeline)

        if not nudging:
            self._end_nudging()
        self._in_turn(run)

    def _in_turn(self, act: Callable[[], object]) -> None:
        if self.saving:
            self._waiting.append(act)
        else:
            act()

    def _travel(self, step: Callable[[], str], word: str) -> None:
        self._workspace.change(lambda _: step(), lambda title: self._state.notify(f"{word}: {title}."))

    def _on_span(self, act: Callable[[Case, Span], object], at: int | None = None, *, nudging: bool = False) -> None:
        """With `at`, a selected span that is elsewhere gives way to the phase or step at that time."""
        now = self._state.playhead_us

        def run(timeline: Timeline) -> None:
            span = self.selected
            if not span or (at is not None and not span.start_us <= at < span.end_us):
                tracks = [span.track] if span else [Track.PHASES, Track.STEPS]
                here = (one for track in tracks for one in timeline.spans(track) if one.start_us <= now < one.end_us)
                span = next((one for one in here if one.track in (Track.PHASES, Track.STEPS)), span)
            if span:
                act(timeline.case, span)
            else:
                hint(self._state, "Click a span on the timeline first.")

        self._when_saved(run, nudging=nudging)

    def _end_nudging(self) -> None:
        if self._nudging.isActive():
            self._nudging.stop()
            self.drop()

    def _stop_move(self, move: Move | None) -> None:
        if self.moving is move:
            self.moving = None
            self.changed.emit()

    def _spans(self, track: Track) -> list[Span]:
        return self._state.timeline.spans(track) if self._state.timeline else []

    def _check_selection(self) -> None:
        self.abandon()
        if span := self.selected:
            spans = self._spans(span.track)
            first, last = (find(spans, span.range, key=lambda one: one.range) for find in (bisect_left, bisect_right))
            if span not in spans[first:last]:
                self.select(None)


def _nearest_edge(span: Span, time_us: int) -> Edge:
    return Edge.START if 2 * time_us < span.start_us + span.end_us else Edge.END
