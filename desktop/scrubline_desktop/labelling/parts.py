"""What the Label page's tabs are made of."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from typing import TypeVar

from PySide6.QtCore import Qt
from PySide6.QtGui import QAction, QKeySequence, QShowEvent
from PySide6.QtWidgets import QAbstractItemView, QFrame, QListWidget, QPushButton, QStackedWidget, QWidget

from scrubline.domain.annotation import Moment, Query
from scrubline.domain.intervals import clocks
from scrubline_desktop.commands.label import Act, LabelCommand
from scrubline_desktop.commands.spec import Command
from scrubline_desktop.labelling.session import Labelling
from scrubline_desktop.state import ViewState
from scrubline_desktop.tasks import Task
from scrubline_desktop.widgets.basics import DOT, Glyph, Item, OwnKeys, Text, button, column, frame, row

T = TypeVar("T")

MARGINS = (20, 14, 20, 14)
_KEYS = {
    Act.YES: LabelCommand.YES,
    Act.NO: LabelCommand.NO,
    Act.UNSURE: LabelCommand.UNSURE,
    Act.NO_ANSWER: LabelCommand.NO_ANSWER,
    Act.SKIP: LabelCommand.SKIP,
}


class View(QWidget):
    """A tab. It reads only while it is on screen."""

    def __init__(self, labelling: Labelling) -> None:
        super().__init__()
        self._labelling, self._library, self._state = labelling, labelling.library, labelling.state
        self.acts: Mapping[Act, Callable[[], object]] = {}
        self._reading: Task | None = None
        labelling.changed.connect(self.refresh)
        labelling.switched.connect(self._forget)
        labelling.state.library_changed.connect(self.refresh)

    def showEvent(self, event: QShowEvent) -> None:
        self.refresh()

    def refresh(self) -> None:
        self._stop_reading()
        query_set, person = self._labelling.query_set, self._state.person
        if self.isVisible() and query_set and person:
            self._reading = self._read(query_set.id, person)

    def _read(self, set_id: str, person: str) -> Task:
        raise NotImplementedError

    def _clear(self) -> None:
        raise NotImplementedError

    def _stop_reading(self) -> None:
        if self._reading:
            self._reading.cancel()

    def _forget(self) -> None:
        self._stop_reading()
        self._clear()

    def _act_button(self, act: Act, title: str, style: str = "") -> QPushButton:
        key = _KEYS[act].value.keys if act in _KEYS else "Ctrl+Z"
        return button(with_key(title, key), lambda: self.acts[act](), style)

    def _key_button(self, title: str, key: str, run: Callable[[], object], style: str = "") -> QPushButton:
        """Its key works while the button is on screen."""
        made = button(with_key(title, key), run, style)
        add_key(made, [QKeySequence(key)], made.click).setAutoRepeat(False)
        return made


class Rows(QListWidget):
    def __init__(self, name: str, chosen: Callable[[], object]) -> None:
        super().__init__()
        self.setObjectName("shelves")
        self.setAccessibleName(name)
        self.setUniformItemSizes(True)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.setEditTriggers(QAbstractItemView.EditTrigger.NoEditTriggers)
        self._lines: Sequence[str] = ()
        self._chosen = chosen
        self.currentRowChanged.connect(lambda _: chosen())
        OwnKeys(self, Qt.Key.Key_Up, Qt.Key.Key_Down)

    def offer(self, lines: Sequence[str], current: int | None = None) -> None:
        """By default the row stays, so that when one goes the next takes its place."""
        at = self.currentRow() if current is None else current
        self.blockSignals(True)
        if lines != self._lines:
            self._lines = lines
            self.clear()
            self.addItems(lines)
        self.setCurrentRow(min(max(0, at), len(lines) - 1))
        self.blockSignals(False)
        self._chosen()

    def among(self, things: Sequence[T]) -> T | None:
        return things[self.currentRow()] if 0 <= self.currentRow() < len(things) else None

    def move_on(self) -> None:
        self.setCurrentRow((self.currentRow() + 1) % max(1, self.count()))

    def keyboardSearch(self, search: str) -> None:
        """A key that means nothing here must not move to another row."""


class OrEmpty(QStackedWidget):
    """Some content, or why there is none."""

    def __init__(self, content: QWidget, icon: str, *offers: Item) -> None:
        super().__init__()
        self.heading, self.advice = Text("", "title", centred=True), Text("", "muted", wrap=True, centred=True)
        self.advice.setFixedWidth(440)
        words = (Glyph(icon, "faint", 36), self.heading, row(None, self.advice, None), row(None, *offers, None))
        self.addWidget(frame(column(None, *words, None, spacing=12, margins=(20, 0, 20, 40))))
        self.addWidget(content)

    def tell(self, heading: str = "", advice: str = "") -> None:
        """With no heading, the content shows."""
        self.heading.setText(heading)
        self.advice.setText(advice)
        self.setCurrentIndex(not heading)


def side(*items: Item) -> QFrame:
    made = frame(column(*items, margins=(10, 12, 10, 12)), "panel")
    made.setFixedWidth(310)
    return made


def add_key(widget: QWidget, keys: Sequence[QKeySequence], run: Callable[[], object]) -> QAction:
    action = QAction(widget)
    action.setShortcuts(keys)
    action.triggered.connect(lambda: run())
    widget.addAction(action)
    return action


def keys_of(command: Command) -> list[QKeySequence]:
    return [QKeySequence(key) for key in command.value.keys.split()]


def with_key(title: str, key: str) -> str:
    return f"{title}  ({QKeySequence(key).toString(QKeySequence.SequenceFormat.NativeText)})"


def one_line(query: Query) -> str:
    return "  \u2192  ".join(query.turns)


def case_name(state: ViewState, case_id: str | None) -> str:
    if not case_id:
        return "Whole library"
    return state.cases[case_id].name if case_id in state.cases else "A case outside this library"


def place(state: ViewState, moment: Moment) -> str:
    return clocks(*moment.range) + DOT + case_name(state, moment.case_id)
