"""The typed plan that the planner writes for one turn, and its one-line text form (docs/search.md)."""

from __future__ import annotations

import re
from collections.abc import Iterable
from dataclasses import dataclass, replace
from enum import StrEnum

from scrubline.domain.episodes import Episode
from scrubline.domain.errors import FormatError, LibraryError

MOST_WORDS = 60
MOST_CHARACTERS = 600


class Edit(StrEnum):
    """How a turn bears on the conversation so far."""

    NEW = "new"
    NARROW = "narrow"
    REPLACE = "replace"
    MOVE = "move"
    NONE = "none"


class Relation(StrEnum):
    BEFORE = "before"
    AFTER = "after"
    PREVIOUS = "previous"
    NEXT = "next"
    DURING = "during"
    BETWEEN = "between"
    NOT = "not"
    WITHOUT = "without"
    NEVER = "never"
    CAUSE = "cause"
    RESPONSE = "response"


CAUSAL = (Relation.CAUSE, Relation.RESPONSE)
EXCLUSIONS = (Relation.NOT, Relation.WITHOUT, Relation.NEVER)


class Selector(StrEnum):
    FIRST = "first"
    SECOND = "second"
    THIRD = "third"
    FOURTH = "fourth"
    FIFTH = "fifth"
    SIXTH = "sixth"
    LAST = "last"
    PENULTIMATE = "penultimate"
    LONGEST = "longest"
    SHORTEST = "shortest"
    AGAIN = "again"
    ALL = "all"


@dataclass(frozen=True)
class Mention:
    """A thing in the user's own words, and the twin entry imagined for it: `step` or `subject/action/object`."""

    words: str
    imagined: str = ""
    nearby: str = ""
    """Words beside it in the turn that the plan did not use."""
    tentative: bool = False
    """The plan did not use these words at all, so they count only if they clearly name something."""
    superseded: bool = False
    """A later turn corrected it, so it only chooses among the things that the correction allows."""


@dataclass(frozen=True)
class Ref:
    """What a plan points at. Follow-ups add mentions, oldest first; with none it means anything."""

    mentions: tuple[Mention, ...] = ()
    selector: Selector | None = None
    is_last_answer: bool = False
    pinned: Episode | None = None
    """The last answer itself, once the turn has been applied to a conversation."""
    time_us: int | None = None
    """The words are a time on the clock; with the selector FIRST or LAST, a length of time from that end."""


@dataclass(frozen=True)
class Link:
    """The target stands in `relation` to the anchors: two for BETWEEN, else one."""

    relation: Relation
    anchors: tuple[Ref, ...]


@dataclass(frozen=True)
class Plan:
    edit: Edit = Edit.NEW
    target: Ref = Ref()
    links: tuple[Link, ...] = ()
    procedure_words: str = ""

    def refs(self) -> list[Ref]:
        return [self.target, *(anchor for link in self.links for anchor in link.anchors)]

    @property
    def lacks_last_answer(self) -> bool:
        """It moves from the last answer, and there was none."""
        return any(ref.is_last_answer and not ref.pinned for ref in self.refs())

    def with_refs(self, refs: Iterable[Ref]) -> Plan:
        """The same plan about other things, given in the order of `refs()`."""
        left = iter(refs)
        target = next(left)
        links = tuple(Link(link.relation, tuple(next(left) for _ in link.anchors)) for link in self.links)
        return replace(self, target=target, links=links)


_REF = rf"(?:({'|'.join(Selector)}) )?(?:(any|that)|\[([^\[\]=]+) = ([^\[\]=]+)\])"
_HEAD = re.compile(rf"({'|'.join(edit for edit in Edit if edit != Edit.NONE)}) {_REF}")
_LINK = re.compile(rf" ({'|'.join(Relation)}) {_REF}")
_SECOND_ANCHOR = re.compile(rf" (and) {_REF}")
_PROCEDURE = re.compile(r"(?: in \[([^\[\]=]+)\])?$")


def parse_plan(text: str) -> Plan:
    if text == Edit.NONE:
        return Plan(Edit.NONE)
    head = _expect(_HEAD, text, 0)
    links, position = [], head.end()
    while found := _LINK.match(text, position):
        matches = [found]
        if found[1] == Relation.BETWEEN:
            matches.append(_expect(_SECOND_ANCHOR, text, found.end()))
        links.append(Link(Relation(found[1]), tuple(map(_ref, matches))))
        position = matches[-1].end()
    return Plan(Edit(head[1]), _ref(head), tuple(links), (_expect(_PROCEDURE, text, position)[1] or "").strip())


def format_plan(plan: Plan) -> str:
    """The text form of a single turn's plan, whose refs hold at most one mention each."""
    if plan.edit == Edit.NONE:
        return plan.edit
    parts = [plan.edit, _format_ref(plan.target)]
    parts += [f"{link.relation} {' and '.join(map(_format_ref, link.anchors))}" for link in plan.links]
    if plan.procedure_words:
        parts.append(f"in [{plan.procedure_words}]")
    return " ".join(parts)


def plain_words(turn: str) -> str:
    """A turn as the planner reads and quotes it: lower-case words, with no character that a plan or prompt uses."""
    return " ".join(re.findall(r"\w+(?:['/&+-]\w+)*|[,?]", turn.lower().replace("\u2019", "'")))


def _expect(pattern: re.Pattern[str], text: str, position: int) -> re.Match[str]:
    found = pattern.match(text, position)
    if not found:
        raise FormatError(f"the plan cannot be read from {text[position:]!r} on")
    return found


def _ref(found: re.Match[str]) -> Ref:
    _, selector, pronoun, words, imagined = found.groups()
    mentions = (Mention(words.strip(), imagined.strip()),) if words else ()
    return Ref(mentions, Selector(selector) if selector else None, pronoun == "that")


def _format_ref(ref: Ref) -> str:
    if ref.mentions:
        thing = f"[{ref.mentions[-1].words} = {ref.mentions[-1].imagined}]"
    else:
        thing = "that" if ref.is_last_answer else "any"
    return f"{ref.selector} {thing}" if ref.selector else thing


def check_question(words: str) -> None:
    if len(words) > MOST_CHARACTERS or len(words.split()) > MOST_WORDS:
        raise LibraryError(f"a question can have at most {MOST_WORDS} words and {MOST_CHARACTERS} characters")
