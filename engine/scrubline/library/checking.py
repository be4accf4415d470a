"""The integrity check: it reads everything, mends what can be worked out again, and names what cannot."""

from __future__ import annotations

import json
import threading
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from scrubline.domain.captions import counted, sentence_case
from scrubline.domain.case import Case
from scrubline.domain.errors import LibraryError, stop_if
from scrubline.jobs.progress import Meter, Report, ignore_progress
from scrubline.jobs.writing import delete, sync
from scrubline.library.core import AnyPath
from scrubline.library.erasing import Erasing
from scrubline.library.shelf import Shelf
from scrubline.store import backups, derived
from scrubline.store.database import Unreadable
from scrubline.store.errors import LibraryTooNew
from scrubline.store.labelling import LabellingStore
from scrubline.store.layers import LayerStore

_AT_ONCE = 25
_UNDERIVED = "library.duckdb.underived"
"""There while search's tables are empty, so that a check that was killed is carried on."""


@dataclass(frozen=True)
class Checked:
    cases: int
    mended: tuple[str, ...] = ()
    problems: tuple[str, ...] = ()
    """What the check cannot mend."""

    @property
    def lines(self) -> list[str]:
        whole = f"The library is sound: {counted(self.cases, 'case')} checked."
        return [*self.mended, *(self.problems or [whole])]


class _Unchanged(Exception):
    """Rolls back a rebuilding that found nothing wrong."""


class Checking(Erasing):
    def __init__(self, folder: AnyPath | None = None) -> None:
        super().__init__(folder)
        if (self.folder / _UNDERIVED).exists():
            with suppress(LibraryError):
                self._derive_again(ignore_progress, None)

    def check(self, report: Report = ignore_progress, cancel: threading.Event | None = None) -> Checked:
        mended, problems = [], []
        with self._changing, self._keeping:
            damaged = self._database.damaged_tables()
            if lost := sorted(set(damaged) - set(derived.TABLES)):
                return Checked(len(self.cases()), (), (f"The database is damaged ({', '.join(lost)}).",))
            if damaged:
                (self.folder / _UNDERIVED).touch()
                sync(self.folder)
                self._database.rewrite(emptied=damaged)
            try:
                Shelf(self.folder / "procedures")
                LabellingStore(self._database).read()
            except LibraryError:
                problems.append("A procedure is damaged.")
            except (ValueError, KeyError):
                problems.append("Some queries or judgements cannot be read.")
        problems += [f"{sentence_case(problem)}." for problem in (self.erase_problem,) if problem]
        rebuilt, unreadable = self._derive_again(report, cancel)
        if rebuilt:
            mended.append(f"Rebuilt search's tables for {counted(rebuilt, 'case')}.")
        problems += [f"The labels of the case {case.name!r} are damaged." for case in unreadable]
        if files := list(self._damaged_caches(report, cancel)):
            with self._without_indices():
                for path in files:
                    delete(path)
            mended.append(f"Dropped {counted(len(files), 'damaged cache file')}; search or analysis makes each again.")
        with self._keeping:
            for backup in self.backups():
                with suppress(LibraryTooNew):
                    if backup.reason != backups.Reason.RESTORE and not backups.is_sound(backup.path):
                        mended.append(f"The backup {backup.name} is damaged, and restoring passes over it.")
        return Checked(len(self.cases()), tuple(mended), tuple(problems))

    def _derive_again(self, report: Report, cancel: threading.Event | None) -> tuple[int, list[Case]]:
        """How many cases' tables were wrong, and the cases whose layers cannot be read. Edits may come in between."""
        database, ids = self._database, list(self._store.cases)
        rebuilt, unreadable, meter = 0, [], Meter(report, "Checking cases", len(ids))
        for start in range(0, len(ids), _AT_ONCE):
            stop_if(cancel)
            with self._changing, suppress(_Unchanged):
                contents, layers = [], LayerStore(database)
                for case in filter(None, map(self._store.cases.get, ids[start : start + _AT_ONCE])):
                    try:
                        own = database.query("SELECT layer_ids FROM cases WHERE id = ?", case.id)[0][0]
                        contents.append((case, list(layers.read(case.id, own).values())))
                    except (ValueError, LookupError, TypeError, Unreadable):
                        unreadable.append(case)
                keys = [case.id for case, _ in contents]
                with database.transaction():
                    before = derived.digests(database, keys)
                    derived.rewrite(database, keys, contents)
                    if not (wrong := {row[0] for row in before ^ derived.digests(database, keys)}):
                        raise _Unchanged
                rebuilt += len(wrong)
                self._store.revision += 1
            meter.reach(min(len(ids), start + _AT_ONCE))
        with self._changing, database.transaction():
            for table in derived.TABLES:
                database.query(f"DELETE FROM {table} WHERE case_id NOT IN (SELECT id FROM cases)")
        delete(self.folder / _UNDERIVED)
        return rebuilt, unreadable

    def _damaged_caches(self, report: Report, cancel: threading.Event | None) -> Iterator[Path]:
        files = [path for path in (self.folder / "cache").rglob("*") if path.suffix in (".hnsw", ".npz", ".json")]
        meter = Meter(report, "Checking caches", len(files))
        for done, path in enumerate(files, 1):
            stop_if(cancel)
            if not _is_whole(path):
                yield path
            meter.reach(done)


def _is_whole(path: Path) -> bool:
    try:
        if path.suffix == ".hnsw":
            from scrubline.store.text_index import is_whole

            return is_whole(path)
        if path.suffix == ".json":
            json.loads(path.read_bytes())
            return True
        with zipfile.ZipFile(path) as archive:
            return archive.testzip() is None
    except (OSError, ValueError, EOFError, RuntimeError, zipfile.BadZipFile, zlib.error):
        return False
