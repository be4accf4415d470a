"""Freezing a set, and how search does on what was frozen."""

from __future__ import annotations

import math
from collections import Counter

from PySide6.QtWidgets import QLineEdit

from scrubline.domain.annotation import Moment, Query, Split, Version
from scrubline.domain.captions import counted
from scrubline.domain.intervals import clocks
from scrubline.jobs.progress import Progress
from scrubline.library.intake import LONGEST_NAME
from scrubline.library.settling import Searched
from scrubline_desktop.commands.label import LabelCommand
from scrubline_desktop.labelling.files import Files
from scrubline_desktop.labelling.parts import MARGINS, OrEmpty, Rows, View, case_name, one_line, side
from scrubline_desktop.labelling.scores import Scores
from scrubline_desktop.labelling.session import Labelling
from scrubline_desktop.state import Page
from scrubline_desktop.tasks import Lane, Task
from scrubline_desktop.widgets.basics import DOT, Item, Line, ProgressLine, Text, button, column, frame, row, scrolling
from scrubline_desktop.widgets.controls import Chooser, command_button
from scrubline_desktop.widgets.dialogs import CANCEL, Choice, Dialog
from scrubline_desktop.widgets.menus import Actions
from scrubline_desktop.widgets.toasts import hint

_SPLITS = (None, *Split)


class VersionsView(View):
    def __init__(self, labelling: Labelling, files: Files, actions: Actions) -> None:
        super().__init__(labelling)
        self.versions: list[Version] = []
        self.misses: list[Searched] = []
        self._results: dict[tuple[str, Split | None], list[Searched]] = {}
        self._running: Task | None = None
        self.list, self.missed = Rows("Versions", self._show), Rows("Misses", self._show_miss)
        self.freeze = self._key_button("Freeze a version…", "F", self._preview)
        importing = command_button(actions[LabelCommand.IMPORT_QUERIES], "Import a query file…", icon="import")
        left = side(row(Text("Versions", "heading"), margins=(8, 4, 0, 0)), self.list, self.freeze, importing)

        self._name, self.about = Line(style="title"), Line(style="small")
        self.split = Chooser("Split", lambda _: self._show(), 12)
        self.split.offer(["All splits", *(one.capitalize() for one in Split)], 0)
        self.export = self._key_button(
            "Export…", "E", lambda: files.queries(self.version, self._split) if self.version else None
        )
        self.run = self._key_button("Evaluate search", "R", self._evaluate, "primary")
        self.cancel = button("Cancel", lambda: self._running.cancel() if self._running else None)
        self._progress = ProgressLine()
        head = row(column(self._name, self.about, spacing=2), self.split, self.export, self.run, self.cancel, grows=0)
        self.scores, self._heading = Scores(), Text(style="heading")
        self.open_answer = self._key_button("Open the right answer", "A", lambda: self._open(right=True))
        self.open_found = self._key_button("Open what search gave", "S", lambda: self._open(right=False))
        self.missed.itemActivated.connect(lambda _: self._open(right=self.open_answer.isEnabled()))
        self._chart = scrolling(frame(column(self.scores, None, margins=(16, 10, 16, 10)), "chart"))
        misses = row(self._heading, None, self.open_answer, self.open_found)
        self.results = OrEmpty(frame(column(self._chart, misses, self.missed, spacing=10)), "chart")
        body = column(head, self._progress, self.results, spacing=10, margins=MARGINS, grows=2)
        self.pages = OrEmpty(frame(body), "lock")
        self.setLayout(row(left, self.pages, spacing=0))
        self.setFocusProxy(self.list)
        self._clear()

    @property
    def version(self) -> Version | None:
        return self.list.among(self.versions)

    @property
    def _split(self) -> Split | None:
        return _SPLITS[self.split.currentIndex()]

    def _clear(self) -> None:
        self._results = {}
        self._present([])

    def _read(self, set_id: str, person: str) -> Task:
        return self._labelling.read(lambda: self._library.versions(set_id)[::-1], self._present)

    def _present(self, versions: list[Version]) -> None:
        grown, self.versions = len(versions) != len(self.versions), versions
        lines = [
            f"{one.name}\n{counted(len(one.queries), 'query')}{DOT}{one.author}{DOT}{one.at[:10]}" for one in versions
        ]
        self.list.offer(lines, 0 if grown else None)

    def _show(self) -> None:
        for widget in (self._progress, self.cancel, self.run):
            widget.setVisible(bool(self._running) != (widget is self.run))
        if not (version := self.version):
            self.pages.tell("No version yet", "A version keeps the settled queries as they are now, split by case.")
            return
        self._name.setText(version.name)
        self.about.setText(_shares(version) + (f"{DOT}{version.left_out:,} left out" if version.left_out else ""))
        searched = self._results.get((version.id, self._split), [])
        self.misses = [one for one in searched if one.rank > 1]
        self.scores.present(searched)
        self._chart.setFixedHeight(min(300, self.scores.height() + 24))
        self._heading.setText(f"{len(self.misses):,} not answered by the first result")
        self.missed.offer([f"{one_line(one.answered.query)}\n{_miss(one)}" for one in self.misses])
        advice = "Search is asked each query, and its results are held against the answers."
        self.results.tell("" if searched else "Searching…" if self._running else "Not evaluated yet", advice)
        self.pages.tell()

    def _show_miss(self) -> None:
        miss = self.missed.among(self.misses)
        self.open_answer.setEnabled(bool(miss and miss.answered.answers))
        self.open_found.setEnabled(bool(miss and miss.results))

    def _open(self, *, right: bool) -> None:
        miss = self.missed.among(self.misses)
        moments: tuple[Moment, ...] = () if not miss else miss.answered.answers if right else miss.results
        if not moments or moments[0].case_id not in self._state.cases:
            hint(self._state, "That case is no longer in the library.")
            return
        self._labelling.set_writing(None)  # Else Q would attach the miss to some other query.
        self._state.open_case(moments[0].case_id, moments[0].start_us)
        self._state.set_marks(moments[0].range)
        self._state.seek(moments[0].start_us)
        self._state.show_page(Page.REVIEW)

    def _evaluate(self) -> None:
        version, split = self.version, self._split
        if not version:
            return

        def progressed(now: Progress) -> None:
            self._progress.set_fraction(now.fraction)

        def ended() -> None:
            self._running = None
            self._show()

        self._progress.set_fraction(None)
        self._running = self._labelling.workspace.tasks.run(
            Lane.EVALUATION,
            lambda task: self._library.search_version(version, split, task.report),
            lambda searched: self._results.update({(version.id, split): searched}),
            progress=progressed,
            ended=ended,
        )
        self._show()

    def _preview(self) -> None:
        def work() -> tuple[Version, list[tuple[Query, bool]]]:
            version = self._library.version_so_far(set_id)
            ready = {one.query.id for one in version.queries}
            disputed = {item.query.id for item in self._library.items(set_id) if not item.outcome}
            return version, [(one, one.id in disputed) for one in self._library.queries(set_id) if one.id not in ready]

        if self._labelling.query_set:
            set_id = self._labelling.query_set.id
            self._labelling.read(work, lambda found: self._ask(*found))

    def _ask(self, version: Version, left_out: list[tuple[Query, bool]]) -> None:
        name, person = QLineEdit(f"v{len(self.versions) + 1}", maxLength=LONGEST_NAME), self._state.person
        name.setAccessibleName("Name")
        sizes = Counter(case_id for one in version.queries for case_id in one.case_ids)
        cases = [
            DOT.join((split.capitalize(), case_name(self._state, case_id), counted(sizes[case_id], "query")))
            for split in Split
            for case_id, own in version.splits.items()
            if own == split
        ]
        missing = [f"{'In dispute' if disputed else 'No answer yet'}{DOT}{one_line(one)}" for one, disputed in left_out]
        body: list[str | Item] = ["Later labelling does not change it, and a case keeps its split from now on.", name]
        for heading, lines in ((_shares(version), cases), (f"{len(left_out):,} left out", missing)):
            if lines:
                rows = Rows(heading, lambda: None)
                rows.addItems(lines)
                rows.setFixedSize(520, 35 * min(4, len(lines)) + 4)
                body.append(column(Text(heading, "strong"), rows, spacing=4))

        def freeze() -> None:
            chosen = name.text().strip()
            self._labelling.save(lambda: self._library.freeze(version.set_id, chosen, by=person))

        title = f"Freeze {counted(len(version.queries), 'query')}" if version.queries else "No query is ready to freeze"
        dialog = Dialog(self.window(), title, body, CANCEL, Choice("Freeze", freeze, "primary"))
        dialog.buttons["Freeze"].setEnabled(bool(version.queries))
        dialog.open_on(name)


def _shares(version: Version) -> str:
    sizes = Counter(map(version.split_of, version.queries))
    return "Queries: " + ", ".join(f"{sizes[split]:,} {split}" for split in Split)


def _miss(miss: Searched) -> str:
    answers = miss.answered.answers
    right = f"Right: {clocks(*answers[0].range)}" if answers else "Right: no answer"
    gave = f"Search gave {clocks(*miss.results[0].range) if miss.results else 'nothing'}"
    later = f"Found as result {miss.rank:g}" if math.isfinite(miss.rank) else ""
    return DOT.join(filter(None, (miss.answered.query.kind.capitalize(), right, gave, later)))
