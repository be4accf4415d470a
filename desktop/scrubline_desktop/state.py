"""What the window is showing, apart from the widgets that show it. GUI thread only."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from enum import Enum, auto
from typing import NamedTuple

from PySide6.QtCore import QObject, Signal

from scrubline.domain.captions import sentence_case
from scrubline.domain.case import Case
from scrubline.domain.collection import Excerpt
from scrubline.domain.intervals import SECOND, Range, RangeSet
from scrubline.domain.spans import OriginKind, Span, Track
from scrubline.library import Timeline
from scrubline.search.answers import Hit
from scrubline_desktop.playback.state import PlayState

_JUST_STARTED_US = SECOND
"""Going back from this close to a phase's start goes to the phase before, so that the key works during play."""


class Page(Enum):
    REVIEW = auto()
    LIBRARY = auto()
    COMPARE = auto()
    TEACH = auto()
    LABEL = auto()


class Tone(Enum):
    DONE = auto()
    WARNING = auto()
    ERROR = auto()


@dataclass(frozen=True)
class Notice:
    text: str
    tone: Tone = Tone.DONE


class Guess(NamedTuple):
    """A phase guessed from its description. It is no span, so nothing can store, search or edit it."""

    start_us: int
    end_us: int
    label: str


def moment(hit: Hit) -> tuple[str, int, int]:
    """What stays the same about a hit when its answer is refined or its case renamed."""
    return hit.case_id, hit.start_us, hit.end_us


def hit_clip(hit: Hit) -> Excerpt:
    return Excerpt(hit.case_id, hit.start_us, hit.end_us, sentence_case(hit.title))


class ViewState(PlayState):
    library_changed = Signal()
    page_changed = Signal()
    commands_changed = Signal()
    """Anything may emit this when a command may have become possible or impossible."""
    case_changed = Signal()
    """Another case is open, or the open one has changed."""
    selection_changed = Signal()
    timeline_changed = Signal()
    hits_changed = Signal()
    guesses_changed = Signal()
    activity_changed = Signal()
    noticed = Signal(Notice)

    def __init__(self, parent: QObject | None = None) -> None:
        super().__init__(parent)
        self.page = Page.REVIEW
        self.cases: dict[str, Case] = {}
        self.procedures: tuple[str, ...] = ()
        self.last_change: str | None = None
        self.selection: tuple[str, ...] = ()
        """The ids of the cases selected in the list, sorted, if there are several. The open case is one of them."""
        self.timeline: Timeline | None = None
        """None until the open case's has been read."""
        self.person = ""
        """Who is making changes, if they have said."""
        self._segments: list[Span] = []
        self._guesses: dict[str, tuple[str, Sequence[Span]]] = {}
        self.hits: tuple[Hit, ...] = ()
        self.selected_hit: Hit | None = None
        self.activity = ""
        """The change to the library that is under way, in words."""
        self.hits_changed.connect(self.loop_changed)
        self.timeline_changed.connect(self.loop_changed)

    def set_library(self, cases: Sequence[Case], procedures: Sequence[str], last_change: str | None) -> None:
        """The newest case comes first, and opens if the open one has gone."""
        self.cases = {case.id: case for case in reversed(cases)}
        self.procedures, self.last_change = tuple(procedures), last_change
        self.select(self.cases.keys() & self.selection)
        if self.case and self.case.id in self.cases:
            self.open_case(self.case.id)
        else:
            self.open_case(next(iter(self.selection or self.cases), None))
        self.library_changed.emit()

    def open_case(self, case_id: str | None, time_us: int = 0) -> None:
        """`time_us` applies if it is not the case already open."""
        before, self.case = self.case, self.cases.get(case_id or "")
        if before == self.case:
            return
        another = not before or before.id != case_id
        if another or self.view > len(self.case.views if self.case else ()):
            self.view = 0
        if another:
            self.timeline, self._segments = None, []
            self.playhead_us = min(time_us, self.last_us)
            self.set_playing(False)
            self.set_marks(None)
            self.timeline_changed.emit()
        self.playhead_us = min(self.playhead_us, self.last_us)
        if case_id not in self.selection:
            self.select(())
        self.case_changed.emit()
        self.view_changed.emit()
        self.playhead_moved.emit()

    def show_page(self, page: Page) -> None:
        self.page = page
        if page != Page.REVIEW:
            self.set_playing(False)
        self.page_changed.emit()

    def select(self, case_ids: Collection[str]) -> None:
        selection = tuple(sorted(case_ids)) if len(case_ids) > 1 else ()
        if selection != self.selection:
            self.selection = selection
            self.selection_changed.emit()

    def open_neighbour(self, step: int) -> None:
        if self.case:
            ids = list(self.cases)
            self.open_case(ids[max(0, min(len(ids) - 1, ids.index(self.case.id) + step))])

    def set_view(self, view: int) -> None:
        """Past the last view comes the main picture again."""
        self.view = view % (len(self.case.views) + 1) if self.case else 0
        self.view_changed.emit()

    def set_timeline(self, timeline: Timeline) -> None:
        if self.case and self.case.id == timeline.case.id:
            tracks = (Track.PHASES, Track.STEPS, Track.SCENES)
            self.timeline, self._segments = timeline, next(filter(None, map(timeline.spans, tracks)), [])
            self.timeline_changed.emit()

    def segments(self) -> list[Span]:
        """The coarsest division of the case that there is."""
        return self._segments

    def next_segment(self) -> None:
        starts = (span.start_us for span in self.segments() if span.start_us > self.playhead_us)
        self.seek(min(starts, default=self.playhead_us))

    def previous_segment(self) -> None:
        starts = (span.start_us for span in self.segments())
        margin_us = _JUST_STARTED_US * (self.speed if self.playing else 1)
        self.seek(max((start for start in starts if start < self.playhead_us - margin_us), default=0))

    def set_looping(self, looping: bool) -> None:
        self.looping = looping
        self.commands_changed.emit()
        self.transport_changed.emit()

    def clip_in_use(self, *, around_playhead: bool = False) -> Excerpt | None:
        """The marks; else the selected hit, if asked only while the playhead is in it; else the playhead's segment."""
        if not self.case:
            return None
        hit, at_us = self.selected_hit, self.marks[0] if self.marks else self.playhead_us
        segment = next((span for span in self._segments if span.start_us <= at_us < span.end_us), None)
        title = sentence_case(segment.entry.label) if segment else ""
        if self.marks:
            return Excerpt(self.case.id, *self.marks, title)
        if hit and hit.case_id == self.case.id and (not around_playhead or hit.start_us <= at_us < hit.end_us):
            return hit_clip(hit)
        return Excerpt(self.case.id, *segment.range, title) if segment else None

    def loop_range(self) -> Range:
        clip = self.clip_in_use(around_playhead=True)
        return (clip.start_us, clip.end_us) if clip else super().loop_range()

    def mark_in(self) -> None:
        kept = self.marks and self.marks[1] > self.playhead_us and self.marks[1]
        self.set_marks((self.playhead_us, kept or self.last_us + 1))

    def mark_out(self) -> None:
        end_us = self.playhead_us + (self.playhead_us == self.last_us)
        if end_us:
            self.set_marks((self.marks[0] if self.marks and self.marks[0] < end_us else 0, end_us))

    def set_guesses(self, case_id: str, procedure: str, spans: Sequence[Span]) -> None:
        self._guesses[case_id] = procedure, spans
        self.guesses_changed.emit()

    def open_guesses(self) -> list[Guess]:
        """The open case's, wherever nobody has labelled a phase."""
        timeline = self.timeline
        procedure, spans = self._guesses.get(timeline.case.id if timeline else "", ("", ()))
        if not timeline or not spans or procedure != timeline.procedure.name:
            return []
        labelled = RangeSet()
        for span in timeline.spans(Track.PHASES):
            if span.origin.kind != OriginKind.MODEL:
                labelled.add(span.range)
        return [Guess(*piece, span.entry.label) for span in spans for piece in labelled.outside(span.range)]

    def set_hits(self, hits: Sequence[Hit]) -> None:
        self.hits, self.selected_hit = tuple(hits), None
        self.hits_changed.emit()

    def revise_hits(self, hits: Sequence[Hit]) -> None:
        """The selected hit stays selected if it is still among them."""
        chosen = self.selected_hit and moment(self.selected_hit)
        self.hits, self.selected_hit = tuple(hits), next((hit for hit in hits if moment(hit) == chosen), None)
        self.hits_changed.emit()

    def go_to_hit(self, hit: Hit, among: Sequence[Hit]) -> None:
        if hit.case_id not in self.cases:
            self.notify("That case is no longer in the library.", Tone.WARNING)
            return
        playing = self.playing
        self.open_case(hit.case_id, hit.start_us)
        self.seek(hit.start_us)
        self.set_playing(playing)
        self.hits, self.selected_hit = tuple(among), hit
        self.hits_changed.emit()

    def set_activity(self, text: str) -> None:
        self.activity = text
        self.activity_changed.emit()

    def notify(self, text: str, tone: Tone = Tone.DONE) -> None:
        self.noticed.emit(Notice(text, tone))
