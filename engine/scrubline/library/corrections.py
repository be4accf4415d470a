"""Changing a timeline by hand, and taking changes back.

Each edit is saved as one step to undo, under the name `by`. It takes spans as `timeline` gave them, refuses one that
has changed since, and returns the span as it now stands.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import replace
from datetime import UTC, datetime

from scrubline.domain import corrections
from scrubline.domain.case import Case
from scrubline.domain.corrections import INSTANT_US, Correction, Edge
from scrubline.domain.errors import LibraryError
from scrubline.domain.intervals import Range
from scrubline.domain.procedure import find_procedure
from scrubline.domain.spans import TEXT_TRACKS, Entry, Layer, Origin, OriginKind, Span, Stroke, Track, resolve, spans_of
from scrubline.library import intake
from scrubline.library.core import CaseRef, LibraryCore
from scrubline.store.cases import Edit

NOUNS = {
    Track.PHASES: "phase",
    Track.STEPS: "step",
    Track.EVENTS: "event",
    Track.ACTIONS: "action",
    Track.NOTES: "note",
}
"""The tracks that can be edited, and what a span of each is called."""
DRAWING = "Drawing"
"""The text of a note that has only a drawing."""
MOST_POINTS = 20_000

_Plan = Callable[[list[Span], int], Correction]
"""Given the spans that the track shows, and the length of the case."""


class Corrections(LibraryCore):
    def last_change(self) -> str | None:
        """What `undo` would take back, such as "Import"."""
        return self._store.last_change()

    def next_change(self) -> str | None:
        """What `redo` would make again."""
        return self._store.next_change()

    def undo(self) -> str:
        with self._changing:
            title = self._store.last_change()
            if title is None:
                raise LibraryError("there is nothing to undo")
            self._store.undo()
            return title

    def redo(self) -> str:
        with self._changing:
            title = self._store.next_change()
            if title is None:
                raise LibraryError("there is nothing to redo")
            self._store.redo()
            return title

    def labels_in_use(self, case: CaseRef, track: Track) -> list[Entry]:
        """What a track says in any case of this one's procedure, folded."""
        packs = self.packs()
        own = find_procedure(self.case(case).procedure, packs).name
        labels = [label for label in self._derived.vocabulary(None) if label.track == track]
        names = {name for name in {label.procedure for label in labels} if find_procedure(name, packs).name == own}
        return list(dict.fromkeys(label.entry for label in labels if label.procedure in names))

    def add_span(
        self, case: CaseRef, track: Track, start_us: int, end_us: int | None, says: Entry | str, *, by: str = ""
    ) -> Span:
        """Label a phase or step, add an action, mark an event or write a note.

        With no end, a phase or step runs to the next boundary, and anything else marks one moment.
        """
        entry = _entry(track, says)

        def plan(spans: list[Span], duration_us: int) -> Correction:
            times = start_us, start_us + INSTANT_US if end_us is None else end_us
            if end_us is None and track in (Track.PHASES, Track.STEPS):
                phases = spans_of(self._shown(self.case(case), Track.PHASES))
                times = corrections.onward(start_us, spans + phases, duration_us)
            return Correction(put=[_new(track, times, entry, duration_us)])

        return self._correct(case, track, "Add {}", plan, by)[0]

    def draw(self, case: CaseRef, time_us: int, strokes: Sequence[Stroke], text: str = "", *, by: str = "") -> Span:
        """Add strokes to the note that starts at this time, or make one."""
        if not strokes or not all(one.points and all(0 <= x <= 1 for xy in one.points for x in xy) for one in strokes):
            raise LibraryError("a drawing needs strokes whose points are fractions of the picture, from 0 to 1")

        def plan(spans: list[Span], duration_us: int) -> Correction:
            taken = [span for span in spans if span.start_us == time_us][:1]
            note = (
                taken[0] if taken else _new(Track.NOTES, (time_us, time_us + INSTANT_US), Entry(DRAWING), duration_us)
            )
            drawing = (*note.drawing, *strokes)
            if sum(len(stroke.points) for stroke in drawing) > MOST_POINTS:
                raise LibraryError(f"a drawing can have at most {MOST_POINTS:,} points")
            entry = _entry(Track.NOTES, text) if text else note.entry
            return Correction(taken, [replace(note, entry=entry, drawing=drawing)])

        return self._correct(case, Track.NOTES, "Draw", plan, by)[0]

    def move_boundary(self, case: CaseRef, span: Span, edge: Edge, time_us: int, *, by: str = "") -> Span:
        """On phases and steps, the span that shares the boundary follows."""

        def plan(spans: list[Span], duration_us: int) -> Correction:
            return corrections.move_boundary(span, edge, time_us, spans, duration_us)

        return self._correct(case, span.track, "Move boundary", plan, by, span)[0]

    def split_span(self, case: CaseRef, span: Span, time_us: int, *, by: str = "") -> Span:
        """Returns the second half."""
        return self._correct(case, span.track, "Split {}", lambda *_: corrections.split(span, time_us), by, span)[1]

    def merge_spans(self, case: CaseRef, span: Span, other: Span, *, by: str = "") -> Span:
        """`span` grows over its neighbour `other`."""
        if other.track != span.track:
            raise LibraryError("only spans of one track can be merged")

        def plan(spans: list[Span], _: int) -> Correction:
            return corrections.join(span, other, spans)

        return self._correct(case, span.track, "Merge {}s", plan, by, span, other)[0]

    def rename_span(self, case: CaseRef, span: Span, says: Entry | str, *, by: str = "") -> Span:
        """Change a label, an action or a note's text."""
        correction = corrections.rename(span, _entry(span.track, says))
        return self._correct(case, span.track, "Change {}", lambda *_: correction, by, span)[0]

    def confirm_span(self, case: CaseRef, span: Span, *, by: str = "") -> Span:
        return self._correct(case, span.track, "Confirm {}", lambda *_: Correction(put=[span]), by, span)[0]

    def delete_span(self, case: CaseRef, span: Span, *, by: str = "") -> None:
        self._correct(case, span.track, "Delete {}", lambda *_: Correction([span]), by, span)

    def confirm_track(self, case: CaseRef, track: Track, seen: Sequence[Span] | None = None, *, by: str = "") -> None:
        """Vouch for all that a track shows, gaps included. Refused if that is no longer `seen`."""
        with self._changing:
            case, noun = self.case(case), _noun(track)
            shown = self._shown(case, track)
            if not any(layer.spans for layer in shown):
                raise LibraryError(f"there are no {noun}s to confirm")
            if seen is not None and list(seen) != spans_of(shown):
                raise LibraryError(f"the {noun}s have changed since they were shown; look again, then confirm")
            self._save(case, f"Confirm all {noun}s", lambda origin: corrections.confirmed(shown, origin), by)

    def _correct(self, case: CaseRef, track: Track, title: str, plan: _Plan, by: str, *edited: Span) -> list[Span]:
        with self._changing:
            case, noun = self.case(case), _noun(track)
            spans = spans_of(self._shown(case, track))
            if not all(span in spans for span in edited):
                raise LibraryError(f"that {noun} has changed since it was shown, so the edit was not made; try again")
            added = self._save(case, title.format(noun), plan(spans, case.duration_us).layers, by)
            return [span for layer in added for span in layer.spans]

    def _save(self, case: Case, title: str, make: Callable[[Origin], list[Layer]], by: str) -> list[Layer]:
        layers = self._store.layers(case.id)
        added = make(corrections.person_origin(by.strip() and intake.checked_name(by), datetime.now(UTC), layers))
        self._store.commit(title, [Edit(case, corrections.with_layers(layers, added))])
        return added

    def _shown(self, case: Case, track: Track) -> list[Layer]:
        return resolve([layer for layer in self._store.layers(case.id) if layer.track == track])


def _noun(track: Track) -> str:
    if track not in NOUNS:
        raise LibraryError(f"only {', '.join(NOUNS)} can be edited, not {track}")
    return NOUNS[track]


def _entry(track: Track, says: Entry | str) -> Entry:
    if isinstance(says, str):
        says = Entry("", *says.split("/", 2)) if track == Track.ACTIONS else Entry(says)
    return corrections.checked_entry(track, says, text=track in TEXT_TRACKS)


def _new(track: Track, times: Range, entry: Entry, duration_us: int) -> Span:
    return Span(Track(track), *corrections.checked_range(times, duration_us), entry, Origin(OriginKind.PERSON))
