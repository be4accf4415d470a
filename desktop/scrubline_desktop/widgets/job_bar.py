"""Above the picture: how far a job on the open case has come."""

from __future__ import annotations

from typing import Protocol

from PySide6.QtCore import SignalInstance
from PySide6.QtWidgets import QFrame

from scrubline.domain.case import Case
from scrubline.jobs.progress import Progress
from scrubline_desktop.state import ViewState
from scrubline_desktop.widgets.basics import Glyph, Line, ProgressLine, button, column, row

_RESUMES = "What is done is kept, and starting again goes on from there"


class Jobs(Protocol):
    @property
    def changed(self) -> SignalInstance: ...

    def progress(self, case: Case) -> Progress | None: ...

    def stop(self, case: Case) -> None: ...


class JobBar(QFrame):
    def __init__(self, state: ViewState, icon: str, jobs: Jobs, tip: str = _RESUMES) -> None:
        super().__init__()
        self.setObjectName("bar")
        self._state, self._jobs = state, jobs
        self.message, self._line = Line(), ProgressLine()
        self.stop = button("Stop", lambda: jobs.stop(state.case) if state.case else None)
        self.stop.setToolTip(tip)
        middle = column(self.message, self._line, spacing=6)
        layout = row(Glyph(icon, "accent"), middle, self.stop, spacing=12, margins=(16, 8, 12, 8), grows=1)
        self.setLayout(layout)
        self.hide()
        state.case_changed.connect(self._show)
        jobs.changed.connect(self._show)

    def _show(self) -> None:
        progress = self._jobs.progress(self._state.case) if self._state.case else None
        if progress:
            self.message.setText(progress.text)
            self._line.set_fraction(progress.fraction)
        self.setVisible(progress is not None)
