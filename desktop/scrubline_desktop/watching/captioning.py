"""Having a model write a case's captions, in the background."""

from __future__ import annotations

from scrubline.domain.caption_check import Writer
from scrubline.domain.case import Case
from scrubline.domain.intervals import clocks
from scrubline.library.captioning import Captioned
from scrubline_desktop.analysis import Analyses
from scrubline_desktop.case_jobs import CaseJobs
from scrubline_desktop.state import Tone
from scrubline_desktop.tasks import Lane, Task
from scrubline_desktop.workspace import Workspace


class Captioning(CaseJobs):
    def __init__(self, workspace: Workspace, analyses: Analyses) -> None:
        super().__init__(workspace, analyses, Lane.TEACHING)

    def start(self, case: Case, by: Writer) -> None:
        """For the marked stretch, or else the whole case."""
        within = self._state.marks

        def work(task: Task) -> Captioned:
            return self._library.caption(case, by, task.report, task.cancelled, within=within)

        def done(result: Captioned) -> None:
            self._state.notify(result.text, Tone.WARNING if result.refused and not result.written else Tone.DONE)

        if by == Writer.TWIN:
            self._workspace.change(work, done)
        else:
            self._start(case, f"Captions of {clocks(*within) if within else 'the case'}", work, done)
