"""Saving what a recording shows."""

from __future__ import annotations

from pathlib import Path

from PySide6.QtWidgets import QWidget

from scrubline.domain.case import Case
from scrubline.domain.intervals import clock
from scrubline_desktop.widgets.dialogs import pick_destination
from scrubline_desktop.workspace import Workspace


class Exporting:
    def __init__(self, workspace: Workspace, window: QWidget) -> None:
        self._workspace, self._window = workspace, window
        self._library, self._state = workspace.library, workspace.state

    def save_still(self, case: Case) -> None:
        self._state.set_playing(False)
        time_us = self._state.playhead_us

        def save(out: Path) -> None:
            self._workspace.change(
                lambda _: self._library.export_still(case, time_us, out),
                lambda _: self._state.notify(f"Saved {out.name}. Check it for names before you share it."),
                "Saving the still",
            )

        name = f"still-{clock(time_us).replace(':', '-')}.png"
        pick_destination(self._window, "Save still", "Pictures (*.png *.jpg *.jpeg)", name, save)
