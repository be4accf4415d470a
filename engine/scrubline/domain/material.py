"""What search learns from: cases as search sees them, and queries whose answers are known."""

from __future__ import annotations

import random
from collections.abc import Collection
from dataclasses import dataclass

from scrubline.domain.annotation import Moment
from scrubline.domain.case import Case
from scrubline.domain.passages import Passage
from scrubline.domain.twin import Twin


@dataclass(frozen=True)
class Studied:
    case: Case
    procedure: str
    """The name of its pack, where it has one."""
    twins: tuple[Twin, ...]
    passages: tuple[Passage, ...]


@dataclass(frozen=True)
class Example:
    turns: tuple[str, ...]
    kind: str
    case_id: str | None
    """The case that it asks about, or None for the whole library."""
    answers: tuple[Moment, ...]
    not_relevant: tuple[Moment, ...] = ()
    drafted: bool = False
    """A model wrote it, and no person has accepted it."""

    @property
    def case_ids(self) -> set[str]:
        return {moment.case_id for moment in self.answers} | ({self.case_id} if self.case_id else set())


@dataclass(frozen=True)
class Material:
    cases: dict[str, Studied]
    examples: tuple[Example, ...]

    def only(self, case_ids: Collection[str]) -> Material:
        """These cases, and the examples that touch no other."""
        kept = {case_id: self.cases[case_id] for case_id in self.cases if case_id in case_ids}
        return Material(kept, tuple(one for one in self.examples if one.case_ids and one.case_ids <= kept.keys()))

    def folds(self, count: int) -> list[set[str]]:
        """Case ids, with each procedure spread over the folds. The same cases always fall the same way."""
        cases = sorted(self.cases.values(), key=lambda one: (one.case.name, one.case.id))
        random.Random(0).shuffle(cases)
        cases.sort(key=lambda one: one.procedure)
        return [{one.case.id for one in cases[start::count]} for start in range(count)]
