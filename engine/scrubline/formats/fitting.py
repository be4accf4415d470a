"""Fitting another tool's labels to a case: their tracks, their spelling, and what they speak for."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from functools import cache
from itertools import pairwise
from operator import attrgetter

from scrubline.domain.corrections import INSTANT_US
from scrubline.domain.intervals import Range, merge
from scrubline.domain.procedure import Procedure
from scrubline.domain.spans import CONCURRENT_TRACKS, Entry, Layer, Origin, Span, Track, entry_name
from scrubline.formats.labels import Labels, Mark, letters, split_triplet

_TIMES = attrgetter("start_us", "end_us")


class Spelling:
    """A procedure pack's names, found by any name that is plainly the same."""

    def __init__(self, pack: Procedure) -> None:
        self._tracks = {letters(name): Track.STEPS for name in pack.steps}
        self._tracks |= {letters(name): Track.PHASES for name in pack.phases}
        self._labels = {letters(name): name for name in (*pack.steps, *pack.phases)}
        self._parts = {letters(name): name for name in (*pack.entities, *pack.actions)}

    @staticmethod
    def closest(marks: Iterable[Mark], packs: Sequence[Procedure]) -> Spelling:
        """That of the pack that knows most of the names."""
        names = {letters(part) for entry in {mark.entry for mark in marks} for part in entry}
        return max(map(Spelling, packs), key=lambda one: len(names & (one._labels | one._parts).keys()))

    def track(self, label: str) -> Track | None:
        return self._tracks.get(letters(label))

    def of(self, entry: Entry, track: Track) -> Entry:
        if track not in (Track.PHASES, Track.STEPS, Track.ACTIONS):
            return entry
        known = self._parts if track == Track.ACTIONS else self._labels
        return Entry(*(known.get(letters(part), part) for part in entry))


def layers_of(labels: Labels, spelling: Spelling, imported: Origin, source: str, track: Track | None) -> list[Layer]:
    """`track` is for the marks whose track the file leaves open.

    Unless its format says more, a file speaks only for the time of its own spans, and where several things go on at
    once only of the things that it names. So it never hides what it does not contradict.
    """
    groups: dict[str, list[Mark]] = defaultdict(list)
    placed = [(mark, mark.track) for mark in labels.marks if mark.track]
    for mark in labels.marks:
        if not mark.track:
            groups[mark.group].append(mark)
    for marks in groups.values():
        placed += [(mark, track) for mark in marks] if track else _placed(marks, spelling, labels.usual_track)

    covered: dict[tuple[Track, Origin, str], list[Range]] = defaultdict(list)
    for (own, entry), ranges in labels.covers.items():
        covered[own, imported, entry_name(spelling.of(entry, own)) if entry else ""] += ranges
    spans: dict[tuple[Track, Origin, str], list[Span]] = defaultdict(list)
    spelt = cache(spelling.of)
    for mark, own in placed:
        entry = split_triplet(mark.entry.label) if own == Track.ACTIONS and mark.entry.label else mark.entry
        entry = entry if mark.origin else spelt(entry, own)  # Only Scrubline's own exports state origins.
        is_one_of_many = own in CONCURRENT_TRACKS and (own, None) not in labels.covers
        key = own, mark.origin or imported, entry_name(entry) if is_one_of_many else ""
        location = mark.location if own == Track.ACTIONS else None
        spans[key].append(Span(own, mark.start_us, mark.end_us, entry, key[1], mark.confidence, location))
        covered[key].append((mark.start_us, mark.end_us))
    return [
        Layer(own, origin, tuple(merge(ranges)), tuple(sorted(spans[own, origin, only], key=_TIMES)), source, only)
        for (own, origin, only), ranges in covered.items()
    ]


def overlap_among(ranges: Iterable[Range]) -> bool:
    return any(later[0] < earlier[1] for earlier, later in pairwise(sorted(ranges)))


def _placed(marks: Sequence[Mark], spelling: Spelling, usual: Track | None) -> list[tuple[Mark, Track]]:
    """Marks that follow one another stay together. Of those that overlap, each goes where its label belongs."""
    known = {label: spelling.track(label) for label in {mark.entry.label for mark in marks}}
    lasting = [mark for mark in marks if mark.end_us - mark.start_us > INSTANT_US]
    track, votes = next(iter(Counter(filter(None, known.values())).most_common(1)), (None, 0))
    in_turn = not overlap_among(mark[:2] for mark in lasting)
    together = (track if 2 * votes > len(known) else None if usual else Track.PHASES) if in_turn else None

    def track_of(mark: Mark) -> Track:
        if mark.end_us - mark.start_us <= INSTANT_US:
            return Track.EVENTS
        return together or known[mark.entry.label] or usual or Track.EVENTS

    return [(mark, track_of(mark)) for mark in marks]
