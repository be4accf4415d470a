"""The open case against the library, and the trend over cases."""

from __future__ import annotations

from dataclasses import dataclass

from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QPushButton, QSizePolicy, QStackedWidget, QWidget

from scrubline.domain.captions import sentence_case
from scrubline.domain.case import Case
from scrubline.domain.procedure import Procedure, find_procedure
from scrubline.domain.spans import Track, fold
from scrubline.domain.statistics import TIMED_TRACKS, Comparison, TrendPoint, count_cases, running_median
from scrubline.library import Library
from scrubline_desktop.comparing.bars import Bars
from scrubline_desktop.comparing.trend import Trend
from scrubline_desktop.state import Page
from scrubline_desktop.tasks import Lane, Task
from scrubline_desktop.widgets.basics import Glyph, Item, Line, Text, button, column, frame, row, scrolling
from scrubline_desktop.widgets.controls import Chooser
from scrubline_desktop.workspace import Workspace

_NOUNS = {Track.PHASES: "phase", Track.STEPS: "step", Track.ACTIONS: "instrument"}


@dataclass(frozen=True)
class _Figures:
    case: Case
    procedure: Procedure
    comparison: Comparison
    surgeons: list[str]
    surgeon: str | None
    name: str | None
    points: list[TrendPoint]
    medians: list[float]


class Card(QWidget):
    """A chart under its heading, or why there is none."""

    def __init__(self, chart: QWidget, *beside: Item) -> None:
        super().__init__()
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
        self.heading, self.note = Line(style="heading"), Text("", "small", wrap=True)
        self.heading.setMinimumHeight(32)
        self.empty = Text("", "muted", wrap=True, centred=True)
        self._pages = QStackedWidget()
        self._pages.addWidget(
            frame(column(None, Glyph("chart", "faint", 36), self.empty, None, margins=(40, 0, 40, 0)))
        )
        self._pages.addWidget(chart)
        inside = column(row(self.heading, None, *beside), self._pages, self.note, margins=(16, 12, 16, 14), grows=1)
        self.setLayout(column(frame(inside, "chart")))

    def tell(self, heading: str, notes: list[str], empty: str) -> None:
        self.heading.setText(heading)
        self.note.setText("" if empty else " ".join(filter(None, notes)))
        self.empty.setText(empty)
        self._pages.setCurrentIndex(not empty)


class Charts(QWidget):
    def __init__(self, workspace: Workspace) -> None:
        super().__init__()
        self._workspace, self._state = workspace, workspace.state
        self.surgeon: str | None = None
        self._track: Track | None = None
        self._name: str | None = None
        self._names: list[str | None] = []
        self._surgeons: list[str | None] = []
        self._reading: Task | None = None
        self.tracks = {track: self._track_button(track) for track in TIMED_TRACKS}
        self.surgeons = Chooser("Compare with one surgeon\u2019s cases", self._choose_surgeon)
        self.names = Chooser("What the trend shows", lambda index: self._choose_name(self._names[index]), 24)
        self.bars, self.trend = Bars(), Trend()
        self._scroller = scrolling(self.bars)
        self.bars.setAutoFillBackground(False)
        self.against, self.over_time = Card(self._scroller), Card(self.trend, self.names)
        self._case = Line(style="heading")
        segments = frame(row(*self.tracks.values(), spacing=2, margins=(3, 3, 3, 3)), "tracks")
        cards = row(self.against, self.over_time, spacing=16)
        layout = column(row(self._case, None, segments, self.surgeons, spacing=12), cards, spacing=12)
        layout.setContentsMargins(20, 14, 20, 18)
        layout.setStretchFactor(cards, 1)
        self.setLayout(layout)
        self.bars.chosen.connect(self._choose_name)
        self.trend.opened.connect(self._open)
        self._state.case_changed.connect(self._read)
        self._state.library_changed.connect(self._read)

    def showEvent(self, event: QShowEvent) -> None:
        self._read()

    def _track_button(self, track: Track) -> QPushButton:
        def choose() -> None:
            self._track, self._name = track, None
            self._read()

        made = button(f"{_NOUNS[track].capitalize()}s", choose, "segment")
        made.setCheckable(True)
        made.setAutoExclusive(True)
        return made

    def _choose_surgeon(self, index: int) -> None:
        self.surgeon = self._surgeons[index]
        self._read()

    def _choose_name(self, name: str | None) -> None:
        self._name = name
        self._read()

    def _open(self, case_id: str) -> None:
        if case_id in self._state.cases:
            self._state.open_case(case_id)
            self._state.show_page(Page.REVIEW)

    def _read(self) -> None:
        if self._reading:
            self._reading.cancel()
        if self.isVisible() and (case := self._state.case):
            asked = (self._workspace.library, case, self._track, self._name, self.surgeon)
            self._reading = self._workspace.tasks.run(Lane.COMPARE, lambda _: _figures(*asked), self._show)

    def _show(self, shown: _Figures) -> None:
        comparison, noun = shown.comparison, _NOUNS[shown.comparison.track]
        self._case.setText(shown.case.name)
        self.tracks[comparison.track].setChecked(True)
        self.surgeon, self._surgeons = shown.surgeon, [None, *shown.surgeons]
        self.surgeons.offer(["All surgeons", *shown.surgeons], self._surgeons.index(shown.surgeon))
        self.surgeons.setVisible(bool(shown.surgeons))
        self._names = _trend_names(comparison)
        titles = [sentence_case(name or f"first to last {noun}") for name in self._names]
        self.names.offer(titles, self._names.index(shown.name) if self._names else -1)
        self.names.setVisible(bool(comparison.figures))
        self.bars.present(comparison, shown.procedure, shown.name)
        if shown.name:
            chosen = [figure.name for figure in comparison.figures].index(shown.name)
            self._scroller.ensureVisible(0, int(self.bars.row_box(chosen).center().y()), 0, 30)
        self.trend.present(shown.points, shown.medians, shown.case.id)
        self.against.tell(*_about_bars(shown, noun))
        self.over_time.tell(*_about_trend(shown, noun))


def _figures(library: Library, case: Case, track: Track | None, name: str | None, surgeon: str | None) -> _Figures:
    """With no `track`, the first that the case has. A name or surgeon that no longer applies is dropped."""
    surgeons = {fold(peer.surgeon): peer.surgeon for peer in library.peers(case) if peer.surgeon}
    surgeon = surgeons.get(fold(surgeon or ""))
    labelled = (one for one in TIMED_TRACKS if any(figure.own for figure in library.compare(case, one).figures))
    track = track or next(labelled, Track.PHASES)
    comparison = library.compare(case, track, surgeon)
    names = _trend_names(comparison)
    name = name if name in names else next(iter(names), None)
    points = library.trend(case, track, name, surgeon) if names else []
    medians = running_median([point.time_us for point in points if point.day or not points[0].day])
    procedure = find_procedure(case.procedure, library.packs())
    return _Figures(case, procedure, comparison, sorted(surgeons.values()), surgeon, name, points, medians)


def _trend_names(comparison: Comparison) -> list[str | None]:
    names: list[str | None] = [figure.name for figure in comparison.figures]
    return names if comparison.track == Track.ACTIONS else [None, *names]


def _about_bars(shown: _Figures, noun: str) -> tuple[str, list[str], str]:
    comparison = shown.comparison
    heading = f"Against {count_cases(comparison.others, 'other ')}" if comparison.others else "This case"
    key = "The bar is this case. The ring and line are the median and middle half of the other cases that have it."
    if not comparison.others:
        key = _why_alone(shown, noun)
    own = "" if any(figure.own for figure in comparison.figures) else f"This case has no {noun} labels."
    in_view = "Times are time in view, with overlaps counted once." if comparison.track == Track.ACTIONS else ""
    empty = "" if comparison.figures else f"This case has no {noun} labels yet. Analyse it, label it or import labels."
    return heading, [own, key, in_view, *comparison.caveats], empty


def _about_trend(shown: _Figures, noun: str) -> tuple[str, list[str], str]:
    points = shown.points
    undated = sum(point.day is None for point in points)
    order = "By date." if not undated else "In the order added."
    if 0 < undated < len(points):
        order = f"By date; after the dashed line, {count_cases(undated)} without a clear date, in the order added."
    hollow = "Hollow points rest on a model\u2019s guesses." if any(point.guessed for point in points) else ""
    line = "The line is the running median." if shown.medians else ""
    if len(points) < 2:
        lonely = _why_alone(shown, noun) if not shown.comparison.others else "Fewer than two cases have this."
        return "Trend", [], lonely
    return f"Trend over {count_cases(len(points))}", [order, line, hollow, "Click a point to open its case."], ""


def _why_alone(shown: _Figures, noun: str) -> str:
    if not shown.case.procedure:
        return "Set this case\u2019s procedure to compare it with others."
    return f"No other case of this procedure{' by this surgeon' if shown.surgeon else ''} has whole {noun} labels yet."
