"""Carrying a plan's readings through the spans of one procedure's cases."""

from __future__ import annotations

from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache
from itertools import groupby, product

from scrubline.domain.episodes import Episode
from scrubline.domain.intervals import SECOND
from scrubline.domain.plan import Link, Mention, Plan, Ref, Relation, Selector
from scrubline.domain.spans import Entry, Track
from scrubline.search.grounding import GIVE_WAY, SAME_READING, Grounder, Grounding, Known, Reading
from scrubline.search.lexicon import shipped_lexicon
from scrubline.search.relate import FLICKER_US, ORDINALS, Found, gaps, relate, select
from scrubline.store.derived import DerivedStore

MOST_COMBINATIONS = 10
ENOUGH = 100
"""Once a reading has this many results, further cases are only read if the plan compares them."""
OTHER_OCCURRENCE = 0.1
"""The cost of being the right kind of thing in the right place, but not the one that the selector picks."""
OTHER_TRACK = 0.05
ANCHOR_LEEWAY = 0.08
"""A question takes it for granted that its anchor happened, so a looser reading of it is likelier than none."""

_FINEST_FIRST = (Track.ACTIONS, Track.STEPS, Track.PHASES, Track.EVENTS)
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
        grounder: Grounder,
        procedures: Collection[str],
        case_ids: Collection[str] | None,
        in_scope: Mapping[Known, bool],
    ) -> None:
        self._store, self._procedures, self._case_ids, self._in_scope = store, procedures, case_ids, in_scope
        self._procedure = grounder.procedure
        self.ground = cache(lambda mentions, leeway=0: grounder.ground(mentions, in_scope, leeway))
        self._episodes = cache(self._read_episodes)

    def matches(self, plan: Plan) -> list[Match]:
        refs = plan.refs()
        if any(ref.is_last_answer and not ref.pinned for ref in refs):
            return []
        excluded = frozenset[Entry]().union(*(self._meant(link.anchors[0]) for link in plan.links if _excludes(link)))
        options = [self._readings(plan.target), *(r for link in plan.links for r in self._anchor_readings(link))]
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
                    score = _score([target, *anchors]) - cost - OTHER_OCCURRENCE * (not selected)
                    matches.append(Match(found, score, names, entries, selected, is_gap))
            if len(matches) >= ENOUGH:
                break
        return matches

    def with_remedy_as_target(self, plan: Plan) -> Plan:
        """What was done about some trouble is the very span that the trouble grounds to, unless it is an event."""
        stems = shipped_lexicon().stems
        for link in plan.links:
            anchor = link.anchors[0]
            if link.relation != Relation.RESPONSE or not anchor.mentions:
                continue
            if any(reading and reading.track == Track.EVENTS for reading in self._readings(anchor)):
                continue
            for remedy, troubles in self._procedure.remedies.items():
                if stems(anchor.mentions[-1].words) & stems(" ".join(troubles)):
                    trouble = replace(anchor.mentions[-1], imagined=remedy, superseded=True)
                    done = plan.target.mentions or (Mention(Entry.parse(remedy).text, remedy),)
                    target = Ref((trouble, *done), plan.target.selector or anchor.selector)
                    return replace(plan, target=target, links=tuple(other for other in plan.links if other is not link))
        return plan

    def _readings(self, ref: Ref, leeway: float = 0) -> Sequence[Reading | None]:
        """None stands for a ref that names nothing."""
        return self.ground(ref.mentions, leeway).readings if ref.mentions else [None]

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
        readings = [reading for reading in self._readings(ref) if reading]
        near = [reading for reading in readings if readings[0].score - reading.score <= 2 * SAME_READING]
        return frozenset[Entry]().union(*(reading.entries for reading in near))

    def _anything(self, plan: Plan, anchors: Sequence[Reading | None]) -> list[tuple[Reading, float]]:
        """A target that names nothing is whatever real work goes on, first on its anchor's own track."""
        named = [reading for reading in anchors if reading]
        own = [ref.pinned.track for ref in plan.refs() if ref.pinned] + [reading.track for reading in named]
        tracks = [*own[:1], *_FINEST_FIRST] if own else [Track.STEPS, Track.PHASES, Track.ACTIONS]
        if any(link.relation == Relation.DURING for link in plan.links):
            tracks = list(_FINEST_FIRST)
        taken = {entry for reading in named for entry in reading.entries}
        readings = []
        for track in dict.fromkeys(tracks):
            entries = {entry for known, entry in self._in_scope if known == track} - taken
            work = {entry for entry in entries if not self._procedure.is_background(entry)}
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
        count = 0
        for case_id, episodes in self._episodes(target.track, target.entries, anything).items():
            found = [Found(episode) for episode in episodes]
            own = (_pick(ref, by_case.get(case_id, [])) for ref, by_case in anchor_episodes)
            between = []
            groups = [(link, [next(own) for _ in link.anchors]) for link in plan.links if link.anchors]
            for link, group in sorted(groups, key=lambda pair: pair[0].relation in _NEAREST.values()):
                if wants_gap:
                    between = gaps(*group)
                if not _excludes(link):
                    nearest = anything and not selector and link.relation in _NEAREST
                    found = relate(_NEAREST[link.relation] if nearest else link.relation, found, group, self._procedure)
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

    def _read_episodes(self, track: Track, entries: frozenset[Entry], anything: bool) -> ByCase:
        is_action = track == Track.ACTIONS
        episodes = self._store.episodes(
            track,
            entries,
            self._procedures,
            self._case_ids,
            FLICKER_US if is_action else SECOND,
            apart=anything or not is_action,
        )
        return {case_id: list(own) for case_id, own in groupby(episodes, lambda episode: episode.case_id)}


def _excludes(link: Link) -> bool:
    return link.relation == Relation.NOT


def _pick(ref: Ref, episodes: list[Episode]) -> list[Episode]:
    # People say "the last X" or "X again" of an anchor loosely; if there is one X, it is the one they mean.
    lenient = len(episodes) == 1 and ref.selector not in ORDINALS
    return episodes if lenient else [episodes[position] for position in select(ref.selector, episodes)]


def _score(readings: Sequence[Reading | None]) -> float:
    scores = [reading.score for reading in readings if reading]
    return sum(scores) / len(scores) if scores else 1.0
