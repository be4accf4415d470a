"""What a search returns, and the plain words for how it was understood."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

from scrubline.domain.episodes import Episode
from scrubline.domain.plan import Plan, Ref, Relation, Selector
from scrubline.domain.spans import OriginKind

_RELATIONS = {
    Relation.PREVIOUS: "just before",
    Relation.NEXT: "just after",
    Relation.NOT: "but not",
    Relation.NEVER: "in a case with no",
    Relation.CAUSE: "that led to",
    Relation.RESPONSE: "in response to",
}
_SELECTORS = {Selector.PENULTIMATE: "the last but one", Selector.AGAIN: "a repeat of", Selector.ALL: "every"}


@dataclass(frozen=True)
class Hit:
    case_id: str
    case_name: str
    start_us: int
    end_us: int
    title: str
    """What the timeline says there, or the words that were spoken or written."""
    origin: OriginKind
    score: float
    anchors: tuple[Episode, ...] = ()
    """The moments that this one was related to."""
    alternative: bool = False
    """It is not what the question was understood to ask, but another occurrence, another reading or merely similar."""


@dataclass(frozen=True)
class Answer:
    understood: str
    hits: tuple[Hit, ...] = ()
    note: str = ""
    """Why there are no hits, or why they are weaker than usual."""


def describe_plan(plan: Plan, names: Sequence[str]) -> str:
    """`names` say how each of `plan.refs()` was read; where one is empty, the user's own words stand."""
    left = iter(names)

    def describe(ref: Ref) -> str:
        name = next(left)
        if ref.is_last_answer:
            return f"that ({ref.pinned.entry.text})" if ref.pinned else "that"
        thing = name or (f"\u201c{ref.mentions[-1].words}\u201d" if ref.mentions else "")
        if ref.selector:
            return f"{_SELECTORS.get(ref.selector, f'the {ref.selector}')} {thing or 'thing'}"
        return thing or "anything"

    parts = [describe(plan.target)]
    for link in plan.links:
        parts.append(f"{_RELATIONS.get(link.relation, link.relation)} {' and '.join(map(describe, link.anchors))}")
    return ", ".join(parts)
