"""From several people's judgements to a frozen query set, its files, and how search does on it."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from scrubline.annotation.agreement import Agreement, agreements
from scrubline.annotation.book import timestamp
from scrubline.annotation.consensus import TOLERANCE_US, Item, answered, items_of
from scrubline.annotation.splits import split_cases
from scrubline.domain.annotation import (
    IMPORTED,
    Answered,
    Draft,
    Judgement,
    Moment,
    Query,
    QuerySet,
    Record,
    Relevance,
    Split,
    Version,
)
from scrubline.domain.errors import FormatError, LibraryError
from scrubline.domain.intervals import Range
from scrubline.domain.spans import fold
from scrubline.formats.queries import AnsweredQuery, query_document, read_queries
from scrubline.jobs.progress import Meter, Report, ignore_progress
from scrubline.jobs.writing import write_whole
from scrubline.library.annotating import SetRef, checked_query, content_id, new_id, person
from scrubline.library.assignments import Assignments
from scrubline.library.core import AnyPath
from scrubline.library.intake import checked_name


@dataclass(frozen=True)
class Searched:
    answered: Answered
    results: tuple[Moment, ...]
    rank: float
    """Of the first right result, from 1. Infinite for a miss."""


class Settling(Assignments):
    def items(self, query_set: SetRef) -> list[Item]:
        """Every judged moment with everyone's judgements. It is for adjudication, and is not blind."""
        with self._changing:
            return [
                item for query in self.queries(query_set) for item in items_of(query, self._book.judgements(query.id))
            ]

    def agreement(self, query_set: SetRef, tolerance_us: int = TOLERANCE_US) -> list[Agreement]:
        return agreements(self.items(query_set), tolerance_us)

    def settle(self, item: Item, relevance: Relevance | None, *, by: str, trimmed: Range | None = None) -> Judgement:
        """Rule on an item, or with None open it again. Everyone's own judgements stay, for agreement."""
        if relevance == Relevance.UNSURE:
            raise LibraryError("a ruling is either relevant or not relevant")
        moment = item.ruling.moment if item.ruling else item.moment
        return self._judge(Judgement(item.query.id, moment, relevance, trimmed, settles=True, author=person(by)))

    def version_so_far(self, query_set: SetRef) -> Version:
        """What `freeze` would keep."""
        with self._changing:
            queries, set_id = self.queries(query_set), self.query_set(query_set).id
            ready = [one for query in queries if (one := answered(query, self._book.judgements(query.id)))]
            splits = split_cases(ready, self._splits_so_far())
            return Version("", set_id, "", tuple(ready), splits, len(queries) - len(ready))

    def _frozen_splits(self) -> dict[str, Split]:
        with self._changing:
            return {case_id: split for version in self._book.versions for case_id, split in version.splits.items()}

    def _splits_so_far(self) -> dict[str, Split]:
        """Cases also keep the splits that search was improved with, or it would be evaluated on what it learned."""
        return self._search_shelf.splits() | self._frozen_splits()

    def freeze(self, query_set: SetRef, name: str = "", *, by: str) -> Version:
        """Queries that are in dispute or have no answer yet are left out, and counted."""
        with self._changing:
            version, earlier = self.version_so_far(query_set), self.versions(query_set)
            if not version.queries:
                raise LibraryError(
                    'no query is ready: each needs an answer or "no answer", and its differences settled'
                )
            name = checked_name(name or f"v{len(earlier) + 1}")
            if any(fold(one.name) == fold(name) for one in earlier):
                raise LibraryError(f"there is already a version named {name!r}")
            self._record([version := replace(version, id=new_id(), name=name, author=person(by), at=timestamp())])
            return version

    def versions(self, query_set: SetRef) -> list[Version]:
        """Oldest first."""
        with self._changing:
            set_id = self.query_set(query_set).id
            return [version for version in self._book.versions if version.set_id == set_id]

    def search_version(
        self, version: Version, split: Split | None = None, report: Report = ignore_progress
    ) -> list[Searched]:
        """`eval search` on a version's queries, less any about a case that has since been removed."""
        from scrubline.learning.search_eval import PRODUCT, SearchEvaluation, rank_of

        queries = [one for one in version.of_split(split) if one.case_ids <= self._store.cases.keys()]
        if not queries:
            raise LibraryError(f"{version.name} has no {split or 'usable'} query whose case is in the library")
        search, searched = SearchEvaluation(self._search_engine(), str).methods[PRODUCT], []
        meter = Meter(report, "Searching", len(queries))
        for done, one in enumerate(queries, 1):
            results = search(one.query.turns, (one.query.case_id,) if one.query.case_id else None)
            searched.append(Searched(one, tuple(results), rank_of(results, one.answers)))
            meter.reach(done)
        return searched

    def export_queries(
        self, version: Version, out: AnyPath, split: Split | None = None, *, identified: bool = False
    ) -> None:
        """As .jsonl, .csv or .qrels. Unless `identified`, cases go by their ids and known names are left out."""
        self._permit_export({key for one in version.of_split(split) for key in one.case_ids}, identified)
        if not identified:
            scrub = self._query_scrubber()
            queries = (replace(one, query=_scrubbed(one.query, scrub)) for one in version.queries)
            version = replace(version, queries=tuple(queries))
        names = {case.id: case.name for case in self.cases()} if identified else {}
        write_whole(Path(out), query_document(Path(out), version, split, lambda key: names.get(key, key)))

    def import_queries(self, path: AnyPath, query_set: SetRef | None = None) -> list[Query]:
        """A query file, into a set of its name by default. Returns those that were new. One bad line stops them all."""
        path = Path(path)
        rows = read_queries(path, AnsweredQuery)
        if not rows:
            raise FormatError(f"{path.name} holds no query")
        with self._changing:
            named = [one for one in self.query_sets() if fold(one.name) == fold(path.stem)]
            made = QuerySet(new_id(), checked_name(path.stem), timestamp())
            into = self.query_set(query_set) if query_set else next(iter(named), made)
            records: list[Record] = [into]
            for row in rows:
                try:
                    records += self._imported(row, into)
                except LibraryError as error:
                    raise FormatError(f"{path.name}, query {row.id}: {error}") from None
            return [record for record in self._record(records) if isinstance(record, Query)]

    def _imported(self, row: AnsweredQuery, into: QuerySet) -> Sequence[Record]:
        case_id = self.case(row.case).id if row.case else None
        key = content_id(into.id, str(row.id), case_id, *row.turns)
        query = checked_query(Query(key, into.id, tuple(row.turns), row.kind, case_id, row.meaning, str(row.id)))
        answers, others = (
            tuple(Moment(self.case(one.case).id, one.start, one.end) for one in own)
            for own in (row.answers, row.not_relevant)
        )
        for moment in (*answers, *others):
            self._check_moment(query, moment, None)
        draft = Draft(query.turns, query.kind, case_id, answers, "", (), row.drafted_by) if row.drafted_by else None
        said = dict.fromkeys(others, Relevance.NOT_RELEVANT) | dict.fromkeys(answers or [None], Relevance.RELEVANT)
        # A corrected file replaces what it said before.
        before = {one.moment: one.relevance for one in self._book.own(key, IMPORTED)}
        changed = (moment for moment in before | said if before.get(moment) != said.get(moment))
        judgements = [self._book.dated(Judgement(key, one, said.get(one), author=IMPORTED)) for one in changed]
        new = [] if key in self._book.queries else [replace(query, draft=draft, author=IMPORTED, at=timestamp())]
        return [*new, *judgements]


def _scrubbed(query: Query, scrub: Callable[[str], str]) -> Query:
    """Ids in query files are often made from a case's name. Such a one gives way to the query's own."""
    name = query.name if scrub(query.name) == query.name else ""
    turns = tuple(map(scrub, query.turns))
    return replace(query, turns=turns, kind=scrub(query.kind), meaning=scrub(query.meaning), name=name)
