"""What the log of records comes to."""

from __future__ import annotations

import hashlib
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import replace
from datetime import UTC, datetime, timedelta
from typing import TypeVar

from scrubline.domain.annotation import Judgement, Loan, Moment, Pool, Query, QuerySet, Record, Version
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
    for moment in dict.fromkeys(moments):
        if not any(map(moment.is_same, kept)):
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
        self._steps: dict[str, list[tuple[Judgement, Judgement | None]]] = defaultdict(list)
        """By author, each judgement that they could undo, with the one that it replaced."""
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
        """What would take back their last judgement."""
        if not (steps := self._steps[fold(author)]):
            return None
        last, before = steps[-1]
        return replace(before or replace(last, relevance=None, trimmed=None), author=last.author, undoes=True)

    def last(self, author: str) -> Judgement | None:
        return next((last for last, _ in reversed(self._steps[fold(author)])), None)

    def candidates(self, query_id: str) -> list[Moment]:
        """The pool and whatever anyone has attached, in an order that says nothing of which is which."""
        attached = [one.moment for one in self.judgements(query_id) if one.moment]
        found = distinct([*attached, *self.pools.get(query_id, ())])
        return sorted(found, key=lambda moment: hashlib.sha256(f"{query_id}{tuple(moment)}".encode()).digest())

    def waiting(self, query_id: str, author: str) -> tuple[list[Moment], int]:
        """The candidates that this person has yet to judge, and how many they have. "No answer" judges them all."""
        judged, candidates = {one.moment for one in self.own(query_id, author)}, self.candidates(query_id)
        left = [one for one in candidates if one not in judged and all(own and not one.is_same(own) for own in judged)]
        return left, len(candidates) - len(left)

    def _judge(self, judgement: Judgement) -> None:
        self.log.append(judgement)
        seats, steps, seat = self._seats[judgement.query_id], self._steps[fold(judgement.author)], _seat(judgement)
        before = seats.get(seat)
        seats[seat] = _later(before, judgement)
        if not judgement.undoes:
            steps.append((judgement, before))
            return
        # An undo that was made on another machine need not be of the last step here.
        for at in reversed(range(len(steps))):
            if (steps[at][0].query_id, _seat(steps[at][0])) == (judgement.query_id, seat):
                del steps[at]
                return


def _seat(judgement: Judgement) -> _Seat:
    return None if judgement.settles else fold(judgement.author), judgement.moment


def _later(before: R | None, record: R) -> R:
    return before if before and before.at > record.at else record
