"""Help > Check this installation: `scrubline doctor` in a dialog."""

from __future__ import annotations

from functools import partial

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QApplication, QGridLayout, QWidget

from scrubline.library.doctor import Finding, examine
from scrubline_desktop.tasks import Lane, Task, Tasks
from scrubline_desktop.widgets.basics import Glyph, ProgressLine, Text, frame
from scrubline_desktop.widgets.dialogs import Choice, Dialog

COPY = "Copy report"


class DoctorDialog(Dialog):
    def __init__(self, parent: QWidget, tasks: Tasks) -> None:
        findings: list[Finding] = []
        status, bar, grid = Text("Starting…", "muted", wrap=True), ProgressLine(), QGridLayout()
        grid.setContentsMargins(0, 0, 0, 0)
        grid.setHorizontalSpacing(12)
        grid.setColumnStretch(2, 1)
        grid.setColumnMinimumWidth(2, 430)
        copy = Choice(COPY, lambda: QApplication.clipboard().setText("\n".join(one.text for one in findings)))
        close = Choice("Close", style="primary")
        super().__init__(parent, "Check this installation", [status, bar, frame(grid)], copy, close)
        self.findings, self.status, self._bar, self._grid = findings, status, bar, grid
        self.buttons[COPY].setEnabled(False)
        task = tasks.run(
            Lane.EVALUATION,
            self._work,
            self._conclude,
            failed=status.setText,
            progress=lambda now: bar.set_fraction(now.fraction),
        )
        self.finished.connect(lambda: task.cancel())

    def _work(self, task: Task) -> None:
        for finding in examine(task.report, task.cancelled):
            task.post(partial(self._add, finding))

    def _add(self, finding: Finding) -> None:
        line = len(self.findings)
        self.findings.append(finding)
        self.status.setText("Checking the hardware, video and each model…")
        mark = Glyph("check", "accent") if finding.passed else Glyph("warning", "error")
        mark.setAccessibleName("Passed" if finding.passed else "Failed")
        for place, cell in enumerate((mark, Text(finding.subject), Text(finding.detail, "muted", wrap=True))):
            self._grid.addWidget(cell, line, place, Qt.AlignmentFlag.AlignTop)
            cell.show()
        self.refit()

    def _conclude(self, _: None) -> None:
        failed = sum(not one.passed for one in self.findings)
        verdict = f"{failed} of the checks failed." if failed else "Every check passed."
        self.status.setText(f"{verdict} The report holds no patient data, so you can send it to IT.")
        self._bar.hide()
        self.buttons[COPY].setEnabled(True)
