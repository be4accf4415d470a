"""Saving what a timeline says."""

from __future__ import annotations

import re
from pathlib import Path

from PySide6.QtWidgets import QWidget

from scrubline.domain.case import Case
from scrubline_desktop.widgets.dialogs import pick_destination
from scrubline_desktop.workspace import Workspace

_CASE_FILES = "Case files (*.json)"


class Documents:
    def __init__(self, workspace: Workspace, window: QWidget) -> None:
        self._workspace, self._window = workspace, window
        self._library, self._state = workspace.library, workspace.state

    def export_case(self, case: Case) -> None:
        def export(out: Path) -> None:
            self._workspace.change(
                lambda _: self._library.export_case(case, out), lambda _: self._state.notify(f"Exported {out.name}.")
            )

        name = re.sub(r"[^\w -]+", "", case.name).strip()[:80] or "case"
        pick_destination(self._window, "Export case file", _CASE_FILES, f"{name}.json", export)
