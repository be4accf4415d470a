"""Query sets, and writing their queries (docs/labelling.md).

Every call that changes something is on disk when it returns. `by` names the person, and may not be empty.
"""

from __future__ import annotations

import uuid
from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property

from scrubline.annotation.book import Book, timestamp
from scrubline.domain.annotation import (
    Draft,
    Judgement,
    Query,
    QuerySet,
    Record,
    Relevance,
    Standing,
)
from scrubline.domain.errors import LibraryError
from scrubline.domain.plan import check_question
from scrubline.domain.spans import fold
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
                records += [replace(one, query_id=query.id) for one in own if query.covers(one.moment)]
            if query.draft and not own and before.standing != query.standing == Standing.ACCEPTED:
                answers = [answer for answer in query.draft.answers or (None,) if query.covers(answer)]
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

    def _query(self, query: Query | str) -> Query:
        if found := self._book.queries.get(query.id if isinstance(query, Query) else query):
            return found
        raise LibraryError("that query is not in the library")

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
