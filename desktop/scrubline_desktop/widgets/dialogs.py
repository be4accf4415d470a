"""Questions to the user. None blocks the event loop: the answer arrives by callback."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import NamedTuple

from PySide6.QtCore import QSize, QStandardPaths, Qt
from PySide6.QtWidgets import (
    QApplication,
    QDialog,
    QFileDialog,
    QHeaderView,
    QLineEdit,
    QListView,
    QToolButton,
    QTreeView,
    QWidget,
)

from scrubline_desktop import theme
from scrubline_desktop.widgets.basics import Item, Text, button, column, row


class Choice(NamedTuple):
    title: str
    chosen: Callable[[], object] | None = None
    style: str = ""


CANCEL = Choice("Cancel")
_FILE_TOOLS = {
    "backButton": "previous-frame",
    "forwardButton": "next-frame",
    "toParentButton": "move-up",
    "newFolderButton": "plus",
}


class Dialog(QDialog):
    """Enter takes the primary choice, or else the first, so it never takes a destructive one."""

    def __init__(self, parent: QWidget | None, title: str, body: Sequence[str | Item], *choices: Choice) -> None:
        super().__init__(parent)
        self.setWindowTitle("Scrubline")
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.buttons = {one.title: button(one.title, self._taking(one), one.style) for one in choices}
        parts = [Text(part, "muted", wrap=True) if isinstance(part, str) else part for part in body]
        buttons = row(None, *self.buttons.values(), margins=(0, 10, 0, 0))
        layout = column(Text(title, "title", wrap=True), *parts, buttons, spacing=12, margins=(24, 22, 24, 20))
        layout.addStrut(420)
        self.setLayout(layout)
        default = self.buttons[next((one for one in choices if one.style == "primary"), choices[0]).title]
        default.setDefault(True)
        default.setFocus()

    def open_on(self, field: QLineEdit) -> None:
        """Typing then takes the place of what the field holds."""
        field.selectAll()
        field.setFocus()
        self.open()

    def refit(self) -> None:
        """After its content has grown. It grows downwards otherwise, and off a small screen."""
        middle = self.geometry().center()
        self.adjustSize()
        self.setGeometry(self.geometry().translated(middle - self.geometry().center()))

    def _taking(self, choice: Choice) -> Callable[[], None]:
        def take() -> None:
            if choice.chosen:
                choice.chosen()
            self.accept()

        return take


def pick_files(parent: QWidget, title: str, kinds: str, picked: Callable[[list[Path]], object]) -> None:
    """With no `kinds`, a folder is picked."""
    dialog = _file_dialog(parent, title, kinds)
    dialog.setFileMode(QFileDialog.FileMode.ExistingFiles if kinds else QFileDialog.FileMode.Directory)
    dialog.accepted.connect(lambda: picked([Path(name) for name in dialog.selectedFiles()]))
    dialog.open()


def pick_destination(parent: QWidget, title: str, kinds: str, name: str, picked: Callable[[Path], object]) -> None:
    """It starts where the last file was saved, and not among the recordings that were last added."""
    app, places = QApplication.instance(), QStandardPaths.StandardLocation
    assert app

    def accepted() -> None:
        out = Path(dialog.selectedFiles()[0])
        app.setProperty("saved_in", str(out.parent))
        picked(out)

    folders = (app.property("saved_in"), QStandardPaths.writableLocation(places.DocumentsLocation))
    dialog = _file_dialog(parent, title, kinds)
    dialog.setDirectory(next((one for one in folders if one and Path(one).is_dir()), str(Path.home())))
    dialog.setAcceptMode(QFileDialog.AcceptMode.AcceptSave)
    dialog.setDefaultSuffix(Path(name).suffix)
    dialog.selectFile(name)
    dialog.accepted.connect(accepted)
    dialog.open()


def _file_dialog(parent: QWidget, title: str, kinds: str) -> QFileDialog:
    dialog = QFileDialog(parent, title, "", kinds)
    dialog.setOption(QFileDialog.Option.HideNameFilterDetails)
    dialog.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
    dialog.resize(QSize(860, 540).boundedTo(parent.size()))
    # Only where the system has no dialog of its own are there any of these.
    for tool in dialog.findChildren(QToolButton):
        if icon := _FILE_TOOLS.get(tool.objectName()):
            tool.setIcon(theme.icon(icon))
        else:
            tool.hide()
    if places := dialog.findChild(QListView, "sidebar"):
        places.setMinimumWidth(150)
    if files := dialog.findChild(QTreeView):
        files.header().setStretchLastSection(False)
        files.header().setSectionResizeMode(QHeaderView.ResizeMode.ResizeToContents)
        files.header().setSectionResizeMode(0, QHeaderView.ResizeMode.Stretch)
    return dialog
