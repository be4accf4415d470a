"""Opening the library before there is a window, and offering a backup if it is damaged."""

from __future__ import annotations

import sys
from pathlib import Path

from PySide6.QtWidgets import QApplication

from scrubline.domain.errors import LibraryError
from scrubline.library import Library
from scrubline.library.safekeeping import restorable
from scrubline_desktop import theme
from scrubline_desktop.shell.appearance import system_is_light
from scrubline_desktop.tasks import explain
from scrubline_desktop.widgets.dialogs import Choice, Dialog

RESTORE = "Restore the backup"


def open_library(app: QApplication, folder: Path | None, *, ask: bool) -> Library | None:
    restoring = False
    while True:
        try:
            if restoring:
                Library.restore(folder)
            return Library(folder)
        except LibraryError as error:
            print(f"scrubline: {error}", file=sys.stderr, flush=True)
            theme.apply(app, light=system_is_light())
            if not (restoring := ask and _wants_backup(error, offer=not restoring)):
                return None


def _wants_backup(error: LibraryError, *, offer: bool) -> bool:
    body, choices, chosen = [explain(error)], [Choice("Close", style="primary")], []
    if offer and (found := restorable(error)):
        body = [
            explain(LibraryError(found[0])),
            f"Its latest backup is from {found[1].astimezone():%Y-%m-%d at %H:%M}. Restoring goes back to the newest"
            " one that is sound, without the changes made since. The damaged files are set aside, not deleted.",
        ]
        choices = [Choice("Close"), Choice(RESTORE, lambda: chosen.append(True), "primary")]
    Dialog(None, "The library cannot be opened", body, *choices).exec()
    return bool(chosen)
