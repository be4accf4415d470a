"""Saving an analysed case for another PC, once the user knows what it holds."""

from __future__ import annotations

from pathlib import Path

from PySide6.QtWidgets import QWidget

from scrubline.domain.case import Case
from scrubline.domain.identity import neutral_name
from scrubline.formats.analysed_case import ANALYSED
from scrubline.library.travelling import IDENTIFIED
from scrubline_desktop.tasks import Lane
from scrubline_desktop.widgets.dialogs import CANCEL, Choice, Dialog, pick_destination
from scrubline_desktop.workspace import Workspace

_TITLE = "Export for another PC"


def send_case(workspace: Workspace, window: QWidget, case: Case) -> None:
    def save(out: Path) -> None:
        workspace.tasks.run(
            Lane.EXPORT,
            lambda _: workspace.library.export_analysed(case, out),
            lambda _: workspace.state.notify(f"Exported {out.name}."),
            saves=True,
        )

    def pick() -> None:
        kinds = f"Analysed cases (*{ANALYSED.suffix})"
        pick_destination(window, _TITLE, kinds, neutral_name(case) + ANALYSED.suffix, save)

    body = [
        "One file with this case\u2019s timeline and all that analysis found, but not its video. Drop it on Scrubline "
        "on the other PC, which then has nothing to analyse.",
        f"It holds {IDENTIFIED}. Keep it as you would the recording.",
    ]
    Dialog(window, _TITLE, body, CANCEL, Choice("Export…", pick, "primary")).open()
