"""What a user does to search's models: improve them, stop, resume and go back."""

from __future__ import annotations

from PySide6.QtCore import QObject, Signal
from PySide6.QtWidgets import QWidget

from scrubline.domain.improvement import Improvement, SearchModels
from scrubline.jobs.progress import Progress
from scrubline_desktop.state import Tone
from scrubline_desktop.tasks import Lane, Task
from scrubline_desktop.widgets.dialogs import CANCEL, Choice, Dialog
from scrubline_desktop.workspace import Workspace

_STARTING = Progress("Gathering the queries")


class Improving(QObject):
    changed = Signal()
    progressed = Signal()

    def __init__(self, workspace: Workspace, window: QWidget) -> None:
        super().__init__(window)
        self._workspace, self._window = workspace, window
        self._library, self._state = workspace.library, workspace.state
        self._task: Task | None = None
        self.models = SearchModels()
        self.progress = _STARTING
        self.failure = ""
        """Why the last run ended without a result. It stays on show, since a run outlasts a glance at a message."""
        workspace.tasks.run(Lane.IMPROVING, lambda _: self._library.search_models(), self._show)

    @property
    def running(self) -> bool:
        return self._task is not None

    def start(self, set_id: str | None) -> None:
        def done(result: Improvement) -> None:
            outcome = "has been improved" if result.adopted else "stays as it was, since nothing better was found"
            self._state.notify(f"Search {outcome}. Search \u203a Improve search has the result.")

        def progressed(now: Progress) -> None:
            self.progress = now
            self.progressed.emit()

        def failed(cause: str) -> None:
            self.failure = f"Search was not improved. {cause}"
            self._state.notify(self.failure, Tone.ERROR)

        def ended() -> None:
            # A stop can come too late to keep a model from being adopted. Any change to the library starts indexing.
            self._workspace.change(lambda _: self._library.search_models(), finish)

        def finish(models: SearchModels) -> None:
            self._task = None
            self._show(models)

        if not self._task:
            self.progress, self.failure = _STARTING, ""
            self._task = self._workspace.tasks.run(
                Lane.IMPROVING,
                lambda task: self._library.improve_search(set_id, task.report, task.cancelled),
                done,
                failed=failed,
                progress=progressed,
                ended=ended,
            )
            self.changed.emit()

    def stop(self) -> None:
        if self._task:
            self._task.cancel()
            self.progress = Progress("Stopping")
            self.progressed.emit()

    def go_back(self) -> None:
        def gone(models: SearchModels) -> None:
            self._state.notify(f"Gone back. {models.summary}")
            self._show(models)

        def go() -> None:
            self._workspace.change(lambda _: self._library.go_back_search(), gone, "Going back")

        why = "Search returns to the models that it had before. This version is deleted; your labels stay."
        title = f"Take back version {self.models.latest} of search?"
        Dialog(self._window, title, [why], CANCEL, Choice("Go back", go, "primary")).open()

    def _show(self, models: SearchModels) -> None:
        if models.notice and models.notice != self.models.notice:
            self._state.notify(models.notice, Tone.WARNING)
        self.models = models
        self.changed.emit()
