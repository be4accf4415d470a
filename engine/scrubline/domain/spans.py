"""Spans on tracks, where each came from, and which of them the timeline shows."""

from __future__ import annotations

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from enum import StrEnum
from functools import lru_cache
from itertools import product
from operator import attrgetter
from typing import NamedTuple

from scrubline.domain.intervals import Range, RangeSet, hull


class Track(StrEnum):
    PHASES = "phases"
    STEPS = "steps"
    EVENTS = "events"
    ACTIONS = "actions"
    TRANSCRIPT = "transcript"
    CAPTIONS = "captions"
    NOTES = "notes"
    SCENES = "scenes"
    """Unnamed stretches between changes in the picture, for footage whose procedure is not known."""


LABEL_TRACKS = (Track.PHASES, Track.STEPS, Track.EVENTS, Track.ACTIONS)
TEXT_TRACKS = (Track.TRANSCRIPT, Track.CAPTIONS, Track.NOTES)
CONCURRENT_TRACKS = (Track.EVENTS, Track.ACTIONS, Track.NOTES)
"""Those on which several things go on at once."""


class OriginKind(StrEnum):
    """In rising order of authority."""

    MODEL = "model"
    IMPORT = "import"
    PERSON = "person"

    @property
    def rank(self) -> int:
        return _RANKS[self]

    @property
    def wording(self) -> str:
        return {"model": "Model\u2019s guess", "import": "Imported", "person": "By a person"}[self]


_RANKS = {kind: rank for rank, kind in enumerate(OriginKind)}


@dataclass(frozen=True)
class Origin:
    """`name` is the model, the imported source or the person; `at` is when a person said so, in ISO 8601."""

    kind: OriginKind
    name: str = ""
    at: str = ""

    @property
    def moment(self) -> datetime:
        """`at` as a time. Where it is not one, the earliest there is."""
        try:
            stated = datetime.fromisoformat(self.at)
        except ValueError:
            stated = datetime.min
        return stated if stated.tzinfo else stated.replace(tzinfo=UTC)


class Entry(NamedTuple):
    """What a span says: a `label`, or a subject, action and object. As a pattern, an empty field matches anything."""

    label: str = ""
    subject: str = ""
    action: str = ""
    object: str = ""

    @staticmethod
    def parse(notation: str) -> Entry:
        """From `label` or `subject/action/object`."""
        fields = [field.strip() for field in notation.split("/")]
        return Entry("", *fields) if len(fields) == 3 else Entry(notation.strip())

    @property
    def text(self) -> str:
        return " ".join(filter(None, self))

    @property
    def notation(self) -> str:
        return self.label or "/".join(self[1:])

    def patterns(self) -> list[Entry]:
        """The entry with any of its fields left open, but not all of them."""
        patterns = (Entry(*fields) for fields in product(*(("", field) if field else ("",) for field in self)))
        return [pattern for pattern in patterns if pattern.text]

    def matches(self, entry: Entry) -> bool:
        return all(not mine or mine == theirs for mine, theirs in zip(self, entry, strict=True))

    def folded(self) -> Entry:
        """The form in which labels are compared: `Cystic_Duct` and `cystic duct` are one thing."""
        return Entry(*map(fold, self))


@lru_cache(4096)
def entry_name(entry: Entry) -> str:
    """What `Layer.only` calls an entry."""
    return entry.folded().notation


def fold(name: str) -> str:
    return " ".join(name.replace("_", " ").casefold().split())


@dataclass(frozen=True)
class Location:
    """`box` is x0, y0, x1, y1 as fractions of the whole picture."""

    box: tuple[float, float, float, float]
    depth: float | None = None


@dataclass(frozen=True)
class Sighting:
    """Where a model saw a span's subject or object, in the frame at `start_us`. It stands until `end_us`."""

    start_us: int
    end_us: int
    name: str
    location: Location
    outline: str = ""
    """As `outline_text` writes it. A long case has tens of thousands, so each stays text until it is drawn."""

    @property
    def polygons(self) -> list[list[tuple[float, float]]]:
        pieces = ([int(number) / 1000 for number in piece.split()] for piece in self.outline.split(";") if piece)
        return [list(zip(piece[::2], piece[1::2], strict=True)) for piece in pieces]


def outline_text(polygons: Iterable[Iterable[tuple[float, float]]]) -> str:
    """`x y x y ...` in thousandths of the whole picture, with `;` between polygons."""
    return ";".join(" ".join(f"{round(1000 * x)} {round(1000 * y)}" for x, y in polygon) for polygon in polygons)


@dataclass(frozen=True)
class Stroke:
    """A line drawn on a frame. Points are x, y as fractions of the whole picture."""

    points: tuple[tuple[float, float], ...]
    arrow: bool = False


@dataclass(frozen=True)
class Span:
    """On a text track, `entry.label` is the text."""

    track: Track
    start_us: int
    end_us: int
    entry: Entry
    origin: Origin
    confidence: float | None = None
    subject_location: Location | None = None
    object_location: Location | None = None
    drawing: tuple[Stroke, ...] = ()
    """What a note draws on the frame at its start."""
    subject_attribute: str = ""
    object_attribute: str = ""
    sightings: tuple[Sighting, ...] = ()
    """In time order. They and the attributes are a model's guesses, whoever the span is from."""

    @property
    def range(self) -> Range:
        return self.start_us, self.end_us

    def sightings_at(self, time_us: int) -> list[Sighting]:
        """At most those of its subject and its object."""
        last = bisect_right(self.sightings, time_us, key=attrgetter("start_us"))
        return [one for one in self.sightings[max(0, last - 2) : last] if time_us < one.end_us]

    def cut(self, piece: Range) -> Span:
        """The same over another range. A drawing stays with its frame or not at all."""
        drawing = self.drawing if piece[0] == self.start_us else ()
        seen = tuple(one for one in self.sightings if one.start_us < piece[1] and piece[0] < one.end_us)
        return replace(self, start_us=piece[0], end_us=piece[1], drawing=drawing, sightings=seen)


@dataclass(frozen=True)
class Layer:
    """All that one origin says on one track. Inside `covered`, the lack of a span is a statement too."""

    track: Track
    origin: Origin
    covered: tuple[Range, ...]
    spans: tuple[Span, ...]
    source: str = ""
    """An opaque key for the analysis or file that gave the layer, by which its next version replaces it."""
    only: str = ""
    """The `entry_name` of the one action, event or note that the layer speaks of. It is silent on all others."""


def resolve(layers: Sequence[Layer]) -> list[Layer]:
    """Each layer cut down to where it is the authority. Of two layers of one kind, the later wins."""
    claimed: dict[Track, dict[str, RangeSet]] = {track: defaultdict(RangeSet) for track in Track}
    shown = []
    rising = sorted(layers, key=lambda layer: (layer.origin.kind.rank, layer.origin.moment, bool(layer.only)))
    for layer in reversed(rising):
        claims = claimed[layer.track]
        covered = tuple(piece for whole in layer.covered for piece in _unclaimed(whole, layer.only, claims))
        if covered:
            spans = _left_of(layer.spans, claims) if claims else layer.spans
            shown.append(replace(layer, covered=covered, spans=spans))
        for piece in layer.covered:
            claims[layer.only].add(piece)
    return shown


def _unclaimed(whole: Range, name: str, claims: dict[str, RangeSet]) -> list[Range]:
    pieces = claims[""].outside(whole) if "" in claims else [whole]
    return [part for piece in pieces for part in claims[name].outside(piece)] if name and name in claims else pieces


def _left_of(spans: Iterable[Span], claims: dict[str, RangeSet]) -> tuple[Span, ...]:
    left: list[Span] = []
    for span in spans:
        name = entry_name(span.entry)
        if ("" in claims or name in claims) and (pieces := _unclaimed(span.range, name, claims)) != [span.range]:
            left += map(span.cut, pieces)
        else:
            left.append(span)
    return tuple(left)


def spans_of(layers: Iterable[Layer], *tracks: Track) -> list[Span]:
    """The layers' spans in time order: those on `tracks`, or all."""
    found = [span for layer in layers if not tracks or layer.track in tracks for span in layer.spans]
    return sorted(found, key=attrgetter("start_us", "end_us", "entry"))


def reach(layers: Iterable[Layer]) -> Range | None:
    """Outside this, it makes no difference whether the layers are there."""
    ranges = [piece for layer in layers for piece in (*layer.covered, *(span.range for span in layer.spans))]
    return hull(ranges) if ranges else None


def meeting(spans: Iterable[Span], times: Range) -> list[Span]:
    """Those that merely touch count too, since they may be what is left of a span that was cut."""
    return [span for span in spans if span.end_us >= times[0] and span.start_us <= times[1]]
