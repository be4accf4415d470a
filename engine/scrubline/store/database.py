"""One process's connection to a library's DuckDB file."""

from __future__ import annotations

import hashlib
import json
import re
import threading
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import duckdb

from scrubline.domain.errors import LibraryError
from scrubline.jobs.writing import delete, make_private, sync
from scrubline.store.errors import LibraryDamaged, LibraryTooNew
from scrubline.store.folder import DATABASE, WAL
from scrubline.store.schema import MIGRATIONS

Row = tuple[Any, ...]
Unreadable = duckdb.Error

_SETTINGS: dict[str, Any] = {
    "autoinstall_known_extensions": False,
    "autoload_known_extensions": False,
    "memory_limit": "1GB",
    "storage_compatibility_version": "v1.4.0",
}
_FAILURES = (duckdb.IOException, duckdb.FatalException, duckdb.InternalException, duckdb.SerializationException)
_NOT_DAMAGE = re.compile(
    "No space|not enough space|quota|File too large|denied|not permitted|Read-only|set lock|another process"
    "|Too many open|Out of Memory|newer version",
    re.IGNORECASE,
)


def text_key(text: str) -> int:
    """A stable 63-bit name for a text, which both DuckDB and hnswlib can hold."""
    return int.from_bytes(hashlib.blake2b(text.encode(), digest_size=8).digest()) >> 1


class Database:
    """Safe to call from any thread; calls take turns. The caller holds the library's folder."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.committed: Callable[[], None] = lambda: None
        """Called after each transaction."""
        self._turn = threading.RLock()
        self._columns: dict[str, list[tuple[str, str]]] = {}
        if (folder / WAL).exists() and (folder / DATABASE).exists():
            # Opening it to write would fold the log into the file, which a newer library must be spared.
            with self._connect(read_only=True) as probe:
                self._version(probe)
        self._connection = self._connect()
        try:
            self.version = self._version(self._connection)
        except BaseException:
            self.close()
            raise

    def close(self) -> None:
        with self._turn:
            self._connection.close()

    def query(self, sql: str, *parameters: object) -> list[Row]:
        with self._reading():
            return self._connection.execute(sql, parameters).fetchall()

    def columns(self, sql: str, *parameters: object) -> list[Any]:
        """As `query`, but a NumPy array for each column."""
        with self._reading():
            return list(self._connection.execute(sql, parameters).fetchnumpy().values())

    def tables(self) -> list[str]:
        sql = "SELECT table_name FROM duckdb_tables() WHERE database_name = current_database()"
        return [row[0] for row in self.query(sql)]

    def damaged_tables(self) -> list[str]:
        """Reads every block, and each carries a checksum."""
        damaged = []
        with self._turn:
            self._reconnect()  # What is held in memory would hide the state of the disk.
            for table in self.tables():
                try:
                    self._connection.execute(f"SELECT bit_xor(hash(COLUMNS(*))) FROM {_quoted(table)}").fetchall()
                except duckdb.Error:
                    damaged.append(table)
                    self._reconnect()
        return damaged

    def copy_to(self, path: Path, emptied: Collection[str] = ()) -> None:
        """A new file of the rows as they stand at one moment, and nothing that was deleted. Changes may go on."""
        with self._turn:
            tables, reader = self.tables(), self._connection.cursor()
        try:
            with reader:
                literal = str(path).replace("'", "''")
                reader.execute(f"SET enable_progress_bar = false; ATTACH '{literal}' AS fresh")
                try:
                    make_private(path)
                    reader.execute("BEGIN; COPY FROM DATABASE library TO fresh (SCHEMA)")
                    for table in (_quoted(one) for one in tables if one not in emptied):
                        reader.execute(f"INSERT INTO fresh.{table} FROM library.{table}")
                    reader.execute("COMMIT; CHECKPOINT fresh")
                finally:
                    with suppress(duckdb.Error):
                        reader.rollback()
                    reader.execute("DETACH fresh")
        except duckdb.Error as error:
            raise self._failure(error, "cannot be copied") from error
        sync(path)

    def rewrite(self, emptied: Collection[str] = ()) -> None:
        """Replace the file by a copy, because deleted text stays in its blocks."""
        fresh = self.folder / f"{DATABASE}.new"
        with self._turn:
            try:
                self.copy_to(fresh, emptied)
                # The log must not outlive the file that it belongs to.
                self.query("CHECKPOINT")
                self._connection.close()
                try:
                    delete(self.folder / WAL)
                    fresh.replace(self.folder / DATABASE)
                    sync(self.folder)
                finally:
                    self._connection = self._connect()
            finally:
                for left in self.folder.glob(f"{fresh.name}*"):
                    delete(left)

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
        """DuckDB puts its log on the disk before a commit returns."""
        with self._turn:
            try:
                self._connection.begin()
                try:
                    yield
                except BaseException:
                    with suppress(duckdb.Error):
                        self._connection.rollback()
                    raise
                self._connection.commit()
            except duckdb.Error as error:
                cause = str(error).rpartition('": ')[2]  # After a file's name come the system's own words.
                raise LibraryError(f"the change was not saved: {cause}") from error
            make_private(self.folder / WAL)
        self.committed()

    def migrate(self) -> None:
        """All the way or not at all."""
        if self.version < len(MIGRATIONS):
            with self.transaction():
                self.query("CREATE TABLE IF NOT EXISTS migrations (version INTEGER)")
                for number, migration in enumerate(MIGRATIONS[self.version :], self.version + 1):
                    self.query(migration)
                    self.query("INSERT INTO migrations VALUES (?)", number)
            self.version = len(MIGRATIONS)

    @contextmanager
    def _reading(self) -> Iterator[None]:
        with self._turn:
            try:
                yield
            except _FAILURES as error:
                raise self._failure(error, "cannot be used") from error

    def _connect(self, *, read_only: bool = False) -> duckdb.DuckDBPyConnection:
        try:
            connection = duckdb.connect(self.folder / DATABASE, read_only, _SETTINGS)
        except (duckdb.Error, UnicodeError) as error:
            raise self._failure(error, "cannot be opened") from error
        make_private(self.folder / DATABASE)
        connection.execute("SET enable_progress_bar = false")
        return connection

    def _reconnect(self) -> None:
        self._connection.close()
        self._connection = self._connect()

    def _version(self, connection: duckdb.DuckDBPyConnection) -> int:
        try:
            version: int = connection.execute("SELECT coalesce(max(version), 0) FROM migrations").fetchall()[0][0]
        except duckdb.CatalogException:
            return 0
        except duckdb.Error as error:
            raise self._failure(error, "cannot be opened") from error
        if version > len(MIGRATIONS):
            raise LibraryTooNew(
                f"the library {self.folder} was saved by a newer Scrubline (format {version}); it has not been changed"
            )
        return version

    def _failure(self, error: Exception, what: str) -> LibraryError:
        """Only damage calls for a backup: restoring over a full disk or a wrong permission would lose good work."""
        message = f"the library {self.folder} {what}: {str(error).partition(chr(10))[0]}"
        return LibraryError(message) if _NOT_DAMAGE.search(str(error)) else LibraryDamaged(message, self.folder)


def _quoted(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'


def among(column: str, kind: str = "VARCHAR") -> str:
    """SQL that tests a column against a list passed as `json.dumps(values)`, which binds far faster than a list."""
    return f"{column} IN (SELECT unnest(from_json(?, '[\"{kind}\"]')))"
