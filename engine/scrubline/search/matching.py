"""Carrying a plan's readings through the spans of one procedure's cases."""

from __future__ import annotations

import re
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache
from itertools import groupby, product

from scrubline.domain.case import Case
from scrubline.domain.episodes import Episode
from scrubline.domain.intervals import SECOND, clock, overlap
from scrubline.domain.plan import Link, Mention, Plan, Ref, Relation, Selector
from scrubline.domain.spans import Entry, OriginKind, Track
from scrubline.search.grounding import GIVE_WAY, Grounder, Grounding, Known, Reading
from scrubline.search.relate import FLICKER_US, ORDINALS, SLIVER_US, Found, gaps, relate, select
from scrubline.store.derived import DerivedStore

MOST_COMBINATIONS = 10
ENOUGH = 100
"""Once a reading has this many results, further cases are only read if the plan compares them."""
OTHER_OCCURRENCE = 0.1
"""The cost of being the right kind of thing in the right place, but not the one that the selector picks."""
OTHER_TRACK = 0.05
EXCLUDED_WITHIN = 0.1
SELECTOR_LEEWAY = 0.04
ANCHOR_LEEWAY = 0.08
"""A question takes it for granted that its anchor happened, so a looser reading of it is likelier than none."""

_FINEST_FIRST = (Track.ACTIONS, Track.STEPS, Track.PHASES, Track.EVENTS)
_ADJACENT = {Relation.PREVIOUS, Relation.NEXT, Relation.CAUSE, Relation.RESPONSE}
_NEAREST = {Relation.BEFORE: Relation.PREVIOUS, Relation.AFTER: Relation.NEXT}

ByCase = dict[str, list[Episode]]


@dataclass(frozen=True)
class Match:
    found: Found
    score: float
    names: tuple[str, ...]
    """How each ref of the plan was read."""
    entries: tuple[Entry | None, ...]
    """For each ref, the entry that fits its words best in that reading."""
    selected: bool = True
    is_gap: bool = False


class Matcher:
    """One search of the cases filed under `procedures`: of `case_ids`, or of them all."""

    def __init__(
        self,
        store: DerivedStore,
        cases: Mapping[str, Case],
        grounder: Grounder,
        procedures: Collection[str],
        case_ids: Collection[str] | None,
        in_scope: Mapping[Known, bool],
    ) -> None:
        self._store, self._procedures, self._case_ids, self._in_scope = store, procedures, case_ids, in_scope
        self.procedure, self._cases = grounder.procedure, cases
        self.ground = cache(lambda mentions, leeway=0: grounder.ground(mentions, in_scope, leeway))
        self._episodes = cache(self._read_episodes)

    def matches(self, plan: Plan) -> list[Match]:
        refs = plan.refs()
        asks_nothing = not (plan.target.mentions or plan.target.selector or plan.links)
        if asks_nothing or any(ref.is_last_answer and not ref.pinned for ref in refs):
            return []
        excluded = frozenset[Entry]().union(*(self._meant(link.anchors[0]) for link in plan.links if _excludes(link)))
        options = [
            self._readings(plan.target, SELECTOR_LEEWAY * bool(plan.target.selector)),
            *(r for link in plan.links for r in self._anchor_readings(link)),
        ]
        combinations = sorted(product(*options), key=lambda readings: -_score(readings))[:MOST_COMBINATIONS]
        matches: list[Match] = []
        for target, *anchors in combinations:
            if _score([target, *anchors]) < _score(combinations[0]) - GIVE_WAY:
                break
            for reading, cost in [(target, 0.0)] if target else self._anything(plan, anchors):
                narrowed = replace(reading, entries=reading.entries - excluded)
                names = tuple(own.name if own else "" for own in (target, *anchors))
                entries = tuple(own.best if own else None for own in (target, *anchors))
                for found, selected, is_gap in self._run(plan, narrowed, anchors):
                    score = _score([target, *anchors]) - cost - found.doubt - OTHER_OCCURRENCE * (not selected)
                    matches.append(Match(found, score, names, entries, selected, is_gap))
            if len(matches) >= ENOUGH:
                break
        return matches

    def _readings(self, ref: Ref, leeway: float = 0) -> Sequence[Reading | None]:
        """None stands for a ref that names nothing."""
        return self.ground(ref.mentions, leeway).readings if ref.mentions and ref.time_us is None else [None]

    def _anchor_readings(self, link: Link) -> Iterator[Sequence[Reading | None]]:
        for anchor in link.anchors:
            if link.relation not in (Relation.NOT, Relation.NEVER, Relation.WITHOUT):
                yield self._readings(anchor, ANCHOR_LEEWAY)
            else:
                # A lack is judged on the best reading alone, or the weakest would always be found lacking.
                grounding: Grounding | None = self.ground(anchor.mentions) if anchor.mentions else None
                understood = grounding is not None and (grounding.name or _excludes(link))
                yield (self._readings(anchor)[:1] or [None]) if understood else []

    def _meant(self, ref: Ref) -> frozenset[Entry]:
        if ref.pinned:
            return frozenset([ref.pinned.entry])
        meant: set[Entry] = set()
        for mention in ref.mentions[-1:]:
            either = re.split(r" (?:,|and|or|nor) ", mention.words)
            for one in [mention] if len(either) == 1 else map(Mention, either):
                grounding = self.ground((one,))
                for reading in grounding.readings:
                    if grounding.ceiling - reading.score <= EXCLUDED_WITHIN:
                        meant |= reading.entries
        return frozenset(meant)

    def _anything(self, plan: Plan, anchors: Sequence[Reading | None]) -> list[tuple[Reading, float]]:
        """A target that names nothing is whatever real work goes on, first on its anchor's own track."""
        named = [reading for reading in anchors if reading]
        own = [ref.pinned.track for ref in plan.refs() if ref.pinned] + [reading.track for reading in named]
        tracks = [*own[:1], *_FINEST_FIRST] if own else [Track.STEPS, Track.PHASES, Track.ACTIONS]
        relations = {link.relation for link in plan.links}
        if Relation.DURING in relations or (Relation.RESPONSE in relations and own[:1] == [Track.EVENTS]):
            tracks = list(_FINEST_FIRST)
        elif Relation.CAUSE in relations:
            tracks.insert(0, Track.EVENTS)
        taken = {entry for reading in named for entry in reading.entries}
        readings = []
        for track in dict.fromkeys(tracks):
            entries = {entry for known, entry in self._in_scope if known == track} - taken
            work = {entry for entry in entries if not self.procedure.is_background(entry)}
            readings += [Reading(track, frozenset(work), 0, "")] if work else []
        return [(reading, OTHER_TRACK * number) for number, reading in enumerate(readings)]

    def _run(
        self, plan: Plan, target: Reading, anchors: Sequence[Reading | None]
    ) -> Iterator[tuple[Found, bool, bool]]:
        """Each result, whether the selector picked it, and whether it is the gap between two anchors."""
        selector, anything = plan.target.selector, not plan.target.mentions
        anchor_episodes = [self._anchor_episodes(*pair) for pair in zip(plan.refs()[1:], anchors, strict=True)]
        relations = [link.relation for link in plan.links]
        wants_gap = anything and not selector and relations == [Relation.BETWEEN]
        # "The second time, after X" counts from X, but "again after X" is a repeat just by coming after.
        if selector == Selector.AGAIN and Relation.AFTER in relations:
            selector = None
        # "What the nurse did next" is one deed, though all that she does runs together.
        apart = anything or (
            len({entry.action for entry in target.entries}) > 1 and not _ADJACENT.isdisjoint(relations)
        )
        count = 0
        for case_id, episodes in self._episodes(target.track, target.entries, apart).items():
            found = [Found(episode) for episode in episodes]
            own = (
                _on_the_clock(ref, self._cases[case_id]) or _pick(ref, by_case.get(case_id, []))
                for ref, by_case in anchor_episodes
            )
            between = []
            groups = [(link, [next(own) for _ in link.anchors]) for link in plan.links if link.anchors]
            for link, group in sorted(groups, key=lambda pair: pair[0].relation in _NEAREST.values()):
                if wants_gap:
                    between = gaps(*group)
                if not _excludes(link):
                    if (
                        anything
                        and link.relation == Relation.DURING
                        and link.anchors[0].time_us
                        and not link.anchors[0].selector
                    ):
                        found = [one for one in found if overlap(one.episode.range, group[0][0].range)]
                        continue
                    nearest = anything and not selector and link.relation in _NEAREST
                    found = relate(_NEAREST[link.relation] if nearest else link.relation, found, group, self.procedure)
            found.sort(key=lambda one: one.episode.range)
            if anything and relations == [Relation.NEVER]:
                yield from [(Found(found[0].episode.cut((0, found[-1].episode.end_us))), True, True)] if found else []
                continue
            yield from ((gap, True, True) for gap in between)
            picked = select(selector, [one.episode for one in found])
            for position, one in enumerate(found if picked else []):
                if position in picked or (len(self._case_ids or ()) == 1 and selector != Selector.AGAIN):
                    yield one, position in picked and not between, False
            count += len(picked)
            if count >= ENOUGH and selector not in (Selector.LONGEST, Selector.SHORTEST):
                return

    def _anchor_episodes(self, ref: Ref, reading: Reading | None) -> tuple[Ref, ByCase]:
        if ref.pinned:
            return replace(ref, selector=None), {ref.pinned.case_id: [ref.pinned]}
        return ref, self._episodes(reading.track, reading.entries, False) if reading else {}

    def _read_episodes(self, track: Track, entries: frozenset[Entry], apart: bool) -> ByCase:
        is_action = track == Track.ACTIONS
        episodes = self._store.episodes(
            track,
            entries,
            self._procedures,
            self._case_ids,
            FLICKER_US if is_action else SECOND,
            apart=apart or not is_action,
        )
        return {case_id: list(own) for case_id, own in groupby(episodes, lambda episode: episode.case_id)}


def _excludes(link: Link) -> bool:
    return link.relation == Relation.NOT


def _on_the_clock(ref: Ref, case: Case) -> list[Episode]:
    if ref.time_us is None:
        return []
    start, end = {
        Selector.FIRST: (0, ref.time_us),
        Selector.LAST: (max(0, case.duration_us - ref.time_us), case.duration_us),
    }.get(ref.selector or Selector.ALL, (ref.time_us, ref.time_us + SLIVER_US))
    return [Episode(case.id, Track.NOTES, start, end, Entry(f"{clock(start)} to {clock(end)}"), OriginKind.PERSON)]


def _pick(ref: Ref, episodes: list[Episode]) -> list[Episode]:
    # People say "the last X" or "X again" of an anchor loosely; if there is one X, it is the one they mean.
    lenient = len(episodes) == 1 and ref.selector not in ORDINALS
    return episodes if lenient else [episodes[position] for position in select(ref.selector, episodes)]


def _score(readings: Sequence[Reading | None]) -> float:
    scores = [reading.score for reading in readings if reading]
    return sum(scores) / len(scores) if scores else 1.0
