"""Clips and their action-driven digital twins (ActDTs), derived from a case's spans."""

from __future__ import annotations

from bisect import bisect_left, bisect_right
from collections import Counter, deque
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

from scrubline.domain.intervals import SECOND, Range, subtract
from scrubline.domain.spans import Entry, Location, Span, Track

SHORTEST_CLIP_US = 20 * SECOND
TWIN_TRACKS = (Track.PHASES, Track.STEPS, Track.ACTIONS, Track.SCENES)
"""Those that twins are made from."""
SUMMARY_SEPARATOR = "; "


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
        start, end = within or (self.start_us, self.end_us)
        first = bisect_right(self.intervals, start, key=lambda interval: interval.end_us)
        last = bisect_left(self.intervals, end, key=lambda interval: interval.start_us)
        times: Counter[Entry] = Counter()
        entries: dict[int, Entry] = {}  # An action is one object in all the intervals that it runs through.
        for interval in self.intervals[first:last]:
            shared = min(interval.end_us, end) - max(interval.start_us, start)
            going = [entries.get(id(one)) or entries.setdefault(id(one), one.entry) for one in interval.actions]
            for entry in dict.fromkeys(going):
                times[entry] += shared
        return times

    def text(self, most_actions: int = 8) -> str:
        """Its summary: phase, step, and the longest-lasting actions in their order."""
        times = self.time_by_entry()
        main = dict(times.most_common(most_actions))
        labels = [self.phase, self.step, *(entry.text for entry in times if entry in main)]
        return SUMMARY_SEPARATOR.join(filter(None, labels))


def build_twins(spans: Sequence[Span], duration_us: int) -> list[Twin]:
    return twins_of(spans, find_clips(spans, duration_us))


def find_clips(spans: Sequence[Span], duration_us: int) -> list[Range]:
    """A clip per step or phase. Where there is neither: per scene, else per stretch between changes of action."""
    named = [span.range for span in _on(spans, Track.PHASES) + _on(spans, Track.STEPS)]
    cuts = {time for edges in named for time in edges}
    if unnamed := subtract((0, duration_us), named):
        changes = sorted(time for span in _on(spans, Track.SCENES) or _on(spans, Track.ACTIONS) for time in span.range)
        for start, end in unnamed:
            cuts |= {start, end}
            for change in changes[bisect_left(changes, start) : bisect_right(changes, end - SHORTEST_CLIP_US)]:
                if start + SHORTEST_CLIP_US <= change:
                    cuts.add(start := change)
    return list(pairwise(sorted(cuts)))


def twins_of(spans: Sequence[Span], clips: Sequence[Range]) -> list[Twin]:
    """`clips` lie end to end. `spans` need hold only those that reach into them."""
    phases, steps = _on(spans, Track.PHASES), _on(spans, Track.STEPS)
    intervals = _intervals(_on(spans, Track.ACTIONS), {time for clip in clips for time in clip})
    starts = [interval.start_us for interval in intervals]
    return [
        Twin(
            start,
            end,
            _label_at(phases, start),
            _label_at(steps, start),
            tuple(intervals[bisect_left(starts, start) : bisect_left(starts, end)]),
        )
        for start, end in clips
    ]


def _on(spans: Sequence[Span], track: Track) -> list[Span]:
    return [span for span in spans if span.track == track]


def _label_at(spans: Sequence[Span], time_us: int) -> str | None:
    return next((span.entry.label for span in spans if span.start_us <= time_us < span.end_us), None)


def _intervals(actions: Sequence[Span], cuts: set[int]) -> list[Interval]:
    """All the time, cut wherever a clip or an action starts or ends."""
    waiting = deque(sorted(actions, key=lambda span: span.start_us))
    going: list[tuple[int, Primitive]] = []
    intervals = []
    for start, end in pairwise(sorted(cuts.union(*(span.range for span in actions)))):
        while waiting and waiting[0].start_us <= start:
            span = waiting.popleft()
            going.append((span.end_us, _primitive(span)))
        going = [one for one in going if one[0] > start]
        intervals.append(Interval(start, end, tuple(primitive for _, primitive in going)))
    return intervals


def _primitive(span: Span) -> Primitive:
    entry = span.entry
    target = Entity(entry.object, span.object_attribute or None, span.object_location) if entry.object else None
    subject = Entity(entry.subject, span.subject_attribute or None, span.subject_location)
    return Primitive(subject, entry.action or None, target)
