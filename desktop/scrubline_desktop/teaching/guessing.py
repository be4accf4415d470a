"""Phases guessed from their descriptions. They live only in the window, until a person accepts one."""

from __future__ import annotations

from PySide6.QtCore import QObject, Signal
from PySide6.QtWidgets import QFrame

from scrubline.domain.spans import Span, Track
from scrubline.jobs.progress import Progress
from scrubline_desktop.analysis import WAITING, Analyses, Stage
from scrubline_desktop.browsing.controls import command_button
from scrubline_desktop.commands.teach import GuessCommand
from scrubline_desktop.editing.operations import Editing
from scrubline_desktop.state import Tone, ViewState
from scrubline_desktop.tasks import Lane, Task
from scrubline_desktop.widgets.basics import Line, ProgressLine, column, icon_button, restyle, row
from scrubline_desktop.widgets.menus import Actions
from scrubline_desktop.workspace import Workspace


class Guessing(QObject):
    changed = Signal()

    def __init__(self, workspace: Workspace, analyses: Analyses, editing: Editing) -> None:
        super().__init__(workspace)
        self._workspace, self._state, self._analyses, self._editing = workspace, workspace.state, analyses, editing
        self._tasks: dict[str, Task] = {}
        self._dismissed: set[str] = set()
        self.progress: dict[str, Progress] = {}
        """By case."""
        state = self._state
        for changed in (state.timeline_changed, state.guesses_changed, analyses.changed):
            changed.connect(self.changed)
        self.changed.connect(state.commands_changed)

    def can_start(self) -> bool:
        timeline = self._state.timeline
        if not timeline or not timeline.case.parts or timeline.case.id in self._tasks:
            return False
        return len(timeline.procedure.phases) > 1 and not timeline.procedure.heads

    def is_offered(self) -> bool:
        if not (timeline := self._state.timeline) or not self.can_start() or timeline.case.id in self._dismissed:
            return False
        return not timeline.spans(Track.PHASES) and self._analyses.status(timeline.case).stage == Stage.RESTING

    def start(self) -> None:
        if not (timeline := self._state.timeline):
            return
        case = timeline.case

        def work(task: Task) -> list[Span]:
            with self._analyses.turn(task):
                return self._workspace.library.guess_phases(case, task.report, task.cancelled)

        def show(progress: Progress) -> None:
            self.progress[case.id] = progress
            self.changed.emit()

        def done(spans: list[Span]) -> None:
            self._state.set_guesses(case.id, timeline.procedure.name, spans)
            if self._state.case == case and not self._state.open_guesses():
                self._state.notify("This case is labelled throughout, so there is nothing to guess.")

        def ended() -> None:
            if self._tasks.get(case.id) is task:
                del self._tasks[case.id], self.progress[case.id]
                self.changed.emit()

        task = self._tasks[case.id] = self._workspace.tasks.run(Lane.TEACHING, work, done, progress=show, ended=ended)
        show(WAITING)

    def accept(self) -> None:
        """The playhead goes on to the next guess, to be looked at in turn."""
        guesses, now = self._state.open_guesses(), self._state.playhead_us
        if not (guess := next((one for one in guesses if one.start_us <= now < one.end_us), None)):
            self._state.notify("Click a guess on the timeline first.", Tone.WARNING)
            return
        self._editing.adopt(guess)
        self._state.seek(next((one.start_us for one in guesses if one.start_us > now), now))

    def dismiss(self) -> None:
        if case := self._state.case:
            if task := self._tasks.pop(case.id, None):
                task.cancel()
                del self.progress[case.id]
            self._dismissed.add(case.id)
            self._state.set_guesses(case.id, "", [])


class GuessBar(QFrame):
    def __init__(self, state: ViewState, guessing: Guessing, actions: Actions) -> None:
        super().__init__()
        self.setObjectName("bar")
        self._state, self._guessing = state, guessing
        self._title, self._hint, self._progress = Line(style="strong"), Line(style="small"), ProgressLine()
        self.guess = command_button(actions[GuessCommand.GUESS], "Guess phases from descriptions")
        self.accept = command_button(actions[GuessCommand.ACCEPT], "Accept this stretch")
        self.dismiss = icon_button("close", "Dismiss", guessing.dismiss)
        words = column(self._title, self._hint, self._progress, spacing=2)
        layout = row(words, self.guess, self.accept, self.dismiss, margins=(16, 6, 12, 6))
        layout.setStretch(0, 1)
        self.setLayout(layout)
        restyle(self, "tone", "quiet")
        guessing.changed.connect(self._show)
        self.hide()

    def _show(self) -> None:
        progress = self._guessing.progress.get(self._state.case.id) if self._state.case else None
        guessed = bool(self._state.open_guesses())
        if progress:
            title, hint = "Guessing phases", progress.text
            self._progress.set_fraction(progress.fraction)
        elif guessed:
            title, hint = "Guesses are often wrong, and are not saved", "Click one, watch it, and accept it if it fits."
        else:
            title, hint = "No model knows these phases yet", "A rough guess can make labelling quicker."
        self._title.setText(title)
        self._hint.setText(hint)
        self._progress.setVisible(progress is not None)
        self.guess.setVisible(not progress and not guessed)
        self.accept.setVisible(not progress and guessed)
        self.setVisible(bool(progress) or guessed or self._guessing.is_offered())
