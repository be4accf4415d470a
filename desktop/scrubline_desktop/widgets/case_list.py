"""The library's cases, newest first."""

from __future__ import annotations

from PySide6.QtCore import (
    QAbstractListModel,
    QPoint,
    QRect,
    QRectF,
    QSize,
    Qt,
)
from PySide6.QtGui import QColor, QFont, QPainter
from PySide6.QtWidgets import (
    QFrame,
    QListView,
    QStyle,
    QStyledItemDelegate,
    QStyleOptionViewItem,
)

from scrubline.domain.captions import sentence_case
from scrubline.domain.case import Analysis, Case
from scrubline.domain.case_filter import CaseFilter
from scrubline.domain.intervals import clock
from scrubline_desktop import theme
from scrubline_desktop.analysis import Analyses, Stage
from scrubline_desktop.browsing.operations import Organising
from scrubline_desktop.browsing.strips import Strips
from scrubline_desktop.commands.files import FileCommand
from scrubline_desktop.state import ViewState
from scrubline_desktop.widgets.basics import OwnKeys, Text, button, column, plain_tip, row
from scrubline_desktop.widgets.controls import FilterBox
from scrubline_desktop.widgets.menus import Actions, case_menu
from scrubline_desktop.widgets.painting import RIGHT, write
from scrubline_desktop.widgets.selection import Index, select_rows, selected_rows

_STAGE_COLOURS = {
    Stage.CHOOSING: "warning",
    Stage.RUNNING: "accent",
    Stage.CANCELLED: "warning",
    Stage.FAILED: "error",
}


def procedure_name(case: Case) -> str:
    return sentence_case(case.procedure) or "No procedure"


class CaseList(QFrame):
    def __init__(self, state: ViewState, analyses: Analyses, organising: Organising, actions: Actions) -> None:
        super().__init__()
        self.setObjectName("panel")
        self.setMinimumWidth(210)
        self._state = state
        self._following = False
        """The list and the state are being brought into step, so neither should answer the other."""
        self._model = _Cases(self)
        self._menu = case_menu(self, actions)
        self._count = Text(style="small")
        view = self.view = QListView()
        view.setObjectName("cases")
        view.setAccessibleName("Cases")
        view.setModel(self._model)
        view.setItemDelegate(_Row(view, self._model, state, analyses, organising.strips))
        view.setSelectionMode(QListView.SelectionMode.ExtendedSelection)
        view.setUniformItemSizes(True)
        view.setMouseTracking(True)
        view.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        view.setVerticalScrollMode(QListView.ScrollMode.ScrollPerPixel)
        view.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        view.setContextMenuPolicy(Qt.ContextMenuPolicy.CustomContextMenu)
        view.customContextMenuRequested.connect(self._show_menu)
        view.selectionModel().selectionChanged.connect(self._take_selection)
        OwnKeys(view, Qt.Key.Key_Up, Qt.Key.Key_Down)
        self.filter = FilterBox("Filter")
        self.filter.textChanged.connect(self._fill)
        self.filter.left.connect(self._enter_list)

        add = button("Video", actions[FileCommand.ADD_VIDEOS].trigger, icon="plus")
        add.setToolTip(FileCommand.ADD_VIDEOS.value.title)
        import_ = button("Import", actions[FileCommand.IMPORT].trigger, icon="import")
        heading = row(Text("Cases", "heading"), None, self._count, margins=(16, 18, 16, 4))
        foot = row(add, import_, spacing=6, margins=(10, 2, 10, 12))
        self.setLayout(column(heading, row(self.filter, margins=(10, 0, 10, 0)), view, foot))
        state.library_changed.connect(self._fill)
        state.case_changed.connect(self._select)
        state.selection_changed.connect(self._follow_selection)
        organising.strips.read.connect(view.viewport().update)
        analyses.changed.connect(view.viewport().update)
        self._fill()

    def _fill(self) -> None:
        cases, scrolled = (
            CaseFilter(self.filter.text()).apply(self._state.cases.values()),
            self.view.verticalScrollBar(),
        )
        total, position = len(self._state.cases), scrolled.value()
        self._model.replace(cases)
        self.view.viewport().update()
        self._count.setText(f"{total:,}" if len(cases) == total else f"{len(cases):,} of {total:,}")
        scrolled.setValue(position)
        self._select()

    def _select(self) -> None:
        state, rows = self._state, self._model.rows
        if not state.case:
            return
        wanted = sorted(rows[case_id] for case_id in state.selection or [state.case.id] if case_id in rows)
        if wanted != selected_rows(self.view):
            following, self._following = self._following, True
            select_rows(self.view, wanted, rows.get(state.case.id))
            self._following = following
        self.view.viewport().update()

    def _follow_selection(self) -> None:
        if self._following:
            self.view.viewport().update()
        else:
            self._select()

    def _take_selection(self) -> None:
        """Adding to the selection leaves the open case playing."""
        if self._following:
            return
        state, ids = self._state, [self._model.cases[number].id for number in selected_rows(self.view)]
        self._following = True
        state.select(ids)
        self._following = False
        if not ids:
            self._select()
        elif not state.case or state.case.id not in ids:
            state.open_case(ids[0])

    def _enter_list(self) -> None:
        self.view.setFocus()
        if self._model.cases and not selected_rows(self.view):
            self._state.open_case(self._model.cases[0].id)

    def _show_menu(self, at: QPoint) -> None:
        if (index := self.view.indexAt(at)).isValid():
            self._state.open_case(self._model.cases[index.row()].id)  # The menu acts on the open case.
            self._menu.popup(self.view.viewport().mapToGlobal(at))


class _Cases(QAbstractListModel):
    def __init__(self, parent: QFrame) -> None:
        super().__init__(parent)
        self.cases: list[Case] = []
        self.rows: dict[str, int] = {}

    def replace(self, cases: list[Case]) -> None:
        if [case.id for case in cases] == list(self.rows):  # A reset would have every row laid out again.
            self.cases = cases
            return
        self.beginResetModel()
        self.cases, self.rows = cases, {case.id: number for number, case in enumerate(cases)}
        self.endResetModel()

    def rowCount(self, parent: Index | None = None) -> int:
        return len(self.cases)

    def data(self, index: Index, role: int = Qt.ItemDataRole.DisplayRole) -> str | None:
        case = self.cases[index.row()]
        if role == Qt.ItemDataRole.ToolTipRole:
            return plain_tip(case.name, procedure_name(case))
        return case.name if role == Qt.ItemDataRole.DisplayRole else None


class _Row(QStyledItemDelegate):
    def __init__(self, view: QListView, model: _Cases, state: ViewState, analyses: Analyses, strips: Strips) -> None:
        super().__init__(view)
        self._model, self._state, self._analyses = model, state, analyses
        self._strips = strips

    def sizeHint(self, option: QStyleOptionViewItem, index: Index) -> QSize:
        return QSize(100, 86)

    def paint(self, painter: QPainter, option: QStyleOptionViewItem, index: Index) -> None:
        case = self._model.cases[index.row()]
        status = self._analyses.status(case)
        card, ink, small = option.rect.adjusted(8, 2, -8, -2), theme.colours(), theme.font(12)
        painter.save()
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        selected = option.state & QStyle.StateFlag.State_Selected
        focused, among_several = option.state & QStyle.StateFlag.State_HasFocus, selected and self._state.selection
        if selected or focused or option.state & QStyle.StateFlag.State_MouseOver:
            edge = ink.accent if among_several and case == self._state.case else "transparent"
            painter.setPen(QColor(ink.faint if focused else edge))
            painter.setBrush(QColor(ink.accent_wash if among_several else ink.hover if selected else ink.raised))
            painter.drawRoundedRect(card, 8, 8)

        first = QRect(card.left() + 10, card.top() + 7, card.width() - 20, 18)
        last = first.translated(0, 50)
        write(painter, first, case.name, ink.text, font=theme.font(13, QFont.Weight.DemiBold))
        write(painter, first.translated(0, 19), procedure_name(case), ink.muted, font=small)
        self._strips.paint(painter, QRectF(first.left(), first.top() + 41, first.width(), 6), case)
        write(painter, last, clock(case.duration_us), ink.muted, RIGHT, small)
        colour = getattr(ink, _STAGE_COLOURS.get(status.stage, ""), None)
        write(painter, last.adjusted(13, 0, -48, 0), self._analyses.summary(case), colour or ink.muted, font=small)
        painter.setPen(Qt.PenStyle.NoPen)
        painter.setBrush(QColor(colour or (ink.accent if case.analysis == Analysis.RECOGNISED else ink.faint)))
        painter.drawEllipse(QRectF(last.left(), last.top() + 5.5, 7, 7))
        if status.progress and status.progress.fraction:
            painter.drawRoundedRect(
                QRectF(last.left(), last.bottom() + 3, last.width() * status.progress.fraction, 2), 1, 1
            )
        painter.restore()
