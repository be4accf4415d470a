"""The library's cases, newest first."""

from __future__ import annotations

from PySide6.QtCore import (
    QAbstractListModel,
    QItemSelection,
    QItemSelectionModel,
    QModelIndex,
    QPersistentModelIndex,
    QPoint,
    QRect,
    QRectF,
    QSize,
    Qt,
)
from PySide6.QtGui import QColor, QFont, QPainter
from PySide6.QtWidgets import QFrame, QListView, QStyle, QStyledItemDelegate, QStyleOptionViewItem

from scrubline.domain.captions import sentence_case
from scrubline.domain.case import Analysis, Case
from scrubline.domain.intervals import clock
from scrubline_desktop import theme
from scrubline_desktop.analysis import Analyses, Stage
from scrubline_desktop.commands.files import FileCommand
from scrubline_desktop.state import ViewState
from scrubline_desktop.widgets.basics import OwnKeys, Text, button, column, plain_tip, row
from scrubline_desktop.widgets.menus import Actions, case_menu

Index = QModelIndex | QPersistentModelIndex

_STAGE_COLOURS = {
    Stage.CHOOSING: "warning",
    Stage.RUNNING: "accent",
    Stage.CANCELLED: "warning",
    Stage.FAILED: "error",
}


def procedure_name(case: Case) -> str:
    return sentence_case(case.procedure) or "No procedure"


class CaseList(QFrame):
    def __init__(self, state: ViewState, analyses: Analyses, actions: Actions) -> None:
        super().__init__()
        self.setObjectName("panel")
        self.setMinimumWidth(210)
        self._state = state
        self._following = False
        """The list is following the state, and not the user."""
        self._model = _Cases(self)
        self._menu = case_menu(self, actions)
        self._count = Text(style="small")
        view = self.view = QListView()
        view.setObjectName("cases")
        view.setAccessibleName("Cases")
        view.setModel(self._model)
        view.setItemDelegate(_Row(view, self._model, state, analyses))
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

        add = button("Add video", actions[FileCommand.ADD_VIDEOS].trigger, icon="plus")
        import_ = button("Import", actions[FileCommand.IMPORT].trigger, icon="import")
        heading = row(Text("Cases", "heading"), None, self._count, margins=(16, 18, 16, 4))
        self.setLayout(column(heading, view, row(add, import_, spacing=6, margins=(10, 2, 10, 12))))
        state.library_changed.connect(self._fill)
        state.case_changed.connect(self._select)
        state.selection_changed.connect(view.viewport().update)
        analyses.changed.connect(view.viewport().update)
        self._fill()

    def _fill(self) -> None:
        self._model.replace(list(self._state.cases.values()))
        self._count.setText(str(len(self._state.cases)))
        self._select()

    def _select(self) -> None:
        state, chosen = self._state, self.view.selectionModel()
        rows = {case.id: self._model.index(number) for number, case in enumerate(self._model.cases)}
        if not state.case or state.case.id not in rows:
            return
        wanted = rows.keys() & (state.selection or [state.case.id])
        if wanted != set(self._selected_ids()):
            selection = QItemSelection()
            for case_id in wanted:
                selection.select(rows[case_id], rows[case_id])
            self._following = True
            chosen.select(selection, QItemSelectionModel.SelectionFlag.ClearAndSelect)
            chosen.setCurrentIndex(rows[state.case.id], QItemSelectionModel.SelectionFlag.NoUpdate)
            self._following = False
        self.view.viewport().update()

    def _selected_ids(self) -> list[str]:
        return [self._model.cases[index.row()].id for index in self.view.selectionModel().selectedIndexes()]

    def _take_selection(self) -> None:
        """Adding to the selection leaves the open case playing."""
        if self._following:
            return
        state, ids = self._state, self._selected_ids()
        state.select(ids)
        if not ids:
            self._select()
        elif not state.case or state.case.id not in ids:
            state.open_case(ids[0])

    def _show_menu(self, at: QPoint) -> None:
        if (index := self.view.indexAt(at)).isValid():
            self._state.open_case(self._model.cases[index.row()].id)  # The menu acts on the open case.
            self._menu.popup(self.view.viewport().mapToGlobal(at))


class _Cases(QAbstractListModel):
    def __init__(self, parent: QFrame) -> None:
        super().__init__(parent)
        self.cases: list[Case] = []

    def replace(self, cases: list[Case]) -> None:
        self.beginResetModel()
        self.cases = cases
        self.endResetModel()

    def rowCount(self, parent: Index | None = None) -> int:
        return len(self.cases)

    def data(self, index: Index, role: int = Qt.ItemDataRole.DisplayRole) -> str | None:
        case = self.cases[index.row()]
        if role == Qt.ItemDataRole.ToolTipRole:
            return plain_tip(case.name, procedure_name(case))
        return case.name if role == Qt.ItemDataRole.DisplayRole else None


class _Row(QStyledItemDelegate):
    def __init__(self, view: QListView, model: _Cases, state: ViewState, analyses: Analyses) -> None:
        super().__init__(view)
        self._model, self._state, self._analyses = model, state, analyses

    def sizeHint(self, option: QStyleOptionViewItem, index: Index) -> QSize:
        return QSize(100, 76)

    def paint(self, painter: QPainter, option: QStyleOptionViewItem, index: Index) -> None:
        case = self._model.cases[index.row()]
        status = self._analyses.status(case)
        card = option.rect.adjusted(8, 2, -8, -2)
        painter.save()
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        selected = option.state & QStyle.StateFlag.State_Selected
        focused, among_several = option.state & QStyle.StateFlag.State_HasFocus, selected and self._state.selection
        if selected or focused or option.state & QStyle.StateFlag.State_MouseOver:
            edge = theme.colours().accent if among_several and case == self._state.case else "transparent"
            painter.setPen(QColor(theme.colours().faint if focused else edge))
            painter.setBrush(
                QColor(
                    theme.colours().accent_wash
                    if among_several
                    else theme.colours().hover
                    if selected
                    else theme.colours().raised
                )
            )
            painter.drawRoundedRect(card, 8, 8)

        def write(text: str, box: QRect, colour: str, font: QFont, side: Qt.AlignmentFlag) -> None:
            painter.setFont(font)
            painter.setPen(QColor(colour))
            shown = painter.fontMetrics().elidedText(text, Qt.TextElideMode.ElideRight, box.width())
            painter.drawText(box, side | Qt.AlignmentFlag.AlignVCenter, shown)

        left, right, small = Qt.AlignmentFlag.AlignLeft, Qt.AlignmentFlag.AlignRight, theme.font(12)
        first = QRect(card.left() + 10, card.top() + 8, card.width() - 20, 18)
        last = first.translated(0, 38)
        write(case.name, first, theme.colours().text, theme.font(13, QFont.Weight.DemiBold), left)
        write(procedure_name(case), first.translated(0, 19), theme.colours().muted, small, left)
        write(clock(case.duration_us), last, theme.colours().muted, small, right)
        colour = getattr(theme.colours(), _STAGE_COLOURS.get(status.stage, ""), None)
        write(self._analyses.summary(case), last.adjusted(13, 0, -48, 0), colour or theme.colours().muted, small, left)
        painter.setPen(Qt.PenStyle.NoPen)
        painter.setBrush(
            QColor(
                colour or (theme.colours().accent if case.analysis == Analysis.RECOGNISED else theme.colours().faint)
            )
        )
        painter.drawEllipse(QRectF(last.left(), last.top() + 5.5, 7, 7))
        if status.progress and status.progress.fraction:
            painter.drawRoundedRect(
                QRectF(last.left(), last.bottom() + 3, last.width() * status.progress.fraction, 2), 1, 1
            )
        painter.restore()
