"""What the timeline draws, as rows of blocks in time. Nothing here knows about widths."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from enum import Enum, auto

from PySide6.QtGui import QColor

from scrubline.domain.captions import describe, sentence_case
from scrubline.domain.episodes import Episode
from scrubline.domain.intervals import clock
from scrubline.domain.spans import OriginKind, Span, Track, fold
from scrubline.library import Timeline
from scrubline.search.answers import Hit
from scrubline_desktop import theme


class Look(Enum):
    LABELLED = auto()
    GUESSED = auto()
    HIT = auto()
    CHOSEN_HIT = auto()
    ALTERNATIVE = auto()
    ANCHOR = auto()


@dataclass(frozen=True)
class Block:
    start_us: int
    end_us: int
    text: str
    colour: QColor
    look: Look
    tip: tuple[str, ...]


@dataclass(frozen=True)
class Row:
    title: str
    height: int
    blocks: tuple[Block, ...]
    empty: str = ""
    """What to say across the row if it has no blocks."""


def label_rows(timeline: Timeline) -> list[Row]:
    def blocks(spans: Sequence[Span]) -> tuple[Block, ...]:
        return tuple(_block(span, timeline) for span in spans)

    tracks = {Track.PHASES: 34, Track.SCENES: 34, Track.STEPS: 20, Track.EVENTS: 16}
    if timeline.spans(Track.PHASES):
        del tracks[Track.SCENES]
    rows = [Row(track.capitalize(), height, blocks(timeline.spans(track))) for track, height in tracks.items()]
    by_subject: dict[str, list[Span]] = defaultdict(list)
    for span in timeline.spans(Track.ACTIONS):
        by_subject[fold(span.entry.subject)].append(span)
    for subject, spans in by_subject.items():
        # Work is drawn last, over the stretches where its instrument is merely in view.
        spans.sort(key=lambda span: not timeline.procedure.is_background(span.entry))
        rows.append(Row(sentence_case(subject), 12, blocks(spans)))
    empty = "Phases appear here once the case is analysed" if timeline.case.parts else "This case has no phases"
    return [row for row in rows if row.blocks] or [Row("Phases", 34, (), empty)]


def hit_rows(hits: Sequence[Hit], chosen: Hit | None, case_id: str) -> list[Row]:
    own = [(number, hit) for number, hit in enumerate(hits, 1) if hit.case_id == case_id]
    marks = []
    for number, hit in sorted(own, key=lambda pair: (pair[1] == chosen, -pair[0])):
        look = Look.CHOSEN_HIT if hit == chosen else Look.ALTERNATIVE if hit.alternative else Look.HIT
        tip = _tip(f"{'Alternative' if hit.alternative else 'Result'} {number}: {hit.title}", hit, hit.origin)
        marks.append(Block(hit.start_us, hit.end_us, str(number), QColor(theme.colours().accent), look, tip))
    anchors = [
        Block(
            *one.range,
            "",
            QColor(theme.colours().text),
            Look.ANCHOR,
            _tip(f"Related to: {one.entry.text}", one, one.origin),
        )
        for one in dict.fromkeys(anchor for _, hit in own for anchor in hit.anchors)
    ]
    return [row for row in (Row("Results", 16, tuple(marks)), Row("Related to", 12, tuple(anchors))) if row.blocks]


def _block(span: Span, timeline: Timeline) -> Block:
    text = sentence_case(describe(span.entry, timeline.procedure))
    colour = theme.label_colour(span.entry.label, timeline.procedure)
    if span.track == Track.ACTIONS:
        # Its row already names the instrument, and a hue would seem to tie it to the phase of that hue.
        colour = QColor(
            theme.colours().passive if timeline.procedure.is_background(span.entry) else theme.colours().active
        )
    look = Look.GUESSED if span.origin.kind == OriginKind.MODEL else Look.LABELLED
    sure = "" if span.confidence is None else f"confidence {span.confidence:.0%}"
    tip = _tip(text, span, span.origin.kind, span.origin.name, sure)
    return Block(*span.range, text if span.entry.label else "", colour, look, tip)


def _tip(text: str, times: Span | Hit | Episode, origin: OriginKind, *details: str) -> tuple[str, ...]:
    source = ", ".join(filter(None, (theme.ORIGIN_NAMES[origin], *details)))
    return text, f"{clock(times.start_us)} \u2013 {clock(times.end_us)}", source
