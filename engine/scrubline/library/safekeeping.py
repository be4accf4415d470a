"""Backups, by request and on a schedule, and going back to one (docs/admin.md)."""

from __future__ import annotations

import threading
import time
from contextlib import closing, suppress
from datetime import datetime
from pathlib import Path

from scrubline.domain.case import Case
from scrubline.domain.errors import LibraryError
from scrubline.library.core import AnyPath, LibraryCore, default_folder
from scrubline.library.versions import read_json
from scrubline.store import backups, erasing
from scrubline.store.audit import NO_CASE, AuditEntry, AuditLog
from scrubline.store.backups import Backup, Reason
from scrubline.store.database import Database, Unreadable
from scrubline.store.errors import LibraryDamaged, LibraryTooNew
from scrubline.store.folder import DATABASE, KEPT, WAL, held

ERASED = "erased.json"
"""When each case was erased, by id."""

_EVERY_SECONDS, _FIRST_SECONDS, _OVERDUE_SECONDS = 3600, 600, 7 * 86_400
_SHORT_SECONDS = 60
_QUICK_BYTES = 32 << 20
"""A database of up to this size is copied in about a second, which even a short command can spare."""


class Safekeeping(LibraryCore):
    def __init__(self, folder: AnyPath | None = None) -> None:
        super().__init__(folder)
        self.backup_problem = ""
        """Why the last automatic backup failed, if it did."""
        self._keeping = threading.RLock()
        """Held to touch the backups, or to replace the database's file. Take `_changing` first, if at all."""
        self._opened_at, self._closed = time.time(), False
        self._backing_up: threading.Thread | None = None
        self._due_at = self._opened_at + _SHORT_SECONDS
        self._database.committed = self._after_change
        with suppress(OSError):
            (self.folder / "backups").mkdir(mode=0o700, exist_ok=True)

    def close(self) -> None:
        self._database.committed = lambda: None
        if self._backing_up:
            self._backing_up.join()
        if not self._closed:
            self._closed = True
            self._back_up_if_due()
        with self._changing, self._keeping:
            super().close()

    def back_up(self) -> Backup:
        with self._keeping:
            return backups.back_up(self._database, Reason.MANUAL)

    def backups(self) -> list[Backup]:
        """Newest first."""
        return backups.list_backups(self.folder)

    def removed_cases(self) -> list[Case]:
        """Those that are gone from the library, but that its undo history or a backup still holds."""
        with self._keeping:
            present, found = list(self._store.cases), []
            for backup in reversed(self.backups()):
                if (backup.path / DATABASE).is_file():
                    with suppress(LibraryError, Unreadable, ValueError), closing(Database(backup.path)) as database:
                        found += erasing.states(database, present, others=True)
            found += erasing.states(self._database, present, others=True)
        return list({case.id: case for case in found}.values())

    def audit(self) -> list[AuditEntry]:
        """Oldest first."""
        return self._audit.entries()

    @staticmethod
    def restore(folder: AnyPath | None = None, backup: Backup | str | None = None) -> Backup:
        """Put a closed library back as it was at a backup, or by default at the newest that is sound.

        The present state is set aside as a backup of its own, even if it does not open. Erased cases stay erased.
        """
        home = Path(folder or default_folder()).absolute()
        if not backups.list_backups(home):
            raise LibraryError(f"the library {home} has no backup")
        with held(home):
            chosen = _choose(backups.list_backups(home), backup.name if isinstance(backup, Backup) else backup)
            erased = read_json(dict[str, datetime], home / ERASED) or {}
            since = {case_id for case_id, at in erased.items() if at >= chosen.at}
            backups.restore(home, chosen, lambda copy: erase_from(copy, since) if since else None)
            AuditLog(home).record("restore", [NO_CASE])
        return chosen

    def _after_change(self) -> None:
        if (now := time.time()) >= self._due_at and not (self._backing_up and self._backing_up.is_alive()):
            self._due_at = now + _FIRST_SECONDS
            self._backing_up = threading.Thread(target=self._back_up_if_due, name="backup")
            self._backing_up.start()

    def _back_up_if_due(self) -> None:
        with self._keeping:
            try:
                if self._is_due():
                    with suppress(LibraryError):  # Or else closing would touch the file, and look like a change.
                        self._database.query("CHECKPOINT")
                    backups.back_up(self._database, Reason.AUTOMATIC)
                    self.backup_problem = ""
            except (LibraryError, OSError) as error:
                self.backup_problem = str(error)

    def _is_due(self) -> bool:
        made = [one.at.timestamp() for one in self.backups() if one.reason != Reason.RESTORE]
        last, now = made[0] if made else (self.folder / "backups").stat().st_mtime, time.time()
        age = abs(now - last)
        if age < (_EVERY_SECONDS if made else _FIRST_SECONDS):
            return False
        hurried = now - self._opened_at < _SHORT_SECONDS and (self.folder / DATABASE).stat().st_size > _QUICK_BYTES
        if hurried and age < _OVERDUE_SECONDS:
            return False
        paths = [*(self.folder / name for name in (DATABASE, WAL, *KEPT)), *self.folder.glob("procedures/*")]
        return not made or any(
            path.exists() and path.stat().st_mtime > (last if last < now else now - _EVERY_SECONDS) for path in paths
        )


def restorable(error: LibraryError) -> tuple[str, datetime] | None:
    """If a library did not open for damage and has a backup: the cause, and when the latest was made."""
    if not isinstance(error, LibraryDamaged):
        return None
    made = (one.at for one in backups.list_backups(error.folder) if one.reason != Reason.RESTORE)
    return next(((error.cause, at) for at in made), None)


def erase_from(copy: Path, case_ids: set[str]) -> None:
    """From a backup, or a copy of one."""
    with closing(Database(copy)) as database:
        erasing.purge(database, case_ids)
        database.rewrite()
        erasing.purge_files(database, case_ids)


def _choose(found: list[Backup], name: str | None) -> Backup:
    if name:
        named = [one for one in found if one.name.startswith(name)]
        if len(named) != 1:
            raise LibraryError(f"{len(named) or 'no'} backups have a name like {name!r}; see scrubline backup --list")
        if not backups.is_sound(named[0].path):
            raise LibraryError(f"the backup {named[0].name} is damaged; nothing has been changed")
        return named[0]
    for backup in found:
        with suppress(LibraryTooNew):
            if backup.reason != Reason.RESTORE and backups.is_sound(backup.path):
                return backup
    raise LibraryError("none of the library's backups is sound; nothing has been changed")
