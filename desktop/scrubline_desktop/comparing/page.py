"""The page that sets the open case beside others."""

from __future__ import annotations

from PySide6.QtWidgets import QWidget

from scrubline_desktop.widgets.menus import Actions
from scrubline_desktop.workspace import Workspace


class ComparePage(QWidget):
    def __init__(self, workspace: Workspace, actions: Actions) -> None:
        super().__init__()
        self._workspace, self._actions = workspace, actions
