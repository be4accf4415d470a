"""Why a library does not open, where a caller can do something about it."""

from __future__ import annotations

from pathlib import Path

from scrubline.domain.errors import LibraryError


class LibraryInUse(LibraryError):
    """Another process has it."""


class LibraryTooNew(LibraryError):
    """A later Scrubline has changed its format."""


class LibraryDamaged(LibraryError):
    """Its message says how to restore it."""

    def __init__(self, cause: str, folder: Path) -> None:
        self.cause, self.folder = cause.rstrip(". "), folder
        advice = (
            f'To go back to its latest backup, run: scrubline restore --library "{folder}"'
            if any(folder.glob("backups/[0-9]*"))
            else "It has no backup of its own; put back a copy of the folder, if one was kept"
        )
        super().__init__(f"{self.cause}. {advice}")
