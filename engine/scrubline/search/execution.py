"""Running one reading of a plan on the episodes of one case."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from heapq import nsmallest
from typing import NamedTuple

from scrubline.domain.case import Case
from scrubline.domain.episodes import Episode
from scrubline.domain.intervals import clock, overlap
from scrubline.domain.plan import CAUSAL, Link, Plan, Ref, Relation, Selector
from scrubline.domain.procedure import Procedure
from scrubline.domain.spans import Entry, OriginKind, Track
from scrubline.search.relate import DOUBT, NEAREST, ORDINALS, PROMPTING_US, SLIVER_US, Found, gaps, relate, select

SUSPECTS = 2


class Result(NamedTuple):
    found: Found
    selected: bool = True
    """False for the right kind of thing in the right place, which is still not the one asked for."""
    is_gap: bool = False
    """It is a stretch of the case, and not a span."""


def execute(
    plan: Plan, case: Case, procedure: Procedure, targets: Sequence[Episode], anchors: Sequence[Sequence[Episode]]
) -> Iterator[Result]:
    """`anchors` has each anchor's episodes, in the order of `plan.refs()`. Exclusions are already made."""
    selector, relations = plan.target.selector, [link.relation for link in plan.links]
    unnamed = not plan.target.mentions
    # "The second time, after X" counts from X, but "again after X" is a repeat just by coming after.
    if selector == Selector.AGAIN and Relation.AFTER in relations:
        selector = None
    picked = iter(_picked(ref, case, own) for ref, own in zip(plan.refs()[1:], anchors, strict=True))
    links = [(link, [next(picked) for _ in link.anchors]) for link in plan.links]

    found = [Found(episode) for episode in targets]
    # The nearest is chosen last, from what the other relations leave.
    for link, group in sorted(links, key=lambda pair: pair[0].relation in NEAREST.values()):
        if unnamed and _is_instant(link):
            found = [one for one in found if overlap(one.episode.range, group[0][0].range)]
        elif link.relation != Relation.NOT:
            relation = NEAREST.get(link.relation, link.relation) if unnamed and not selector else link.relation
            found = relate(relation, found, group, procedure)
    found.sort(key=lambda one: one.episode.range)

    if unnamed and found and relations == [Relation.NEVER]:
        yield Result(Found(found[0].episode.cut((0, case.duration_us))), is_gap=True)
        return
    between = gaps(*links[0][1]) if unnamed and not selector and relations == [Relation.BETWEEN] else []
    yield from (Result(gap, is_gap=True) for gap in between)
    chosen = set(select(selector, [one.episode for one in found]))
    if unnamed and selector == Selector.AGAIN:
        chosen = {n for n in chosen if any(one.episode.entry == found[n].episode.entry for one in found[:n])}
    if not chosen and selector in ORDINALS:
        # "A second one after X" may count from the start of the case.
        nth = [targets[position] for position in select(selector, targets)]
        chosen = {n for n, one in enumerate(found) if any(overlap(one.episode.range, own.range) for own in nth)}
    for position, one in enumerate(found if chosen else []):
        if position in chosen or selector != Selector.AGAIN:
            yield Result(one, position in chosen and not between)

    # A cause is inferred and never labelled, so the other suspects close by are offered too.
    if chosen and len(links) == 1 and relations[0] in CAUSAL:
        best = found[min(chosen)]
        anchor = best.anchors[-1]
        others = (one for one in targets if not overlap(one.range, best.episode.range) and one != anchor)
        for other in nsmallest(SUSPECTS, others, key=lambda one: _distance_us(one, anchor)):
            if _distance_us(other, anchor) <= PROMPTING_US:
                yield Result(Found(other, (anchor,), best.doubt + DOUBT), selected=False)


def _distance_us(a: Episode, b: Episode) -> int:
    return max(0, a.start_us - b.end_us, b.start_us - a.end_us)


def _is_instant(link: Link) -> bool:
    return link.relation == Relation.DURING and link.anchors[0].time_us is not None and not link.anchors[0].selector


def _picked(anchor: Ref, case: Case, episodes: Sequence[Episode]) -> Sequence[Episode]:
    if anchor.pinned:
        return [anchor.pinned] if anchor.pinned.case_id == case.id else []
    if anchor.time_us is not None:
        start, end = {
            Selector.FIRST: (0, anchor.time_us),
            Selector.LAST: (max(0, case.duration_us - anchor.time_us), case.duration_us),
        }.get(anchor.selector or Selector.ALL, (anchor.time_us, anchor.time_us + SLIVER_US))
        return [Episode(case.id, Track.NOTES, start, end, Entry(f"{clock(start)} to {clock(end)}"), OriginKind.PERSON)]
    if anchor.selector == Selector.AGAIN and len(episodes) == 1:
        return episodes  # People say "again" of an anchor loosely.
    return [episodes[position] for position in select(anchor.selector, episodes)]
