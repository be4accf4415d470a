"""What the log of records comes to."""

from __future__ import annotations

import hashlib
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import replace
from datetime import UTC, datetime, timedelta
from typing import TypeVar

from scrubline.domain.annotation import Judgement, Loan, Moment, Pool, Query, QuerySet, Record, Standing, Version
from scrubline.domain.spans import fold

R = TypeVar("R", QuerySet, Query, Judgement)
_Seat = tuple[str | None, Moment | None]
"""Who judged, or None for adjudication, and what."""


def timestamp(after: str = "") -> str:
    """Now, or just `after` if another machine's clock ran ahead. They sort as text."""
    now = datetime.now(UTC)
    later = max(now, datetime.fromisoformat(after) + timedelta(microseconds=1)) if after else now
    return later.isoformat(timespec="microseconds")


def distinct(moments: Iterable[Moment]) -> list[Moment]:
    """The first of those that are the same."""
    kept: list[Moment] = []
    for moment in moments:
        if not any(moment.is_same(other) for other in kept):
            kept.append(moment)
    return kept


class Book:
    def __init__(self, records: Iterable[Record] = ()) -> None:
        self.sets: dict[str, QuerySet] = {}
        self.queries: dict[str, Query] = {}
        self.pools: dict[str, list[Moment]] = {}
        self.versions: list[Version] = []
        self.loans: dict[str, list[Loan]] = defaultdict(list)
        """By case."""
        self.log: list[Judgement] = []
        self._seats: dict[str, dict[_Seat, Judgement]] = defaultdict(dict)
        self._undoing: dict[str, list[Judgement]] = defaultdict(list)
        """By author, what would take back each of their judgements."""
        self._standing: dict[str, list[Judgement]] = defaultdict(list)
        """By author, the judgements that those would take back."""
        self.add(records)

    def add(self, records: Iterable[Record]) -> None:
        for record in records:
            match record:
                case QuerySet():
                    self.sets[record.id] = _later(self.sets.get(record.id), record)
                case Query():
                    self.queries[record.id] = _later(self.queries.get(record.id), record)
                case Pool():
                    self.pools.setdefault(record.query_id, []).extend(record.moments)
                case Version():
                    self.versions.append(record)
                case Loan():
                    self.loans[record.moment.case_id].append(record)
                case Judgement():
                    self._judge(record)

    def accepted(self, set_id: str) -> list[Query]:
        return [
            query for query in self.queries.values() if (query.set_id, query.standing) == (set_id, Standing.ACCEPTED)
        ]

    def judgements(self, query_id: str) -> list[Judgement]:
        """Everyone's as they now stand, adjudication's too."""
        return [one for one in self._seats[query_id].values() if one.relevance]

    def own(self, query_id: str, author: str) -> list[Judgement]:
        return [one for one in self.judgements(query_id) if not one.settles and fold(one.author) == fold(author)]

    def dated(self, judgement: Judgement) -> Judgement:
        """So that it takes the place of the one before, whatever the clocks say."""
        before = self._seats[judgement.query_id].get(_seat(judgement))
        return replace(judgement, at=timestamp(before.at if before else ""))

    def undoing(self, author: str) -> Judgement | None:
        return next(reversed(self._undoing[fold(author)]), None)

    def last(self, author: str) -> Judgement | None:
        return next(reversed(self._standing[fold(author)]), None)

    def candidates(self, query_id: str) -> list[Moment]:
        """The pool and whatever anyone has attached, in an order that says nothing of which is which."""
        attached = [one.moment for one in self.judgements(query_id) if one.moment]
        found = distinct([*attached, *self.pools.get(query_id, ())])
        return sorted(found, key=lambda moment: hashlib.sha256(f"{query_id}{tuple(moment)}".encode()).digest())

    def waiting(self, query_id: str, author: str) -> list[Moment]:
        """The candidates that this person has yet to judge. "No answer" judges them all."""
        judged = [one.moment for one in self.own(query_id, author)]
        return [one for one in self.candidates(query_id) if not any(own is None or one.is_same(own) for own in judged)]

    def _judge(self, judgement: Judgement) -> None:
        self.log.append(judgement)
        seats, stack = self._seats[judgement.query_id], self._undoing[fold(judgement.author)]
        before = seats.get(_seat(judgement))
        seats[_seat(judgement)] = _later(before, judgement)
        if judgement.undoes:
            del stack[-1:], self._standing[fold(judgement.author)][-1:]
        else:
            restored = before or replace(judgement, relevance=None, trimmed=None)
            stack.append(replace(restored, author=judgement.author, undoes=True))
            self._standing[fold(judgement.author)].append(judgement)


def _seat(judgement: Judgement) -> _Seat:
    return None if judgement.settles else fold(judgement.author), judgement.moment


def _later(before: R | None, record: R) -> R:
    return before if before and before.at > record.at else record
