"""Having a model write a case's captions, in the background."""

from __future__ import annotations

from PySide6.QtCore import QObject

from scrubline.domain.caption_check import Writer
from scrubline.domain.case import Case
from scrubline.library.video_language import Captioned
from scrubline_desktop.analysis import WAITING, Analyses
from scrubline_desktop.state import Tone
from scrubline_desktop.tasks import Lane, Task
from scrubline_desktop.workspace import Workspace


class Captioning(QObject):
    def __init__(self, workspace: Workspace, analyses: Analyses) -> None:
        super().__init__(workspace)
        self._workspace, self._state, self._analyses = workspace, workspace.state, analyses
        self.running: Task | None = None

    def start(self, case: Case, by: Writer) -> None:
        """For the marked stretch, or else the whole case."""
        workspace, state, within = self._workspace, self._state, self._state.marks

        def work(task: Task) -> Captioned:
            with self._analyses.turn(task):
                return workspace.library.caption(case, by, task.report, task.cancelled, within=within)

        def done(result: Captioned) -> None:
            state.notify(result.text, Tone.WARNING if result.refused and not result.written else Tone.DONE)

        def ended() -> None:
            self.running = None
            state.set_activity("")
            # A cancel can come too late to stop the captions being saved, so the library is read again in any event.
            workspace.refresh(state.commands_changed.emit)

        if by == Writer.TWIN:
            workspace.change(lambda _: workspace.library.caption(case, by, within=within), done)
            return
        self.running = workspace.tasks.run(
            Lane.TEACHING, work, done, progress=lambda progress: state.set_activity(progress.text), ended=ended
        )
        state.set_activity(WAITING.text)
        state.commands_changed.emit()

    def cancel(self) -> None:
        if self.running:
            self.running.cancel()
