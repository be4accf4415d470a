"""Phases guessed from their descriptions. They live only in the window, until a person accepts one."""

from __future__ import annotations

from PySide6.QtWidgets import QFrame

from scrubline.domain.spans import Span, Track
from scrubline_desktop.analysis import Analyses, Stage
from scrubline_desktop.case_jobs import CaseJobs
from scrubline_desktop.commands.teach import GuessCommand
from scrubline_desktop.editing.operations import Editing
from scrubline_desktop.state import Tone, ViewState
from scrubline_desktop.tasks import Lane
from scrubline_desktop.widgets.basics import Line, ProgressLine, column, icon_button, restyle, row
from scrubline_desktop.widgets.controls import command_button
from scrubline_desktop.widgets.menus import Actions
from scrubline_desktop.workspace import Workspace


class Guessing(CaseJobs):
    def __init__(self, workspace: Workspace, analyses: Analyses, editing: Editing) -> None:
        super().__init__(workspace, analyses, Lane.TEACHING)
        self._editing = editing
        self._dismissed: set[str] = set()
        for changed in (self._state.timeline_changed, self._state.guesses_changed, analyses.changed):
            changed.connect(self.changed)

    def can_start(self) -> bool:
        timeline = self._state.timeline
        if not timeline or not timeline.case.parts or self.is_active():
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

        def done(spans: list[Span]) -> None:
            self.stop(case)  # It saves nothing, so there is no need to wait for the library.
            self._state.set_guesses(case.id, timeline.procedure.name, spans)
            if self._state.case == case and not self._state.open_guesses():
                self._state.notify("This case is labelled throughout, so there is nothing to guess.")

        self._start(case, "", lambda task: self._library.guess_phases(case, task.report, task.cancelled), done)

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
            self.stop(case)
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
        layout = row(words, self.guess, self.accept, self.dismiss, margins=(16, 6, 12, 6), grows=0)
        self.setLayout(layout)
        restyle(self, "tone", "quiet")
        guessing.changed.connect(self._show)
        self.hide()

    def _show(self) -> None:
        progress = self._guessing.progress(self._state.case) if self._state.case else None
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
