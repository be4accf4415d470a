"""Captions composed from twins, so that a caption never says more than the timeline does."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence

from scrubline.domain.intervals import SECOND, Range, overlap
from scrubline.domain.procedure import Procedure
from scrubline.domain.spans import Entry, Layer, Origin, OriginKind, Span, Track, fold
from scrubline.domain.twin import Twin

CAPTION_US = 10 * SECOND
COMPOSED = Origin(OriginKind.MODEL, "composed from the twin")
MOST_ACTIONS = 3


def compose_captions(
    phases: Sequence[Span], twins: Sequence[Twin], procedure: Procedure, known: Mapping[Range, Span] | None = None
) -> Layer:
    """A caption per ten seconds of each phase that is not idle. Those that are `known` to hold are not made again."""
    captions = []
    for phase in phases:
        if fold(phase.entry.label) in procedure.idle:
            continue
        own = [twin for twin in twins if overlap((twin.start_us, twin.end_us), phase.range)]
        for start in range(phase.start_us, phase.end_us, CAPTION_US):
            window = (start, min(start + CAPTION_US, phase.end_us))
            if known and window in known and own[0].phase == phase.entry.label:
                captions.append(known[window])
                continue
            text = _caption(phase.entry.label, own, window, procedure)
            captions.append(Span(Track.CAPTIONS, *window, Entry(text), COMPOSED))
    return Layer(Track.CAPTIONS, COMPOSED, tuple(phase.range for phase in phases), tuple(captions))


def describe(entry: Entry, procedure: Procedure) -> str:
    """An entry in plain words."""
    if entry.label:
        return entry.label
    plural = fold(entry.subject) in procedure.plural
    if not entry.action:
        return f"the {entry.subject} {'are' if plural else 'is'} in view"
    verb = entry.action if plural else procedure.captions.get(fold(entry.action), entry.action)
    return f"the {entry.subject} {verb}" + (f" the {entry.object}" if entry.object else "")


def without_repeats(spans: Iterable[Span]) -> Iterator[Span]:
    """For a list, in time order: a model's caption is left out where it only goes on from the one before."""
    last = None
    for span in spans:
        goes_on = last and (last.end_us, last.entry, last.origin) == (span.start_us, span.entry, span.origin)
        if not goes_on or span.origin.kind != OriginKind.MODEL or span.track != Track.CAPTIONS:
            yield span
        last = span


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun if count == 1 else noun[:-1] + 'ies' if noun.endswith('y') else noun + 's'}"


def sentence_case(text: str) -> str:
    return text[:1].upper() + text[1:]


def _caption(phase: str, twins: Sequence[Twin], window: Range, procedure: Procedure) -> str:
    main = max(twins, key=lambda twin: overlap((twin.start_us, twin.end_us), window))
    heading = sentence_case(f"{phase}, {main.step}" if main.step else phase)
    times = sum((twin.time_by_entry(window) for twin in twins), Counter[Entry]())
    # An instrument does one thing at a time, so only its longest-lasting action is told.
    told: dict[str, Entry] = {}
    for entry in sorted(times, key=lambda entry: (procedure.is_background(entry), not entry.action, -times[entry])):
        told.setdefault(entry.subject, entry)
    clauses = [describe(entry, procedure) for entry in told.values()][:MOST_ACTIONS]
    return f"{heading}: {'; '.join(clauses)}." if clauses else f"{heading}."
