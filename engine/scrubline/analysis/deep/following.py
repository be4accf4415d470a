"""From things in single frames to spans: following each over time."""

from __future__ import annotations

from bisect import bisect_left
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import groupby
from statistics import fmean

from scrubline.analysis.deep.shots import Point, Shot, Thing
from scrubline.analysis.deep.stages import PERSON
from scrubline.domain.intervals import Range, overlap
from scrubline.domain.spans import Entry, Location, Origin, Sighting, Span, Track, outline_text
from scrubline.media.picture import iou

Trail = list[tuple[Shot, Thing]]
_SAME_PLACE = 0.3


def follow(shots: Sequence[Shot]) -> list[Trail]:
    """A thing is the one of the shot before that has its name or its place; best of all, both."""
    trails: list[Trail] = []
    going: list[Trail] = []
    for shot in shots:
        going = [trail for trail in going if trail[-1][0].end_us == shot.start_us]
        pairs = [
            (iou(trail[-1][1].box, thing.box) + _SAME_PLACE * (trail[-1][1].name == thing.name != PERSON), old, new)
            for old, trail in enumerate(going)
            for new, thing in enumerate(shot.things)
        ]
        matches: dict[int, int] = {}
        for likeness, old, new in sorted(pairs, reverse=True):
            if likeness >= _SAME_PLACE and new not in matches and old not in matches.values():
                matches[new] = old
        going = [going[matches[new]] if new in matches else [] for new in range(len(shot.things))]
        trails += [trail for trail in going if not trail]
        for trail, thing in zip(going, shot.things, strict=True):
            trail.append((shot, thing))
    return trails


def found_spans(shots: Sequence[Shot], origin: Origin) -> list[Span]:
    """A span for each stretch in which a thing does one thing, or is merely there. It keeps its commonest name."""
    spans = []
    for trail in follow(shots):
        name = Counter(thing.name for _, thing in trail).most_common(1)[0][0]
        doings = [(thing.action, thing.object) if thing.name == name else ("", "") for _, thing in trail]
        for (action, target), group in groupby(zip(doings, trail, strict=True), lambda pair: pair[0]):
            own = [pair for _, pair in group]
            times = own[0][0].start_us, own[-1][0].end_us
            confidence = None if action else round(fmean(thing.score for _, thing in own), 2)
            span = Span(Track.ACTIONS, *times, Entry("", name, action, target), origin, confidence)
            spans.append(_described(span, own, _trail_of(target, [shot for shot, _ in own])))
    return sorted(spans, key=lambda span: span.range)


def enriched(span: Span, shots: Sequence[Shot], times: Range) -> Span:
    """A trained head's span with what was seen of its subject. What it says, and when, stays as it is."""
    if not overlap(span.range, times):
        return span
    first, last = (bisect_left(shots, edge, key=lambda shot: shot.start_us) for edge in span.range)
    elsewhere = tuple(one for one in span.sightings if not overlap((one.start_us, one.end_us), times))
    return _described(replace(span, sightings=elsewhere), _trail_of(span.entry.subject, shots[first:last]), [])


def _trail_of(name: str, shots: Iterable[Shot]) -> Trail:
    named = ((shot, [thing for thing in shot.things if thing.name == name]) for shot in shots)
    return [(shot, max(things, key=lambda thing: thing.score)) for shot, things in named if things]


def _described(span: Span, subject: Trail, target: Trail) -> Span:
    seen = [
        _sighting(name, *pair)
        for name, own in ((span.entry.subject, subject), (span.entry.object, target))
        for pair in own
    ]
    return replace(
        span,
        subject_location=_surest(subject) or span.subject_location,
        object_location=_surest(target) or span.object_location,
        subject_attribute=_attribute(subject),
        object_attribute=_attribute(target),
        sightings=tuple(sorted([*span.sightings, *seen], key=lambda one: one.start_us)),
    )


def _surest(trail: Trail) -> Location | None:
    return _location(*max(trail, key=lambda pair: pair[1].score)) if trail else None


def _attribute(trail: Trail) -> str:
    """The one that most of the frames have, if there is one."""
    counts = Counter(thing.attribute for _, thing in trail)
    return next((attribute for attribute, count in counts.items() if 2 * count > len(trail)), "")


def _sighting(name: str, shot: Shot, thing: Thing) -> Sighting:
    outline = outline_text([_in_frame(shot, point) for point in piece] for piece in thing.outline)
    return Sighting(shot.start_us, shot.end_us, name, _location(shot, thing), outline)


def _location(shot: Shot, thing: Thing) -> Location:
    return Location((*_in_frame(shot, thing.box[:2]), *_in_frame(shot, thing.box[2:])), thing.depth)


def _in_frame(shot: Shot, point: Point) -> Point:
    x0, y0, x1, y1 = shot.view
    return round(x0 + point[0] * (x1 - x0), 3), round(y0 + point[1] * (y1 - y0), 3)
