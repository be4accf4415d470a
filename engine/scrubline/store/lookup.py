"""Reading the derived tables. What every question needs is held in memory, and follows each change case by case."""

from __future__ import annotations

import json
import sys
import threading
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager
from itertools import product
from typing import NamedTuple

from pydantic import TypeAdapter

from scrubline.domain.episodes import Episode
from scrubline.domain.passages import Passage, PassageKind
from scrubline.domain.spans import Entry, OriginKind, Track
from scrubline.domain.twin import Twin
from scrubline.store.cases import CaseStore
from scrubline.store.database import Database, among
from scrubline.store.timings import Episodes, Timings

_TWIN = TypeAdapter(Twin)


class Label(NamedTuple):
    """Something that a span on show says, folded."""

    procedure: str
    track: Track
    entry: Entry
    guessed: bool


class DerivedStore:
    """Where a method takes `case_ids`, None means every case. Any thread may call it."""

    def __init__(self, database: Database, cases: CaseStore) -> None:
        self._database, self._query, self._cases = database, database.query, cases
        self._holders: dict[Label, set[str]] = {}
        """In order, each with the cases that have it."""
        self._timings = Timings(database)
        self._read_at: int | None = None
        self._turn = threading.Lock()

    def twins(self, case_id: str) -> list[Twin]:
        rows = self._query("SELECT twin FROM twins WHERE case_id = ? ORDER BY start_us", case_id)
        return [_TWIN.validate_json(row[0]) for row in rows]

    def vocabulary(self, case_ids: Collection[str] | None) -> list[Label]:
        ids = None if case_ids is None else set(case_ids)
        with self._up_to_date():
            return [label for label, own in self._holders.items() if ids is None or not own.isdisjoint(ids)]

    def holders(
        self, track: Track, entries: Collection[Entry], procedures: Collection[str], case_ids: Collection[str] | None
    ) -> set[str]:
        """The cases, filed under one of `procedures`, that show any of these entries. All are folded."""
        with self._up_to_date():
            labels = map(Label._make, product(procedures, [track], entries, (False, True)))
            found = (self._holders[label] for label in labels if label in self._holders)
            ids = None if case_ids is None else set(case_ids)
            return set[str]().union(*(own if ids is None else own & ids for own in found))

    def episodes_in(
        self, track: Track, entries: Collection[Entry], case_ids: Sequence[str], gap_us: int, *, apart: bool
    ) -> Episodes:
        with self._up_to_date():
            tables = dict(zip(case_ids, self._timings.read(track, case_ids), strict=True))
        return Episodes(track, entries, tables, gap_us, apart=apart)

    def episodes(
        self,
        track: Track,
        entries: Collection[Entry],
        procedures: Collection[str],
        case_ids: Collection[str] | None,
        gap_us: int,
        *,
        apart: bool,
    ) -> list[Episode]:
        """Those of all the `holders`, case after case."""
        holders = sorted(self.holders(track, [entry.folded() for entry in entries], procedures, case_ids))
        return [one for own in self.episodes_in(track, entries, holders, gap_us, apart=apart).values() for one in own]

    def read_ahead(self, track: Track, case_ids: Sequence[str]) -> None:
        """So that the first question about these cases is as quick as the next."""
        with self._up_to_date():
            self._timings.read(track, case_ids)

    def summaries(self, case_ids: Collection[str] | None) -> list[str]:
        """The distinct texts of the twins."""
        sql, ids = _in_cases("SELECT DISTINCT text FROM passages WHERE kind = ?", case_ids)
        return [row[0] for row in self._query(sql, PassageKind.TWIN, *ids)]

    def passage_keys(self, case_ids: Collection[str] | None) -> set[int]:
        """Of what is said or written."""
        sql, ids = _in_cases("SELECT DISTINCT text_key FROM passages WHERE kind != ?", case_ids)
        return {row[0] for row in self._query(sql, PassageKind.TWIN, *ids)}

    def passage_texts(self, keys: Collection[int]) -> list[str]:
        sql = f"SELECT DISTINCT text FROM passages WHERE {among('text_key', 'BIGINT')}"
        return [row[0] for row in self._query(sql, json.dumps(list(keys)))] if keys else []

    def passages_of(self, case_ids: Collection[str]) -> list[Passage]:
        sql, ids = _in_cases("FROM passages WHERE true", case_ids)
        rows = self._query(f"{sql} ORDER BY case_id, start_us, end_us", *ids)
        return [Passage(row[0], PassageKind(row[1]), row[2], row[3], row[4], OriginKind(row[5])) for row in rows]

    def cases_with(self, keys: Sequence[int], most: int) -> list[str]:
        """The cases that hold the earliest of these passages."""
        rows = self._query(
            """
            SELECT case_id FROM passages
            JOIN unnest(from_json(?, '["BIGINT"]')) WITH ORDINALITY AS wanted(text_key, position) USING (text_key)
            GROUP BY case_id ORDER BY min(position), case_id LIMIT ?
            """,
            json.dumps(keys),
            most,
        )
        return [row[0] for row in rows]

    @contextmanager
    def _up_to_date(self) -> Iterator[None]:
        with self._turn:
            revision, changed = self._cases.changed_since(self._read_at)
            if changed is None:
                self._holders, self._timings = self._read_holders(None), Timings(self._database)
            elif changed:
                found = self._read_holders(changed)
                self._timings.forget(changed)
                for label, own in self._holders.items():
                    own -= changed
                    own |= found.pop(label, set())
                self._holders = dict(sorted(pair for pair in (self._holders | found).items() if pair[1]))
            self._read_at = revision
            yield

    def _read_holders(self, case_ids: Collection[str] | None) -> dict[Label, set[str]]:
        columns = "procedure, track, label, subject, action, object, guessed"
        sql, ids = _in_cases(f"SELECT {columns}, list(case_id) FROM vocabulary WHERE true", case_ids)
        rows = self._query(f"{sql} GROUP BY {columns} ORDER BY {columns}", *ids)
        return {Label(row[0], Track(row[1]), Entry(*row[2:6]), row[6]): set(map(sys.intern, row[7])) for row in rows}


def _in_cases(sql: str, case_ids: Collection[str] | None) -> tuple[str, list[str]]:
    """`sql` ends in a condition. Returns it with one more, and that one's parameters."""
    if case_ids is None:
        return sql, []
    if len(case_ids) == 1:  # It takes half the time.
        return f"{sql} AND case_id = ?", list(case_ids)
    return f"{sql} AND {among('case_id')}", [json.dumps(list(case_ids))]
