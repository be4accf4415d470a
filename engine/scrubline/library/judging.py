"""Judging moments against queries (docs/labelling.md). Every judgement is on disk when its call returns."""

from __future__ import annotations

import threading
from collections.abc import Sequence
from dataclasses import dataclass, replace

from scrubline.annotation.book import distinct, timestamp
from scrubline.domain.annotation import (
    IMPORTED,
    Judgement,
    Moment,
    Pool,
    Query,
    Relevance,
    Standing,
)
from scrubline.domain.corrections import checked_range
from scrubline.domain.errors import LibraryError, stop_if
from scrubline.domain.intervals import Range, overlap
from scrubline.domain.spans import fold
from scrubline.jobs.progress import Meter, Report, ignore_progress
from scrubline.library.annotating import CHAT_SET, Annotating, SetRef, checked_query, content_id, person
from scrubline.library.core import CaseRef


@dataclass(frozen=True)
class Queue:
    """What one person has left to judge in a set. It holds nobody else's answers."""

    waiting: tuple[tuple[Query, Moment], ...]
    done: int
    unpooled: tuple[Query, ...]
    """Those whose candidates `pool` has yet to gather."""


class Judging(Annotating):
    def judge(
        self, query: Query, moment: Moment | None, relevance: Relevance | None, *, by: str, trimmed: Range | None = None
    ) -> Judgement:
        """Judge a candidate, or attach an answer. Relevant to no moment is "no answer"; no relevance withdraws."""
        return self._judge(Judgement(query.id, moment, relevance, trimmed, author=person(by)))

    def own_judgements(self, query: Query, *, by: str) -> list[Judgement]:
        with self._changing:
            return self._book.own(query.id, by)

    def last_judgement(self, *, by: str) -> Judgement | None:
        """What `undo_judgement` would take back."""
        with self._changing:
            return self._book.last(by)

    def undo_judgement(self, *, by: str) -> Judgement:
        """Take back this person's last judgement or ruling, even after a restart. Returns what now stands."""
        with self._changing:
            if not (undoing := self._book.undoing(person(by))):
                raise LibraryError(f"{by} has no judgement to undo")
            self._record([undone := self._book.dated(undoing)])
            return undone

    def rate_result(
        self, turns: Sequence[str], case: CaseRef | None, moment: Moment, relevance: Relevance | None, *, by: str
    ) -> Judgement:
        """A thumb up or down on an answer in the chat, which goes into the set "From chat"."""
        with self._changing:
            query = self._chat_query(turns, case)
            if query.id not in self._book.queries:
                self._record([CHAT_SET, replace(query, author=person(by), at=timestamp())])
            return self.judge(query, moment, relevance, by=by)

    def ratings(self, turns: Sequence[str], case: CaseRef | None, *, by: str) -> list[Judgement]:
        return self.own_judgements(self._chat_query(turns, case), by=by)

    def labellers(self) -> list[str]:
        """Everyone who has judged here, the latest first."""
        with self._changing:
            return list(
                {fold(one.author): one.author for one in reversed(self._book.log) if one.author != IMPORTED}.values()
            )

    def queue(self, query_set: SetRef, *, by: str) -> Queue:
        with self._changing:
            waiting, done, queries = [], 0, self.queries(query_set)
            for query in queries:
                left, judged = self._book.waiting(query.id, by)
                waiting += [(query, moment) for moment in left if self._extent(moment)]
                done += judged
            return Queue(tuple(waiting), done, tuple(self._unpooled(queries)))

    def pool(self, query_set: SetRef, report: Report = ignore_progress, cancel: threading.Event | None = None) -> None:
        """Gather candidates for the queries that have none. Each is saved as it is done, so a stop loses nothing."""
        with self._changing:
            queries = self._unpooled(self.queries(query_set))
        if not queries:
            return
        from scrubline.learning.pooling import Pooling

        pooling, meter = Pooling(self._search_engine()), Meter(report, "Gathering candidates", len(queries))
        for done, query in enumerate(queries, 1):
            stop_if(cancel)
            with self._changing:
                attached = [answer for one in self._book.judgements(query.id) if (answer := one.answer)]
            found = pooling.candidates(query.turns, (query.case_id,) if query.case_id else None, attached)
            with self._changing:
                self._record([Pool(query.id, tuple(sorted(distinct(found))), timestamp())])
            meter.reach(done)

    def _judge(self, judgement: Judgement) -> Judgement:
        with self._changing:
            query, moment = self._query(judgement.query_id), judgement.moment
            if query.standing != Standing.ACCEPTED:
                raise LibraryError(
                    f"that query is {'still a draft' if query.standing == Standing.DRAFT else 'set aside'}"
                )
            if moment is None and (judgement.trimmed or judgement.relevance not in (None, Relevance.RELEVANT)):
                raise LibraryError("a judgement needs a moment, unless it says that there is no answer")
            if (
                moment is None
                and judgement.relevance
                and any(one.answer for one in self._book.own(query.id, judgement.author))
            ):
                raise LibraryError("you have marked an answer to this query; withdraw that to say that it has none")
            if moment and judgement.relevance:
                self._check_moment(query, moment, judgement.trimmed)
            self._record([judgement := self._book.dated(judgement)])
            return judgement

    def _check_moment(self, query: Query, moment: Moment, trimmed: Range | None) -> None:
        if not query.covers(moment):
            raise LibraryError("the query asks about another case")
        if not (extent := self._extent(moment)):
            raise LibraryError("that moment is not in the library")
        for times in (moment.range, trimmed or moment.range):
            checked_range(times, extent[1])
        if trimmed and not overlap(trimmed, moment.range):
            raise LibraryError("a trimmed range must overlap its candidate; attach any other as an answer of its own")

    def _extent(self, moment: Moment) -> Range | None:
        """What can be shown around a moment: its whole case, or the clip that came with an assignment."""
        if case := self._store.cases.get(moment.case_id):
            return 0, case.duration_us
        lent = [loan.moment.range for loan in self._book.loans[moment.case_id]]
        shared = {one: (overlap(one, moment.range), one[0] - one[1]) for one in lent if overlap(one, moment.range)}
        return max(shared, key=lambda one: shared[one], default=None)

    def _unpooled(self, queries: Sequence[Query]) -> list[Query]:
        askable = (query for query in queries if query.case_id is None or query.case_id in self._store.cases)
        return [query for query in askable if query.id not in self._book.pools]

    def _chat_query(self, turns: Sequence[str], case: CaseRef | None) -> Query:
        case_id, kind = None if case is None else self.case(case).id, "multi-turn" if len(turns) > 1 else "other"
        return checked_query(Query(content_id(case_id, *map(fold, turns)), CHAT_SET.id, tuple(turns), kind, case_id))
