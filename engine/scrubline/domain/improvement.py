"""What improving search would learn from, what came of it, and which models search uses."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field
from enum import StrEnum
from statistics import fmean

from scrubline.domain.captions import counted, sentence_case


class Recipe(StrEnum):
    """What is trained. The values are for people to read."""

    ENCODER = "a new text encoder"
    RERANKER = "a new reranker"
    BOTH = "a new text encoder with a reranker"


@dataclass(frozen=True)
class Share:
    queries: int
    cases: int

    @property
    def text(self) -> str:
        return f"{counted(self.queries, 'query')} on {counted(self.cases, 'case')}"


@dataclass(frozen=True)
class Outlook:
    training: Share
    validation: Share
    test: Share
    drafts: Share
    """At most."""
    lacking: str
    """Why search cannot be improved yet, if so."""


@dataclass(frozen=True)
class Score:
    first: float
    """The share of queries whose first result is right."""
    within_five: float
    reciprocal_rank: float

    @classmethod
    def of(cls, ranks: Sequence[float]) -> Score:
        within = [fmean(rank <= most for rank in ranks) for most in (1, 5)]
        return cls(within[0], within[1], fmean(1 / rank for rank in ranks))


@dataclass(frozen=True)
class Improvement:
    at: str
    candidate: Recipe
    """The one that took the test."""
    adopted: bool
    reason: str
    before: Score
    after: Score
    test: Share
    labelled: Share
    drafted: Share
    tried: dict[Recipe, Score] = field(default_factory=dict)
    """On the validation cases, where there was a choice."""

    @property
    def verdict(self) -> str:
        return f"{sentence_case(self.candidate)} was {'' if self.adopted else 'not '}adopted: {self.reason}."

    @property
    def basis(self) -> str:
        choice = "; ".join(f"{recipe}, {score.reciprocal_rank:.3f}" for recipe, score in self.tried.items())
        return (
            f"Tested on {self.test.text} that it had not seen. It learned from {self.labelled.text}, and from "
            f"{counted(self.drafted.queries, 'draft')} over {counted(self.drafted.cases, 'case')}."
        ) + f" It was chosen on other held-out cases, by mean reciprocal rank: {choice}." * bool(choice)


@dataclass(frozen=True)
class Run:
    """One that has begun and not ended."""

    digest: str
    """Of all that it learns from, and how."""
    set_id: str | None = None


@dataclass(frozen=True)
class SearchModels:
    version: int = 0
    """The one in use; 0 is as installed."""
    summary: str = "Search uses its models as installed."
    trained_on: tuple[str, ...] = ()
    """Case ids."""
    latest: int = 0
    """The version that going back would remove."""
    notice: str = ""
    """Why the latest is not in use, if so."""
    last: Improvement | None = None
    unfinished: Run | None = None
