"""Changing a timeline by hand, and taking changes back."""

from __future__ import annotations

from scrubline.domain.errors import LibraryError
from scrubline.library.core import LibraryCore


class Corrections(LibraryCore):
    def last_change(self) -> str | None:
        """What `undo` would take back, such as "Import"."""
        return self._store.last_change()

    def undo(self) -> str:
        with self._changing:
            title = self._store.last_change()
            if title is None:
                raise LibraryError("there is nothing to undo")
            self._store.undo()
            return title
