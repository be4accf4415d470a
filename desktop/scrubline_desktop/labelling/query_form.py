"""The dialog in which a query is written."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace

from PySide6.QtCore import Qt
from PySide6.QtGui import QKeyEvent
from PySide6.QtWidgets import QLineEdit, QPlainTextEdit, QPushButton, QWidget

from scrubline.domain.annotation import KINDS, Query
from scrubline.domain.errors import ScrublineError
from scrubline.library.annotating import LONGEST_MEANING, checked_query
from scrubline_desktop.labelling.parts import case_name
from scrubline_desktop.state import ViewState
from scrubline_desktop.tasks import explain
from scrubline_desktop.widgets.basics import ENTER_KEYS, Item, Text, row
from scrubline_desktop.widgets.controls import Chooser, OpenChoice, labelled
from scrubline_desktop.widgets.dialogs import CANCEL, Choice, Dialog


class _Turns(QPlainTextEdit):
    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() not in ENTER_KEYS:
            super().keyPressEvent(event)
        elif event.modifiers() & Qt.KeyboardModifier.ShiftModifier:
            self.insertPlainText("\n")
        else:
            event.ignore()  # The dialog saves.


class QueryForm(Dialog):
    def __init__(
        self, parent: QWidget, state: ViewState, title: str, about: str, query: Query, take: Callable[[Query], object]
    ) -> None:
        turns, meaning = _Turns("\n".join(query.turns)), QLineEdit(query.meaning, maxLength=LONGEST_MEANING)
        turns.setTabChangesFocus(True)
        turns.setFixedHeight(96)
        turns.setMinimumWidth(520)
        kind = OpenChoice(KINDS)
        kind.setEditText(query.kind)
        scopes = list(dict.fromkeys([query.case_id, *([state.case.id] if state.case else []), None]))
        scope, problem = Chooser("Asks about", lambda _: None), Text(style="error", wrap=True)
        scope.offer([case_name(state, one) for one in scopes], 0)
        body: list[str | Item] = [
            about,
            labelled("Query. For a conversation, Shift+Enter starts the next turn", turns),
            row(labelled("Kind of reasoning", kind), labelled("Asks about", scope), spacing=12),
            labelled("What counts as an answer (optional, and hidden from others)", meaning),
            problem,
        ]

        def edited() -> Query:
            lines, case_id = tuple(turns.toPlainText().splitlines()), scopes[scope.currentIndex()]
            return checked_query(
                replace(query, turns=lines, kind=kind.currentText(), case_id=case_id, meaning=meaning.text())
            )

        super().__init__(parent, title, body, CANCEL, Choice("Save", lambda: take(edited()), "primary"))
        self.turns, self.kind, self.scope, self.meaning = turns, kind, scope, meaning
        save: QPushButton = self.buttons["Save"]

        def check() -> None:
            try:
                edited()
                cause = ""
            except ScrublineError as error:
                cause = explain(error)
            save.setEnabled(not cause)
            problem.setText(cause)
            problem.setVisible(bool(cause and turns.toPlainText().strip()))

        def suggest_kind() -> None:
            if not query.id and kind.currentText() in ("direct", "multi-turn"):
                kind.setEditText("multi-turn" if "\n" in turns.toPlainText().strip() else "direct")

        turns.textChanged.connect(suggest_kind)
        turns.textChanged.connect(check)
        kind.editTextChanged.connect(check)
        check()
        turns.moveCursor(turns.textCursor().MoveOperation.End)
        turns.setFocus()
