"""Drafting queries for people to accept, edit or reject (docs/labelling.md)."""

from __future__ import annotations

import threading
from typing import TYPE_CHECKING

from scrubline.domain.annotation import Draft, Query
from scrubline.domain.corrections import checked_range
from scrubline.domain.errors import LibraryError, stop_if
from scrubline.domain.intervals import Range
from scrubline.domain.procedure import Procedure, find_procedure
from scrubline.domain.spans import fold
from scrubline.jobs.progress import Meter, Report, ignore_progress
from scrubline.library.annotating import Annotating, SetRef
from scrubline.library.core import CaseRef
from scrubline.library.vocabulary import ordinary_words

if TYPE_CHECKING:  # Drafting reads its word lists, and most commands do not use it.
    from scrubline.annotation.drafting.beyond import Peers

MOST_AT_ONCE = 1000


class Drafting(Annotating):
    def draft_queries(
        self,
        query_set: SetRef,
        case: CaseRef,
        times: Range | None = None,
        *,
        most: int = 20,
        seed: int = 0,
        report: Report = ignore_progress,
        cancel: threading.Event | None = None,
    ) -> list[Query]:
        """Drafts for the clip at `times`, or spread over the case. Returns the new ones; each `seed` has its own."""
        check_most(most)
        meter = Meter(report, "Drafting", 1)
        query_set, drafts = self.query_set(query_set), self._drafts(case, times, most, seed, cancel)
        stop_if(cancel)
        meter.reach(1)
        return self.add_drafts(query_set, drafts)

    def _drafts(
        self, case: CaseRef, times: Range | None, most: int, seed: int, cancel: threading.Event | None
    ) -> list[Draft]:
        from scrubline.annotation.drafting import draft_case

        with self._changing:
            case = self.case(case)
            layers, procedure = self._store.layers(case.id), find_procedure(case.procedure, self.packs())
        if times:
            times = checked_range((times[0], times[1] + (times[0] == times[1])), case.duration_us)
        words, peers = ordinary_words(self.packs()), self._peers(procedure)
        return draft_case(case, procedure, layers, words, times, most=most, seed=seed, peers=peers, cancel=cancel)

    def _peers(self, procedure: Procedure) -> Peers | None:
        from scrubline.annotation.drafting.beyond import Peers
        from scrubline.annotation.drafting.facts import Thing

        cases = self._filed_under(procedure.name)
        names, case_ids = {fold(case.procedure) for case in cases}, [case.id for case in cases]
        if len(case_ids) < 2:
            return None
        things = dict.fromkeys(Thing(track, entry) for _, track, entry, _ in self._derived.vocabulary(case_ids))
        return Peers(
            list(things), lambda track, entries: self._derived.episodes(track, entries, names, None, 0, apart=True)
        )


def check_most(most: int) -> None:
    if not 0 < most <= MOST_AT_ONCE:
        raise LibraryError(f"between 1 and {MOST_AT_ONCE} queries can be drafted for a case at once")
