"""One process's connection to a library's DuckDB file."""

from __future__ import annotations

import hashlib
import json
import threading
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any

import duckdb
from filelock import FileLock, Timeout

from scrubline.domain.errors import LibraryError
from scrubline.store.schema import MIGRATIONS

Row = tuple[Any, ...]

_SETTINGS: dict[str, Any] = {
    "autoinstall_known_extensions": False,
    "autoload_known_extensions": False,
    "memory_limit": "1GB",
    "storage_compatibility_version": "v1.4.0",
}


def text_key(text: str) -> int:
    """A stable 63-bit name for a text, which both DuckDB and hnswlib can hold."""
    return int.from_bytes(hashlib.blake2b(text.encode(), digest_size=8).digest()) >> 1


class Database:
    """Safe to call from any thread; calls take turns."""

    def __init__(self, folder: Path) -> None:
        self._turn = threading.RLock()
        self._columns: dict[str, list[tuple[str, str]]] = {}
        with ExitStack() as opened:
            try:
                folder.mkdir(mode=0o700, parents=True, exist_ok=True)
                # DuckDB's own lock is lost when any code in this process opens and closes the file.
                opened.enter_context(FileLock(folder / "library.lock", blocking=False, thread_local=False))
                self._connection = opened.enter_context(duckdb.connect(folder / "library.duckdb", config=_SETTINGS))
                self._migrate(folder)
            except Timeout:
                raise LibraryError(
                    f"the library {folder} is open in another Scrubline window or command; close that one first"
                ) from None
            except (OSError, duckdb.Error) as error:
                raise LibraryError(f"the library {folder} cannot be opened: {error}") from error
            self._opened = opened.pop_all()

    def close(self) -> None:
        with self._turn:
            self._opened.close()

    def query(self, sql: str, *parameters: object) -> list[Row]:
        with self._turn:
            return self._connection.execute(sql, parameters).fetchall()

    def insert(self, table: str, rows: Sequence[Row]) -> None:
        """The rows cross as one JSON text, which is hundreds of times faster than `executemany`."""
        if not rows:
            return
        if table not in self._columns:
            self._columns[table] = [(name, kind) for name, kind, *_ in self.query(f"DESCRIBE {table}")]
        casts = ", ".join(f"row[{n}]::{kind}" for n, (_, kind) in enumerate(self._columns[table], 1))
        values = "SELECT unnest(from_json(?, '[[\"VARCHAR\"]]')) AS row"
        for start in range(0, len(rows), 20_000):
            self.query(f"INSERT INTO {table} SELECT {casts} FROM ({values})", json.dumps(rows[start : start + 20_000]))

    @contextmanager
    def transaction(self) -> Iterator[None]:
        with self._turn:
            self._connection.begin()
            try:
                try:
                    yield
                except BaseException:
                    self._connection.rollback()
                    raise
                self._connection.commit()
            except duckdb.Error as error:
                raise LibraryError(f"the change was not saved: {error}") from error

    def _migrate(self, folder: Path) -> None:
        self.query("SET enable_progress_bar = false")
        self.query("CREATE TABLE IF NOT EXISTS migrations (version INTEGER)")
        version = self.query("SELECT coalesce(max(version), 0) FROM migrations")[0][0]
        if version > len(MIGRATIONS):
            raise LibraryError(f"the library {folder} was saved by a newer Scrubline (format {version})")
        for number, migration in enumerate(MIGRATIONS[version:], version + 1):
            with self.transaction():
                self.query(migration)
                self.query("INSERT INTO migrations VALUES (?)", number)


def among(column: str, kind: str = "VARCHAR") -> str:
    """SQL that tests a column against a list passed as `json.dumps(values)`, which binds far faster than a list."""
    return f"{column} IN (SELECT unnest(from_json(?, '[\"{kind}\"]')))"
