"""A plan in plain words, as parts that a user can remove or reword."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from enum import StrEnum

from scrubline.domain.plan import Link, Mention, Plan, Ref, Relation, Selector, plain_words

_RELATIONS = {
    Relation.PREVIOUS: "just before",
    Relation.NEXT: "just after",
    Relation.NOT: "but not",
    Relation.NEVER: "in a case with no",
    Relation.CAUSE: "that led to",
    Relation.RESPONSE: "in response to",
}
_SELECTORS = {Selector.PENULTIMATE: "the last but one", Selector.AGAIN: "a repeat of", Selector.ALL: "every"}


class PartKind(StrEnum):
    SELECTOR = "selector"
    TARGET = "target"
    LINK = "link"
    PROCEDURE = "procedure"


@dataclass(frozen=True)
class Part:
    kind: PartKind
    text: str
    words: str = ""
    """The user's own words behind it. A part that has them can be reworded."""
    link: int = 0
    anchor: int = 0

    @property
    def removable(self) -> bool:
        return self.kind != PartKind.TARGET


def quoted(words: str) -> str:
    return f"\u201c{words}\u201d"


def plan_parts(plan: Plan, names: Sequence[str]) -> tuple[Part, ...]:
    """`names` say how each of `plan.refs()` was read; where one is empty, the user's own words stand."""
    left = iter(names)

    def thing(ref: Ref) -> tuple[str, str]:
        name, words = next(left), ref.mentions[-1].words if ref.mentions else ""
        if ref.is_last_answer:
            return f"that ({ref.pinned.entry.text})" if ref.pinned else "that", ""
        return name or (quoted(words) if words else "one" if ref.selector else "anything"), words

    parts = [Part(PartKind.SELECTOR, _selector(plan.target))] if plan.target.selector else []
    parts.append(Part(PartKind.TARGET, *thing(plan.target)))
    for number, link in enumerate(plan.links):
        for position, anchor in enumerate(link.anchors):
            text, words = thing(anchor)
            lead = "and" if position else _RELATIONS.get(link.relation, link.relation)
            parts.append(
                Part(PartKind.LINK, " ".join(filter(None, (lead, _selector(anchor), text))), words, number, position)
            )
    if plan.procedure_words:
        parts.append(Part(PartKind.PROCEDURE, f"in {quoted(plan.procedure_words)}", plan.procedure_words))
    return tuple(parts)


def changed(plan: Plan, part: Part, words: str) -> Plan:
    """The plan with a part reworded, or removed if `words` is empty."""
    words = plain_words(words)
    mentions = (Mention(words),) if words else ()
    if part.kind == PartKind.PROCEDURE:
        return replace(plan, procedure_words=words)
    if part.kind == PartKind.SELECTOR:
        return replace(plan, target=replace(plan.target, selector=None))
    if part.kind == PartKind.TARGET:
        return replace(plan, target=replace(plan.target, mentions=mentions))
    links = list(plan.links)
    relation, anchors = links[part.link].relation, list(links[part.link].anchors)
    if words:
        anchors[part.anchor] = Ref(mentions, anchors[part.anchor].selector)
    else:
        del anchors[part.anchor]
        relation = Relation.AFTER if part.anchor else Relation.BEFORE  # All that can be left is half of "between".
    links[part.link : part.link + 1] = [Link(relation, tuple(anchors))] if anchors else []
    return replace(plan, links=tuple(links))


def _selector(ref: Ref) -> str:
    return _SELECTORS.get(ref.selector, f"the {ref.selector}") if ref.selector else ""
