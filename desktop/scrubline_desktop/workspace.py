"""A library as one window has it open: the view state, kept in step with the library."""

from __future__ import annotations

from collections.abc import Callable
from typing import NamedTuple, TypeVar

from PySide6.QtCore import QObject, QTimer

from scrubline.domain.case import Case
from scrubline.library import Library, Timeline
from scrubline_desktop.state import Tone, ViewState
from scrubline_desktop.tasks import Lane, Task, Tasks

T = TypeVar("T")


class _Contents(NamedTuple):
    cases: list[Case]
    procedures: list[str]
    last_change: str | None
    next_change: str | None


class Workspace(QObject):
    def __init__(self, library: Library, parent: QObject) -> None:
        super().__init__(parent)
        self.library = library
        self.state = ViewState(self)
        self.tasks = Tasks(self)
        self.next_change: str | None = None
        """What can be redone."""
        self._reading: Task | None = None
        self._preparing = self._prepare_again = False
        self.tasks.failed.connect(lambda text: self.state.notify(text, Tone.ERROR))
        self._show(self._contents())
        QTimer.singleShot(0, self, self._read_timeline)  # Read any sooner, it would slow the building of the window.
        self.state.case_changed.connect(self._read_timeline)
        self.state.library_changed.connect(self._read_timeline)

    def change(self, work: Callable[[Task], T], done: Callable[[T], object] | None = None, activity: str = "") -> None:
        """Change the library in the background. The view state shows the change by the time `done` is called."""

        def finished(outcome: tuple[T, _Contents]) -> None:
            self._show(outcome[1])
            if done:
                done(outcome[0])

        if activity:
            self.state.set_activity(activity)
        self.tasks.run(
            Lane.CHANGES,
            lambda task: (work(task), self._contents()),
            finished,
            progress=lambda progress: self.state.set_activity(progress.text),
            ended=(lambda: self.state.set_activity("")) if activity else None,
            saves=True,
        )

    def correct(
        self, case: Case, work: Callable[[], T], done: Callable[[T], object], ended: Callable[[], object]
    ) -> None:
        """Change a case's timeline. The view state has the new one by the time `done` is called."""

        def finished(outcome: tuple[T, _Contents, Timeline]) -> None:
            self._show_timeline(outcome[2])
            self._show(outcome[1])
            done(outcome[0])

        self.tasks.run(
            Lane.CHANGES,
            lambda _: (work(), self._contents(), self.library.timeline(case)),
            finished,
            ended=ended,
            saves=True,
        )

    def refresh(self, done: Callable[[], object]) -> None:
        self.change(lambda _: None, lambda _: done())

    def keep_search_ready(self) -> None:
        """Load the models and index the library, now and after every change to it."""
        self.state.library_changed.connect(self._prepare_search)
        self._prepare_search()

    def _prepare_search(self) -> None:
        def ended() -> None:
            self._preparing = False
            if self._prepare_again:
                self._prepare_search()

        # A run under way is left to finish, since cancelling it could unload the models.
        self._prepare_again = self._preparing
        if not self._preparing:
            self._preparing = True
            self.tasks.run(
                Lane.INDEXING,
                lambda task: self.library.prepare_search(task.cancelled),
                failed=lambda _: None,  # A question meets the same fault, and reports it where the user is looking.
                ended=ended,
            )

    def _contents(self) -> _Contents:
        library = self.library
        procedures = [procedure.name for procedure in library.procedures()]
        return _Contents(library.cases(), procedures, library.last_change(), library.next_change())

    def _show(self, contents: _Contents) -> None:
        self.next_change = contents.next_change
        self.state.set_library(contents.cases, contents.procedures, contents.last_change)

    def _show_timeline(self, timeline: Timeline) -> None:
        if timeline is not self.state.timeline:
            self.state.set_timeline(timeline)

    def _read_timeline(self) -> None:
        if self._reading:
            self._reading.cancel()
        if case := self.state.case:
            self._reading = self.tasks.run(
                Lane.READS,
                lambda _: self.library.timeline(case),
                self._show_timeline,
                failed=lambda text: self.state.notify(text, Tone.ERROR) if case in self.library.cases() else None,
            )
