"""Looking through folders, which takes no time or a great deal."""

from __future__ import annotations

from collections.abc import Callable
from typing import TypeVar

from PySide6.QtCore import QTimer
from PySide6.QtWidgets import QWidget

from scrubline.jobs.progress import Progress
from scrubline_desktop.tasks import Lane, Task
from scrubline_desktop.widgets.basics import Line, ProgressLine
from scrubline_desktop.widgets.dialogs import CANCEL, Dialog
from scrubline_desktop.workspace import Workspace

T = TypeVar("T")

_PATIENCE_MS = 600


def look_through(
    workspace: Workspace, window: QWidget, title: str, work: Callable[[Task], T], done: Callable[[T], object]
) -> None:
    """If the work is slow, a dialog shows how far it is and can cancel it. It may have relinked videos either way."""
    words, bar, results = Line("Starting", "muted"), ProgressLine(), list[T]()
    dialog = Dialog(window, title, [words, bar], CANCEL)
    patience = QTimer(dialog, interval=_PATIENCE_MS, singleShot=True)
    patience.timeout.connect(dialog.open)
    patience.start()

    def show(progress: Progress) -> None:
        words.setText(progress.text)
        bar.set_fraction(progress.fraction)

    def ended() -> None:
        if not task.cancelled.is_set():
            patience.stop()
            dialog.finished.disconnect()
            dialog.reject()
        workspace.refresh(lambda: results and done(results[0]))

    task = workspace.tasks.run(Lane.CHANGES, work, results.append, progress=show, ended=ended)
    dialog.finished.connect(lambda _: task.cancel())
