"""Saving what a timeline says."""

from __future__ import annotations

from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtWidgets import QWidget

from scrubline.domain.case import Case
from scrubline.domain.identity import neutral_name
from scrubline.jobs.writing import write_whole
from scrubline_desktop.tasks import Lane, Task
from scrubline_desktop.workspace import Workspace

if TYPE_CHECKING:
    from scrubline_desktop.comparing.preview import Request

_KINDS = {
    ".pdf": "Report",
    ".csv": "Table",
    ".vtt": "Captions (VTT)",
    ".srt": "Captions (SRT)",
    ".json": "Case file",
    ".eaf": "ELAN",
}


class Documents:
    def __init__(self, workspace: Workspace, window: QWidget) -> None:
        self._workspace, self._window = workspace, window
        self._library, self._state = workspace.library, workspace.state

    def export_case(self, case: Case, suffix: str) -> None:
        def make(request: Request, task: Task) -> bytes:
            return self._library.document(case, **vars(request), report=task.report, cancel=task.cancelled)

        def write(request: Request, shown: bytes, out: Path) -> None:
            if request.suffix == ".json":  # It names its videos from wherever it is saved.
                self._library.export_case(case, out, identified=request.identified)
            else:
                as_recorded = request.as_recorded and request.suffix == ".pdf"
                self._library.permit_export([case], identified=request.identified or as_recorded)
                write_whole(out, shown)

        self._preview("Export this case", _KINDS, suffix, neutral_name(case), make, write)

    def export_times(self, case: Case, surgeon: str | None) -> None:
        """Of the selected cases, or else of all those of the case's procedure."""
        selection = self._state.selection

        def cases() -> list[Case]:
            return [one for one in self._library.cases() if one.id in selection] or self._library.peers(case, surgeon)

        def make(request: Request, task: Task) -> bytes:
            return self._library.times_document(cases(), identified=request.identified)

        def write(request: Request, shown: bytes, out: Path) -> None:
            self._library.permit_export(cases(), identified=request.identified)
            write_whole(out, shown)

        whose = f"{len(selection):,} selected cases" if selection else "this procedure\u2019s cases"
        title, kinds = f"Export the times of {whose}", {".csv": _KINDS[".csv"]}
        self._preview(title, kinds, ".csv", "case-times", make, write)

    def _preview(
        self,
        title: str,
        kinds: dict[str, str],
        suffix: str,
        stem: str,
        make: Callable[[Request, Task], bytes],
        write: Callable[[Request, bytes, Path], object],
    ) -> None:
        from scrubline_desktop.comparing.preview import Preview  # Qt's PDF reader would slow the start.

        tasks = self._workspace.tasks

        def save(request: Request, shown: bytes, out: Path) -> None:
            tasks.run(
                Lane.CHANGES,
                lambda _: write(request, shown, out),
                lambda _: self._state.notify(f"Exported {out.name}."),
                saves=True,
            )

        self._state.set_playing(False)
        Preview(self._window, tasks, title, kinds, make, save, stem).open_at(suffix)
