"""Clips and their action-driven digital twins (ActDTs), derived from a case's spans."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

from scrubline.domain.intervals import SECOND, Range, overlap, subtract
from scrubline.domain.spans import Entry, Location, Span, Track

SHORTEST_CLIP_US = 20 * SECOND


@dataclass(frozen=True)
class Entity:
    category: str
    attribute: str | None = None
    location: Location | None = None


@dataclass(frozen=True)
class Primitive:
    subject: Entity
    action: str | None
    object: Entity | None

    @property
    def entry(self) -> Entry:
        return Entry("", self.subject.category, self.action or "", self.object.category if self.object else "")


@dataclass(frozen=True)
class Interval:
    start_us: int
    end_us: int
    actions: tuple[Primitive, ...]


@dataclass(frozen=True)
class Twin:
    """One clip. Its intervals tile it, and each holds the actions that go on throughout."""

    start_us: int
    end_us: int
    phase: str | None
    step: str | None
    intervals: tuple[Interval, ...]

    def time_by_entry(self, within: Range | None = None) -> Counter[Entry]:
        """How long each action lasts, in order of first appearance."""
        times: Counter[Entry] = Counter()
        for interval in self.intervals:
            if shared := overlap((interval.start_us, interval.end_us), within or (self.start_us, self.end_us)):
                times.update(dict.fromkeys((primitive.entry for primitive in interval.actions), shared))
        return times

    def text(self, most_actions: int = 8) -> str:
        """What the text encoder reads: phase, step, and the longest-lasting actions in their order."""
        times = self.time_by_entry()
        main = dict(times.most_common(most_actions))
        return "; ".join(filter(None, [self.phase, self.step, *(entry.text for entry in times if entry in main)]))


def build_twins(spans: Sequence[Span], duration_us: int) -> list[Twin]:
    """A twin per step or phase. Where there is neither: per scene, else per stretch between changes of action."""
    by_track = {track: [span for span in spans if span.track == track] for track in Track}
    phases, steps, actions = by_track[Track.PHASES], by_track[Track.STEPS], by_track[Track.ACTIONS]
    named = [span.range for span in phases + steps]
    cuts = {time for edges in named for time in edges}
    changes = sorted(time for span in by_track[Track.SCENES] or actions for time in span.range)
    for start, end in subtract((0, duration_us), named):
        cuts |= {start, end}
        for change in changes:
            if start + SHORTEST_CLIP_US <= change <= end - SHORTEST_CLIP_US:
                cuts.add(start := change)
    return [
        Twin(*clip, _label_over(phases, clip), _label_over(steps, clip), _intervals(actions, clip))
        for clip in pairwise(sorted(cuts))
    ]


def _label_over(spans: Sequence[Span], clip: Range) -> str | None:
    return next((span.entry.label for span in spans if span.start_us <= clip[0] < span.end_us), None)


def _intervals(actions: Sequence[Span], clip: Range) -> tuple[Interval, ...]:
    start, end = clip
    inside = [(span, _primitive(span)) for span in actions if span.start_us < end and span.end_us > start]
    cuts = {start, end} | {time for span, _ in inside for time in span.range if start < time < end}
    return tuple(
        Interval(a, b, tuple(primitive for span, primitive in inside if span.start_us <= a < span.end_us))
        for a, b in pairwise(sorted(cuts))
    )


def _primitive(span: Span) -> Primitive:
    entry = span.entry
    target = Entity(entry.object, location=span.object_location) if entry.object else None
    return Primitive(Entity(entry.subject, location=span.subject_location), entry.action or None, target)
