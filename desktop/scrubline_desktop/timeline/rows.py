"""What the timeline draws, as rows of blocks in time. Nothing here knows about widths."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from enum import Enum, auto
from functools import cache
from operator import is_
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from PySide6.QtGui import QColor

from scrubline.domain.captions import describe, sentence_case
from scrubline.domain.episodes import Episode
from scrubline.domain.intervals import Range, clocks
from scrubline.domain.procedure import Procedure
from scrubline.domain.spans import Entry, OriginKind, Span, Track, fold
from scrubline.library import Timeline
from scrubline.search.answers import Hit
from scrubline_desktop import theme
from scrubline_desktop.state import Guess

UNSURE_BELOW = 0.5


class Look(Enum):
    LABELLED = auto()
    GUESSED = auto()
    UNSURE = auto()
    NOT_ANALYSED = auto()
    HIT = auto()
    CHOSEN_HIT = auto()
    ALTERNATIVE = auto()
    ANCHOR = auto()


HIT_LOOKS = (Look.HIT, Look.CHOSEN_HIT, Look.ALTERNATIVE)
Item = Span | Hit | Episode | Guess


class Style(NamedTuple):
    colour: str
    look: Look
    in_front: bool = True


@dataclass(frozen=True)
class Block:
    item: Item
    text: str
    colour: QColor
    look: Look
    tip: tuple[str, ...]

    @property
    def range(self) -> Range:
        return self.item.start_us, self.item.end_us

    @property
    def vouched(self) -> bool:
        item = self.item
        return isinstance(item, Span) and item.origin.kind == OriginKind.PERSON and item.track != Track.NOTES


class Row:
    """A row may hold thousands of items, so it keeps their times in arrays and makes a block only when asked."""

    def __init__(
        self,
        title: str,
        height: int,
        items: Sequence[Item],
        styles: Sequence[Style],
        words: Callable[[int], tuple[str, tuple[str, ...]]],
        least: int = 2,
    ) -> None:
        """`words` gives an item's text and tip. No block is drawn narrower than `least`."""
        self.title, self.height, self.items, self._words, self.least = title, height, items, words, least
        self.starts = np.array([item.start_us for item in items], np.int64)
        self.ends = np.array([item.end_us for item in items], np.int64)
        distinct = dict(zip(map(id, styles), styles, strict=True))
        numbers = {key: number for number, key in enumerate(distinct)}
        self.styles = list(distinct.values())
        self.style_of = np.fromiter(map(numbers.__getitem__, map(id, styles)), np.int64)
        self.uncovered: Sequence[Range] = ()
        self.empty = ""
        """What to say across the row if it has no items."""

    def block(self, index: int) -> Block:
        style, (text, tip) = self.styles[self.style_of[index]], self._words(index)
        return Block(self.items[index], text, QColor(style.colour), style.look, tip)

    def within(self, times: Range) -> NDArray[np.intp]:
        return np.flatnonzero((self.starts < times[1]) & (self.ends > times[0]))

    def index(self, item: Item) -> int | None:
        return next((int(n) for n in np.flatnonzero(self.starts == item.start_us) if self.items[int(n)] == item), None)

    def nearest(self, time_us: int) -> int:
        """Of several that hold the time, the shortest, which is drawn on top."""
        away = np.maximum(0, np.maximum(self.starts - time_us, time_us - self.ends + 1))
        return int(np.lexsort((self.ends - self.starts, away))[0])


def label_rows(timeline: Timeline, earlier: Sequence[Row] = ()) -> list[Row]:
    """An `earlier` row, made with the same procedure and colours, is used again if it holds the very same spans."""
    procedure, ink = timeline.procedure, theme.colours()
    shared = cache(Style)  # A row tells its styles apart by identity.

    @cache
    def style(track: Track, entry: Entry, guessed: bool, unsure: bool) -> Style:
        look = Look.UNSURE if unsure else Look.GUESSED if guessed else Look.LABELLED
        if track == Track.ACTIONS:
            # Its row already names the instrument, and a hue would seem to tie it to the phase of that hue.
            working = not procedure.is_background(entry)
            return shared(ink.active if working else ink.passive, look, working)
        return shared(ink.warning if track == Track.NOTES else theme.label_colour(entry.label, procedure).name(), look)

    def make(title: str, height: int, track: Track, spans: Sequence[Span]) -> Row:
        model, moments = OriginKind.MODEL, track in (Track.EVENTS, Track.NOTES)
        alike = (one for one in earlier if spans and (one.height, len(one.items)) == (height, len(spans)))
        if not (row := next((one for one in alike if all(map(is_, one.items, spans))), None)):
            styles = [style(track, span.entry, span.origin.kind is model, _is_unsure(span)) for span in spans]
            row = Row(title, height, spans, styles, lambda n: _words(spans[n], procedure), 7 if moments else 2)
        row.uncovered = () if moments or not spans else timeline.uncovered(track)
        return row

    heights = {Track.PHASES: 34, Track.SCENES: 34, Track.STEPS: 20, Track.EVENTS: 16, Track.NOTES: 16}
    if timeline.spans(Track.PHASES):
        heights[Track.SCENES] = 16
        if not timeline.uncovered(Track.PHASES):
            del heights[Track.SCENES]
    rows = [make(track.capitalize(), height, track, timeline.spans(track)) for track, height in heights.items()]
    if not rows[0].items and not timeline.spans(Track.SCENES):
        otherwise = ", or let analysis find them" if timeline.case.parts else ""
        rows[0].empty = f"No phases yet: press P where one starts{otherwise}"
    by_subject: dict[str, list[Span]] = defaultdict(list)
    folded = cache(fold)
    for span in timeline.spans(Track.ACTIONS):
        by_subject[folded(span.entry.subject)].append(span)
    rows += [make(sentence_case(subject), 14, Track.ACTIONS, spans) for subject, spans in by_subject.items()]
    return [row for row in rows if row.items or row.empty]


def guess_rows(guesses: Sequence[Guess], procedure: Procedure) -> list[Row]:
    def words(index: int) -> tuple[str, tuple[str, ...]]:
        start_us, end_us, label = guesses[index]
        source = "Guessed from its description, and not saved. Y accepts it"
        return f"? {sentence_case(label)}", (sentence_case(label), clocks(start_us, end_us), source)

    styles = [Style(theme.label_colour(guess.label, procedure).name(), Look.UNSURE) for guess in guesses]
    return [Row("Rough guess", 24, guesses, styles, words)] if guesses else []


def ribbon(spans: Sequence[Span], procedure: Procedure) -> Row:
    """Phases or steps, apart from any timeline."""

    @cache
    def style(label: str, origin: OriginKind) -> Style:
        look = Look.GUESSED if origin == OriginKind.MODEL else Look.LABELLED
        return Style(theme.label_colour(label, procedure).name(), look)

    styles = [style(span.entry.label, span.origin.kind) for span in spans]
    return Row("", 0, spans, styles, lambda index: _words(spans[index], procedure))


def hit_rows(hits: Sequence[Hit], chosen: Hit | None, case_id: str) -> list[Row]:
    ink = theme.colours()
    numbers = [number for number, hit in enumerate(hits, 1) if hit.case_id == case_id]
    own = [hits[number - 1] for number in numbers]
    anchors = list(dict.fromkeys(anchor for hit in own for anchor in hit.anchors))

    def style(hit: Hit) -> Style:
        look = Look.CHOSEN_HIT if hit == chosen else Look.ALTERNATIVE if hit.alternative else Look.HIT
        return Style(ink.accent, look, hit == chosen)

    def hit_words(index: int) -> tuple[str, tuple[str, ...]]:
        hit, number = own[index], numbers[index]
        return str(number), _tip(
            f"{'Alternative' if hit.alternative else 'Result'} {number}: {hit.title}", hit, hit.origin
        )

    def anchor_words(index: int) -> tuple[str, tuple[str, ...]]:
        return "", _tip(f"Related to: {anchors[index].entry.text}", anchors[index], anchors[index].origin)

    rows = (
        Row("Results", 16, own, [style(hit) for hit in own], hit_words, 6),
        Row("Related to", 12, anchors, [Style(ink.text, Look.ANCHOR)] * len(anchors), anchor_words, 6),
    )
    return [row for row in rows if row.items]


def _is_unsure(span: Span) -> bool:
    return span.confidence is not None and span.confidence < UNSURE_BELOW


def _words(span: Span, procedure: Procedure) -> tuple[str, tuple[str, ...]]:
    whole = sentence_case(describe(span.entry, procedure))
    short = whole if span.entry.label else f"{span.entry.action} {span.entry.object}".strip()
    sure = "" if span.confidence is None else f"confidence {span.confidence:.0%}"
    tip = _tip(whole, span, span.origin.kind, sure, span.origin.name)
    states = (span.entry.subject, span.subject_attribute), (span.entry.object, span.object_attribute)
    tip += tuple(f"{sentence_case(name)}: {attribute}?" for name, attribute in states if attribute)
    return f"? {short}" if _is_unsure(span) else short, tip


def _tip(text: str, times: Item, origin: OriginKind, *details: str) -> tuple[str, ...]:
    source = ", ".join(filter(None, (origin.wording, *details)))
    return text, clocks(times.start_us, times.end_us), source
