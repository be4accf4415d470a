"""The full pass in the background: after an analysis where there is a GPU for it, and on request for a clip."""

from __future__ import annotations

from PySide6.QtCore import Signal

from scrubline.domain.case import Case
from scrubline.domain.intervals import Range, clocks
from scrubline.library.deepening import Deepened
from scrubline_desktop.analysis import Analyses
from scrubline_desktop.case_jobs import CaseJobs
from scrubline_desktop.state import Tone
from scrubline_desktop.tasks import Lane, Task
from scrubline_desktop.workspace import Workspace


class Deepening(CaseJobs):
    found = Signal()
    """What the user asked for in the open case has something to show."""

    def __init__(self, workspace: Workspace, analyses: Analyses) -> None:
        super().__init__(workspace, analyses, Lane.DEEPENING)
        analyses.analysed.connect(self._follow_analysis)

    def start_clip(self, case: Case) -> None:
        clip, at_us = self._state.clip_in_use(around_playhead=True), self._state.playhead_us
        twins = self._state.timeline.twins if self._state.timeline else ()
        if one := clip or next((twin for twin in twins if twin.start_us <= at_us < twin.end_us), None):
            self.start(case, (one.start_us, one.end_us))
        else:
            self._state.notify("Mark the stretch first, with I and O.", Tone.WARNING)

    def start(self, case: Case, times: Range | None = None, *, asked: bool = True) -> None:
        title = f"Full twins of {clocks(*times) if times else 'the case'}"

        def work(task: Task) -> Deepened:
            return self._library.deepen(case, times, task.report, task.cancelled)

        def done(result: Deepened) -> None:
            left_out = " Models that have not passed their trial were left out." * bool(result.untrusted)
            self._state.notify(f"{title}: {result.text}{left_out}", Tone.DONE if result.sightings else Tone.WARNING)
            if asked and result.sightings and self._state.case and self._state.case.id == case.id:
                self.found.emit()

        self._start(case, title, work, done, patient=not asked)

    def _follow_analysis(self, case: Case) -> None:
        self._workspace.tasks.run(
            Lane.DEEPENING,
            lambda _: self._library.deepens_by_default(case),
            lambda due: self.start(case, asked=False) if due else None,
            failed=lambda _: None,  # The case has been removed.
        )
