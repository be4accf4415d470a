"""Twins in full, as the pieces of text that the encoder reads and pools (docs/search-models.md)."""

from __future__ import annotations

import math
from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from scrubline.domain.episodes import FLICKER_US
from scrubline.domain.intervals import Range, merge, overlap
from scrubline.domain.plan import EXCLUSIONS, Plan, Relation, Selector
from scrubline.domain.spans import Entry
from scrubline.domain.twin import Twin

AFTER, BEFORE = "after", "before"
MOST_NEIGHBOURING_ACTIONS = 3
MOST_CLIPS_AWAY = 10
CONTEXT_WEIGHT = 0.7
IMAGINED_WEIGHT = 0.4
"""Of the entry that the planner imagines. The user's words for the same thing have the rest."""
QUESTION_WEIGHT = 0.3

_ORDINALS = (Selector.FIRST, Selector.SECOND, Selector.THIRD, Selector.FOURTH, Selector.FIFTH, Selector.SIXTH)
_SIDES = {
    **dict.fromkeys((Relation.AFTER, Relation.NEXT, Relation.RESPONSE), (AFTER,)),
    **dict.fromkeys((Relation.BEFORE, Relation.PREVIOUS, Relation.CAUSE), (BEFORE,)),
    Relation.BETWEEN: (AFTER, BEFORE),
    Relation.DURING: ("",),
}


Place = tuple[float, float]
"""From where to where, in a whole that runs from 0 to 1."""
THROUGHOUT: Place = (0, 1)


class Piece(NamedTuple):
    """One thing that is true of a clip: it holds `entry`, or comes on that `side` of it."""

    entry: Entry
    weight: float = 1
    place: Place = THROUGHOUT
    side: str = ""
    selector: str = ""
    """Which occurrence of the entry in its case."""

    @property
    def text(self) -> str:
        return " ".join(filter(None, [self.side, self.selector, self.entry.text]))

    def is_met_by(self, other: Piece) -> bool:
        return (self.side, self.selector) == (other.side, other.selector) and self.entry.matches(other.entry)


Reading = tuple[Piece, ...]


def spread(count: int) -> list[Place]:
    """The places of so many things in a row."""
    return [(n / count, (n + 1) / count) for n in range(count)]


def read_twin(twin: Twin) -> Reading:
    """Phase, step, and every unbroken run of every action."""
    runs: dict[Entry, list[Range]] = defaultdict(list)
    for n, interval in enumerate(twin.intervals):
        for action in interval.actions:
            runs[action.entry].append((n, n + 1))
    times, count = twin.time_by_entry(), len(twin.intervals)
    actions = []
    for entry in sorted(runs):
        merged = merge(runs[entry])
        # The root lets a brief action count beside a long one.
        weight = math.sqrt(times[entry] / times.total()) / sum(end - start for start, end in merged)
        actions += [Piece(entry, weight * (end - start), (start / count, end / count)) for start, end in merged]
    return (*_weighed([Piece(Entry(label)) for label in (twin.phase, twin.step) if label], 1), *actions)


def read_contexts(twins: Sequence[Twin]) -> list[Reading]:
    """For each clip of a case: which occurrence it is of what it holds, and what comes before and after it."""
    held = [[Entry(label or "") for label in (twin.phase, twin.step)] for twin in twins]
    times = [twin.time_by_entry() for twin in twins]
    ranges: dict[Entry, list[Range]] = defaultdict(list)
    for twin, labels in zip(twins, held, strict=True):
        for label in labels:
            ranges[label].append((twin.start_us, twin.end_us))
        for interval in twin.intervals:
            for action in interval.actions:
                ranges[action.entry].append((interval.start_us, interval.end_us))
    selected = {entry: _selected(merge(own, FLICKER_US)) for entry, own in ranges.items()}

    def occurrences(entry: Entry, n: int, side: str = "") -> list[Piece]:
        clip = twins[n].start_us, twins[n].end_us
        return [Piece(entry, side=side, selector=name) for name, when in selected[entry] if overlap(when, clip)]

    def beside(n: int, side: str) -> list[Piece]:
        rows = range(n - 1, -1, -1) if side == AFTER else range(n + 1, len(twins))
        found: dict[Entry, int] = {}
        for track, own in enumerate(held[n]):
            other = (row for row in rows[:MOST_CLIPS_AWAY] if held[row][track] not in (own, Entry()))
            if (row := next(other, None)) is not None:
                found[held[row][track]] = row
        for row in rows[:1]:
            others = [entry for entry, _ in times[row].most_common() if entry not in times[n]]
            found |= dict.fromkeys(others[:MOST_NEIGHBOURING_ACTIONS], row)
        counted = [piece for entry, row in found.items() for piece in occurrences(entry, row, side)]
        return _weighed([*(Piece(entry, side=side) for entry in found), *counted], CONTEXT_WEIGHT)

    contexts = []
    for n in range(len(twins)):
        counted = [piece for entry in (*held[n], *times[n]) if entry.text for piece in occurrences(entry, n)]
        contexts.append((*_weighed(counted, CONTEXT_WEIGHT), *beside(n, AFTER), *beside(n, BEFORE)))
    return contexts


def read_plan(plan: Plan | None, question: str) -> Reading:
    """The imagined twin: what the plan says is true of the clip, and the question itself."""
    pieces = [Piece(Entry(question), QUESTION_WEIGHT)]
    if not plan:
        return tuple(pieces)
    links = [link for link in plan.links if link.relation not in EXCLUSIONS]
    # After a relation, "the first" counts from the anchor, and says nothing of which it is in the case.
    wanted = [("", plan.target, None if links else plan.target.selector)]
    for link in links:
        wanted += [(side, ref, ref.selector) for side, ref in zip(_SIDES[link.relation], link.anchors, strict=True)]
    for side, ref, selector in wanted:
        name = {Selector.AGAIN: Selector.SECOND, Selector.ALL: "", None: ""}.get(selector, selector)
        for mention in ref.mentions if ref.time_us is None else ():
            weight = 0.5 if mention.superseded or mention.tentative else 1
            pieces += worded(Piece(Entry.parse(mention.imagined), weight, THROUGHOUT, side, str(name)), mention.words)
    return tuple(pieces)


def worded(piece: Piece, words: str) -> list[Piece]:
    """As the planner imagines it and as the user put it; with a selector, also without."""
    forms = [piece._replace(entry=Entry(words), weight=piece.weight * (1 - IMAGINED_WEIGHT))]
    if piece.entry.text:
        forms.append(piece._replace(weight=piece.weight * IMAGINED_WEIGHT))
    return forms + [form._replace(selector="") for form in forms if form.selector]


def _selected(episodes: Sequence[Range]) -> list[tuple[str, Range]]:
    if len(episodes) < 2:
        return []
    by_length = sorted(episodes, key=lambda when: when[1] - when[0])
    named = dict(zip(_ORDINALS, episodes, strict=False)) | {Selector.LAST: episodes[-1]}
    named |= {Selector.SHORTEST: by_length[0], Selector.LONGEST: by_length[-1]}
    return [(str(selector), when) for selector, when in named.items()]


def _weighed(pieces: Iterable[Piece], weight: float) -> list[Piece]:
    """However many they are, together they count about as much as one piece of this weight."""
    distinct = dict.fromkeys(pieces)
    return [piece._replace(weight=weight / math.sqrt(len(distinct))) for piece in distinct]
