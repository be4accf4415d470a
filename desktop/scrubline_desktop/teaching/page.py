"""The page that lists the procedures, and teaches the chosen one."""

from __future__ import annotations

import time

from PySide6.QtCore import Qt, QTimer
from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QFrame, QListWidget, QStackedWidget, QTabBar, QWidget

from scrubline.domain.captions import sentence_case
from scrubline.domain.intervals import clock, to_us
from scrubline.domain.procedure import find_procedure
from scrubline.domain.statistics import count_cases
from scrubline.library.teaching import TEACHING_SECONDS
from scrubline_desktop.commands.teach import TeachCommand
from scrubline_desktop.tasks import Lane, Task
from scrubline_desktop.teaching.operations import Teaching
from scrubline_desktop.teaching.readiness import Readiness, Standing
from scrubline_desktop.teaching.result import result_view
from scrubline_desktop.widgets.basics import (
    DOT,
    Item,
    Line,
    OwnKeys,
    ProgressLine,
    Text,
    button,
    column,
    frame,
    restyle,
    row,
    scrolling,
)
from scrubline_desktop.widgets.controls import Chooser, command_button
from scrubline_desktop.widgets.dialogs import CANCEL, Choice, Dialog
from scrubline_desktop.widgets.menus import Actions
from scrubline_desktop.workspace import Workspace

_TIMES = {"Quick": TEACHING_SECONDS, "Up to 10 minutes": 600, "Up to an hour": 3600}


class TeachPage(QWidget):
    def __init__(self, workspace: Workspace, teaching: Teaching, actions: Actions) -> None:
        super().__init__()
        self._workspace, self._teaching = workspace, teaching
        self._sources: dict[str, str] = {}
        self._reading: Task | None = None
        self._shown: object = None
        self._shown_name = ""
        self.standing: Standing | None = None
        self.list = QListWidget()
        self.list.setObjectName("shelves")
        self.list.setAccessibleName("Procedures")
        self.list.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.list.currentRowChanged.connect(lambda at: teaching.choose(list(self._sources)[at]))
        OwnKeys(self.list, Qt.Key.Key_Up, Qt.Key.Key_Down)
        self.setFocusProxy(self.list)
        self.new = command_button(actions[TeachCommand.NEW], "New procedure…", icon="plus")
        importing = command_button(actions[TeachCommand.IMPORT], "Import a pack…", icon="import")
        heading = row(Text("Procedures", "heading"), margins=(8, 4, 0, 0))
        side = frame(column(heading, self.list, self.new, importing, margins=(10, 12, 10, 12)), "panel")
        side.setFixedWidth(260)

        self._name, self._details = Line(style="title"), Line(style="small")
        self.back = button("", self._go_back, icon="edit-undo")
        self.edit = command_button(actions[TeachCommand.EDIT], "Edit…", icon="rename-span")
        self.export = command_button(actions[TeachCommand.EXPORT], "Export…", icon="export")
        header = _bar(column(self._name, self._details, spacing=2), self.back, self.edit, self.export, style="clear")

        self.status, self._hint, self._progress = Line(style="strong"), Line(style="small"), ProgressLine()
        self.time = Chooser("Time to learn. With more, temporal networks are tried too", self._choose_time, 14)
        self.time.offer(list(_TIMES), 0)
        self.teach = button("Teach", actions[TeachCommand.TEACH].trigger, "primary")
        self.teach.setToolTip("Teach this procedure  (Ctrl+T)")
        self.cancel = button("Cancel", teaching.cancel)
        words = column(self.status, self._hint, self._progress, spacing=2)
        self._run = _bar(words, self.time, self.teach, self.cancel)

        self._outdated = Line()
        self.reanalyse = button("Analyse again", teaching.reanalyse, "primary")
        self._offer = _bar(self._outdated, self.reanalyse, button("Not now", teaching.leave_outdated))

        self.readiness, self.result = Readiness(teaching.open_case), scrolling(QWidget())
        self.result.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.tabs, self._views = QTabBar(drawBase=False), QStackedWidget()
        for title, view in (("Cases", self.readiness), ("Last result", self.result)):
            self.tabs.addTab(title)
            self._views.addWidget(view)
        OwnKeys(self.tabs, Qt.Key.Key_Left, Qt.Key.Key_Right)
        self.tabs.currentChanged.connect(self._views.setCurrentIndex)
        tabs = frame(row(self.tabs, None, margins=(8, 2, 8, 0)), "compare-bar")
        main = column(header, self._run, self._offer, tabs, self._views, spacing=0, grows=4)
        self.setLayout(row(side, main, spacing=0))

        self._tick = QTimer(self, interval=1000, singleShot=True)
        self._tick.timeout.connect(self._show)
        workspace.state.library_changed.connect(self._read)
        teaching.changed.connect(self._follow)
        workspace.state.activity_changed.connect(self._show)
        teaching.progressed.connect(self._show)
        teaching.taught.connect(self._to_result)
        self._show()

    def showEvent(self, event: QShowEvent) -> None:
        self._read()

    def _to_result(self, name: str) -> None:
        if name == self._teaching.chosen:
            self.tabs.setCurrentIndex(self._views.indexOf(self.result))

    def _go_back(self) -> None:
        """Beside a result that was not adopted, the button seems to undo that one."""
        standing = self.standing
        if standing and standing.last_change == "Teach" and standing.lesson and not standing.lesson.adopted:
            why = "The last Teach changed nothing. This undoes the Teach that made the model in use, for good."
            undo = Choice("Undo it", self._teaching.go_back, "danger")
            Dialog(self, "Undo the earlier Teach?", [why], CANCEL, undo).open()
        else:
            self._teaching.go_back()

    def _choose_time(self, index: int) -> None:
        self._teaching.seconds = list(_TIMES.values())[index]

    def _follow(self) -> None:
        if not self.standing or self.standing.name != self._teaching.chosen:
            self.standing = None
            self._read()
        self._show()

    def _read(self) -> None:
        library, chosen = self._workspace.library, self._teaching.chosen

        def work(_: Task) -> tuple[dict[str, str], Standing]:
            sources = {one.name: sentence_case(library.model_source(one.name)) for one in library.procedures()}
            return sources, Standing.read(library, chosen if chosen in sources else next(iter(sources)))

        if self._reading:
            self._reading.cancel()
        if self.isVisible():
            self._reading = self._workspace.tasks.run(Lane.STRIPS, work, lambda read: self._present(*read))

    def _present(self, sources: dict[str, str], standing: Standing) -> None:
        self.list.blockSignals(True)
        if sources != self._sources:
            self.list.clear()
            self.list.addItems([f"{sentence_case(name)}\n{source}" for name, source in sources.items()])
        self.list.setCurrentRow(list(sources).index(standing.name))
        self.list.blockSignals(False)
        self._sources, self.standing = sources, standing
        self.readiness.present(standing)
        cases, lesson = self._workspace.state.cases, standing.lesson
        procedure = find_procedure(standing.name, self._workspace.library.packs())
        tested = [one.case_id for verdict in lesson.verdicts for one in verdict.cases] if lesson else []
        if (shown := (lesson, procedure, [cases[one].name for one in tested if one in cases])) != self._shown:
            if procedure.name != self._shown_name:
                self.tabs.setCurrentIndex(int(lesson is not None))
            self._shown, self._shown_name = shown, procedure.name
            self.result.setWidget(result_view(lesson, procedure, cases, self._teaching.open_case))
        self._teaching.choose(standing.name)

    def _show(self) -> None:
        teaching, standing = self._teaching, self.standing
        running, change = teaching.running, standing.last_change if standing else None
        self._name.setText(sentence_case(teaching.chosen))
        self._details.setText(self._sources[standing.name] + DOT + count_cases(standing.cases) if standing else "")
        self._views.setEnabled(standing is not None)
        self.back.setText(f" Undo {(change or '').lower()}")
        self.back.setVisible(bool(change))
        self.back.setEnabled(running != teaching.chosen and not self._workspace.state.activity)
        if running:
            status = f"Teaching {running}{DOT}{clock(to_us(time.monotonic() - teaching.started))} so far"
            hint = f"{teaching.progress.text}. You can go on working."
            self._tick.start()
            self._progress.set_fraction(teaching.progress.fraction)
        else:
            status, hint = standing.words if standing else ("Looking at its cases…", "")
        self.status.setText(status)
        self._hint.setText(hint)
        for widget in (self._progress, self.cancel, self.time, self.teach):
            widget.setVisible(bool(running) == (widget in (self._progress, self.cancel)))
        self.teach.setEnabled(bool(standing and standing.tracks))
        restyle(self._run, "tone", "" if running else "quiet")
        outdated = teaching.outdated.get(teaching.chosen, ())
        self._outdated.setText(f"The model has changed. Analyse {count_cases(len(outdated))} again? Labels are kept.")
        self._offer.setVisible(bool(outdated))


def _bar(words: Item, *buttons: QWidget, style: str = "bar") -> QFrame:
    layout = row(words, *buttons, margins=(20, 10, 20, 10), grows=0)
    return frame(layout, style)
