"""Saving what a recording shows."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

from scrubline.domain.case import Case
from scrubline.domain.collection import Excerpt
from scrubline.domain.intervals import SECOND
from scrubline.domain.spans import Stroke
from scrubline_desktop.widgets.toasts import hint
from scrubline_desktop.workspace import Workspace

if TYPE_CHECKING:
    from scrubline_desktop.window import Window

_AROUND_US = 15 * SECOND


class Exporting:
    def __init__(self, workspace: Workspace, window: Window) -> None:
        self._workspace, self._window, self._state = workspace, window, workspace.state

    def save_still(self, case: Case) -> None:
        self._state.set_playing(False)
        time_us = self._state.playhead_us
        drawing = [stroke for note in self._window.editing.sketch.notes for stroke in note.drawing]
        self._preview("still", [Excerpt(case.id, time_us, time_us + 1)], drawing)

    def save_clip(self, case: Case) -> None:
        now_us = self._state.playhead_us
        around = Excerpt(case.id, max(0, now_us - _AROUND_US), min(case.duration_us, now_us + _AROUND_US))
        self._preview("clip", [self._state.clip_in_use() or around])

    def save_reel(self, excerpts: Sequence[Excerpt]) -> None:
        if excerpts:
            self._preview("reel", excerpts)
        else:
            hint(self._state, "There are no clips with video to save.")

    def _preview(self, noun: str, excerpts: Sequence[Excerpt], drawing: Sequence[Stroke] = ()) -> None:
        from scrubline_desktop.exporting.dialog import ExportDialog

        self._state.set_playing(False)
        ExportDialog(self._workspace, self._window, noun, excerpts, drawing).open()
