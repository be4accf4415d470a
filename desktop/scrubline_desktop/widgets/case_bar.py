"""Above the picture: which case this is, and what its analysis needs or is doing."""

from __future__ import annotations

from collections.abc import Callable

from PySide6.QtCore import QEvent, QObject, Qt, QTimer, Signal
from PySide6.QtWidgets import QCheckBox, QFrame, QMenu, QWidget

from scrubline.domain.case import Analysis, Case
from scrubline.domain.intervals import clock
from scrubline_desktop.analysis import Analyses, Stage
from scrubline_desktop.browsing.operations import Organising
from scrubline_desktop.browsing.playthrough import PlaythroughBar
from scrubline_desktop.commands.case import CaseCommand
from scrubline_desktop.commands.documents import DocumentCommand
from scrubline_desktop.commands.pictures import PictureCommand
from scrubline_desktop.commands.spec import Menu
from scrubline_desktop.state import ViewState
from scrubline_desktop.widgets.basics import (
    DOT,
    Glyph,
    Line,
    OwnKeys,
    ProgressLine,
    Text,
    action_button,
    button,
    column,
    icon_button,
    restyle,
    row,
)
from scrubline_desktop.widgets.case_list import procedure_name
from scrubline_desktop.widgets.controls import OpenChoice, menu_button
from scrubline_desktop.widgets.menus import Actions, case_menu

NO_PROCEDURE = "None (unnamed scenes)"


class CaseHeader(QWidget):
    def __init__(self, state: ViewState, organising: Organising, actions: Actions) -> None:
        super().__init__()
        self._state = state
        self.name, self._details = Line(style="title"), Line(style="small")
        self.playthrough = PlaythroughBar(organising.playthrough)
        saving = QMenu(self)
        for family in (PictureCommand, DocumentCommand):
            saving.addSeparator()
            saving.addActions([actions[command] for command in family if command.value.menu == Menu.FILE])
        self.export = menu_button("export", "Export", saving)
        tools = (
            action_button("collect", actions[CaseCommand.COLLECT]),
            action_button("camera", actions[PictureCommand.STILL]),
            action_button("save-clip", actions[PictureCommand.CLIP]),
            self.export,
            menu_button("more", "More for this case", case_menu(self, actions)),
        )
        layout = row(column(self.name, self._details, spacing=2), *tools, spacing=4, margins=(16, 9, 12, 9), grows=0)
        self.setLayout(column(layout, self.playthrough, spacing=0))
        state.case_changed.connect(self._show)
        self._show()

    def _show(self) -> None:
        if case := self._state.case:
            parts = f"{len(case.parts)} parts" if len(case.parts) > 1 else ""
            details = (
                procedure_name(case),
                clock(case.duration_us),
                parts,
                case.date,
                case.surgeon,
                *case.tags,
                case.source,
            )
            self.name.setText(case.name)
            self._details.setText(DOT.join(filter(None, details)))


class ProcedureBar(QFrame):
    """Asks for the procedure while the video plays on."""

    left = Signal()
    """It is closing while it has the keyboard focus."""

    def __init__(self, state: ViewState, analyses: Analyses) -> None:
        super().__init__()
        self.setObjectName("bar")
        self._state, self._analyses = state, analyses
        self._asked_about: str | None = None
        self._chosen = False
        self._listed: list[str] = []
        self.choice = OpenChoice((), "Choose or type a procedure")
        self.choice.setAccessibleName("Procedure")
        self.choice.setFixedWidth(250)
        OwnKeys(self.choice, Qt.Key.Key_Up, Qt.Key.Key_Down)
        self.hint = Line(style="small")
        self.for_all = QCheckBox()
        self.for_all.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        OwnKeys(self.for_all, Qt.Key.Key_Space)
        self.confirm = button("Analyse", self._confirm, "primary")
        later = icon_button("close", "Not now", lambda: analyses.dismiss(state.case) if state.case else None)
        top = row(column(Line("Which procedure is this?", "strong"), self.hint, spacing=1), grows=0)
        for widget in (self.choice, self.confirm, later):
            top.addWidget(widget)
        self.setLayout(column(top, self.for_all, spacing=4, margins=(16, 8, 12, 8)))

        self.choice.installEventFilter(self)
        self.choice.field.textEdited.connect(self._note_choice)
        self.choice.field.returnPressed.connect(self.confirm.click)
        self.choice.activated.connect(self._note_choice)
        self.choice.editTextChanged.connect(lambda text: self.confirm.setEnabled(bool(text.strip())))
        state.case_changed.connect(self.refresh)
        state.library_changed.connect(self.refresh)
        analyses.changed.connect(self.refresh)

    def refresh(self) -> None:
        case = self._state.case
        if not case or self._analyses.status(case).stage != Stage.CHOOSING:
            self._asked_about = None
            if any(part.hasFocus() for part in self.findChildren(QWidget)):
                self.left.emit()
            self.hide()
            return
        if self._asked_about != case.id:
            self._asked_about, self._chosen = case.id, False
            self.for_all.setChecked(False)
        if (names := [*self._state.procedures, NO_PROCEDURE]) != self._listed:
            self._listed, typed = names, self.choice.currentText()
            self.choice.clear()
            self.choice.addItems(names)
            self.choice.setEditText(typed)
        suggestion = case.suggested_procedure or self._analyses.suggestions.get(case.id)
        if not self._chosen:
            likeliest = case.procedure or suggestion or ("" if suggestion is None else NO_PROCEDURE)
            self.choice.setCurrentIndex(self.choice.findText(likeliest))
            self.choice.setEditText(likeliest)
            self._select_if_focused()
        others = len(self._analyses.others_waiting(case)) if case.parts else 0
        self.for_all.setText(f"Also for the {'other new case' if others == 1 else f'{others} other new cases'}")
        self.for_all.setVisible(others > 0)
        self.hint.setText(self._hint(case, suggestion))
        self.confirm.setText("Analyse" if case.parts else "Set")
        self.confirm.setEnabled(bool(self.choice.currentText().strip()))
        self.show()

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if event.type() == QEvent.Type.FocusIn:
            QTimer.singleShot(0, self, self._select_if_focused)  # After the click, which would move the cursor.
            self._select_if_focused()
        return False

    def _select_if_focused(self) -> None:
        """So that typing takes the place of a suggestion."""
        if self.choice.hasFocus() and not self.choice.field.isModified():
            self.choice.field.selectAll()

    def _hint(self, case: Case, suggestion: str | None) -> str:
        if suggestion:
            return f"It looks like {suggestion}."
        if suggestion == "":
            return "It is none that Scrubline has learned."
        if case.parts and not case.procedure and case.id not in self._analyses.suggestions:
            return "Looking at the video for a suggestion…"
        return "Choose one, or type any name."

    def _note_choice(self) -> None:
        self._chosen = True

    def _confirm(self) -> None:
        if case := self._state.case:
            name = self.choice.currentText().strip()
            others = self._analyses.others_waiting(case) if self.for_all.isChecked() else []
            for one in (case, *reversed(others)):
                self._analyses.confirm(one, "" if name.casefold() in ("none", NO_PROCEDURE.casefold()) else name)


class AnalysisBar(QFrame):
    """Progress while a case is analysed, and afterwards whatever the user should know."""

    def __init__(self, state: ViewState, analyses: Analyses) -> None:
        super().__init__()
        self.setObjectName("bar")
        self._state, self._analyses = state, analyses
        self._act: Callable[[Case], None] = analyses.cancel
        self._glyph = Glyph("info")
        self.message = Text(wrap=True)
        self.progress = ProgressLine()
        self.button = button("", lambda: self._act(state.case) if state.case else None)
        layout = row(self._glyph, column(self.message, self.progress, spacing=6), spacing=12, margins=(16, 8, 12, 8))
        layout.addWidget(self.button)
        layout.setStretch(1, 1)
        self.setLayout(layout)
        state.case_changed.connect(self.refresh)
        analyses.changed.connect(self.refresh)

    def refresh(self) -> None:
        case, analyses = self._state.case, self._analyses
        if not case:
            return
        status = analyses.status(case)
        running = status.progress.text if status.progress else ""
        is_rough = case.analysis == Analysis.FIRST_LOOK
        if is_rough:
            running = f"This first timeline is ready to search. Actions follow. {running}"
        remedy = ("Finish analysis", analyses.start) if is_rough else ("Set procedure", analyses.choose)
        text, title, self._act, icon, colour = {
            Stage.QUEUED: (
                "Waiting for its turn to be analysed.",
                "Cancel",
                analyses.cancel,
                "clock",
                "muted",
            ),
            Stage.RUNNING: (running, "Cancel", analyses.cancel, "pulse", "accent"),
            Stage.CANCELLED: (
                "Analysis was cancelled.",
                "Start again",
                analyses.start,
                "info",
                "warning",
            ),
            Stage.FAILED: (
                f"Analysis failed. {status.error}",
                "Start again",
                analyses.start,
                "warning",
                "error",
            ),
            Stage.RESTING: (case.analysis_note, *remedy, "info", "warning"),
            Stage.CHOOSING: ("", "", analyses.choose, "info", "muted"),
        }[status.stage]
        self.message.setText(text)
        self.button.setText(title)
        self._glyph.show_icon(icon, colour)
        self.progress.setVisible(status.progress is not None)
        self.progress.set_fraction(status.progress.fraction if status.progress else 0)
        restyle(self, "tone", "" if status.progress else "quiet")
        self.setVisible(bool(text))
