"""The library's cases as a table that sorts itself and draws only the rows in view."""

from __future__ import annotations

from collections.abc import Callable
from enum import IntEnum
from functools import lru_cache
from typing import Any

from PySide6.QtCore import QAbstractTableModel, QEvent, QItemSelectionModel, QObject, QRectF, Qt, Signal
from PySide6.QtGui import QColor, QFont, QHelpEvent, QKeyEvent, QPainter, QPaintEvent
from PySide6.QtWidgets import QStyledItemDelegate, QStyleOptionViewItem, QTableView, QToolTip

from scrubline.domain.captions import sentence_case
from scrubline.domain.case import Case
from scrubline.domain.case_filter import day_of
from scrubline.domain.intervals import clock, clocks
from scrubline.domain.spans import fold
from scrubline.library.folders import counting_order
from scrubline_desktop import theme
from scrubline_desktop.browsing.strips import Strips
from scrubline_desktop.widgets.basics import ENTER_KEYS, OwnKeys, plain_tip
from scrubline_desktop.widgets.selection import Index, select_rows, selected_rows

_MARGIN = 10
_STRIP_HEIGHT = 14
_OWN_KEYS = ("Up", "Down", "Left", "Right", "Home", "End", "PageUp", "PageDown", "Space", "Escape", "Return", "Enter")


class Column(IntEnum):
    CASE = 0
    PROCEDURE = 1
    DATE = 2
    SURGEON = 3
    TAGS = 4
    LENGTH = 5
    PHASES = 6


@lru_cache(50_000)
def _counting_order(text: str) -> str:
    """A key by which "case 2" comes before "case 10"."""
    return counting_order(fold(text))


_TEXTS: dict[Column, Callable[[Case], str]] = {
    Column.CASE: lambda case: case.name,
    Column.PROCEDURE: lambda case: sentence_case(case.procedure),
    Column.DATE: lambda case: day.isoformat() if (day := day_of(case)) else case.date,
    Column.SURGEON: lambda case: case.surgeon,
    Column.TAGS: lambda case: ", ".join(case.tags),
    Column.LENGTH: lambda case: clock(case.duration_us),
    Column.PHASES: lambda case: "",
}
_KEYS: dict[Column, Callable[[Case], Any]] = {
    Column.DATE: day_of,
    Column.LENGTH: lambda case: case.duration_us,
}
_ROLES = {Qt.ItemDataRole[f"{name}Role"] for name in ("Display", "Font", "Foreground", "ToolTip")}
_WIDTHS = (170, 225, 100, 125, 140, 80)


class CaseTable(QTableView):
    opened = Signal()
    chose = Signal()

    def __init__(self, strips: Strips) -> None:
        super().__init__()
        self.setObjectName("library")
        self.setAccessibleName("Cases")
        self._strips, self._model = strips, _Rows(self)
        self._given: list[Case] = []
        self._arranging = False
        self.setModel(self._model)
        self.setItemDelegateForColumn(Column.PHASES, _StripCell(self, strips))
        self.setSelectionBehavior(QTableView.SelectionBehavior.SelectRows)
        self.setVerticalScrollMode(QTableView.ScrollMode.ScrollPerPixel)
        self.setHorizontalScrollMode(QTableView.ScrollMode.ScrollPerPixel)
        self.setShowGrid(False)
        self.setWordWrap(False)
        self.setTabKeyNavigation(False)
        self.verticalHeader().hide()
        self.verticalHeader().setDefaultSectionSize(38)
        header = self.horizontalHeader()
        # Sharing the table's, it would ask of every row whether its column is selected, each time it is drawn.
        header.setSelectionModel(QItemSelectionModel(self._model, self))
        header.setStretchLastSection(True)
        header.setMinimumSectionSize(70)
        header.setSortIndicatorClearable(True)
        header.sortIndicatorChanged.connect(lambda *_: self.show_cases(self._given))
        self.sortByColumn(-1, Qt.SortOrder.AscendingOrder)
        self.setSortingEnabled(True)  # Or a click on a heading would select its column.
        for column, width in enumerate(_WIDTHS):
            header.resizeSection(column, width)
        OwnKeys(self, *(getattr(Qt.Key, f"Key_{name}") for name in _OWN_KEYS))
        self.doubleClicked.connect(self.opened)
        self.selectionModel().selectionChanged.connect(lambda: None if self._arranging else self.chose.emit())
        self.selectionModel().currentRowChanged.connect(lambda *_: self.viewport().update())
        strips.read.connect(self.viewport().update)

    @property
    def cases(self) -> list[Case]:
        return self._model.cases

    def chosen(self) -> list[Case]:
        return [self.cases[row] for row in selected_rows(self)]

    def show_cases(self, cases: list[Case]) -> None:
        """Those that were selected stay so, and the table does not scroll."""
        chosen, current = {case.id for case in self.chosen()}, self.currentIndex()
        current_id = self.cases[current.row()].id if current.isValid() else ""
        scrolled, self._given, self._arranging = self.verticalScrollBar().value(), cases, True
        self._model.replace(self._sorted(cases))
        rows = {case.id: row for row, case in enumerate(self.cases)}
        select_rows(self, [rows[case_id] for case_id in chosen & rows.keys()], rows.get(current_id))
        self.verticalScrollBar().setValue(scrolled)
        self._arranging = False
        self.chose.emit()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() in ENTER_KEYS:
            if not self.selectionModel().hasSelection():  # The row with the focus looks chosen too.
                self.selectRow(self.currentIndex().row())
            self.opened.emit()
        elif event.key() == Qt.Key.Key_Escape:
            self.clearSelection()
        elif self.cases and not self.selectionModel().hasSelection() and event.key() == Qt.Key.Key_Down:
            self.selectRow(max(0, self.rowAt(0)))
        elif self.cases and event.key() in (Qt.Key.Key_Home, Qt.Key.Key_End):
            self.setCurrentIndex(self._model.index(0 if event.key() == Qt.Key.Key_Home else len(self.cases) - 1, 0))
        else:
            super().keyPressEvent(event)

    def paintEvent(self, event: QPaintEvent) -> None:
        """The focus is shown on a whole row, where Qt would show it on one cell."""
        super().paintEvent(event)
        if self.hasFocus() and (current := self.currentIndex()).isValid():
            cell = self.visualRect(current)
            with QPainter(self.viewport()) as painter:
                painter.fillRect(0, cell.top(), 3, cell.height() - 1, QColor(theme.colours().accent))

    def viewportEvent(self, event: QEvent) -> bool:
        if isinstance(event, QHelpEvent) and (index := self.indexAt(event.pos())).column() == Column.PHASES:
            case, box = self.cases[index.row()], _strip_box(QRectF(self.visualRect(index)))
            time_us = (event.pos().x() - box.left()) / box.width() * case.duration_us
            tip = ""
            for phase, _ in self._strips.bands(case):
                if phase.start_us <= time_us < phase.end_us:
                    times = clocks(phase.start_us, phase.end_us)
                    tip = plain_tip(sentence_case(phase.entry.label), times, phase.origin.wording)
            QToolTip.showText(event.globalPos(), tip, self)
            return True
        return super().viewportEvent(event)

    def _sorted(self, cases: list[Case]) -> list[Case]:
        """Either way round, cases with nothing to sort by come last."""
        header = self.horizontalHeader()
        if header.sortIndicatorSection() not in range(Column.PHASES):
            return cases
        column = Column(header.sortIndicatorSection())
        key = _KEYS.get(column) or (lambda case: _counting_order(_TEXTS[column](case)))
        keyed = [(key(case), case) for case in cases]
        backwards = header.sortIndicatorOrder() == Qt.SortOrder.DescendingOrder
        ordered = sorted((pair for pair in keyed if pair[0]), key=lambda pair: pair[0], reverse=backwards)
        return [case for _, case in ordered] + [case for value, case in keyed if not value]


class _Rows(QAbstractTableModel):
    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self.cases: list[Case] = []

    def replace(self, cases: list[Case]) -> None:
        self.beginResetModel()
        self.cases = cases
        self.endResetModel()

    def rowCount(self, parent: Index | None = None) -> int:
        return len(self.cases)

    def columnCount(self, parent: Index | None = None) -> int:
        return len(Column)

    def headerData(self, section: int, orientation: Qt.Orientation, role: int = Qt.ItemDataRole.DisplayRole) -> object:
        if role == Qt.ItemDataRole.TextAlignmentRole:
            return Qt.AlignmentFlag.AlignLeft | Qt.AlignmentFlag.AlignVCenter
        is_title = role == Qt.ItemDataRole.DisplayRole and orientation == Qt.Orientation.Horizontal
        return Column(section).name.capitalize() if is_title else None

    def data(self, index: Index, role: int = Qt.ItemDataRole.DisplayRole) -> object:
        if role not in _ROLES:  # Qt asks of every cell for many more.
            return None
        case, column = self.cases[index.row()], Column(index.column())
        if role == Qt.ItemDataRole.DisplayRole:
            return " ".join(_TEXTS[column](case).split())
        if role == Qt.ItemDataRole.FontRole:
            weight = QFont.Weight.DemiBold if column == Column.CASE else QFont.Weight.Normal
            return theme.font(13, weight, even_digits=column in _KEYS)
        unclear = column == Column.DATE and case.date and not day_of(case)
        if role == Qt.ItemDataRole.ForegroundRole:
            ink = theme.colours()
            return QColor(ink.warning if unclear else ink.text if column == Column.CASE else ink.muted)
        if unclear:
            return plain_tip(case.date, "This does not name one day, so it is not sorted or filtered as a date.")
        return plain_tip(text) if (text := _TEXTS[column](case)) else None


class _StripCell(QStyledItemDelegate):
    def __init__(self, table: CaseTable, strips: Strips) -> None:
        super().__init__(table)
        self._table, self._strips = table, strips

    def paint(self, painter: QPainter, option: QStyleOptionViewItem, index: Index) -> None:
        super().paint(painter, option, index)
        self._strips.paint(painter, _strip_box(QRectF(option.rect)), self._table.cases[index.row()])


def _strip_box(cell: QRectF) -> QRectF:
    top = round(cell.center().y() - _STRIP_HEIGHT / 2)
    return QRectF(cell.left() + _MARGIN, top, cell.width() - 3 * _MARGIN, _STRIP_HEIGHT)
