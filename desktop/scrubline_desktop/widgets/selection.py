"""The selected rows of lists and tables that may have thousands."""

from __future__ import annotations

from collections.abc import Iterable

from PySide6.QtCore import QAbstractTableModel, QItemSelection, QItemSelectionModel, QModelIndex, QPersistentModelIndex
from PySide6.QtWidgets import QAbstractItemView

from scrubline.domain.intervals import merge

Index = QModelIndex | QPersistentModelIndex


def selected_rows(view: QAbstractItemView) -> list[int]:
    """From the selection's ranges, since asking for thousands of indices would stall the window."""
    selection = view.selectionModel().selection()
    ranges = merge((one.top(), one.bottom() + 1) for one in map(selection.at, range(selection.count())))
    return [number for start, end in ranges for number in range(start, end)]


def select_rows(view: QAbstractItemView, rows: Iterable[int], current: int | None) -> None:
    model, chosen, selection = view.model(), view.selectionModel(), QItemSelection()
    last = model.columnCount() - 1 if isinstance(model, QAbstractTableModel) else 0
    for start, end in merge((number, number + 1) for number in rows):
        selection.select(model.index(start, 0), model.index(end - 1, last))
    chosen.select(selection, QItemSelectionModel.SelectionFlag.ClearAndSelect)
    if current is not None:
        chosen.setCurrentIndex(model.index(current, 0), QItemSelectionModel.SelectionFlag.NoUpdate)
