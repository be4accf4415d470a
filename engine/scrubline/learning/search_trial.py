"""Choosing among new models for search on some held-out cases, and testing the one chosen on others."""

from __future__ import annotations

import threading
from collections.abc import Mapping, Sequence
from itertools import chain

from scrubline.domain.improvement import Score
from scrubline.domain.material import Example
from scrubline.jobs.progress import Meter, Report
from scrubline.learning.adoption import judge
from scrubline.learning.jobs import Models
from scrubline.learning.search_eval import converse, rank_of
from scrubline.search.engine import Scope, SearchEngine, Watch

ByCase = Mapping[str, Sequence[Example]]


class Trial:
    """The whole search, on an engine that nobody else asks. That keeps its plans, so rivals share them.

    A question about the library is asked of `stand_ins` and its own cases, if there are stand-ins: then no rival has to
    index a large library.
    """

    def __init__(self, engine: SearchEngine, stand_ins: Scope, report: Report, cancel: threading.Event | None) -> None:
        self._engine, self._stand_ins, self._report, self._cancel = engine, stand_ins, report, cancel
        self._ranks: dict[tuple[Models, Example], float] = {}

    def score(self, models: Models, queries: ByCase, stage: str) -> Score:
        return Score.of([*chain(*self._ranked(models, queries, stage))])

    def test(self, present: Models, new: Models, queries: ByCase) -> tuple[bool, str, Score, Score]:
        """Whether to adopt, why, and the scores before and after."""
        old_ranks = self._ranked(present, queries, "Testing the present search")
        new_ranks = self._ranked(new, queries, "Testing the new search")
        return *verdict(old_ranks, new_ranks), Score.of([*chain(*old_ranks)]), Score.of([*chain(*new_ranks)])

    def _ranked(self, models: Models, queries: ByCase, stage: str) -> list[list[float]]:
        if waiting := [one for one in chain(*queries.values()) if (models, one) not in self._ranks]:
            meter = Meter(self._report, stage, len(waiting))
            self._engine.use(*models)
            self._engine.language.give_way()
            for done, one in enumerate(waiting, 1):
                results = converse(self._engine, one.turns, self._scope(one), Watch(cancel=self._cancel))
                self._ranks[models, one] = rank_of(results, one.answers)
                meter.reach(done)
        return [[self._ranks[models, one] for one in own] for own in queries.values()]

    def _scope(self, example: Example) -> Scope:
        if example.case_id:
            return (example.case_id,)
        return self._stand_ins and tuple(sorted({*self._stand_ins, *example.case_ids}))


def verdict(old: Sequence[Sequence[float]], new: Sequence[Sequence[float]]) -> tuple[bool, str]:
    """From each case's ranks. Reciprocal rank is steadier than R@1 on a few queries, but people see the first."""
    before, after = ([Score.of(own).reciprocal_rank for own in ranks] for ranks in (old, new))
    adopted, reason = judge(after, {"the present search": before})
    if adopted and Score.of([*chain(*new)]).first < Score.of([*chain(*old)]).first:
        return False, "its first result is right less often than the present search\u2019s"
    return adopted, reason
