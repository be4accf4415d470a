"""Looking after a library (docs/admin.md)."""

from __future__ import annotations

import sys
from argparse import Namespace
from pathlib import Path

from scrubline.cli.terminal import ProgressLine, row, tell
from scrubline.domain.captions import counted
from scrubline.domain.errors import LibraryError, ScrublineError
from scrubline.library import Library, default_folder
from scrubline.library import policy as rules
from scrubline.library.erasing import WHAT_GOES
from scrubline.store.audit import AuditLog
from scrubline.store.backups import Backup, list_backups
from scrubline.store.errors import LibraryDamaged
from scrubline.store.folder import DATABASE


def back_up(options: Namespace) -> None:
    if options.list:
        backups = list_backups(_existing(options))
    else:
        with Library(_existing(options)) as library:
            backups = [library.back_up()]
    for backup in backups:
        row(backup.name, _when(backup), f"{backup.size / 1e6:,.0f} MB")


def restore(options: Namespace) -> None:
    backup = Library.restore(folder := _existing(options), options.backup)
    with Library(folder) as library:
        print(f"Restored the backup of {_when(backup)}, with {counted(len(library.cases()), 'case')}.")
        aside = next(one for one in library.backups() if one.reason == "before-restore")
        print(f"The state before is set aside. To return to it, run: scrubline restore {aside.name}")


def check(options: Namespace) -> None:
    with Library(_existing(options)) as library:
        checked = library.check(ProgressLine())
        for line in checked.lines:
            row(line)
        if library.erase_problem:
            raise LibraryError("an erase is not finished")
        if checked.problems:
            raise LibraryDamaged("the check cannot mend this", library.folder)


def erase(options: Namespace) -> None:
    if bool(options.cases) == options.removed:
        raise ScrublineError("erase takes cases, or else --removed")
    with Library(_existing(options)) as library:
        count = len(library.plan_erasure(options.cases).case_ids)
        what = "every removed case" if options.removed else counted(count, "case")
        if not options.yes:
            tell(f"This erases {what} for good: {WHAT_GOES}.")
            for case in library.removed_cases() if options.removed else ():
                tell(f"  {case.id}  {case.name}")
            if not sys.stdin.isatty():
                raise ScrublineError("nothing was erased; add --yes to go ahead")
            tell("Type erase to go ahead:")
            if sys.stdin.readline().strip().lower() != "erase":
                raise ScrublineError("nothing was erased")
        for line in (library.erase_removed() if options.removed else library.erase(options.cases)).lines:
            row(line)


def audit(options: Namespace) -> None:
    """It does not open the library, and so works while the window does."""
    for entry in AuditLog(_existing(options)).entries():
        if options.case in (None, entry.case_id):
            row(*entry)


def policy(options: Namespace) -> None:
    found = rules.read_policy()
    for line in found.lines:
        row(line)
    if found.problem:
        raise ScrublineError("the policy file cannot be read")
    if found.retention_days:
        with Library(options.library) as library:
            names = {case.id: case.name for case in library.cases()}
            for key, at in sorted(library.expiry.coming.items(), key=lambda pair: pair[1]):
                row(f"{at.astimezone():%Y-%m-%d}", key, names.get(key, "(removed)"))


def _existing(options: Namespace) -> Path:
    """A mistyped folder must not pass for a sound, empty library."""
    folder = Path(options.library or default_folder()).absolute()
    if not any((folder / name).exists() for name in (DATABASE, "backups")):
        raise LibraryError(f"there is no library in {folder}")
    return folder


def _when(backup: Backup) -> str:
    return f"{backup.at.astimezone():%Y-%m-%d %H:%M}"
