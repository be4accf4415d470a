"""Work that runs a model on one case in the background, in turn with the analyses."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace
from typing import TypeVar

from PySide6.QtCore import QObject, Signal

from scrubline.domain.case import Case
from scrubline.jobs.progress import Progress
from scrubline_desktop.analysis import WAITING, Analyses
from scrubline_desktop.tasks import Lane, Task
from scrubline_desktop.widgets.basics import DOT
from scrubline_desktop.workspace import Workspace

T = TypeVar("T")


class CaseJobs(QObject):
    """Each kind of work is a subclass. A case has at most one job of a kind."""

    changed = Signal()

    def __init__(self, workspace: Workspace, analyses: Analyses, lane: Lane) -> None:
        super().__init__(workspace)
        self._workspace, self._analyses, self._lane = workspace, analyses, lane
        self._library, self._state = workspace.library, workspace.state
        self._jobs: dict[str, tuple[Task, Progress]] = {}
        self._state.library_changed.connect(self._forget_removed)
        self.changed.connect(self._state.commands_changed)

    def is_active(self) -> bool:
        """Whether the open case has a job."""
        return bool(self._state.case and self._state.case.id in self._jobs)

    def progress(self, case: Case) -> Progress | None:
        return self._jobs[case.id][1] if case.id in self._jobs else None

    def stop(self, case: Case) -> None:
        self._drop(case.id)

    def _start(
        self, case: Case, title: str, work: Callable[[Task], T], done: Callable[[T], object], *, patient: bool = False
    ) -> None:
        """A `patient` job lets every case in a batch get its timeline first."""

        def in_turn(task: Task) -> T:
            while patient and self._analyses.is_busy and not task.cancelled.wait(0.5):
                pass
            with self._analyses.turn(task):
                return work(task)

        def show(progress: Progress) -> None:
            self._jobs[case.id] = task, replace(progress, stage=DOT.join(filter(None, (title, progress.stage))))
            self.changed.emit()

        def settle() -> None:
            if not task.cancelled.is_set():
                self.stop(case)

        if case.id not in self._jobs:
            # A stop can come too late to keep the result from being saved, so the library is read again in any event.
            task = self._workspace.tasks.run(
                self._lane, in_turn, done, progress=show, ended=lambda: self._workspace.refresh(settle)
            )
            show(WAITING)

    def _drop(self, case_id: str) -> None:
        if job := self._jobs.pop(case_id, None):
            job[0].cancel()
            self.changed.emit()

    def _forget_removed(self) -> None:
        for case_id in self._jobs.keys() - self._state.cases.keys():
            self._drop(case_id)
