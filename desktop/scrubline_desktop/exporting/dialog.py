"""The dialog that shows what will be saved, before it is."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TypeVar

from PySide6.QtCore import Qt, QTimer
from PySide6.QtGui import QKeyEvent
from PySide6.QtWidgets import QCheckBox, QDialog, QLineEdit, QWidget

from scrubline.analysis.privacy.screening import Screening
from scrubline.domain.collection import Excerpt
from scrubline.domain.intervals import SECOND, clock
from scrubline.domain.spans import Stroke
from scrubline.formats.fields import parse_time
from scrubline.jobs.progress import Progress
from scrubline.library.pictures import NOTHING_LEFT
from scrubline_desktop.exporting.canvas import Canvas
from scrubline_desktop.exporting.preview import Preview
from scrubline_desktop.exporting.transport import Transport
from scrubline_desktop.shell.safekeeping import obey_policy
from scrubline_desktop.tasks import Lane, Task
from scrubline_desktop.widgets.basics import ENTER_KEYS, ProgressLine, Text, button, column, frame, row
from scrubline_desktop.widgets.dialogs import pick_destination
from scrubline_desktop.workspace import Workspace

T = TypeVar("T")

_RETRY_MS = 1000


class ExportDialog(QDialog):
    """`noun` is "still", "clip" or "reel". Save is possible only for the screening that is on show."""

    def __init__(
        self, workspace: Workspace, parent: QWidget, noun: str, excerpts: Sequence[Excerpt], drawing: Sequence[Stroke]
    ) -> None:
        super().__init__(parent)
        self._workspace, self._noun, self._excerpts, self._drawing = workspace, noun, tuple(excerpts), drawing
        self._task: Task | None = None
        self._blind = False
        """The preview could not be read, and what cannot be seen is not saved."""
        self.setWindowTitle(f"Save {noun}")
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.preview = Preview(workspace.tasks, self)
        self.canvas, self.transport = Canvas(self.preview), Transport(self.preview)
        self.start, self.end = (QLineEdit(_exact(time_us)) for time_us in (excerpts[0].start_us, excerpts[0].end_us))
        self.as_recorded, self.with_drawing = QCheckBox("Save as recorded"), QCheckBox("Include the drawing")
        obey_policy(self.as_recorded)
        self.with_drawing.setChecked(True)
        self.findings, self.problem = Text(wrap=True), Text(style="error", wrap=True)
        self.add_box = button("Add a box", self.canvas.add_box, icon="plus")
        self.remove_box = button("Remove", self.canvas.remove_box)
        self.cancel, self.save = button("Cancel", self.reject), button("Save\u2026", self._pick, "primary")
        self._stage, self._progress = Text(style="muted"), ProgressLine()
        self._choices = self._lay_out_choices()
        self._lay_out()

        self.canvas.changed.connect(self._mark)
        self.with_drawing.toggled.connect(self._mark)
        self.as_recorded.toggled.connect(self._check)
        self.preview.failed.connect(self._lose_sight)
        self.preview.shown.connect(self._regain_sight)
        for field in (self.start, self.end):
            field.textEdited.connect(self._withdraw)
            field.editingFinished.connect(self._check)
        self._mark()
        self._check()
        self.canvas.setFocus()

    def done(self, result: int) -> None:
        for field in (self.start, self.end):
            field.blockSignals(True)  # Losing the focus would start another check.
        if self._task:
            self._task.cancel()
        self._task = None
        self.preview.close()
        super().done(result)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() in ENTER_KEYS and self.focusWidget() in (self.start, self.end):
            self.canvas.setFocus()
        elif not self.transport.take_key(event):
            super().keyPressEvent(event)

    def _lay_out_choices(self) -> QWidget:
        def section(title: str, *items: QWidget) -> QWidget:
            return frame(column(Text(title, "heading"), *items))

        self.start.setAccessibleName("From")
        self.end.setAccessibleName("To")
        stretch = section("Stretch", frame(row(self.start, Text("to", "muted"), self.end)))
        how = "Drag over anything else that could identify someone. Arrows move a box; Shift resizes it."
        more = section("Mask more", Text(how, "small", wrap=True), frame(row(self.add_box, self.remove_box, None)))
        risk = Text("Nothing is cropped, hidden or checked, so names and faces may show.", "small", wrap=True)
        found = section("What was found", self.findings, self.problem)
        choices = frame(
            column(stretch, found, more, self.with_drawing, None, column(self.as_recorded, risk, spacing=4), spacing=18)
        )
        choices.setFixedWidth(260)
        stretch.setVisible(self._noun == "clip")
        self.with_drawing.setVisible(bool(self._drawing))
        return choices

    def _lay_out(self) -> None:
        stage = column(self.canvas, self.transport)
        stage.setStretch(0, 1)
        self._progress.setFixedWidth(140)
        foot = row(self._progress, self._stage, None, self.cancel, self.save, spacing=10)
        title = Text(self.windowTitle(), "title")
        layout = column(title, row(stage, self._choices, spacing=20), foot, spacing=14, margins=(24, 20, 24, 20))
        layout.setStretch(1, 1)
        self.setLayout(layout)
        self.transport.setVisible(self._noun != "still")
        self.save.setDefault(True)
        self.resize(1040, 600)

    def _mark(self) -> None:
        self.remove_box.setEnabled(bool(self.canvas.boxes))
        self.preview.set_marks(self.canvas.boxes, self._strokes())

    def _strokes(self) -> Sequence[Stroke]:
        return self._drawing if self.with_drawing.isChecked() else ()

    def _withdraw(self) -> None:
        """What is on show is no longer what was asked for."""
        if self._task:
            self._task.cancel()
        self._task = None
        self._show(None, "Press Enter to preview this stretch")

    def _check(self) -> None:
        if self.sender() in (self.start, self.end) and (self._task or self.preview.screening):
            return
        self._withdraw()
        try:
            excerpts = self._asked()
        except ValueError as error:
            self._complain(f"{error}.")
            return
        as_recorded, library = self.as_recorded.isChecked(), self._workspace.library
        self._show(None, "Checking the picture\u2026")
        self._run(
            lambda task: library.screen(excerpts, as_recorded=as_recorded, report=task.report, cancel=task.cancelled),
            self._show,
            "Checking the picture",
        )

    def _asked(self) -> tuple[Excerpt, ...]:
        if self._noun != "clip":
            return self._excerpts
        start_us, end_us = (parse_time(field.text()) for field in (self.start, self.end))
        return (replace(self._excerpts[0], start_us=start_us, end_us=end_us),)

    def _show(self, screening: Screening | None, message: str = "") -> None:
        self.canvas.message, self._blind = message, False
        self.preview.set_screening(screening)
        self.findings.setText("\n".join(screening.summary()) if screening else "Not checked yet.")
        self.problem.hide()
        self._rest()
        if screening and screening.shows_nothing:
            self._complain(f"{NOTHING_LEFT.capitalize()}. \u201cSave as recorded\u201d saves it unchecked.")

    def _rest(self) -> None:
        screening = self.preview.screening
        self._progress.hide()
        silent = "No metadata is saved." if self._noun == "still" else "No sound or metadata is saved."
        risk = "The picture is not checked" if self.as_recorded.isChecked() else "The check can miss things"
        self._stage.setText(f"{silent} {risk}: look before you share.")
        self.save.setEnabled(bool(screening and not screening.shows_nothing and not self._blind))
        self._choices.setEnabled(True)
        self.canvas.setEnabled(True)

    def _lose_sight(self, cause: str) -> None:
        self._blind = True
        self.save.setEnabled(False)
        self._complain(cause)
        QTimer.singleShot(_RETRY_MS, self, self._mark)  # The drive that holds the file may come back.

    def _regain_sight(self) -> None:
        if self._blind and not self._task:
            self._show(self.preview.screening)

    def _complain(self, cause: str) -> None:
        self.canvas.message = "No preview"
        self.canvas.update()
        self.problem.setText(cause)
        self.problem.show()

    def _run(self, work: Callable[[Task], T], done: Callable[[T], object], stage: str) -> None:
        def progress(now: Progress) -> None:
            self._stage.setText(now.text)
            self._progress.set_fraction(now.fraction)

        def finished(result: T) -> None:
            self._task = None
            done(result)

        def failed(cause: str) -> None:
            self._task = None
            self._rest()
            self._complain(cause)

        self.save.setEnabled(False)
        self._progress.show()
        progress(Progress(stage))
        self._task = self._workspace.tasks.run(Lane.EXPORT, work, finished, failed=failed, progress=progress)

    def _pick(self) -> None:
        is_still = self._noun == "still"
        kinds, suffix = ("Pictures (*.png *.jpg *.jpeg)", "png") if is_still else ("Video (*.mp4)", "mp4")
        time = "" if self._noun == "reel" else f"-{clock(self._asked()[0].start_us).replace(':', '-')}"
        pick_destination(self, self.windowTitle(), kinds, f"{self._noun}{time}.{suffix}", self._write)

    def _write(self, out: Path) -> None:
        library, screening = self._workspace.library, self.preview.screening
        masks, drawing, is_still = self.canvas.boxes, self._strokes(), self._noun == "still"
        if not screening:
            return

        def write(task: Task) -> None:
            if is_still:
                library.save_screened_still(screening, out, masks=masks, drawing=drawing)
            else:
                library.save_screened_video(screening, out, masks=masks, report=task.report, cancel=task.cancelled)

        def saved(_: None) -> None:
            self._workspace.state.notify(f"Saved {out.name}.")
            self.accept()

        self.problem.hide()
        self._choices.setEnabled(False)
        self.canvas.setEnabled(False)
        self._run(write, saved, "Saving")


def _exact(time_us: int) -> str:
    """To the millisecond, which is nearer than a cut needs to keep its first and last frames."""
    rounded_us = round(time_us, -3)
    return clock(rounded_us) + f".{rounded_us % SECOND // 1000:03}".rstrip("0").rstrip(".")
