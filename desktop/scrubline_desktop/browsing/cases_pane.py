"""The library page's table of cases, with its filters and what can be done to a selection."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import replace
from datetime import date
from functools import partial

from PySide6.QtCore import QPoint, QRectF, Qt, Signal
from PySide6.QtGui import QColor, QPainter, QPaintEvent
from PySide6.QtWidgets import QComboBox, QLineEdit, QMenu, QStackedWidget, QStyledItemDelegate, QWidget

from scrubline.domain.captions import counted, sentence_case
from scrubline.domain.case import Case
from scrubline.domain.case_filter import CaseFilter, day_of, parse_period
from scrubline.domain.spans import fold
from scrubline_desktop import theme
from scrubline_desktop.browsing.case_table import CaseTable, Column
from scrubline_desktop.browsing.forms import distinct
from scrubline_desktop.browsing.operations import Organising
from scrubline_desktop.browsing.strips import paint_band
from scrubline_desktop.commands.case import CaseCommand
from scrubline_desktop.state import ViewState
from scrubline_desktop.widgets.basics import DOT, Line, Text, button, column, frame, restyle, row
from scrubline_desktop.widgets.controls import FilterBox, command_button, empty_state
from scrubline_desktop.widgets.menus import Actions


class CasesPane(QWidget):
    def __init__(self, state: ViewState, organising: Organising, actions: Actions) -> None:
        super().__init__()
        self._state, self._organising = state, organising
        self._undated = 0
        self.table = CaseTable(organising.strips)
        self.words = FilterBox("Filter the cases")
        self.procedure = _Choice("procedure", "No procedure")
        self.surgeon = _Choice("surgeon", "No surgeon")
        self.tag = _Choice("tag", "")
        self.since, self.until = _DateBox("From date"), _DateBox("To date")
        self.summary = Line(style="small")
        self.clear = button("Clear", self._clear, "link")
        self.search = command_button(actions[CaseCommand.SEARCH_THESE], "Search these", icon="search")
        self.compare = command_button(actions[CaseCommand.COMPARE_SELECTED], "Compare")
        self.details = command_button(actions[CaseCommand.DETAILS], "Edit details…")
        remove = command_button(actions[CaseCommand.REMOVE], "Remove…")
        self.open = command_button(actions[CaseCommand.OPEN], "Open", "primary")
        self.sort = button("Sort by", style="link")
        self.sort.setMenu(self._sort_menu())
        self._nothing = empty_state("search", "No case fits", "Change the filters above, or clear them.")
        self._body = QStackedWidget()
        self._body.addWidget(self.table)
        self._body.addWidget(self._nothing)

        titles = column(Text("All cases", "title"), self.summary, spacing=2)
        head = row(
            titles, self.search, self.compare, self.details, remove, self.open, margins=(20, 12, 20, 12), grows=0
        )
        choices = (self.procedure, self.surgeon, self.tag)
        filters = row(self.words, *choices, self.since, self.until, self.clear, margins=(20, 0, 20, 12))
        for position, share in enumerate((5, 5, 4, 3)):
            filters.setStretch(position, share)
        legend = (_Swatch(guessed=False), Text("Imported or by a person", "small"), _Swatch(guessed=True))
        foot = row(self.sort, None, *legend, Text("Model\u2019s guess", "small"), margins=(10, 2, 20, 2))
        self.setLayout(column(head, filters, self._body, frame(foot, "strip"), spacing=0))
        self.setFocusProxy(self.table)

        self._menu = QMenu(self)
        self._menu.addActions([actions[CaseCommand[name]] for name in ("OPEN", "SEARCH_THESE", "COMPARE_SELECTED")])
        self._menu.addSeparator()
        self._menu.addActions([actions[CaseCommand[name]] for name in ("RENAME", "DETAILS", "REMOVE")])
        self.table.setContextMenuPolicy(Qt.ContextMenuPolicy.CustomContextMenu)
        self.table.customContextMenuRequested.connect(self._show_menu)
        self.table.opened.connect(actions[CaseCommand.OPEN].trigger)
        self.table.chose.connect(self._take_choice)
        self.words.left.connect(self._enter_table)
        for box in (self.words, self.since, self.until):
            box.textChanged.connect(self._filter)
        for choice in choices:
            choice.picked.connect(self._filter)

    def refresh(self) -> None:
        cases = self._state.cases.values()
        self.procedure.offer(sentence_case(name) for name in {case.procedure for case in cases})
        self.surgeon.offer(case.surgeon for case in cases)
        self.tag.offer(tag for case in cases for tag in case.tags)
        self._filter()

    def _filter(self) -> None:
        undated = CaseFilter(self.words.text(), self.procedure.value, self.surgeon.value, self.tag.value)
        dated = CaseFilter(since=self.since.day(0), until=self.until.day(1))
        passing = undated.apply(self._state.cases.values())
        listed = dated.apply(passing)
        self._undated = sum(not day_of(case) for case in passing) if dated != CaseFilter() else 0
        self.clear.setEnabled(replace(undated, since=dated.since, until=dated.until) != CaseFilter())
        self._body.setCurrentWidget(self.table if listed else self._nothing)
        self.table.show_cases(listed)

    def _clear(self) -> None:
        for choice in (self.procedure, self.surgeon, self.tag):
            choice.setCurrentIndex(0)
        for box in (self.words, self.since, self.until):
            box.clear()

    def _take_choice(self) -> None:
        listed: list[Case] = self.table.cases
        chosen, whole = self.table.chosen(), counted(len(self._state.cases), "case")
        parts = (
            whole if len(listed) == len(self._state.cases) else f"{len(listed):,} of {whole}",
            f"{len(chosen):,} selected" if chosen else "",
            f"{self._undated:,} without a clear date left out" if self._undated else "",
        )
        self.summary.setText(DOT.join(filter(None, parts)))
        self._organising.choose(listed, chosen)

    def _enter_table(self) -> None:
        if self.table.cases:
            self.table.setFocus()
            if not self.table.chosen():
                self.table.selectRow(0)

    def _show_menu(self, at: QPoint) -> None:
        if self.table.chosen():
            self._menu.popup(self.table.viewport().mapToGlobal(at))

    def _sort_menu(self) -> QMenu:
        """For the keyboard, which cannot reach the table's headings. Choosing one again reverses it."""
        menu, header = QMenu(self), self.table.horizontalHeader()
        rising, falling = Qt.SortOrder.AscendingOrder, Qt.SortOrder.DescendingOrder

        def sort(section: int) -> None:
            again = (header.sortIndicatorSection(), header.sortIndicatorOrder()) == (section, rising)
            header.setSortIndicator(section, falling if again else rising)

        for section in range(-1, Column.PHASES):
            title = Column(section).name.capitalize() if section >= 0 else "Latest added"
            menu.addAction(title, partial(sort, section))
        return menu


class _Choice(QComboBox):
    picked = Signal()

    def __init__(self, noun: str, lacking: str) -> None:
        super().__init__()
        self._noun, self._lacking = noun, lacking
        self.setObjectName("filter")
        self.setAccessibleName(noun.capitalize())
        self.setItemDelegate(QStyledItemDelegate(self))
        self.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
        self.setMaxVisibleItems(14)
        self.currentIndexChanged.connect(self._changed)

    @property
    def value(self) -> str | None:
        value: str | None = self.currentData()
        return value

    def offer(self, names: Iterable[str]) -> None:
        """The chosen name stays on offer even when its last case has gone, so that the table does not jump."""
        before, present = self.value, {*names, *([] if self.value is None else [self.value])}
        self.blockSignals(True)
        self.clear()
        self.addItem(f"Any {self._noun}", None)
        for name in distinct(present):
            self.addItem(name, name)
        if self._lacking and "" in present:
            self.addItem(self._lacking, "")
        if before is not None:
            self.setCurrentIndex(next(n for n in range(1, self.count()) if fold(self.itemData(n)) == fold(before)))
        self.blockSignals(False)

    def _changed(self) -> None:
        restyle(self, "narrowed", self.value is not None)
        self.picked.emit()


class _DateBox(QLineEdit):
    def __init__(self, name: str) -> None:
        super().__init__()
        self.setPlaceholderText(name)
        self.setAccessibleName(name)
        self.setToolTip("A year, a month or a day: 2024, 2024-03 or 2024-03-28")
        self.setFixedWidth(104)

    def day(self, end: int) -> date | None:
        """The first or last day of the period that is typed."""
        period = parse_period(self.text())
        restyle(self, "invalid", bool(self.text().strip()) and not period)
        return period[end] if period else None


class _Swatch(QWidget):
    def __init__(self, *, guessed: bool) -> None:
        super().__init__()
        self._guessed = guessed
        self.setFixedSize(28, 11)

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            paint_band(painter, QRectF(8, 0, 20, 11), QColor(theme.colours().muted), guessed=self._guessed)
