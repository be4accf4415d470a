"""Gathering what search learns from."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path

from scrubline.domain.annotation import Moment
from scrubline.domain.case import Case
from scrubline.domain.material import Example, Material, Studied
from scrubline.domain.procedure import find_procedure
from scrubline.formats.queries import AnsweredQuery, read_queries
from scrubline.library.core import AnyPath
from scrubline.library.drafting import Drafting


class Studying(Drafting):
    def _material(self, cases: Sequence[Case], drafts_per_case: int, labelled: Sequence[Example] = ()) -> Material:
        drafted = [
            Example(draft.turns, draft.kind, draft.case_id, draft.answers, drafted=True)
            for case in cases
            if drafts_per_case
            for draft in self._drafts(case, None, drafts_per_case, 0, None)
        ]
        return Material({case.id: self._studied(case) for case in cases}, (*labelled, *drafted))

    def _studied(self, case: Case) -> Studied:
        twins, passages = self._derived.twins(case.id), self._derived.passages_of([case.id])
        return Studied(case, find_procedure(case.procedure, self.packs()).name, tuple(twins), tuple(passages))

    def _examples_in(self, path: AnyPath) -> list[Example]:
        return [
            Example(
                tuple(query.turns),
                query.kind,
                self.case(query.case).id if query.case else None,
                tuple(Moment(self.case(one.case).id, one.start, one.end) for one in query.answers),
            )
            for query in read_queries(Path(path), AnsweredQuery)
        ]
