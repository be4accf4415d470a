"""How far a procedure's cases are labelled, and what to check next."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QAbstractItemView, QHeaderView, QTableWidget, QTableWidgetItem, QWidget

from scrubline.domain.checks import Check
from scrubline.domain.intervals import clock
from scrubline.domain.statistics import count_cases
from scrubline.domain.teaching import LEAST_CASES, LEAST_COVERED, TAUGHT_TRACKS, LabelledCase, Lesson, teachable
from scrubline.library import Library
from scrubline_desktop.widgets.basics import ENTER_KEYS, Line, OwnKeys, Text, button, column, discard, frame, row

OpenCase = Callable[[str, int], object]
_MOST_CHECKS = 3


@dataclass(frozen=True)
class Standing:
    """All that the page says of one procedure."""

    name: str
    cases: int
    labelled: list[tuple[LabelledCase, list[float]]]
    """With the share of each taught track."""
    ready: int
    """The cases that can test a model."""
    tracks: list[str]
    checks: list[Check]
    lesson: Lesson | None
    last_change: str | None

    @staticmethod
    def read(library: Library, name: str) -> Standing:
        cases = library.labelled_cases(name)
        return Standing(
            name,
            len(library.cases_of(name)),
            [(own, [own.share(track) for track in TAUGHT_TRACKS]) for own in cases],
            max(sum(own.is_fair_test(track) for own in cases) for track in TAUGHT_TRACKS),
            list(teachable(cases)),
            library.suggest_checks(name)[:_MOST_CHECKS],
            library.last_lesson(name),
            library.last_procedure_change(name),
        )

    @property
    def words(self) -> tuple[str, str]:
        if self.tracks:
            learned = " and ".join(self.tracks).replace(" and ", ", ", len(self.tracks) - 2)
            return "Ready to teach", f"It learns {learned} from {count_cases(len(self.labelled), 'labelled ')}."
        needs = f"Teach needs {LEAST_CASES} cases with video that are {LEAST_COVERED:.0%} labelled or confirmed."
        if not self.cases:
            return "No case has this procedure yet", needs
        return f"Label {count_cases(LEAST_CASES - self.ready, 'more ' if self.ready else '')} to teach it", needs


class Readiness(QWidget):
    def __init__(self, open_case: OpenCase) -> None:
        super().__init__()
        self._open_case, self._ids = open_case, list[str]()
        self.checks: QWidget = QWidget()
        self._heading, self._advice = Text(style="heading"), Text(style="muted", wrap=True)
        table = self.table = QTableWidget(0, len(TAUGHT_TRACKS) + 2)
        table.setObjectName("library")
        table.setAccessibleName("Labelled cases")
        table.setHorizontalHeaderLabels(["Case", *(track.capitalize() for track in TAUGHT_TRACKS), "Teach uses it to"])
        table.setEditTriggers(QAbstractItemView.EditTrigger.NoEditTriggers)
        table.setSelectionBehavior(QAbstractItemView.SelectionBehavior.SelectRows)
        table.setSelectionMode(QAbstractItemView.SelectionMode.SingleSelection)
        table.setShowGrid(False)
        table.setTabKeyNavigation(False)
        table.verticalHeader().hide()
        table.verticalHeader().setDefaultSectionSize(34)
        table.horizontalHeader().setDefaultAlignment(Qt.AlignmentFlag.AlignLeft)
        table.horizontalHeader().setHighlightSections(False)
        table.horizontalHeader().setSectionResizeMode(0, QHeaderView.ResizeMode.Stretch)
        table.setColumnWidth(table.columnCount() - 1, 220)
        table.cellActivated.connect(lambda at, _: open_case(self._ids[at], 0))
        OwnKeys(table, Qt.Key.Key_Up, Qt.Key.Key_Down, *ENTER_KEYS)
        self._layout = column(self.checks, self._heading, self._advice, table, None, margins=(20, 14, 20, 12))
        self._layout.setStretchFactor(table, 1000)
        self.setLayout(self._layout)

    def present(self, standing: Standing) -> None:
        checks = frame(column(Text("Check next", "heading"), *map(self._check, standing.checks), margins=(0, 0, 0, 10)))
        self._layout.replaceWidget(self.checks, checks)
        discard(self.checks)
        self.checks = checks
        checks.setVisible(bool(standing.checks))
        self._heading.setText(f"Labelled cases: {len(standing.labelled):,} of {standing.cases:,}")
        self._advice.setText(
            "On Review, press P where a phase starts, or correct the model\u2019s guess and press Shift+C to confirm "
            "it all. Teach never learns from a guess."
            if standing.cases
            else "Drop a recording on the window and choose this procedure for it, or set it from the Case menu."
        )
        self._ids = [own.case.id for own, _ in standing.labelled]
        self.table.setVisible(bool(self._ids))
        self.table.setRowCount(len(self._ids))
        for at, (own, shares) in enumerate(standing.labelled):
            use = "Learn and test" if max(shares) >= LEAST_COVERED else "Learn; too little to test"
            percents = (f"{int(100 * share + 1e-9)}%" if share else "\u2013" for share in shares)
            for place, text in enumerate(
                (own.case.name, *percents, use if own.case.parts else "Learn the order; no video")
            ):
                self.table.setItem(at, place, QTableWidgetItem(text))

    def _check(self, check: Check) -> QWidget:
        time_us = check.span.start_us if check.span else 0
        go = button(
            f"Open at {clock(time_us)}" if time_us else "Open", partial(self._open_case, check.case.id, time_us)
        )
        words = column(Line(check.case.name, "strong"), Line(check.reason, "small"), spacing=1)
        layout = row(words, go, margins=(14, 6, 10, 6), grows=0)
        return frame(layout, "chart")
