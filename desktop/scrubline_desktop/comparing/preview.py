"""A document as it will be saved, with the choices that change it."""

from __future__ import annotations

import csv
import io
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from PySide6.QtCore import QAbstractTableModel, QBuffer, QMargins, QModelIndex, Qt
from PySide6.QtGui import QKeyEvent
from PySide6.QtPdf import QPdfDocument
from PySide6.QtPdfWidgets import QPdfView
from PySide6.QtWidgets import QAbstractSlider, QCheckBox, QDialog, QStackedWidget, QTabBar, QTableView, QWidget

from scrubline.jobs.progress import Progress
from scrubline.library.documents import LEFT_OUT
from scrubline_desktop.shell.safekeeping import obey_policy
from scrubline_desktop.tasks import Lane, Task, Tasks
from scrubline_desktop.widgets.basics import Text, button, column, frame, plain_tip, row
from scrubline_desktop.widgets.dialogs import pick_destination
from scrubline_desktop.widgets.selection import Index

_TOP = QModelIndex()
_WIDEST_CELL = 40
_SCROLLS: dict[int, QAbstractSlider.SliderAction] = {
    Qt.Key.Key_PageUp: QAbstractSlider.SliderAction.SliderPageStepSub,
    Qt.Key.Key_PageDown: QAbstractSlider.SliderAction.SliderPageStepAdd,
    Qt.Key.Key_Home: QAbstractSlider.SliderAction.SliderToMinimum,
    Qt.Key.Key_End: QAbstractSlider.SliderAction.SliderToMaximum,
}


@dataclass(frozen=True)
class Request:
    suffix: str
    identified: bool
    as_recorded: bool
    transcript: bool


@dataclass(frozen=True)
class _Made:
    data: bytes
    header: Sequence[str] = ()
    rows: Sequence[Sequence[str]] = ()
    widest: Sequence[str] = ()
    """The longest text of each column."""


class _Rows(QAbstractTableModel):
    """Text too is shown as rows, since a view of rows lays out only those on screen."""

    made = _Made(b"")

    def rowCount(self, parent: Index = _TOP) -> int:
        return len(self.made.rows)

    def columnCount(self, parent: Index = _TOP) -> int:
        return len(self.made.widest)

    def data(self, index: Index, role: int = Qt.ItemDataRole.DisplayRole) -> str | None:
        if role not in (Qt.ItemDataRole.DisplayRole, Qt.ItemDataRole.ToolTipRole):
            return None
        text = self.made.rows[index.row()][index.column()]
        if role == Qt.ItemDataRole.DisplayRole:
            return text
        return plain_tip(text) if self.made.header and len(text) > _WIDEST_CELL else None

    def headerData(self, section: int, orientation: Qt.Orientation, role: int = Qt.ItemDataRole.DisplayRole) -> object:
        shown = role == Qt.ItemDataRole.DisplayRole and orientation == Qt.Orientation.Horizontal and self.made.header
        return self.made.header[section] if shown else None


class Preview(QDialog):
    """The tick boxes start empty every time. Only what has been shown can be saved. `kinds` are titles by suffix."""

    def __init__(
        self,
        parent: QWidget,
        tasks: Tasks,
        title: str,
        kinds: Mapping[str, str],
        make: Callable[[Request, Task], bytes],
        save: Callable[[Request, bytes, Path], object],
        stem: str,
    ) -> None:
        super().__init__(parent)
        self.setWindowTitle("Scrubline")
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self._tasks, self._suffixes, self._make, self._save, self._stem = tasks, list(kinds), make, save, stem
        self._making: Task | None = None
        self._made: dict[Request, _Made] = {}
        self.document = b""
        self.tabs = QTabBar()
        self.tabs.setDrawBase(False)
        self.tabs.setExpanding(False)
        for kind in kinds.values():
            self.tabs.addTab(kind)
        self.identified = QCheckBox("Identified: keep names, dates and notes")
        self.as_recorded = QCheckBox("As recorded: do not crop, hide or mask the stills")
        for box in (self.identified, self.as_recorded):
            obey_policy(box)
        self.transcript = QCheckBox("The transcript, not the captions")
        self.message, self._caution = Text("", "muted", wrap=True, centred=True), Text("", "small", wrap=True)
        self.table, self._rows = _table(), _Rows(self)
        self.table.setModel(self._rows)
        self.pdf, self._pdf_view = QPdfDocument(self), QPdfView()
        self._pdf_data = QBuffer(self)
        self._pdf_view.setDocument(self.pdf)
        self._pdf_view.setPageMode(QPdfView.PageMode.MultiPage)
        self._pdf_view.setZoomMode(QPdfView.ZoomMode.FitToWidth)
        self._pdf_view.setDocumentMargins(QMargins(40, 14, 40, 14))
        self._pages = QStackedWidget()
        for page in (self.message, self.table, self._pdf_view):
            self._pages.addWidget(page)
        self.save_button = button("Save\u2026", self._pick, "primary")
        self.save_button.setDefault(True)
        sheet = frame(column(self._pages, margins=(1, 1, 1, 1)), "sheet")
        ticks = row(self.identified, self.as_recorded, self.transcript, None, spacing=24)
        foot = row(self._caution, button("Cancel", self.reject), self.save_button, spacing=10, grows=0)
        layout = column(row(Text(title, "title"), None, self.tabs), sheet, ticks, foot, spacing=12)
        layout.setContentsMargins(24, 16, 24, 18)
        layout.setStretchFactor(sheet, 1)
        self.setLayout(layout)
        self.tabs.setVisible(len(kinds) > 1)
        self.resize(min(940, parent.width() - 60), parent.height() - 70)
        for changed in (self.identified.toggled, self.as_recorded.toggled, self.transcript.toggled):
            changed.connect(self._refresh)
        self.tabs.currentChanged.connect(self._refresh)
        self.finished.connect(self._stop)

    def open_at(self, suffix: str) -> None:
        self.tabs.setCurrentIndex(self._suffixes.index(suffix))
        self._refresh()
        self.open()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        """The document can be read through wherever the focus is."""
        if action := _SCROLLS.get(event.key()):
            view = self.table if self.table.isVisible() else self._pdf_view
            view.verticalScrollBar().triggerAction(action)
        else:
            super().keyPressEvent(event)

    def _request(self) -> Request:
        """A tick box that is hidden has no say."""
        ticks = (self.identified, self.as_recorded, self.transcript)
        ticked = (tick.isChecked() and not tick.isHidden() for tick in ticks)
        return Request(self._suffixes[self.tabs.currentIndex()], *ticked)

    def _stop(self) -> None:
        if self._making:
            self._making.cancel()

    def _refresh(self) -> None:
        suffix = self._suffixes[self.tabs.currentIndex()]
        self.as_recorded.setVisible(suffix == ".pdf")
        self.transcript.setVisible(suffix in (".vtt", ".srt"))
        request, make = self._request(), self._make
        left_out = f"Left out: {LEFT_OUT}. Other names in the text are not found, so read it through."
        self._caution.setText(
            "This may say whose operation it was, and who did it." if request.identified else left_out
        )
        self._stop()
        if request in self._made:
            self._show(self._made[request])
            return

        def done(made: _Made) -> None:
            self._made[request] = made
            self._show(made)

        def progress(now: Progress) -> None:
            self._tell(f"Preparing the preview\u2026\n{now.text}")

        checks = request.suffix == ".pdf" and not request.as_recorded
        self._tell("Preparing the preview\u2026" + "\nAny stills are checked first, which takes a while." * checks)
        self._making = self._tasks.run(
            Lane.COMPARE,
            lambda task: _laid_out(make(request, task), suffix),
            done,
            failed=self._tell,
            progress=progress,
        )

    def _tell(self, message: str) -> None:
        self.document = b""
        self.message.setText(message)
        self._pages.setCurrentWidget(self.message)
        self.save_button.setEnabled(False)

    def _show(self, made: _Made) -> None:
        self.document = made.data
        self.save_button.setEnabled(True)
        if not made.widest:
            self.pdf.close()
            self._pdf_data.close()
            self._pdf_data.setData(made.data)
            self._pdf_data.open(QBuffer.OpenModeFlag.ReadOnly)
            self.pdf.load(self._pdf_data)
            self._pages.setCurrentWidget(self._pdf_view)
            return
        self._rows.beginResetModel()
        self._rows.made = made
        self._rows.endResetModel()
        self.table.horizontalHeader().setVisible(bool(made.header))
        self.table.setShowGrid(bool(made.header))
        for index, text in enumerate(made.widest):
            self.table.setColumnWidth(index, round(self.table.fontMetrics().horizontalAdvance(text) * 1.1) + 22)
        self._pages.setCurrentWidget(self.table)

    def _pick(self) -> None:
        request, document = self._request(), self.document

        def picked(out: Path) -> None:
            self._save(request, document, out)
            self.accept()

        files = f"{request.suffix[1:].upper()} files (*{request.suffix})"
        pick_destination(self, "Save", files, self._stem + request.suffix, picked)


def _table() -> QTableView:
    table = QTableView()
    table.setAccessibleName("Preview")
    table.setWordWrap(False)
    table.setTabKeyNavigation(False)
    table.setSelectionMode(QTableView.SelectionMode.NoSelection)
    table.setHorizontalScrollMode(QTableView.ScrollMode.ScrollPerPixel)
    table.verticalHeader().hide()
    table.verticalHeader().setMinimumSectionSize(22)
    table.verticalHeader().setDefaultSectionSize(22)
    table.horizontalHeader().setDefaultAlignment(Qt.AlignmentFlag.AlignLeft)
    return table


def _laid_out(data: bytes, suffix: str) -> _Made:
    if suffix == ".pdf":
        return _Made(data)
    text = data.decode("utf-8-sig")
    if suffix != ".csv":
        lines = text.splitlines()
        return _Made(data, (), [[line] for line in lines], [max(lines, key=len, default="")[:4000]])
    header, *rows = csv.reader(io.StringIO(text, newline=""))
    return _Made(data, header, rows, [max(cells, key=len)[:_WIDEST_CELL] for cells in zip(header, *rows, strict=True)])
