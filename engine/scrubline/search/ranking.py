"""Putting exact matches and similar passages in one order."""

from __future__ import annotations

import math
from collections import defaultdict
from collections.abc import Mapping, Sequence
from functools import cache, partial
from heapq import merge

from scrubline.domain.annotation import Moment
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
    procedure_of = cache(partial(find_procedure, packs=packs))

    def matched(match: Match) -> tuple[Hit, Match | None]:
        case = cases[match.found.episode.case_id]
        return _hit(match, ranked[0], case, procedure_of(case.procedure)), match

    least = LEAST_FOR_OFF_TOPIC if plan.edit == Edit.NONE else LEAST_FOR_TEXT
    written, spoken = ([one for one in passages if one[0].kind == kind] for kind in _TEXT_KINDS)
    similar = [(passage, fit) for passage, fit in (*written, *spoken_passages(question, spoken)) if fit >= least]
    if not grounded and plan.edit != Edit.NONE and not plan.links:
        similar += [(twin, fit) for own in twins.values() for twin, fit in own if fit >= LEAST_FOR_TWIN]
    found: list[tuple[Hit, Match | None]] = []
    for passage, fit in sorted(similar, key=lambda scored: -scored[1]):
        if case := cases.get(passage.case_id):
            loose = passage.kind == PassageKind.TWIN or bool(ranked and ranked[0].score > fit)
            hit = Hit(
                case.id, case.name, passage.start_us, passage.end_us, passage.text, passage.origin, fit, (), loose
            )
            found.append((hit, None))

    hits: list[Hit] = []
    behind: list[Match | None] = []
    taken: dict[str, list[Moment]] = defaultdict(list)
    for hit in rejected:
        taken[hit.case_id].append(hit.moment)
    for hit, match in merge(map(matched, ranked[: 5 * MOST_HITS]), found, key=lambda pair: -pair[0].score):
        if not any(map(hit.moment.is_same, taken[hit.case_id])):
            taken[hit.case_id].append(hit.moment)
            hits.append(hit)
            behind.append(match)
            if len(hits) == MOST_HITS:
                break
    return hits, [match for match in behind if match and behind[0]]


def is_alternative(match: Match, best: Match) -> bool:
    return not match.selected or match.fit < LOOSE or match.names != best.names


def _hit(match: Match, best: Match, case: Case, procedure: Procedure) -> Hit:
    episode, anchors, _ = match.found
    title = describe(episode.entry, procedure)
    if match.is_gap:
        title = f"between {' and '.join(anchor.entry.text for anchor in anchors)}" if anchors else "the whole case"
    origin = min((one.origin for one in (episode, *anchors)), key=lambda kind: kind.rank)
    return Hit(case.id, case.name, *episode.range, title, origin, match.score, anchors, is_alternative(match, best))
