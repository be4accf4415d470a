"""The kept conversations: one for each case or set of cases that was searched, and one for the whole library."""

from __future__ import annotations

import json
from collections.abc import Collection
from datetime import UTC, datetime

from scrubline.store.database import Database


class ConversationStore:
    def __init__(self, database: Database) -> None:
        self._database = database

    def read(self, case_ids: Collection[str] | None) -> list[str]:
        rows = self._database.query("SELECT record FROM exchanges WHERE scope = ? ORDER BY position", _key(case_ids))
        return [row[0] for row in rows]

    def append(self, case_ids: Collection[str] | None, record: str) -> None:
        with self._database.transaction():
            self._database.query(
                "INSERT INTO exchanges SELECT ?, coalesce(max(position), 0) + 1, ?, ? FROM exchanges",
                _key(case_ids),
                datetime.now(UTC).isoformat(timespec="seconds"),
                record,
            )

    def clear(self, case_ids: Collection[str] | None) -> None:
        with self._database.transaction():
            self._database.query("DELETE FROM exchanges WHERE scope = ?", _key(case_ids))


def forget_cases(database: Database, case_ids: Collection[str]) -> None:
    """Drop every exchange that is about one of these cases or quotes it."""
    if case_ids:
        ids = "unnest(from_json(?, '[\"VARCHAR\"]')) AS ids(id)"
        quoting = f"FROM {ids} WHERE contains(scope, id) OR contains(record, id)"
        database.query(f"DELETE FROM exchanges WHERE EXISTS ({quoting})", json.dumps(list(case_ids)))


def _key(case_ids: Collection[str] | None) -> str:
    return " ".join(sorted(case_ids or ()))
