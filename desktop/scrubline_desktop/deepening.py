"""The full pass in the background: after an analysis where there is a GPU for it, and on request for a clip."""

from __future__ import annotations

from dataclasses import replace

from PySide6.QtCore import QObject, Signal

from scrubline.domain.case import Case
from scrubline.domain.intervals import Range, clocks
from scrubline.jobs.progress import Progress
from scrubline.library.deepening import Deepened
from scrubline_desktop.analysis import WAITING, Analyses
from scrubline_desktop.state import Tone
from scrubline_desktop.tasks import Lane, Task
from scrubline_desktop.workspace import Workspace


class Deepening(QObject):
    changed = Signal()
    found = Signal()
    """What the user asked for in the open case has something to show."""

    def __init__(self, workspace: Workspace, analyses: Analyses) -> None:
        super().__init__(workspace)
        self._workspace, self._state, self._analyses = workspace, workspace.state, analyses
        self._tasks: dict[str, Task] = {}
        self._progress: dict[str, Progress] = {}
        analyses.analysed.connect(self._follow_analysis)
        self._state.library_changed.connect(self._forget_removed)
        self.changed.connect(self._state.commands_changed)

    def is_active(self) -> bool:
        return bool(self._state.case and self._state.case.id in self._tasks)

    def progress(self, case: Case) -> Progress | None:
        return self._progress.get(case.id)

    def start_clip(self, case: Case) -> None:
        clip, at_us = self._state.clip_in_use(around_playhead=True), self._state.playhead_us
        twins = self._state.timeline.twins if self._state.timeline else ()
        if one := clip or next((twin for twin in twins if twin.start_us <= at_us < twin.end_us), None):
            self.start(case, (one.start_us, one.end_us))
        else:
            self._state.notify("Mark the stretch first, with I and O.", Tone.WARNING)

    def start(self, case: Case, times: Range | None = None, *, asked: bool = True) -> None:
        workspace, title = self._workspace, f"Full twins of {clocks(*times) if times else 'the case'}"
        if case.id in self._tasks:
            return

        def work(task: Task) -> Deepened:
            while not asked and self._analyses.is_busy and not task.cancelled.wait(0.5):
                pass  # Every case in a batch gets its timeline first.
            with self._analyses.turn(task):
                return workspace.library.deepen(case, times, task.report, task.cancelled)

        def show(progress: Progress) -> None:
            self._progress[case.id] = replace(progress, stage=f"{title}  \u00b7  {progress.stage}")
            self.changed.emit()

        def done(result: Deepened) -> None:
            left_out = " Models that have not passed their trial were left out." * bool(result.untrusted)
            self._state.notify(f"{title}: {result.text}{left_out}", Tone.DONE if result.sightings else Tone.WARNING)
            if asked and result.sightings and self._state.case and self._state.case.id == case.id:
                self.found.emit()

        def settle() -> None:
            if self._tasks.get(case.id) is task:
                self.stop(case.id)

        # A stop can come too late to keep the result from being saved, so the library is read again in any event.
        task = workspace.tasks.run(Lane.DEEPENING, work, done, progress=show, ended=lambda: workspace.refresh(settle))
        self._tasks[case.id] = task
        show(WAITING)

    def stop(self, case_id: str) -> None:
        if task := self._tasks.pop(case_id, None):
            task.cancel()
            del self._progress[case_id]
            self.changed.emit()

    def _follow_analysis(self, case: Case) -> None:
        self._workspace.tasks.run(
            Lane.DEEPENING,
            lambda _: self._workspace.library.deepens_by_default(case),
            lambda due: self.start(case, asked=False) if due else None,
            failed=lambda _: None,  # The case has been removed.
        )

    def _forget_removed(self) -> None:
        for case_id in self._tasks.keys() - self._state.cases.keys():
            self.stop(case_id)
