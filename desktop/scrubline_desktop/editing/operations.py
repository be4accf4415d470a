"""The corrections that a user can make."""

from __future__ import annotations

from PySide6.QtWidgets import QWidget

from scrubline_desktop.workspace import Workspace


class Editing:
    def __init__(self, workspace: Workspace, window: QWidget) -> None:
        self._workspace, self._window = workspace, window
        self._library, self._state = workspace.library, workspace.state

    def undo(self) -> None:
        self._workspace.change(lambda _: self._library.undo(), lambda title: self._state.notify(f"Undone: {title}."))
