"""The editor of the table of corrections."""

from __future__ import annotations

from collections.abc import Callable, Mapping

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QHeaderView, QLineEdit, QTableWidget, QTableWidgetItem, QWidget

from scrubline.domain.errors import FormatError
from scrubline.domain.speech import phrase_key
from scrubline.formats.speech_corrections import LONGEST_CELL, checked
from scrubline_desktop.widgets.basics import Text, button, row
from scrubline_desktop.widgets.dialogs import CANCEL, Choice, Dialog

_ABOUT = (
    "Whole words are replaced in every transcript that Scrubline has made in this library, now and from now on. "
    "Subtitles and what people typed are never changed."
)


class CorrectionsDialog(Dialog):
    def __init__(self, parent: QWidget, table: Mapping[str, str], save: Callable[[dict[str, str]], object]) -> None:
        self._save = save
        self.heard = QLineEdit(placeholderText="When it writes…", maxLength=LONGEST_CELL)
        self.meant = QLineEdit(placeholderText="Replace it with…", maxLength=LONGEST_CELL)
        self.table = QTableWidget(0, 2)
        self.add, self.remove = button("Add", self._add), button("Remove", self._remove)
        self.problem = Text("", "error", wrap=True)
        body = (_ABOUT, row(self.heard, self.meant, self.add, self.remove), self.table, self.problem)
        super().__init__(parent, "Speech corrections", body, CANCEL, Choice("Save", style="primary"))
        # Saving may be refused, and then the dialog must stay.
        self.buttons["Save"].clicked.disconnect()
        self.buttons["Save"].clicked.connect(self._finish)
        self.problem.hide()
        self._set_up_table()
        for heard, meant in sorted(table.items(), key=lambda one: one[0].casefold(), reverse=True):
            self._insert(heard, meant)
        for field in (self.heard, self.meant):
            field.setAccessibleName(field.placeholderText())
            field.textChanged.connect(self._enable)
        self.table.itemSelectionChanged.connect(self._enable)
        self._enable()
        self.resize(610, 530)
        self.heard.setFocus()

    def _set_up_table(self) -> None:
        table = self.table
        table.setObjectName("corrections")
        table.setAccessibleName("Corrections")
        table.setHorizontalHeaderLabels(["Heard", "Meant"])
        table.horizontalHeader().setSectionResizeMode(QHeaderView.ResizeMode.Stretch)
        table.horizontalHeader().setDefaultAlignment(Qt.AlignmentFlag.AlignLeft)
        table.horizontalHeader().setHighlightSections(False)
        table.verticalHeader().hide()
        table.setSelectionBehavior(QTableWidget.SelectionBehavior.SelectRows)
        table.setShowGrid(False)
        table.setTabKeyNavigation(False)
        table.setMinimumSize(560, 160)

    def _enable(self) -> None:
        """Enter adds a row that has been typed, and otherwise saves."""
        typed = bool(self.heard.text().strip() and self.meant.text().strip())
        self.add.setEnabled(typed)
        self.remove.setEnabled(bool(self.table.selectedItems()))
        (self.add if typed else self.buttons["Save"]).setDefault(True)

    def _rows(self) -> list[tuple[str, str]]:
        def text(at: int, column: int) -> str:
            return item.text() if (item := self.table.item(at, column)) else ""

        return [(text(at, 0), text(at, 1)) for at in range(self.table.rowCount())]

    def _insert(self, *cells: str) -> None:
        self.table.insertRow(0)
        for column, text in enumerate(cells):
            self.table.setItem(0, column, QTableWidgetItem(text))

    def _add(self) -> None:
        for at, (heard, _) in reversed(list(enumerate(self._rows()))):
            if phrase_key(heard) == phrase_key(self.heard.text()):
                self.table.removeRow(at)
        self._insert(self.heard.text().strip(), self.meant.text().strip())
        self.table.scrollToTop()
        self.heard.clear()
        self.meant.clear()
        self.heard.setFocus()

    def _remove(self) -> None:
        for at in sorted({item.row() for item in self.table.selectedItems()}, reverse=True):
            self.table.removeRow(at)

    def _finish(self) -> None:
        if self.add.isEnabled():
            self._add()
        rows = [*self._rows(), (self.heard.text(), self.meant.text())]
        try:
            table = checked((f"\u201c{heard or meant}\u201d", heard, meant) for heard, meant in rows)
        except FormatError as error:
            self.problem.setText(f"{error}.")
            self.problem.show()
        else:
            self._save(table)
            self.accept()
