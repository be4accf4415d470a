"""What Scrubline makes of other tools' labels, shown before anything is imported."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import NamedTuple

from PySide6.QtCore import Qt, QTimer
from PySide6.QtWidgets import QComboBox, QLineEdit, QStackedWidget, QTreeWidget, QTreeWidgetItem, QWidget

from scrubline.domain.captions import counted
from scrubline.domain.case import Case
from scrubline.domain.intervals import SECOND, clock
from scrubline.domain.procedure import find_procedure
from scrubline.domain.spans import Track
from scrubline.formats.labels import parse_rate
from scrubline.library import Library
from scrubline.library.import_preview import ImportPreview, Incoming
from scrubline_desktop.intake.label_strip import LabelStrip, StripRow, strip_rows
from scrubline_desktop.state import Page
from scrubline_desktop.tasks import Lane, Task
from scrubline_desktop.widgets.basics import DOT, Line, Text, column, frame, plain_tip, row
from scrubline_desktop.widgets.controls import labelled
from scrubline_desktop.widgets.dialogs import CANCEL, Choice, Dialog
from scrubline_desktop.workspace import Workspace

IMPORT = "Import"
_FIRST_ROWS, _MOST_WARNINGS, _TYPING_MS = 100, 3, 300
_TRACKS = [track for track in Track if track != Track.SCENES]


class Options(NamedTuple):
    case: Case | None
    fps: float | None
    track: Track | None


class _Shown(NamedTuple):
    preview: ImportPreview
    strips: list[list[StripRow]]


class ImportDialog(Dialog):
    """Only what has been shown can be imported."""

    def __init__(
        self, window: QWidget, workspace: Workspace, paths: Sequence[Path], chosen: Callable[[Options], object]
    ) -> None:
        self.summary, self.message = Line("", "muted"), Text("", "muted", wrap=True, centred=True)
        self.target, self.track, self.cases, self.fps = QComboBox(), QComboBox(), QComboBox(), QLineEdit()
        self.strip, self.rows, self.warnings = LabelStrip(), _rows_view(), Text("", "warning", wrap=True)
        self._fields = {
            field: frame(labelled(title, field))
            for title, field in (
                ("Show", self.cases),
                ("Into", self.target),
                ("Track", self.track),
                ("Frames a second", self.fps),
            )
        }
        fields, self._pages = row(*self._fields.values(), None, spacing=12), QStackedWidget()
        self._pages.addWidget(frame(column(self.message, margins=(40, 20, 40, 20)), "sheet"))
        self._pages.addWidget(frame(column(self.strip, self.rows, spacing=6)))
        super().__init__(
            window,
            "Import these labels?",
            [self.summary, fields, self._pages, self.warnings],
            CANCEL,
            Choice(IMPORT, lambda: chosen(self._options()), "primary"),
        )
        state = workspace.state
        self._workspace, self._paths, self._open_case = workspace, paths, state.case
        self._may_prefer_open_case = state.page == Page.REVIEW
        self._reading: Task | None = None
        self._shown: _Shown | None = None
        self._lay_out()
        self.resize(min(860, window.width() - 60), min(620, window.height() - 60))

        self._typing = QTimer(self, interval=_TYPING_MS, singleShot=True)
        self._typing.timeout.connect(self._read)
        self.fps.textEdited.connect(self._typed)
        self.target.activated.connect(self._read)
        self.track.activated.connect(self._read)
        self.cases.currentIndexChanged.connect(self._show_case)
        self.finished.connect(self._stop)
        self._tell("Reading\u2026")
        self._read()

    def _lay_out(self) -> None:
        for field, holder in self._fields.items():
            field.setFixedWidth({self.fps: 120, self.track: 130}.get(field, 260))
            holder.hide()
        for chooser in (self.cases, self.target, self.track):
            chooser.setObjectName("chooser")
        self.fps.setPlaceholderText("Such as 25")
        self.track.addItems(["Automatic", *(track.capitalize() for track in _TRACKS)])
        self.target.addItems(["", *([f"The open case: {self._open_case.name}"] if self._open_case else [])])
        self.summary.setText(self._files())
        self.warnings.hide()

    def _files(self) -> str:
        return self._paths[0].name if len(self._paths) == 1 else f"{len(self._paths):,} files"

    def _options(self) -> Options:
        track = self.track.currentIndex()
        return Options(
            self._open_case if self.target.currentIndex() else None,
            parse_rate(self.fps.text()) if self.fps.text().strip() else None,
            _TRACKS[track - 1] if track else None,
        )

    def _stop(self) -> None:
        self._typing.stop()
        self.buttons[IMPORT].setEnabled(False)
        if self._reading:
            self._reading.cancel()

    def _typed(self) -> None:
        self._stop()
        self._typing.start()

    def _read(self) -> None:
        self._stop()
        try:
            options = self._options()
        except ValueError as error:
            self._tell(f"{error}.")
            return
        library, paths = self._workspace.library, self._paths
        self._reading = self._workspace.tasks.run(
            Lane.COMPARE, lambda _: _previewed(library, paths, options), self._show, failed=self._tell
        )

    def _tell(self, message: str) -> None:
        self.message.setText(message)
        self._pages.setCurrentIndex(0)
        self.warnings.hide()

    def _show(self, shown: _Shown) -> None:
        preview, cases = shown.preview, shown.preview.cases
        if preview.takes_fps:
            self._fields[self.fps].show()
            self.fps.setPlaceholderText(f"{preview.fps:g}" if preview.fps else self.fps.placeholderText())
        if preview.question:
            self._tell(f"{preview.question}.\nEnter the frame rate above to see its labels.")
            self.fps.setFocus()
            return
        targets = {one.outcome.case.id: one.outcome for one in reversed(cases)}
        if not self.target.currentIndex():
            first = cases[0].outcome
            self.target.setItemText(0, f"{'A new case' if first.is_new else 'Its case'}: {first.case.name}")
            self._fields[self.target].setVisible(len(targets) == 1)
            if len(targets) == 1 and self._prefers_open_case(cases):
                self.target.setCurrentIndex(1)
                self._read()
                return
        self._fields[self.track].setVisible(any(one.takes_track for one in cases))
        self._fields[self.cases].setVisible(len(cases) > 1)
        formats = ", ".join(dict.fromkeys(one.format for one in cases))
        counts = [counted(len(targets), "case")] * (len(targets) > 1) + [
            counted(sum(len(one.spans) for one in cases), "span")
        ]
        self.summary.setText(DOT.join([self._files(), formats, *counts]))
        warnings = [warning for one in cases for warning in one.outcome.warnings]
        more = [f"\u2026 and {len(warnings) - _MOST_WARNINGS:,} more."] * (len(warnings) > _MOST_WARNINGS)
        self.warnings.setText("\n".join([one[:300] for one in warnings[:_MOST_WARNINGS]] + more))
        self.warnings.setToolTip(plain_tip(*warnings[:30]) if more else "")
        self.warnings.setVisible(bool(warnings))
        self._shown, current = shown, max(0, self.cases.currentIndex())
        self.cases.clear()
        self.cases.addItems([one.path.name if len(targets) == 1 else _titled(one) for one in cases])
        self.cases.setCurrentIndex(min(current, len(cases) - 1))
        self._pages.setCurrentIndex(1)
        self.buttons[IMPORT].setEnabled(True)
        if not any(field.hasFocus() for field in self._fields):
            self.buttons[IMPORT].setFocus()

    def _prefers_open_case(self, cases: Sequence[Incoming]) -> bool:
        """At first, for labels that belong to no case or video, and that fit the video being watched."""
        may, self._may_prefer_open_case = self._may_prefer_open_case, False
        own, made = self._open_case, cases[-1].outcome.case
        if not (may and own and own.parts and cases[0].outcome.is_new) or made.parts:
            return False
        return made.duration_us <= own.duration_us + SECOND

    def _show_case(self, index: int) -> None:
        if not self._shown or index < 0:
            return
        incoming = self._shown.preview.cases[index]
        self.strip.show_rows(self._shown.strips[index], incoming.outcome.case.duration_us)
        self.rows.clear()
        for span in incoming.spans[:_FIRST_ROWS]:
            times = (f"{clock(time_us)}.{time_us % SECOND // 1000:03}" for time_us in span.range)
            QTreeWidgetItem(self.rows, [*times, span.track.capitalize(), " ".join(span.entry.text.split())])
        if (left := len(incoming.spans) - _FIRST_ROWS) > 0:
            QTreeWidgetItem(self.rows, ["", "", "", f"\u2026 and {left:,} more"]).setDisabled(True)


def _previewed(library: Library, paths: Sequence[Path], options: Options) -> _Shown:
    preview = library.preview_import(paths, options.case, fps=options.fps, track=options.track)
    cases = [(one.spans, one.outcome.case) for one in preview.cases]
    packs = library.packs()
    return _Shown(
        preview, [strip_rows(own, find_procedure(case.procedure, packs), case.duration_us) for own, case in cases]
    )


def _titled(incoming: Incoming) -> str:
    return f"{incoming.outcome.case.name} ({'new' if incoming.outcome.is_new else 'updated'})"


def _rows_view() -> QTreeWidget:
    view = QTreeWidget()
    view.setObjectName("incoming")
    view.setAccessibleName("The first labels")
    view.setHeaderLabels(["Start", "End", "Track", "Label"])
    view.setRootIsDecorated(False)
    view.setUniformRowHeights(True)
    view.setSelectionMode(QTreeWidget.SelectionMode.NoSelection)
    view.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
    view.header().setDefaultSectionSize(110)
    return view
