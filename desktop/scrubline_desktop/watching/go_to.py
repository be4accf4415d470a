"""Asking for a time to go to."""

from __future__ import annotations

from PySide6.QtWidgets import QLineEdit, QWidget

from scrubline.domain.intervals import clock
from scrubline.formats.fields import parse_time
from scrubline_desktop.state import ViewState
from scrubline_desktop.watching.transport import exact_clock
from scrubline_desktop.widgets.basics import Text
from scrubline_desktop.widgets.dialogs import CANCEL, Choice, Dialog


def ask_time(parent: QWidget, state: ViewState) -> None:
    state.set_playing(False)
    field, problem = QLineEdit(exact_clock(state.playhead_us), maxLength=24), Text(style="error", wrap=True)
    field.setAccessibleName("Time")
    end_us = state.last_us + 1
    hint = f"Such as 12:30, 1:02:03.5, or 90 for seconds. The case lasts {clock(end_us)}."
    go = Choice("Go", lambda: state.seek(parse_time(field.text())), "primary")
    dialog = Dialog(parent, "Go to time", [hint, field, problem], CANCEL, go)

    def check(text: str) -> None:
        try:
            problem.setText(f"The case ends at {exact_clock(end_us)}." if parse_time(text) > end_us else "")
        except ValueError as error:
            problem.setText(f"{error}." if text.strip() else "Type a time.")
        dialog.buttons[go.title].setEnabled(not problem.text())

    field.textChanged.connect(check)
    dialog.open_on(field)
