"""Queries, and what people say answers them. Nothing is overwritten: a later record takes an earlier one's place."""

from __future__ import annotations

from dataclasses import dataclass, field
from enum import StrEnum
from typing import NamedTuple

from scrubline.domain.intervals import Range

KINDS = ("direct", "temporal", "causal", "procedural", "role", "multi-turn", "library", "absent", "other")
"""The usual kinds of reasoning. A query may have any other."""
SAME_MOMENT = 0.7
IMPORTED = "imported file"
"""The author of what came from a query file."""


class Moment(NamedTuple):
    """Times on a case, and never a span or a clip, so that no analysis can move it."""

    case_id: str
    start_us: int
    end_us: int

    @property
    def range(self) -> Range:
        return self.start_us, self.end_us

    def is_same(self, other: Moment) -> bool:
        """Two moments that share most of their time are one."""
        (case_id, start, end), (other_case_id, other_start, other_end) = self, other
        if case_id != other_case_id or end <= other_start or other_end <= start:
            return False
        shared_us = min(end, other_end) - max(start, other_start)
        return shared_us >= SAME_MOMENT * (max(end, other_end) - min(start, other_start))


class Relevance(StrEnum):
    RELEVANT = "relevant"
    NOT_RELEVANT = "not relevant"
    UNSURE = "unsure"


class Standing(StrEnum):
    DRAFT = "draft"
    """A model wrote it, and no person has looked at it yet."""
    ACCEPTED = "accepted"
    REJECTED = "rejected"


class Split(StrEnum):
    """From least to most held out."""

    TRAIN = "train"
    VALIDATION = "validation"
    TEST = "test"


@dataclass(frozen=True)
class QuerySet:
    id: str
    name: str
    at: str = ""


@dataclass(frozen=True)
class Evidence:
    moment: Moment
    text: str
    """What the timeline, a caption or the transcript said there."""


@dataclass(frozen=True)
class Draft:
    """What a model proposes. It counts for nothing until a person accepts it."""

    turns: tuple[str, ...]
    kind: str
    case_id: str | None
    answers: tuple[Moment, ...]
    description: str
    evidence: tuple[Evidence, ...]
    model: str


@dataclass(frozen=True)
class Query:
    id: str
    set_id: str
    turns: tuple[str, ...]
    kind: str = "other"
    case_id: str | None = None
    """The case that it asks about, or None for the whole library."""
    meaning: str = ""
    """Its author's note of what counts as an answer. Others who judge it do not see this."""
    name: str = ""
    """Its id in the file that it came from."""
    standing: Standing = Standing.ACCEPTED
    draft: Draft | None = None
    author: str = ""
    at: str = ""

    def covers(self, moment: Moment | None) -> bool:
        """Whether the moment lies in what it asks about. "No answer" always does."""
        return moment is None or self.case_id in (None, moment.case_id)


@dataclass(frozen=True)
class Pool:
    """A query's candidates. Which method found each, and at what rank, is not kept."""

    query_id: str
    moments: tuple[Moment, ...]
    at: str = ""


@dataclass(frozen=True)
class Judgement:
    query_id: str
    moment: Moment | None
    """None stands for "no answer"."""
    relevance: Relevance | None
    """None withdraws the author's judgement."""
    trimmed: Range | None = None
    """Where the answer really starts and ends."""
    settles: bool = False
    """It is the outcome of adjudication, which overrules everyone's own."""
    undoes: bool = False
    author: str = ""
    at: str = ""

    @property
    def answer(self) -> Moment | None:
        """What it says answers the query, if anything."""
        if not self.moment or self.relevance != Relevance.RELEVANT:
            return None
        return Moment(self.moment.case_id, *(self.trimmed or self.moment.range))


@dataclass(frozen=True)
class Answered:
    query: Query
    answers: tuple[Moment, ...]
    not_relevant: tuple[Moment, ...] = ()
    judges: int = 1

    @property
    def case_ids(self) -> set[str]:
        return {moment.case_id for moment in self.answers} | ({self.query.case_id} if self.query.case_id else set())


@dataclass(frozen=True)
class Version:
    """A frozen query set. Later labelling does not change it."""

    id: str
    set_id: str
    name: str
    queries: tuple[Answered, ...]
    splits: dict[str, Split] = field(default_factory=dict)
    """By case."""
    left_out: int = 0
    """Queries that were in dispute or had no answer yet."""
    author: str = ""
    at: str = ""

    def split_of(self, answered: Answered) -> Split:
        """The most held out of its cases', so that no training query touches a held-out case."""
        return max((self.splits[case_id] for case_id in answered.case_ids), key=list(Split).index, default=Split.TRAIN)

    def of_split(self, split: Split | None) -> list[Answered]:
        return [answered for answered in self.queries if split in (None, self.split_of(answered))]


@dataclass(frozen=True)
class Loan:
    """A stretch of another library's case, which came with an assignment."""

    moment: Moment
    file: str = ""
    """In the library's assignments folder. Empty for a case without video."""
    text: str = ""
    """What the timeline says there, when there is no video to show."""
    at: str = ""


Record = QuerySet | Query | Pool | Judgement | Version | Loan
