"""The stretches of a case that are found by similarity of text: twins, speech, notes and written captions."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from enum import StrEnum

from scrubline.domain.caption_check import WRITTEN
from scrubline.domain.intervals import SECOND, RangeSet
from scrubline.domain.spans import LABEL_TRACKS, OriginKind, Span, Track
from scrubline.domain.twin import Twin

SPEECH_STEP_US = 10 * SECOND
SPEECH_WINDOW_US = 2 * SPEECH_STEP_US


class PassageKind(StrEnum):
    TWIN = "twin"
    SPEECH = "speech"
    WRITING = "writing"


@dataclass(frozen=True)
class Passage:
    case_id: str
    kind: PassageKind
    start_us: int
    end_us: int
    text: str
    origin: OriginKind


def twin_passages(case_id: str, spans: Sequence[Span], twins: Sequence[Twin]) -> list[Passage]:
    passages = []
    labelled = {kind: RangeSet() for kind in OriginKind}
    for span in spans:
        if span.track in LABEL_TRACKS:
            labelled[span.origin.kind].add(span.range)
    for twin in twins:
        if text := twin.text():
            clip = twin.start_us, twin.end_us
            least = next(kind for kind, own in labelled.items() if own.outside(clip) != [clip])
            passages.append(Passage(case_id, PassageKind.TWIN, *clip, text, least))
    return passages


def text_passages(case_id: str, spans: Sequence[Span]) -> list[Passage]:
    """`spans` are in time order. Speech is cut into windows that overlap by half."""
    passages = []
    windows: dict[int, list[Span]] = {}
    for span in spans:
        if span.track == Track.TRANSCRIPT:
            last = span.start_us // SPEECH_STEP_US
            for window in range(max(0, last + 1 - SPEECH_WINDOW_US // SPEECH_STEP_US), last + 1):
                windows.setdefault(window, []).append(span)
        elif span.track in (Track.CAPTIONS, Track.NOTES) and span.origin not in WRITTEN.values():
            passages.append(Passage(case_id, PassageKind.WRITING, *span.range, span.entry.label, span.origin.kind))
    for lines in dict.fromkeys(map(tuple, windows.values())):
        text = " ".join(dict.fromkeys(line.entry.label for line in lines))
        end = max(line.end_us for line in lines)
        passages.append(Passage(case_id, PassageKind.SPEECH, lines[0].start_us, end, text, _least(lines)))
    return passages


def _least(spans: Sequence[Span]) -> OriginKind:
    return min((span.origin.kind for span in spans), key=lambda kind: kind.rank)
