"""Backups: folders laid out as the library is, each made whole or not at all. The caller holds the library's folder."""

from __future__ import annotations

import os
import re
import shutil
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from enum import StrEnum
from pathlib import Path

from scrubline.domain.errors import LibraryError
from scrubline.jobs.writing import delete, make_private, sync, sync_tree
from scrubline.store.database import Database
from scrubline.store.errors import LibraryDamaged
from scrubline.store.folder import DATABASE, KEPT, WAL, sweep
from scrubline.store.schema import MIGRATIONS

_STAMP = "%Y%m%dT%H%M%S.%fZ"
_LATEST, _DAYS, _WEEKS, _OTHERS = 3, 4, 4, 3
_LINKED_BYTES = 4 << 20
"""Larger files are weights and clips, which never change, so backups share them with the library."""
_HEADER_BYTES = 12_288
_SPARE_BYTES = 64 << 20
_LEAVING, _ARRIVING = "library.duckdb.leaving", "library.duckdb.arriving"


class Reason(StrEnum):
    AUTOMATIC = "automatic"
    MANUAL = "manual"
    UPGRADE = "before-upgrade"
    RESTORE = "before-restore"


_NAME = re.compile(rf"(\d{{8}}T\d{{6}}\.\d{{6}}Z)-({'|'.join(Reason)})")


@dataclass(frozen=True)
class Backup:
    path: Path
    at: datetime
    reason: Reason

    @property
    def name(self) -> str:
        return self.path.name

    @property
    def size(self) -> int:
        """In bytes."""
        return sum(one.stat().st_size for one in self.path.rglob("*") if one.is_file())


def list_backups(folder: Path) -> list[Backup]:
    """Newest first."""
    found = []
    for path in folder.glob("backups/*"):
        if match := _NAME.fullmatch(path.name):
            with suppress(ValueError):
                found.append(Backup(path, datetime.strptime(match[1], _STAMP).replace(tzinfo=UTC), Reason(match[2])))
    return sorted(found, key=lambda backup: backup.at, reverse=True)


def open_database(folder: Path) -> Database:
    """In today's format, with whatever a killed process left half done finished or cleared away."""
    path = folder / DATABASE
    try:
        _finish_restore(folder)
        if not path.exists() and list_backups(folder):
            raise LibraryDamaged(f"the library {folder} has lost its database", folder)
        if path.exists() and path.stat().st_size < _HEADER_BYTES and not (folder / "audit.log").exists():
            path.unlink()  # Its making was cut short.
        database = Database(folder)
    except OSError as error:
        raise LibraryError(f"the library {folder} cannot be opened: {error.strerror}") from error
    try:
        sweep(folder)
        if 0 < database.version < len(MIGRATIONS):
            back_up(database, Reason.UPGRADE)
        database.migrate()
    except BaseException:
        database.close()
        raise
    return database


def back_up(database: Database, reason: Reason) -> Backup:
    """Changes may go on meanwhile. It reads every row, so a damaged database never pushes out a good backup."""
    folder = database.folder
    with _scratch(folder, "the backup was not made") as made:
        if shutil.disk_usage(folder).free < (folder / DATABASE).stat().st_size + _SPARE_BYTES:
            raise LibraryError("the backup was not made: the disk is nearly full")
        backup = _next(folder, reason)
        database.copy_to(made / DATABASE)
        _copy_kept(folder, made)
        sync_tree(made)
        made.rename(backup.path)
        sync(backup.path.parent)
    _thin(folder)
    return backup


def discard(backup: Backup) -> None:
    """Renamed first, so that half of one is never taken for a backup."""
    delete(backup.path.rename(backup.path.with_name(f".{backup.name}")))


def is_sound(path: Path) -> bool:
    """Whether a backup's database opens, and all of it reads."""
    try:
        if not (path / DATABASE).is_file():
            return False
        with closing(Database(path)) as database:
            return database.version > 0 and not database.damaged_tables()
    except LibraryDamaged:
        return False


def restore(folder: Path, backup: Backup, prepare: Callable[[Path], None]) -> None:
    """The present state becomes a backup itself. `prepare` may change the copy before it takes its place."""
    with _scratch(folder, "the backup was not restored") as made:
        _finish_restore(folder)
        for name in (DATABASE, WAL):
            if (backup.path / name).exists():
                shutil.copyfile(backup.path / name, made / name)
        _copy_kept(backup.path, made)
        prepare(made)
        (made / "aside").write_text(_next(folder, Reason.RESTORE).name)
        sync_tree(made)
        made.rename(folder / _LEAVING)
        sync(folder)
        _finish_restore(folder)


def _finish_restore(folder: Path) -> None:
    """The staged folder's name says which half is under way, and either can be run again."""
    names = (WAL, DATABASE, *KEPT)
    if (staged := folder / _LEAVING).exists():
        (aside := folder / "backups" / Path((staged / "aside").read_text()).name).mkdir(parents=True, exist_ok=True)
        for name in names:
            if (folder / name).exists():
                (folder / name).rename(aside / name)
        sync(aside)
        staged.rename(folder / _ARRIVING)
        sync(folder)
    if (staged := folder / _ARRIVING).exists():
        for name in names:
            if (staged / name).exists():
                (staged / name).replace(folder / name)
        sync(folder)
        delete(staged)


@contextmanager
def _scratch(folder: Path, failure: str) -> Iterator[Path]:
    made = folder / "backups" / ".new"
    try:
        made.parent.mkdir(mode=0o700, exist_ok=True)
        make_private(made.parent)
        delete(made)
        made.mkdir(mode=0o700)
        yield made
    except OSError as error:
        raise LibraryError(f"{failure}: {error.strerror or 'a file could not be copied'}") from error
    finally:
        shutil.rmtree(made, ignore_errors=True)


def _next(folder: Path, reason: Reason) -> Backup:
    """Later than any other, even if the clock has been put back."""
    at = max([datetime.now(UTC), *(one.at + timedelta(microseconds=1) for one in list_backups(folder))])
    return Backup(folder / "backups" / f"{at.strftime(_STAMP)}-{reason}", at, reason)


def _copy_kept(source: Path, target: Path) -> None:
    def copy(file: str | Path, to: str | Path) -> None:
        with suppress(OSError):
            if Path(file).stat().st_size > _LINKED_BYTES:
                os.link(file, to)
                return
        shutil.copyfile(file, to)

    for name in KEPT:
        if (source / name).is_dir():
            unfinished = shutil.ignore_patterns(".*", "unfinished", "new*", "lock")
            shutil.copytree(source / name, target / name, ignore=unfinished, copy_function=copy)
        elif (source / name).exists():
            shutil.copyfile(source / name, target / name)


def _thin(folder: Path) -> None:
    """Days and weeks are those that have backups, so a library left alone for a year keeps them all."""
    backups = list_backups(folder)
    automatic = [one for one in backups if one.reason == Reason.AUTOMATIC]
    kept = set(automatic[:_LATEST])
    for period, count in (("%G-%V-%u", _DAYS), ("%G-%V", _WEEKS)):
        kept.update(list({one.at.strftime(period): one for one in reversed(automatic)}.values())[-count:])
    for reason in set(Reason) - {Reason.AUTOMATIC}:
        kept.update([one for one in backups if one.reason == reason][:_OTHERS])
    for backup in set(backups) - kept:
        with suppress(OSError):
            discard(backup)
