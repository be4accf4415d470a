"""How well each two people agree, on what both have judged and before any adjudication."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations

from scrubline.annotation.consensus import Item
from scrubline.domain.annotation import Judgement, Relevance
from scrubline.domain.intervals import Range, merge, overlap
from scrubline.domain.spans import fold

_Pair = tuple[Judgement, Judgement]


@dataclass(frozen=True)
class Agreement:
    people: tuple[str, str]
    items: int
    same: float
    """The share of items on which they said the same."""
    kappa: float | None
    """Cohen's, over relevant, not relevant and unsure. None if both always said one and the same thing."""
    overlap: float | None
    """The share of the time that either called relevant that lies within the tolerance of the other's."""


def agreements(items: Sequence[Item], tolerance_us: int) -> list[Agreement]:
    shared: dict[tuple[str, str], list[_Pair]] = defaultdict(list)
    for item in items:
        for first, second in combinations(sorted(item.judgements, key=lambda one: fold(one.author)), 2):
            shared[fold(first.author), fold(second.author)].append((first, second))
    return [
        Agreement(
            (pairs[0][0].author, pairs[0][1].author),
            len(pairs),
            *cohens_kappa([(first.relevance, second.relevance) for first, second in pairs]),
            _overlap(pairs, tolerance_us),
        )
        for _, pairs in sorted(shared.items())
    ]


def cohens_kappa(said: Sequence[tuple[Relevance | None, Relevance | None]]) -> tuple[float, float | None]:
    """The share of agreements, and kappa."""
    same = sum(first == second for first, second in said) / len(said)
    first, second = (Counter(own) for own in zip(*said, strict=True))
    by_chance = sum(first[relevance] * second[relevance] for relevance in first) / len(said) ** 2
    return same, (same - by_chance) / (1 - by_chance) if by_chance < 1 else None


def _overlap(pairs: Sequence[_Pair], tolerance_us: int) -> float | None:
    answers: dict[tuple[str, str], tuple[list[Range], list[Range]]] = defaultdict(lambda: ([], []))
    for pair in pairs:
        for side, judgement in enumerate(pair):
            if answer := judgement.answer:
                answers[judgement.query_id, answer.case_id][side].append(answer.range)
    near_us = total_us = 0
    for sides in answers.values():
        for own, other in (sides, sides[::-1]):
            widened = merge((start - tolerance_us, end + tolerance_us) for start, end in other)
            near_us += sum(overlap(piece, wide) for piece in merge(own) for wide in widened)
            total_us += sum(end - start for start, end in merge(own))
    return near_us / total_us if total_us else None
