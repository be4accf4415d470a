"""Changing cases' names and details, and gathering clips."""

from __future__ import annotations

from PySide6.QtWidgets import QLineEdit, QWidget

from scrubline.domain.case import Case
from scrubline.library.intake import LONGEST_NAME
from scrubline_desktop.widgets.dialogs import CANCEL, Choice, Dialog
from scrubline_desktop.workspace import Workspace


class Organising:
    def __init__(self, workspace: Workspace, window: QWidget) -> None:
        self._workspace, self._window = workspace, window
        self._library, self._state = workspace.library, workspace.state

    def rename(self, case: Case) -> None:
        field = QLineEdit(case.name, maxLength=LONGEST_NAME)

        def rename() -> None:
            name = field.text()
            self._workspace.change(lambda _: self._library.rename(case, name))

        dialog = Dialog(self._window, "Rename case", [field], CANCEL, Choice("Rename", rename, "primary"))
        field.textChanged.connect(lambda text: dialog.buttons["Rename"].setEnabled(bool(text.strip())))
        field.selectAll()
        field.setFocus()
        dialog.open()

    def remove(self, case: Case) -> None:
        def remove() -> None:
            self._workspace.change(
                lambda _: self._library.remove(case),
                lambda _: self._state.notify(f"Removed {case.name}. Edit \u203a Undo brings it back."),
            )

        stays = "The video file stays where it is." if case.parts else "The file it was imported from stays."
        body = f"\u201c{case.name}\u201d and its timeline will leave the library. {stays} You can undo this."
        Dialog(self._window, "Remove this case?", [body], CANCEL, Choice("Remove", remove, "danger")).open()
