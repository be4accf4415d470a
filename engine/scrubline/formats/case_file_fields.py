"""What a case file may say (docs/formats.md)."""

from __future__ import annotations

from operator import attrgetter
from typing import Annotated, Self

from pydantic import AliasChoices, BeforeValidator, Field, model_validator

from scrubline.domain.corrections import INSTANT_US
from scrubline.domain.intervals import SECOND
from scrubline.domain.spans import Entry, Location, Origin, OriginKind, Sighting, Span, Stroke, Track
from scrubline.formats.fields import Offset, Record, Time

_OneOrMany = Annotated[list[str], BeforeValidator(lambda value: value if isinstance(value, list) else [value])]
_Share = Annotated[float, Field(ge=0, le=1)]


class _Origin(Record):
    kind: Annotated[OriginKind, BeforeValidator(lambda value: str(value).strip().lower())]
    name: str = ""
    at: str = ""

    @property
    def origin(self) -> Origin:
        return Origin(self.kind, self.name, self.at)


class _Location(Record):
    box: tuple[float, float, float, float]
    depth: float | None = None

    @property
    def location(self) -> Location:
        return Location(self.box, self.depth)


class _Stroke(Record):
    points: list[tuple[_Share, _Share]] = Field(min_length=1)
    arrow: bool = False


class _View(Record):
    name: str = ""
    video: _OneOrMany = Field(min_length=1)
    offset: Offset = 0


class StatedRange(Record):
    start: Time
    end: Time
    origin: Annotated[_Origin | None, BeforeValidator(lambda v: {"kind": v} if isinstance(v, str) else v)] = None

    @model_validator(mode="after")
    def _ordered(self) -> Self:
        if self.end < self.start:
            raise ValueError(f"it ends at {self.end / SECOND:g} s, before it starts at {self.start / SECOND:g} s")
        if self.end == self.start:
            self.end += INSTANT_US
        return self


class _Covered(StatedRange):
    only: str = ""


class _Sighting(StatedRange, _Location):
    name: str
    outline: str = Field("", pattern=r"^([0-9]{1,4} [0-9]{1,4}([ ;][0-9]{1,4} [0-9]{1,4})*)?$")

    @property
    def sighting(self) -> Sighting:
        return Sighting(self.start, self.end, self.name, self.location, self.outline)


class StatedSpan(StatedRange):
    confidence: float | None = Field(None, ge=0, le=1)
    subject_location: _Location | None = None
    object_location: _Location | None = None
    subject_attribute: str = ""
    object_attribute: str = ""
    sightings: list[_Sighting] = Field(default_factory=list)

    @property
    def entry(self) -> Entry:
        raise NotImplementedError

    @property
    def strokes(self) -> tuple[Stroke, ...]:
        return ()

    def span(self, track: Track, origin: Origin) -> Span:
        return Span(
            track,
            self.start,
            self.end,
            self.entry,
            origin,
            self.confidence,
            self.subject_location.location if self.subject_location else None,
            self.object_location.location if self.object_location else None,
            self.strokes,
            self.subject_attribute,
            self.object_attribute,
            tuple(one.sighting for one in sorted(self.sightings, key=attrgetter("start"))) if self.sightings else (),
        )


class _Labelled(StatedSpan):
    label: str

    @property
    def entry(self) -> Entry:
        return Entry(self.label)


class _Written(_Labelled):
    label: str = Field("", validation_alias=AliasChoices("text", "label"))


class _Note(_Written):
    drawing: list[_Stroke] = Field(default_factory=list)

    @property
    def strokes(self) -> tuple[Stroke, ...]:
        return tuple(Stroke(tuple(stroke.points), stroke.arrow) for stroke in self.drawing)


class _Action(StatedSpan):
    subject: str
    action: str = ""
    object: str = ""

    @property
    def entry(self) -> Entry:
        return Entry("", self.subject, self.action, self.object)


class StatedFile(Record):
    case: str
    format: int = 1
    id: str = ""
    procedure: str = ""
    duration: Time = 0
    source: str = ""
    date: str = ""
    surgeon: str = ""
    tags: _OneOrMany = Field([])
    video: _OneOrMany = Field([])
    views: list[_View] = Field([])
    covered: dict[Track, list[_Covered]] = Field({})
    phases: list[_Labelled] | None = None
    steps: list[_Labelled] | None = None
    events: list[_Labelled] | None = None
    scenes: list[_Labelled] | None = None
    actions: list[_Action] | None = None
    transcript: list[_Written] | None = None
    captions: list[_Written] | None = None
    notes: list[_Note] | None = None
