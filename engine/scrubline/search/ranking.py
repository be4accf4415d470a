"""Putting exact matches and similar passages in one order."""

from __future__ import annotations

import math
from collections import defaultdict
from collections.abc import Mapping, Sequence

from scrubline.domain.captions import describe
from scrubline.domain.case import Case
from scrubline.domain.intervals import SECOND, overlap
from scrubline.domain.passages import PassageKind
from scrubline.domain.plan import Edit, Plan, Selector
from scrubline.domain.procedure import Procedure, find_procedure
from scrubline.search.answers import Hit
from scrubline.search.matching import Match
from scrubline.search.similarity import Scored
from scrubline.search.speech import spoken_passages

MOST_HITS = 100

# Among equal matches, the better is the one whose entry and clip are more like the question, and the longer.
ENTRY_WEIGHT = 0.5
TWIN_WEIGHT = 0.01
LENGTH_WEIGHT = 0.003

LOOSE = 0.45
"""A reading that fits worse than this is offered only as the nearest thing."""
LEAST_FOR_TEXT = 0.33
LEAST_FOR_OFF_TOPIC = 0.5
LEAST_FOR_TWIN = 0.55

_TEXT_KINDS = (PassageKind.WRITING, PassageKind.SPEECH)


def rank(
    plan: Plan,
    question: str,
    matches: Sequence[Match],
    passages: Sequence[Scored],
    grounded: bool,
    cases: Mapping[str, Case],
    packs: Sequence[Procedure],
    rejected: Sequence[Hit],
) -> tuple[list[Hit], list[Match]]:
    """The hits, best first, and the matches behind them: none if the first hit is a passage."""
    twins: dict[str, list[Scored]] = defaultdict(list)
    for scored in passages:
        if scored[0].kind == PassageKind.TWIN:
            twins[scored[0].case_id].append(scored)

    def order(match: Match) -> tuple[float, ...]:
        episode = match.found.episode
        if plan.target.selector in (Selector.LONGEST, Selector.SHORTEST):
            return -match.score, episode.length_us * (-1 if plan.target.selector == Selector.LONGEST else 1)
        around = [fit for twin, fit in twins[episode.case_id] if overlap((twin.start_us, twin.end_us), episode.range)]
        length = math.log1p(episode.length_us / SECOND)
        return -match.score, ENTRY_WEIGHT * match.behind - TWIN_WEIGHT * max(around, default=0) - LENGTH_WEIGHT * length

    ranked = sorted((match for match in matches if match.found.episode.case_id in cases), key=order)
    found: list[tuple[Hit, Match | None]] = [
        (_hit(match, ranked[0], cases, packs), match) for match in ranked[: 5 * MOST_HITS]
    ]

    least = LEAST_FOR_OFF_TOPIC if plan.edit == Edit.NONE else LEAST_FOR_TEXT
    written, spoken = ([one for one in passages if one[0].kind == kind] for kind in _TEXT_KINDS)
    similar = [(passage, fit) for passage, fit in (*written, *spoken_passages(question, spoken)) if fit >= least]
    if not grounded and plan.edit != Edit.NONE and not plan.links:
        similar += [(twin, fit) for own in twins.values() for twin, fit in own if fit >= LEAST_FOR_TWIN]
    for passage, fit in similar:
        if case := cases.get(passage.case_id):
            loose = passage.kind == PassageKind.TWIN or bool(ranked and ranked[0].score > fit)
            hit = Hit(
                case.id, case.name, passage.start_us, passage.end_us, passage.text, passage.origin, fit, (), loose
            )
            found.append((hit, None))

    found.sort(key=lambda pair: -pair[0].score)
    hits: list[Hit] = []
    behind: list[Match | None] = []
    for hit, match in found:
        if len(hits) < MOST_HITS and not any(hit.moment.is_same(other.moment) for other in (*rejected, *hits)):
            hits.append(hit)
            behind.append(match)
    return hits, [match for match in behind if match and behind[0]]


def _hit(match: Match, best: Match, cases: Mapping[str, Case], packs: Sequence[Procedure]) -> Hit:
    episode, anchors, _ = match.found
    case = cases[episode.case_id]
    title = describe(episode.entry, find_procedure(case.procedure, packs))
    if match.is_gap:
        title = f"between {' and '.join(anchor.entry.text for anchor in anchors)}" if anchors else "the whole case"
    origin = min((one.origin for one in (episode, *anchors)), key=lambda kind: kind.rank)
    alternative = not match.selected or match.fit < LOOSE or match.names != best.names
    return Hit(case.id, case.name, *episode.range, title, origin, match.score, anchors, alternative)
