"""The log of annotation records. It only grows, and a record is known by its content, so merging twice adds nothing."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cache
from typing import Any, get_args

from pydantic import TypeAdapter

from scrubline.domain.annotation import Record
from scrubline.store.database import Database, text_key

_KINDS = {kind.__name__: kind for kind in get_args(Record)}


class LabellingStore:
    def __init__(self, database: Database) -> None:
        self._database = database
        self._keys: set[int] = set()

    def read(self) -> list[Record]:
        """In the order in which they came. Call it before `append`."""
        rows = self._database.query("SELECT kind, record FROM labelling ORDER BY position")
        self._keys = {text_key(kind + record) for kind, record in rows}
        return [_adapter(kind).validate_json(record) for kind, record in rows]

    def append(self, records: Sequence[Record]) -> list[Record]:
        """Those that were new. They are on disk, all or none, when this returns."""
        fresh: dict[int, tuple[str, str, Record]] = {}
        for record in records:
            kind, text = _row(record)
            if (key := text_key(kind + text)) not in self._keys:
                fresh[key] = kind, text, record
        with self._database.transaction():
            rows = enumerate(fresh.values(), len(self._keys))
            self._database.insert("labelling", [(position, kind, text) for position, (kind, text, _) in rows])
        self._keys.update(fresh)
        return [record for *_, record in fresh.values()]

    def replace_all(self, records: Sequence[Record]) -> None:
        """For erasing, which alone may shorten the log. Called inside a transaction."""
        self._database.query("DELETE FROM labelling")
        rows = dict.fromkeys(map(_row, records))
        self._database.insert("labelling", [(position, *row) for position, row in enumerate(rows)])


def _row(record: Record) -> tuple[str, str]:
    kind = type(record).__name__
    return kind, _adapter(kind).dump_json(record, exclude_defaults=True).decode()


@cache
def _adapter(kind: str) -> TypeAdapter[Any]:
    return TypeAdapter(_KINDS[kind])
