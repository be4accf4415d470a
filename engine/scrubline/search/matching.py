"""Carrying a plan's readings through the spans of one procedure's cases."""

from __future__ import annotations

import re
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache
from itertools import product

from scrubline.domain.case import Case
from scrubline.domain.episodes import FLICKER_US
from scrubline.domain.intervals import SECOND
from scrubline.domain.plan import CAUSAL, EXCLUSIONS, Link, Mention, Plan, Ref, Relation, Selector
from scrubline.domain.spans import Entry, Track
from scrubline.search.execution import Result, execute
from scrubline.search.grounding import GIVE_WAY, Grounder, Grounding, Known, Reading
from scrubline.search.relate import NEED_SEVERAL, Found, may_relate
from scrubline.store.lookup import DerivedStore
from scrubline.store.timings import Episodes

MOST_COMBINATIONS = 10
ENOUGH = 100
"""Once a reading has this many results, further cases are only read if the plan compares them."""
OTHER_OCCURRENCE = 0.1
"""The cost of being the right kind of thing in the right place, but not the one that the selector picks."""
OTHER_TRACK = 0.05
SELECTOR_LEEWAY = 0.04
REPEAT_LEEWAY = 0.15
"""A phase is seldom labelled twice: what is repeated is one of its steps."""
ANCHOR_LEEWAY = 0.08
"""A question takes it for granted that its anchor happened, so a looser reading of it is likelier than none."""

_FINEST_FIRST = (Track.ACTIONS, Track.STEPS, Track.PHASES, Track.EVENTS)
_ADJACENT = {Relation.PREVIOUS, Relation.NEXT, *CAUSAL}
_FIRST_PAGE = 16


@dataclass(frozen=True)
class Match:
    found: Found
    score: float
    names: tuple[str, ...]
    """How each ref of the plan was read."""
    entries: tuple[Entry | None, ...]
    """For each ref, the entry that fits its words best in that reading."""
    fit: float
    """Of the worst-fitting of those readings."""
    selected: bool = True
    is_gap: bool = False
    behind: float = 0
    """How much worse its entry fits the words than the best of its reading."""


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
        self._named_by = grounder.named_by

    def matches(self, plan: Plan) -> list[Match]:
        asks_nothing = not (plan.target.mentions or plan.target.selector or plan.links)
        if asks_nothing or plan.lacks_last_answer:
            return []
        excluded = frozenset[Entry]().union(*(self._meant(link.anchors[0]) for link in plan.links if _excludes(link)))
        options = [
            self._readings(
                plan.target,
                REPEAT_LEEWAY
                if plan.target.selector == Selector.AGAIN
                else SELECTOR_LEEWAY * bool(plan.target.selector),
            ),
            *(r for link in plan.links for r in self._anchor_readings(link)),
        ]
        combinations = sorted(product(*options), key=lambda readings: -_score(readings))[:MOST_COMBINATIONS]
        matches: list[Match] = []
        for target, *anchors in combinations:
            reading_score = _score([target, *anchors])
            if reading_score < _score(combinations[0]) - GIVE_WAY - (0 if matches else REPEAT_LEEWAY):
                break
            for reading, cost in [(target, 0.0)] if target else self._anything(plan, anchors):
                narrowed = replace(reading, entries=reading.entries - excluded)
                names = tuple(own.name if own else "" for own in (target, *anchors))
                entries = tuple(own.best if own else None for own in (target, *anchors))
                fit = min((own.fit for own in (target, *anchors) if own), default=1)
                for found, selected, is_gap in self._run(plan, narrowed, anchors):
                    score = reading_score - cost - found.doubt - OTHER_OCCURRENCE * (not selected)
                    behind = reading.behind.get(found.episode.entry, 0)
                    matches.append(Match(found, score, names, entries, fit, selected, is_gap, behind))
            if len(matches) >= ENOUGH:
                break
        return matches

    def _readings(self, ref: Ref, leeway: float = 0) -> Sequence[Reading | None]:
        """None stands for a ref that names nothing."""
        return self.ground(ref.mentions, leeway).readings if ref.mentions and ref.time_us is None else [None]

    def _anchor_readings(self, link: Link) -> Iterator[Sequence[Reading | None]]:
        for anchor in link.anchors:
            if link.relation not in EXCLUSIONS:
                yield self._readings(anchor, ANCHOR_LEEWAY)
            else:
                # A lack is judged on the best reading alone, or the weakest would always be found lacking.
                grounding: Grounding | None = self.ground(anchor.mentions) if anchor.mentions else None
                understood = grounding is not None and (grounding.name or _excludes(link))
                yield (self._readings(anchor)[:1] or [None]) if understood else []

    def _meant(self, ref: Ref) -> frozenset[Entry]:
        if ref.pinned:
            return frozenset([ref.pinned.entry])
        if not ref.mentions:
            return frozenset()
        either = re.split(r" (?:,|and|or|nor) ", ref.mentions[-1].words)
        mentions = ref.mentions[-1:] if len(either) == 1 else map(Mention, either)
        return frozenset[Entry]().union(*map(self._named_by, mentions))

    def _anything(self, plan: Plan, anchors: Sequence[Reading | None]) -> list[tuple[Reading, float]]:
        """A target that names nothing is whatever real work goes on, first on its anchor's own track."""
        named = [reading for reading in anchors if reading]
        own = [ref.pinned.track for ref in plan.refs() if ref.pinned] + [reading.track for reading in named]
        tracks = [*own[:1], *_FINEST_FIRST] if own else [Track.STEPS, Track.PHASES, Track.ACTIONS]
        relations = {link.relation for link in plan.links}
        if Relation.DURING in relations or (Relation.RESPONSE in relations and own[:1] == [Track.EVENTS]):
            tracks = list(_FINEST_FIRST)
        elif relations.intersection(CAUSAL):
            # A phase is too coarse to be a cause or an answer where there are steps.
            tracks.sort(key=lambda track: own[:1] == [Track.PHASES] and track != Track.STEPS)
            tracks[:0] = [Track.EVENTS] * (Relation.CAUSE in relations)
        taken = {entry for reading in named for entry in reading.entries}
        readings = []
        for track in dict.fromkeys(tracks):
            entries = {entry for known, entry in self._in_scope if known == track} - taken
            work = {entry for entry in entries if not self.procedure.is_background(entry)}
            readings += [Reading(track, frozenset(work), 0, "")] if work else []
        return [(reading, OTHER_TRACK * number) for number, reading in enumerate(readings)]

    def _run(self, plan: Plan, target: Reading, anchors: Sequence[Reading | None]) -> Iterator[Result]:
        # "What the nurse did next" is one deed, though all that she does runs together.
        stepwise = any(link.relation in _ADJACENT for link in plan.links)
        varied = len({entry.action for entry in target.entries}) > 1
        apart = not plan.target.mentions or (stepwise and varied) or _has_several_targets(target)
        case_ids = self._candidates(plan, target, anchors)
        compares = plan.target.selector in (Selector.LONGEST, Selector.SHORTEST)
        if compares and not plan.links and len(case_ids) > 2 * ENOUGH:
            longest = plan.target.selector == Selector.LONGEST
            case_ids = self._episodes(target, case_ids, apart).by_length(longest=longest)[: 2 * ENOUGH]
        count = 0
        for page in _pages(case_ids):
            by_case = [self._episodes(one, page, _has_several_targets(one)) if one else None for one in anchors]
            targets = self._episodes(target, page, apart)
            for case_id in _promising(plan, targets, by_case):
                own = [one.get(case_id, []) if one else [] for one in by_case]
                for result in execute(plan, self._cases[case_id], self.procedure, targets[case_id], own):
                    if result.selected or len(self._case_ids or ()) == 1:
                        count += 1
                        yield result
                if count >= ENOUGH and not compares:
                    return

    def _candidates(self, plan: Plan, target: Reading, anchors: Sequence[Reading | None]) -> list[str]:
        """The cases that hold the target, and each anchor that it is to be related to."""
        case_ids = self._store.holders(target.track, target.entries, self._procedures, self._case_ids)
        for (relation, ref), anchor in zip(_anchored(plan), anchors, strict=True):
            if relation not in EXCLUSIONS and ref.pinned:
                case_ids &= {ref.pinned.case_id}
            elif relation not in EXCLUSIONS and anchor:
                case_ids = self._store.holders(anchor.track, anchor.entries, self._procedures, case_ids)
        return sorted(case_id for case_id in case_ids if case_id in self._cases)  # One may be newer than this search.

    def _episodes(self, reading: Reading, case_ids: Sequence[str], apart: bool) -> Episodes:
        is_action = reading.track == Track.ACTIONS
        gap_us = FLICKER_US if is_action else SECOND
        return self._store.episodes_in(reading.track, reading.entries, case_ids, gap_us, apart=apart or not is_action)


def _anchored(plan: Plan) -> list[tuple[Relation, Ref]]:
    return [(link.relation, ref) for link in plan.links for ref in link.anchors]


def _promising(plan: Plan, targets: Episodes, anchors: Sequence[Episodes | None]) -> list[str]:
    """Without the cases in which the plan plainly finds nothing. A question about what is rare reads all the rest."""
    case_ids = list(targets)
    if not plan.links and plan.target.selector in NEED_SEVERAL:
        return [case_id for case_id in case_ids if targets.count(case_id) > 1]
    for (relation, ref), own in zip(_anchored(plan), anchors, strict=True):
        if own and relation not in EXCLUSIONS and not ref.pinned:
            hulls = own.hulls
            case_ids = [
                one for one in case_ids if one in hulls and may_relate(relation, targets.hulls[one], hulls[one])
            ]
    return case_ids


def _pages(case_ids: Sequence[str]) -> Iterator[Sequence[str]]:
    """Ever longer, since most questions have enough results after a few cases, and some need them all."""
    start, size = 0, _FIRST_PAGE
    while page := case_ids[start : start + size]:
        yield page
        start, size = start + size, 2 * size


def _excludes(link: Link) -> bool:
    return link.relation == Relation.NOT


def _has_several_targets(reading: Reading) -> bool:
    """The same action on another object is another episode, however soon it follows."""
    return len({entry.action for entry in reading.entries}) == 1 < len({entry.object for entry in reading.entries})


def _score(readings: Sequence[Reading | None]) -> float:
    scores = [reading.score for reading in readings if reading]
    return sum(scores) / len(scores) if scores else 1.0
