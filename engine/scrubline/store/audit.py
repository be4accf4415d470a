"""Who opened, edited, exported or erased which case, and when. It holds ids, never names, files or questions."""

from __future__ import annotations

import os
import sys
from collections.abc import Iterable
from contextlib import suppress
from datetime import UTC, datetime
from functools import cache
from pathlib import Path
from typing import Literal, NamedTuple

from scrubline.domain.errors import LibraryError

Action = Literal[
    "add", "found", "open", "edit", "remove", "export", "export-identified", "export-refused",
    "erase-announced", "erase", "erase-by-policy", "restore",
]  # fmt: skip
NO_CASE = "-"


class AuditEntry(NamedTuple):
    at: str
    """ISO 8601, in UTC."""
    user: str
    action: str
    case_id: str


class AuditLog:
    """A line of tab-separated text for each entry. Lines are only ever added, so it needs no lock to read."""

    def __init__(self, folder: Path) -> None:
        self.path = folder / "audit.log"

    def record(self, action: Action, case_ids: Iterable[str], at: datetime | None = None) -> None:
        now = (at or datetime.now(UTC)).isoformat(timespec="seconds")
        # Each entry starts its line, so that one cut short by a power failure cannot spoil the next.
        text = "".join(f"\n{now}\t{_user()}\t{action}\t{case_id}" for case_id in dict.fromkeys(case_ids))
        if not text:
            return
        try:
            with open(self.path, "ab", opener=lambda path, flags: os.open(path, flags, 0o600)) as file:
                file.write(text.encode())
                if action != "open":  # Looking at a case must not wait for the disk.
                    file.flush()
                    os.fsync(file.fileno())
        except OSError as error:
            raise LibraryError(f"the audit log {self.path} cannot be written: {error.strerror}") from error

    def entries(self) -> list[AuditEntry]:
        """Oldest first."""
        try:
            lines = self.path.read_text("utf-8", "replace").split("\n")
        except FileNotFoundError:
            return []
        except OSError as error:
            raise LibraryError(f"the audit log {self.path} cannot be read: {error.strerror}") from error
        return [AuditEntry(*fields) for line in lines if len(fields := line.split("\t")) == len(AuditEntry._fields)]


@cache
def _user() -> str:
    """From the system, because `getpass` believes environment variables."""
    if sys.platform == "win32":
        return os.getlogin()
    import pwd

    with suppress(KeyError):
        return pwd.getpwuid(os.getuid()).pw_name
    return f"uid {os.getuid()}"
