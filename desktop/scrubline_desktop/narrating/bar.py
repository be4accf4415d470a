"""Above the picture: how far the open case's transcription has come."""

from __future__ import annotations

from PySide6.QtWidgets import QFrame

from scrubline_desktop.narrating.operations import Narrations
from scrubline_desktop.state import ViewState
from scrubline_desktop.widgets.basics import Glyph, Line, ProgressLine, button, column, row


class NarrationBar(QFrame):
    def __init__(self, state: ViewState, narrations: Narrations) -> None:
        super().__init__()
        self.setObjectName("bar")
        self._state, self._narrations = state, narrations
        glyph, self.message, self.progress = Glyph("sound"), Line(), ProgressLine()
        glyph.show_icon("sound", "accent")
        self.button = button("Cancel", lambda: narrations.cancel(state.case) if state.case else None)
        middle = column(self.message, self.progress, spacing=6)
        layout = row(glyph, middle, self.button, spacing=12, margins=(16, 8, 12, 8))
        layout.setStretch(1, 1)
        self.setLayout(layout)
        self.hide()
        state.case_changed.connect(self._show)
        narrations.changed.connect(self._show)

    def _show(self) -> None:
        progress = self._narrations.progress(self._state.case) if self._state.case else None
        if progress:
            self.message.setText(progress.text)
            self.progress.set_fraction(progress.fraction)
        self.setVisible(progress is not None)
