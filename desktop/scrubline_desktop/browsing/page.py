"""The page that lists every case and collection."""

from __future__ import annotations

from PySide6.QtWidgets import QWidget

from scrubline_desktop.browsing.operations import Organising
from scrubline_desktop.widgets.menus import Actions
from scrubline_desktop.workspace import Workspace


class LibraryPage(QWidget):
    def __init__(self, workspace: Workspace, organising: Organising, actions: Actions) -> None:
        super().__init__()
        self._workspace, self._actions = workspace, actions
