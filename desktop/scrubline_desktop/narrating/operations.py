"""Transcribing in the background: after a case's analysis or on request, and never in the way of an analysis."""

from __future__ import annotations

from PySide6.QtCore import QObject, QTimer, Signal
from PySide6.QtWidgets import QWidget

from scrubline.domain.captions import counted
from scrubline.domain.case import Case
from scrubline.jobs.progress import Progress
from scrubline_desktop.analysis import Analyses
from scrubline_desktop.state import Tone
from scrubline_desktop.tasks import Lane, Task
from scrubline_desktop.workspace import Workspace


class Narrations(QObject):
    changed = Signal()

    def __init__(self, workspace: Workspace, analyses: Analyses, window: QWidget) -> None:
        super().__init__(workspace)
        self._workspace, self._analyses, self._window = workspace, analyses, window
        self._queue: dict[str, bool] = {}
        """By case, in turn: whether the user asked for it."""
        self._running: tuple[str, Task] | None = None
        self._progress: Progress | None = None
        analyses.analysed.connect(lambda case: self.start(case, asked=False))
        analyses.changed.connect(self._advance)
        workspace.state.library_changed.connect(self._advance)
        self.changed.connect(workspace.state.commands_changed)
        QTimer.singleShot(0, self, self._follow_file)

    @property
    def is_busy(self) -> bool:
        return self._running is not None

    def is_active(self, case: Case) -> bool:
        return case.id in self._queue

    def progress(self, case: Case) -> Progress | None:
        """None until there is something to say: a silent case comes and goes unseen."""
        if self._running and self._running[0] == case.id and self._progress:
            return self._progress
        if not self._queue.get(case.id):
            return None
        return Progress("Transcribing" if self._running and self._running[0] == case.id else "Waiting to transcribe")

    def start(self, case: Case, *, asked: bool = True) -> None:
        self._queue[case.id] = asked or self._queue.get(case.id, False)
        self._advance()
        self.changed.emit()

    def stop(self, case: Case) -> None:
        self._queue.pop(case.id, None)
        self._advance()
        self.changed.emit()

    def edit_corrections(self) -> None:
        from scrubline_desktop.narrating.corrections import CorrectionsDialog

        workspace = self._workspace

        def save(table: dict[str, str]) -> None:
            workspace.change(lambda _: workspace.library.set_speech_corrections(table), saved, "Correcting transcripts")

        def saved(count: int) -> None:
            changed = counted(count, "transcript") if count else "No transcript"
            workspace.state.notify(f"Saved the corrections. {changed} changed.")

        workspace.tasks.run(
            Lane.READS,
            lambda _: workspace.library.speech_corrections(),
            lambda table: CorrectionsDialog(self._window, table, save).open(),
        )

    def _follow_file(self) -> None:
        """The table may have been edited in a spreadsheet since the library was last open."""
        workspace = self._workspace
        workspace.tasks.run(
            Lane.NARRATION,
            lambda _: workspace.library.apply_speech_corrections(if_edited=True),
            lambda count: workspace.refresh(self.changed.emit) if count else None,
        )

    def _advance(self) -> None:
        """An analysis interrupts transcription, which resumes afterwards from what it has stored."""
        cases = self._workspace.state.cases
        self._queue = {key: asked for key, asked in self._queue.items() if key in cases}
        due = None if self._analyses.is_busy else next(iter(self._queue), None)
        if due == (self._running[0] if self._running else None):
            return
        if self._running:
            self._running[1].cancel()
        self._progress = None
        self._running = (due, self._run(cases[due])) if due else None
        self.changed.emit()

    def _run(self, case: Case) -> Task:
        workspace, asked = self._workspace, self._queue[case.id]
        notify = workspace.state.notify

        def show(progress: Progress) -> None:
            self._progress = progress
            self.changed.emit()

        def done(count: int | None) -> None:
            if count:
                notify(f"Transcribed {case.name}. What was said can now be searched.")
            elif asked and count is None:
                notify(f"{case.name} has no sound, or subtitles already cover it.", Tone.WARNING)
            elif asked:
                notify(f"No speech was heard in {case.name}.", Tone.WARNING)
            self.stop(case)

        def failed(text: str) -> None:
            notify(f"{case.name} was not transcribed. {text}", Tone.ERROR if asked else Tone.WARNING)
            self.stop(case)

        return workspace.tasks.run(
            Lane.NARRATION,
            lambda task: workspace.library.transcribe(case, task.report, task.cancelled, if_needed=not asked),
            done,
            failed=failed,
            progress=show,
            # A cancel can come too late to stop the result being saved, so the library is read again in any event.
            ended=lambda: workspace.refresh(self.changed.emit),
        )
