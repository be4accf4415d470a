"""Each case's phases as a strip of colour, read in the background for only the cases that are drawn."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

from PySide6.QtCore import QObject, QRectF, Qt, QTimer, Signal
from PySide6.QtGui import QBrush, QColor, QPainter

from scrubline.domain.case import Case
from scrubline.domain.episodes import Episode
from scrubline.domain.procedure import find_procedure
from scrubline.domain.spans import OriginKind
from scrubline_desktop import theme
from scrubline_desktop.tasks import Lane
from scrubline_desktop.workspace import Workspace

_MOST_AT_ONCE = 80
"""Scrolling fast asks for many more. The latest are the ones in view."""


class Band(NamedTuple):
    episode: Episode
    colour: QColor


class Strips(QObject):
    read = Signal()

    def __init__(self, workspace: Workspace, parent: QObject) -> None:
        super().__init__(parent)
        self._workspace = workspace
        self._bands: dict[str, list[Band]] = {}
        self._asked: set[str] = set()
        """Since the library last changed. An older strip is drawn until the new one has come."""
        self._wanted: dict[str, Case] = {}
        self._reading = False
        workspace.state.library_changed.connect(self._expire)

    def bands(self, case: Case) -> list[Band]:
        if case.id not in self._asked:
            if not self._wanted:
                QTimer.singleShot(0, self, self._read)
            self._wanted.pop(case.id, None)
            self._wanted[case.id] = case
        return self._bands.get(case.id, [])

    def paint(self, painter: QPainter, box: QRectF, case: Case) -> None:
        painter.save()
        painter.setRenderHint(QPainter.RenderHint.Antialiasing, False)
        middle = box.center().y()
        painter.fillRect(QRectF(box.left(), middle - 1, box.width(), 2), QColor(theme.colours().line))
        scale = box.width() / max(1, case.duration_us)
        for episode, colour in self.bands(case):
            left, right = (round(box.left() + scale * time_us) for time_us in episode.range)
            piece = QRectF(left, box.top(), max(1, right - left - 1), box.height())
            paint_band(painter, piece, colour, guessed=episode.origin == OriginKind.MODEL)
        painter.restore()

    def _expire(self) -> None:
        self._asked.clear()
        self.read.emit()

    def _read(self) -> None:
        if self._reading or not self._wanted:
            return
        cases, self._wanted = list(self._wanted.values())[-_MOST_AT_ONCE:], {}
        self._asked.update(case.id for case in cases)
        self._reading = True
        self._workspace.tasks.run(Lane.STRIPS, lambda _: self._coloured(cases), self._bands.update, ended=self._ended)

    def _ended(self) -> None:
        self._reading = False
        self._read()
        self.read.emit()

    def _coloured(self, cases: Sequence[Case]) -> dict[str, list[Band]]:
        library = self._workspace.library
        strips, bands = library.phase_strips([case.id for case in cases]), {}
        for case in cases:
            procedure = find_procedure(case.procedure, library.packs())
            bands[case.id] = [Band(one, theme.label_colour(one.entry.label, procedure)) for one in strips[case.id]]
        return bands


def paint_band(painter: QPainter, box: QRectF, colour: QColor, *, guessed: bool) -> None:
    """A guess differs in texture, and not in hue alone."""
    if guessed:
        painter.fillRect(box, QColor(theme.colours().base))
        painter.fillRect(box, theme.faded(colour, 0.35))
    painter.fillRect(box, QBrush(colour, Qt.BrushStyle.BDiagPattern if guessed else Qt.BrushStyle.SolidPattern))
