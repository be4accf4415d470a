"""What a timeline says, as things and their episodes. It shares no logic with search, which drafts measure."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from scrubline.domain.episodes import Episode
from scrubline.domain.identity import REMOVED
from scrubline.domain.intervals import SECOND, Range, subtract
from scrubline.domain.procedure import Procedure
from scrubline.domain.spans import CONCURRENT_TRACKS, LABEL_TRACKS, Entry, Layer, OriginKind, Span, Track, spans_of

FLICKER_US = 10 * SECOND
"""A break in an action or event that does not end its episode. Phases and steps get `SLACK_US`."""
SLACK_US = SECOND
SHORTEST_US = 3 * SECOND
"""Anything briefer may be a slip of the labeller's. It still counts as an answer, but no draft is built on it."""
MOST_ANSWERS = 8
LONGEST_NAME = 60


class Thing(NamedTuple):
    """What can be asked for: a label, or an action with any of its fields left open."""

    track: Track
    pattern: Entry


class Landmark(NamedTuple):
    """An episode that words can single out: a thing's only one, or by `pick` its first or last."""

    thing: Thing
    episode: Episode
    pick: str = ""


Slot = Thing | Landmark | str | int


class Turn(NamedTuple):
    """`form` names a list of patterns, which `slots` fill."""

    form: str
    slots: Mapping[str, Slot]


@dataclass(frozen=True)
class Question:
    """A draft before it has words."""

    kind: str
    turns: tuple[Turn, ...]
    answers: Sequence[Episode]
    context: Sequence[Episode] = ()
    """What else the answers were worked out from."""


def join(episodes: Iterable[Episode], gap_us: int) -> list[Episode]:
    """In time order within each case, merged across breaks of up to `gap_us`."""
    joined: list[Episode] = []
    for one in sorted(episodes):
        if joined and (last := joined[-1]).case_id == one.case_id and one.start_us - last.end_us <= gap_us:
            origin = min(last.origin, one.origin, key=lambda kind: kind.rank)
            joined[-1] = last._replace(end_us=max(last.end_us, one.end_us), origin=origin)
        else:
            joined.append(one)
    return joined


def gap_of(track: Track) -> int:
    return FLICKER_US if track in CONCURRENT_TRACKS else SLACK_US


def is_sayable(entry: Entry) -> bool:
    return bool(entry.text) and all(REMOVED not in field and len(field) <= LONGEST_NAME for field in entry)


class Facts:
    """`layers` are resolved, and hold no notes or names."""

    def __init__(self, case_id: str, duration_us: int, procedure: Procedure, layers: Sequence[Layer]) -> None:
        self.case_id, self.duration_us, self.procedure, self._layers = case_id, duration_us, procedure, layers
        self.spans: dict[Track, list[Span]] = {track: spans_of(layers, track) for track in Track}
        by_entry: dict[Thing, list[Episode]] = defaultdict(list)
        for track in LABEL_TRACKS:
            folded = {entry: entry.folded() for entry in {span.entry for span in self.spans[track]}}
            for span in self.spans[track]:
                entry = folded[span.entry]
                by_entry[Thing(track, entry)].append(Episode(case_id, track, *span.range, entry, span.origin.kind))
        self.exact = {thing: join(own, gap_of(thing.track)) for thing, own in sorted(by_entry.items())}
        """By entry as it is written, so that an empty field is empty and not open."""
        self.bearers: dict[Thing, list[Entry]] = defaultdict(list)
        for track, entry in self.exact:
            for pattern in entry.patterns():
                self.bearers[Thing(track, pattern)].append(entry)
        self.bearers = dict(self.bearers)
        self.whole = {track for track in LABEL_TRACKS if self._is_whole(track)}
        """The tracks that were looked at throughout, on which alone order, counts and absence are known."""
        self._episodes: dict[Thing, list[Episode]] = {}

    def episodes(self, thing: Thing) -> list[Episode]:
        if thing not in self._episodes:
            own = (one._replace(entry=thing.pattern) for one in self.written(thing))
            self._episodes[thing] = join(own, gap_of(thing.track))
        return self._episodes[thing]

    def written(self, thing: Thing) -> list[Episode]:
        """The episodes of each entry that the thing matches, kept apart."""
        return sorted(one for entry in self.bearers.get(thing, ()) for one in self.exact[Thing(thing.track, entry)])

    def authority(self, track: Track) -> OriginKind:
        """The least of those who have looked at a track."""
        return min((layer.origin.kind for layer in self._layers if layer.track == track), key=lambda kind: kind.rank)

    def _is_whole(self, track: Track) -> bool:
        covered: list[Range] = [
            piece for layer in self._layers if layer.track == track and not layer.only for piece in layer.covered
        ]
        unseen = sum(end - start for start, end in subtract((0, self.duration_us), covered))
        return bool(self.spans[track]) and unseen < SHORTEST_US
