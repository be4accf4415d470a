"""When each span on show starts and ends, held in memory as columns, and the episodes that they merge into."""

from __future__ import annotations

import json
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from functools import cached_property
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from scrubline.domain.episodes import Episode
from scrubline.domain.intervals import Range
from scrubline.domain.spans import Entry, OriginKind, Track
from scrubline.store.database import Database
from scrubline.store.derived import entry_key

Table = NDArray[np.int64]

_START, _END, _ENTRY, _ORIGIN = range(4)
"""The rows of a table, which has a column for each span or episode."""
_KINDS = list(OriginKind)
_NOTHING: Table = np.empty((4, 0), np.int64)


class Timings:
    """A case's track is read when it is first wanted, and takes 32 bytes a span. Calls must take turns."""

    def __init__(self, database: Database) -> None:
        self._database = database
        self._tables: dict[Track, dict[str, Table]] = {track: {} for track in Track}

    def forget(self, case_ids: Iterable[str]) -> None:
        for case_id in case_ids:
            for tables in self._tables.values():
                tables.pop(case_id, None)

    def read(self, track: Track, case_ids: Sequence[str]) -> list[Table]:
        """Each case's spans in time order, with the key of their entry and the rank of their origin."""
        tables = self._tables[track]
        if missing := [case_id for case_id in case_ids if case_id not in tables]:
            positions, *columns = self._database.columns(
                """
                SELECT position - 1, start_us, end_us, entry_key, origin_rank FROM shown
                JOIN unnest(from_json(?, '["VARCHAR"]')) WITH ORDINALITY AS wanted(case_id, position) USING (case_id)
                WHERE track = ? ORDER BY position, start_us, end_us, shown.rowid
                """,
                json.dumps(missing),
                track,
            )
            whole, edges = np.array(columns, np.int64), _edges(positions, len(missing))
            tables.update((case_id, whole[:, a:b].copy()) for case_id, (a, b) in zip(missing, edges, strict=True))
        return [tables[case_id] for case_id in case_ids]


class Episodes(Mapping[str, list[Episode]]):
    """By case, in time order: the spans that bear one of `entries`, merged across gaps of up to `gap_us`.

    With `apart`, only spans of the same entry merge. A case's episodes become objects only when it is looked up.
    """

    def __init__(
        self, track: Track, entries: Collection[Entry], tables: Mapping[str, Table], gap_us: int, *, apart: bool
    ) -> None:
        by_key = dict(sorted((entry_key(entry), entry) for entry in entries))
        self._track, self._entries = track, list(by_key.values())
        spans, keys = np.hstack([_NOTHING, *tables.values()]), np.array([*by_key, 2**63 - 1])
        cases = np.repeat(np.arange(len(tables)), [table.shape[1] for table in tables.values()])
        numbers = keys.searchsorted(spans[_ENTRY])
        bearing = np.flatnonzero(keys[numbers] == spans[_ENTRY])
        groups = cases[bearing] * len(keys) + numbers[bearing] * apart
        order = np.argsort(groups, kind="stable")
        spans[_ENTRY] = numbers
        firsts, episodes = _merged(spans[:, bearing[order]], groups[order], gap_us)
        cases = cases[bearing[order[firsts]]]
        self._table = episodes[:, np.lexsort((*episodes[::-1], cases))]
        self._places = {key: (a, b) for key, (a, b) in zip(tables, _edges(cases, len(tables)), strict=True) if a < b}
        self._firsts = np.array([first for first, _ in self._places.values()], np.intp)

    def __getitem__(self, case_id: str) -> list[Episode]:
        track, entries = self._track, self._entries
        rows = self._table[:, slice(*self._places[case_id])].T.tolist()
        return [Episode(case_id, track, start, end, entries[entry], _KINDS[rank]) for start, end, entry, rank in rows]

    def __iter__(self) -> Iterator[str]:
        return iter(self._places)

    def __len__(self) -> int:
        return len(self._places)

    def count(self, case_id: str) -> int:
        first, last = self._places[case_id]
        return last - first

    @cached_property
    def hulls(self) -> dict[str, Range]:
        """For each case, from the start of its first episode to the end of them all."""
        starts, ends = self._table[_START, self._firsts], np.maximum.reduceat(self._table[_END], self._firsts)
        return dict(zip(self, zip(starts.tolist(), ends.tolist(), strict=True), strict=True))

    def by_length(self, *, longest: bool) -> list[str]:
        """The cases, from the one with the longest episode, or else the shortest."""
        lengths = (self._table[_END] - self._table[_START]) * (-1 if longest else 1)
        best = np.minimum.reduceat(lengths, self._firsts)
        case_ids = list(self)
        return [case_ids[row] for row in np.argsort(best, kind="stable")]


def _merged(spans: Table, groups: Table, gap_us: int) -> tuple[NDArray[np.intp], Table]:
    """Each episode's first span, and the episodes. The spans come group by group, each in time order."""
    starts, ends, entries, origins = spans
    opens = np.diff(groups, prepend=-1) != 0
    # Each group is moved past the one before, so that one running maximum serves them all.
    shift = opens.cumsum() * ends.max(initial=0)
    opens[1:] |= (starts + shift)[1:] - np.maximum.accumulate(ends + shift)[:-1] > gap_us
    firsts, lengths = np.flatnonzero(opens), ends - starts
    longest = np.flatnonzero(lengths == np.maximum.reduceat(lengths, firsts)[opens.cumsum() - 1])
    said = entries[longest[longest.searchsorted(firsts)]]
    return firsts, np.array(
        [starts[firsts], np.maximum.reduceat(ends, firsts), said, np.minimum.reduceat(origins, firsts)]
    )


def _edges(numbers: Table, count: int) -> Iterator[tuple[int, int]]:
    """Where each number below `count` starts and ends among these, which are sorted."""
    return pairwise(numbers.searchsorted(np.arange(count + 1)).tolist())
