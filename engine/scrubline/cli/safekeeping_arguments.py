"""The arguments of the commands that look after a library."""

from __future__ import annotations

from argparse import ArgumentParser
from collections.abc import Callable


def add_safekeeping(command: Callable[[str, str, str], ArgumentParser]) -> None:
    """`command` is the parser's own."""
    backup = command("backup", "safekeeping.back_up", "back up the library now, inside its own folder")
    backup.add_argument("--list", action="store_true", help="only list the backups, newest first")
    restore = command(
        "restore", "safekeeping.restore", "set the library's present state aside, and go back to a backup"
    )
    restore.add_argument("backup", nargs="?", metavar="BACKUP", help="its name, or the start of it; else the newest")
    command("check", "safekeeping.check", "read the whole library, and rebuild damaged indices and caches")
    erase = command("erase", "safekeeping.erase", "erase cases for good, from the backups too; videos are not touched")
    erase.add_argument("cases", nargs="*", metavar="CASE", help="a present or removed case's name or id")
    erase.add_argument("--removed", action="store_true", help="every case that has been removed")
    erase.add_argument("--yes", action="store_true", help="do not ask first")
    audit = command("audit", "safekeeping.audit", "print who opened, edited, exported or erased which case, and when")
    audit.add_argument("--case", metavar="ID", help="only this case's entries")
    command("policy", "safekeeping.policy", "print the administrator's policy, and the cases that it will soon erase")
