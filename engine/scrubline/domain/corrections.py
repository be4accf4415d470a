"""What a person's edit does to a timeline: the spans that it takes away, and those that it puts in their place."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from enum import IntEnum

from scrubline.domain.errors import LibraryError
from scrubline.domain.intervals import Range, clock, hull, merge, overlap, subtract
from scrubline.domain.spans import CONCURRENT_TRACKS, Entry, Layer, Origin, OriginKind, Span, Track, entry_name, fold

CORRECTION = "correction"
"""The source of the layers that edits make. No analysis or import has it, so none replaces them."""
INSTANT_US = 1000
"""The length of what marks one frame or starts as it ends, and the least that an edit leaves of a span."""
LONGEST_LABEL, LONGEST_TEXT = 200, 5000


class Edge(IntEnum):
    """As an index into a range."""

    START = 0
    END = 1


@dataclass(frozen=True)
class Correction:
    """The person answers for the whole of each span put, and for the absence of each span taken, but nothing else."""

    taken: Sequence[Span] = ()
    put: Sequence[Span] = ()

    def layers(self, origin: Origin) -> list[Layer]:
        covered: dict[tuple[Track, str], list[Range]] = defaultdict(list)
        for span in (*self.taken, *self.put):
            covered[_scope(span)].append(span.range)
        return [
            _layer(*scope, origin, ranges, [span for span in self.put if _scope(span) == scope])
            for scope, ranges in covered.items()
        ]


def person_origin(name: str, now: datetime, layers: Sequence[Layer]) -> Origin:
    """Later than every other person's layer, so that it wins whatever the clocks that dated those said."""
    earlier = [layer.origin.moment for layer in layers if layer.origin.kind == OriginKind.PERSON]
    try:
        at = max([now, *(moment + timedelta(microseconds=1) for moment in earlier)])
    except OverflowError:
        at = max(earlier)
    return Origin(OriginKind.PERSON, name, at.isoformat(timespec="microseconds"))


def with_layers(layers: Sequence[Layer], added: Sequence[Layer]) -> list[Layer]:
    """`added` on top of `layers`, less the earlier corrections that they hide altogether."""

    def hides(new: Layer, old: Layer) -> bool:
        in_scope = old.source == CORRECTION and new.track == old.track and new.only in ("", old.only)
        return in_scope and not any(subtract(piece, new.covered) for piece in old.covered)

    return [*(old for old in layers if not any(hides(new, old) for new in added)), *added]


def confirmed(shown: Sequence[Layer], origin: Origin) -> list[Layer]:
    """All that resolved layers say, gaps included, as the person's. What nothing covers stays uncovered."""
    groups: dict[tuple[Track, str], list[Layer]] = defaultdict(list)
    for layer in shown:
        groups[layer.track, layer.only].append(layer)
    return [
        _layer(*scope, origin, [r for one in own for r in one.covered], [s for one in own for s in one.spans])
        for scope, own in groups.items()
    ]


def follower(span: Span, edge: Edge, spans: Sequence[Span]) -> Span | None:
    """The span that shares this boundary, on a track where one thing follows another."""
    if span.track in CONCURRENT_TRACKS:
        return None
    return next((other for other in spans if other.range[1 - edge] == span.range[edge]), None)


def edge_limits(span: Span, edge: Edge, spans: Sequence[Span], duration_us: int) -> Range:
    """The earliest and latest time for a boundary. `spans` are those of its track."""
    if span.drawing and edge == Edge.START:
        return span.start_us, span.start_us
    others = () if span.track in CONCURRENT_TRACKS else spans
    next_to = follower(span, edge, spans)
    if edge == Edge.START:
        free = max((other.end_us for other in others if other.end_us <= span.start_us), default=0)
        first, last = next_to.start_us + INSTANT_US if next_to else free, span.end_us - INSTANT_US
    else:
        free = min((other.start_us for other in others if other.start_us >= span.end_us), default=duration_us)
        first, last = span.start_us + INSTANT_US, next_to.end_us - INSTANT_US if next_to else free
    return min(first, span.range[edge]), max(last, span.range[edge])


def move_boundary(span: Span, edge: Edge, time_us: int, spans: Sequence[Span], duration_us: int) -> Correction:
    first, last = edge_limits(span, edge, spans, duration_us)
    if not first <= time_us <= last:
        raise LibraryError(f"that boundary can only lie between {clock(first)} and {clock(last)}")
    moving = [(span, edge)]
    if next_to := follower(span, edge, spans):
        moving.append((next_to, Edge(1 - edge)))
    put = [one.cut((time_us, one.end_us) if side == Edge.START else (one.start_us, time_us)) for one, side in moving]
    return Correction([one for one, _ in moving], put)


def split(span: Span, time_us: int) -> Correction:
    if not span.start_us < time_us < span.end_us:
        raise LibraryError(f"a split must lie inside the span, between {clock(span.start_us)} and {clock(span.end_us)}")
    return Correction([span], [span.cut((span.start_us, time_us)), span.cut((time_us, span.end_us))])


def next_to_merge(span: Span, edge: Edge, spans: Sequence[Span]) -> Span | None:
    """The span before or after: any on a track where one follows another, and elsewhere one that says the same."""
    alike = [other for other in spans if _scope(other) == _scope(span)]
    place = alike.index(span) + (1 if edge == Edge.END else -1)
    return alike[place] if 0 <= place < len(alike) else None


def join(span: Span, other: Span, spans: Sequence[Span]) -> Correction:
    """One span over both and any gap between them, which says what `span` does."""
    if other not in [next_to_merge(span, edge, spans) for edge in Edge]:
        raise LibraryError("only neighbours on one track can be merged, and actions or events only if they are alike")
    first, second = sorted((span, other), key=lambda one: one.range)
    if second.drawing:
        raise LibraryError("merging would lose a drawing, which belongs to its own frame")
    seen = tuple(dict.fromkeys(first.sightings + second.sightings))
    whole = span.cut(hull([span.range, other.range]))
    return Correction([span, other], [replace(whole, drawing=first.drawing, sightings=seen)])


def rename(span: Span, entry: Entry) -> Correction:
    """A box, an outline or an attribute stays only with the thing that it is of."""
    old, new = span.entry.folded(), entry.folded()
    kept = {before for before, after in ((old.subject, new.subject), (old.object, new.object)) if before == after}
    renamed = replace(span, entry=entry, sightings=tuple(one for one in span.sightings if fold(one.name) in kept))
    if old.subject != new.subject:
        renamed = replace(renamed, subject_location=None, subject_attribute="")
    if old.object != new.object:
        renamed = replace(renamed, object_location=None, object_attribute="")
    return Correction([span], [renamed])


def onward(time_us: int, spans: Sequence[Span], duration_us: int) -> Range:
    """From a time to the next boundary among `spans`, or to the end of the case."""
    return time_us, min((edge for span in spans for edge in span.range if edge > time_us), default=duration_us)


def checked_entry(track: Track, entry: Entry, *, text: bool) -> Entry:
    """Tidied, and fit for the track."""
    fields = [field.encode(errors="replace").decode().replace("\0", "") for field in entry]
    entry = Entry(*(field.strip() if text else " ".join(field.split()) for field in fields))
    if track == Track.ACTIONS and (entry.label or not entry.folded().subject):
        raise LibraryError("an action needs an instrument, and may have a verb and a target")
    if track != Track.ACTIONS and (any(entry[1:]) or not entry.folded().label):
        raise LibraryError("it needs some text" if text else "it needs a name")
    if max(map(len, entry)) > (longest := LONGEST_TEXT if text else LONGEST_LABEL):
        raise LibraryError(f"that is too long: at most {longest} characters fit")
    return entry


def checked_range(times: Range, duration_us: int) -> Range:
    """Cut off at the end of the case."""
    if times[0] < 0 or not overlap(times, (0, duration_us)):
        raise LibraryError(f"a span must start within the case, which lasts {clock(duration_us)}, and end after that")
    return int(times[0]), int(min(times[1], duration_us))


def _scope(span: Span) -> tuple[Track, str]:
    return span.track, entry_name(span.entry) if span.track in CONCURRENT_TRACKS else ""


def _layer(track: Track, only: str, origin: Origin, covered: Sequence[Range], spans: Sequence[Span]) -> Layer:
    own = tuple(replace(span, origin=origin, confidence=None) for span in spans)
    return Layer(track, origin, tuple(merge(covered)), own, CORRECTION, only)
