"""Writing queries and judging moments against them (docs/labelling.md).

Every call that changes something is on disk when it returns. `by` names the person, and may not be empty.
"""

from __future__ import annotations

import threading
import uuid
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from scrubline.annotation.book import Book, distinct, timestamp
from scrubline.domain.annotation import (
    IMPORTED,
    Draft,
    Judgement,
    Moment,
    Pool,
    Query,
    QuerySet,
    Record,
    Relevance,
    Standing,
)
from scrubline.domain.corrections import checked_range
from scrubline.domain.errors import Cancelled, LibraryError
from scrubline.domain.intervals import Range, overlap
from scrubline.domain.plan import check_question
from scrubline.domain.spans import fold
from scrubline.jobs.progress import Meter, Report, ignore_progress
from scrubline.library.core import CaseRef
from scrubline.library.intake import checked_name
from scrubline.library.searching import Searching
from scrubline.store.database import text_key
from scrubline.store.labelling import LabellingStore

SetRef = QuerySet | str
"""A query set, its id, or its name."""

CHAT_SET = QuerySet("chat", "From chat")
MOST_TURNS = 20
LONGEST_MEANING = 2000


@dataclass(frozen=True)
class Queue:
    """What one person has left to judge in a set. It holds nobody else's answers."""

    waiting: tuple[tuple[Query, Moment], ...]
    done: int
    unpooled: tuple[Query, ...]
    """Those whose candidates `pool` has yet to gather."""


class Annotating(Searching):
    def query_sets(self) -> list[QuerySet]:
        with self._changing:
            return list(self._book.sets.values())

    def query_set(self, query_set: SetRef) -> QuerySet:
        key = query_set.id if isinstance(query_set, QuerySet) else query_set
        sets = self.query_sets()
        found = [one for one in sets if one.id == key] or [one for one in sets if fold(one.name) == fold(key)]
        if len(found) > 1:
            raise LibraryError(f"several query sets are named {key!r}; use an id: {', '.join(one.id for one in found)}")
        if not found:
            raise LibraryError(f"there is no query set {key!r} in the library")
        return found[0]

    def create_query_set(self, name: str) -> QuerySet:
        with self._changing:
            self._record([made := QuerySet(new_id(), self._free_set_name(name), timestamp())])
            return made

    def rename_query_set(self, query_set: SetRef, name: str) -> QuerySet:
        with self._changing:
            before = self.query_set(query_set)
            self._record([renamed := QuerySet(before.id, self._free_set_name(name, before), timestamp(before.at))])
            return renamed

    def queries(self, query_set: SetRef, standing: Standing = Standing.ACCEPTED) -> list[Query]:
        with self._changing:
            wanted = self.query_set(query_set).id, standing
            return [query for query in self._book.queries.values() if (query.set_id, query.standing) == wanted]

    def write_query(
        self,
        query_set: SetRef,
        turns: Sequence[str],
        *,
        by: str,
        kind: str = "other",
        case: CaseRef | None = None,
        meaning: str = "",
    ) -> Query:
        """About one case, or with None the whole library. Attach its answers with `judge`."""
        with self._changing:
            case_id = None if case is None else self.case(case).id
            query = Query(new_id(), self.query_set(query_set).id, tuple(turns), kind, case_id, meaning)
            self._record([query := checked_query(replace(query, author=person(by), at=timestamp()))])
            return query

    def revise_query(self, query: Query, *, by: str) -> Query:
        """Save changed words, kind, case, meaning or standing. Accepting a draft makes its answers the person's.

        Other people judged the words that they read. So new words make a new query, with only this person's
        judgements, and the old one is set aside.
        """
        with self._changing:
            before, by = self._query(query), person(by)
            query = checked_query(replace(query, set_id=before.set_id, draft=before.draft, at=timestamp(before.at)))
            records: list[Record] = []
            own = self._book.own(query.id, by)
            if (query.turns, query.case_id) != (before.turns, before.case_id):
                records.append(replace(before, standing=Standing.REJECTED, at=query.at))
                query = replace(query, id=new_id(), name="", author=by)
                records += [replace(one, query_id=query.id) for one in own if _in_scope(query, one.moment)]
            if query.draft and not own and before.standing != query.standing == Standing.ACCEPTED:
                answers = [answer for answer in query.draft.answers or (None,) if _in_scope(query, answer)]
                query = replace(query, author=by)
                records += [Judgement(query.id, one, Relevance.RELEVANT, author=by, at=query.at) for one in answers]
            self._record([query, *records])
            return query

    def add_drafts(self, query_set: SetRef, drafts: Sequence[Draft]) -> list[Query]:
        """Those that are new. One that was offered before is not offered again, whatever became of it."""
        with self._changing:
            set_id, made = self.query_set(query_set).id, {}
            for draft in drafts:
                key = content_id(set_id, draft.case_id, *draft.turns)
                query = Query(key, set_id, draft.turns, draft.kind, draft.case_id, standing=Standing.DRAFT, draft=draft)
                if key not in self._book.queries:
                    made[key] = checked_query(replace(query, at=timestamp()))
            self._record(list(made.values()))
            return list(made.values())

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
            if cancel and cancel.is_set():
                raise Cancelled("cancelled")
            with self._changing:
                attached = [answer for one in self._book.judgements(query.id) if (answer := one.answer)]
            found = pooling.candidates(query.turns, (query.case_id,) if query.case_id else None, attached)
            with self._changing:
                self._record([Pool(query.id, tuple(sorted(distinct(found))), timestamp())])
            meter.reach(done)

    @cached_property
    def _labelling(self) -> LabellingStore:
        return LabellingStore(self._database)

    @cached_property
    def _book(self) -> Book:
        """Read on first use. Hold `_changing`."""
        return Book(self._labelling.read())

    def _record(self, records: Sequence[Record]) -> list[Record]:
        book = self._book
        book.add(fresh := self._labelling.append(records))
        return fresh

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
        if not _in_scope(query, moment):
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

    def _query(self, query: Query | str) -> Query:
        if found := self._book.queries.get(query.id if isinstance(query, Query) else query):
            return found
        raise LibraryError("that query is not in the library")

    def _chat_query(self, turns: Sequence[str], case: CaseRef | None) -> Query:
        case_id, kind = None if case is None else self.case(case).id, "multi-turn" if len(turns) > 1 else "other"
        return checked_query(Query(content_id(case_id, *map(fold, turns)), CHAT_SET.id, tuple(turns), kind, case_id))

    def _free_set_name(self, name: str, own: QuerySet | None = None) -> str:
        name = checked_name(name)
        if any(fold(other.name) == fold(name) and other != own for other in self._book.sets.values()):
            raise LibraryError(f"there is already a query set named {name!r}")
        return name


def new_id() -> str:
    return uuid.uuid4().hex[:12]


def content_id(*parts: object) -> str:
    return f"{text_key(ascii(parts)):016x}"


def person(name: str) -> str:
    if not name.strip():
        raise LibraryError("say who is labelling, since a login may be shared")
    return checked_name(name)


def checked_query(query: Query) -> Query:
    turns = tuple(" ".join(turn.encode(errors="replace").decode().split()) for turn in query.turns if turn.strip())
    if not 0 < len(turns) <= MOST_TURNS:
        raise LibraryError(f"a query needs between 1 and {MOST_TURNS} turns")
    for turn in turns:
        check_question(turn)
    if len(query.meaning) > LONGEST_MEANING:
        raise LibraryError(f"a query's meaning can have at most {LONGEST_MEANING} characters")
    meaning = query.meaning.encode(errors="replace").decode().strip()
    return replace(query, turns=turns, kind=checked_name(query.kind.strip() or "other").lower(), meaning=meaning)


def _in_scope(query: Query, moment: Moment | None) -> bool:
    return moment is None or query.case_id in (None, moment.case_id)
