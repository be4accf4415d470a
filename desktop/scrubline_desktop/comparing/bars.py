"""This case's times as bars, each with the other cases' median and middle half."""

from __future__ import annotations

from PySide6.QtCore import QPointF, QRectF, Qt, Signal
from PySide6.QtGui import QColor, QKeyEvent, QMouseEvent, QPainter, QPaintEvent, QPen
from PySide6.QtWidgets import QWidget

from scrubline.domain.captions import sentence_case
from scrubline.domain.intervals import SECOND, clock
from scrubline.domain.procedure import Procedure
from scrubline.domain.spans import OriginKind, Track
from scrubline.domain.statistics import Comparison, Figure, count_cases
from scrubline_desktop import theme
from scrubline_desktop.timeline.painting import draw_block
from scrubline_desktop.widgets.basics import OwnKeys
from scrubline_desktop.widgets.painting import RIGHT, show_tip, write

_HEAD, _ROW, _TALLEST_ROW, _NUMBER, _PAD = 26, 40, 60, 68, 10
_STEPS = {Qt.Key.Key_Up: -1, Qt.Key.Key_Down: 1}


class Bars(QWidget):
    chosen = Signal(str)

    def __init__(self) -> None:
        super().__init__()
        self.setAccessibleName("Times against the other cases")
        self.setMouseTracking(True)
        self.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.setCursor(Qt.CursorShape.PointingHandCursor)
        OwnKeys(self, *_STEPS)
        self.comparison = Comparison(Track.PHASES, (), False, 0, 0, 0)
        self._procedure = Procedure("")
        self._selected = -1

    def present(self, comparison: Comparison, procedure: Procedure, selected: str | None) -> None:
        self.comparison, self._procedure = comparison, procedure
        self._selected = next((at for at, figure in enumerate(comparison.figures) if figure.name == selected), -1)
        self.setAccessibleDescription(". ".join(self._tip(self._selected)))
        self.setMinimumHeight(_HEAD + _ROW * len(comparison.figures))
        self.update()

    def row_box(self, index: int) -> QRectF:
        height = max(_ROW, min(_TALLEST_ROW, (self.height() - _HEAD) // max(1, len(self.comparison.figures))))
        return QRectF(0, _HEAD + index * height, self.width(), height)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() in _STEPS:
            self._choose(self._selected + _STEPS[Qt.Key(event.key())])
        else:
            super().keyPressEvent(event)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        self._choose(self._row_at(event))

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        show_tip(self, event.position().toPoint(), self._tip(self._row_at(event)))

    def paintEvent(self, event: QPaintEvent) -> None:
        ink, figures = theme.colours(), self.comparison.figures
        scale_us = max([SECOND, *(figure.greatest_us for figure in figures)])
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.setFont(theme.font(12))
            for place, title in enumerate(("Cases", "Median", "This case")):
                write(painter, self._cell(QRectF(0, 0, self.width(), _HEAD), place), title, ink.muted, RIGHT)
            painter.setFont(theme.font(even_digits=True))
            for index, figure in enumerate(figures):
                box = self.row_box(index)
                if index == self._selected:
                    painter.setPen(QPen(QColor(ink.text)) if self.hasFocus() else QPen(Qt.PenStyle.NoPen))
                    painter.setBrush(QColor(ink.accent_wash))
                    painter.drawRoundedRect(box.adjusted(1, 1, -1, -1), 6, 6)
                if box.intersects(event.rect()):
                    self._draw_row(painter, box, figure, scale_us)

    def _draw_row(self, painter: QPainter, box: QRectF, figure: Figure, scale_us: int) -> None:
        ink, own, others = theme.colours(), figure.own, figure.others
        left = min(220.0, box.width() * 0.33)
        per_us = (box.width() - left - 3 * _NUMBER - _PAD) / scale_us
        name = QRectF(_PAD, box.top(), left - 2 * _PAD, box.height())
        write(painter, name, sentence_case(figure.name), ink.text if own else ink.muted)
        if own:
            # A hue would seem to tie an instrument to the phase of that hue.
            hued = self.comparison.track != Track.ACTIONS
            colour = theme.label_colour(figure.name, self._procedure) if hued else QColor(ink.passive)
            draw_block(
                painter, QRectF(left, box.center().y() - 12, max(2.0, own.time_us * per_us), 14), colour, own.guessed
            )
        if others:
            y = box.center().y() + 9
            lower, upper = (left + us * per_us for us in (others.lower_quartile_us, others.upper_quartile_us))
            painter.setPen(QPen(QColor(ink.muted), 2, c=Qt.PenCapStyle.RoundCap))
            painter.drawLine(QPointF(lower, y), QPointF(upper, y))
            painter.setPen(QPen(QColor(ink.text), 1.5))
            painter.setBrush(QColor(ink.panel))
            painter.drawEllipse(QPointF(left + others.median_us * per_us, y), 3.5, 3.5)
            write(painter, self._cell(box, 1), clock(others.median_us), ink.muted, RIGHT)
            write(painter, self._cell(box, 0), f"{others.cases:,}", ink.muted, RIGHT)
        write(painter, self._cell(box, 2), self.comparison.own_text(figure), ink.text if own else ink.muted, RIGHT)

    def _cell(self, box: QRectF, place: int) -> QRectF:
        """Counting from the right."""
        return QRectF(box.right() - _PAD - (place + 1) * _NUMBER + 12 * bool(place), box.top(), _NUMBER, box.height())

    def _row_at(self, event: QMouseEvent) -> int:
        return int((event.position().y() - _HEAD) // self.row_box(0).height())

    def _choose(self, index: int) -> None:
        if 0 <= index < len(self.comparison.figures):
            self.chosen.emit(self.comparison.figures[index].name)

    def _tip(self, index: int) -> list[str]:
        if not 0 <= index < len(self.comparison.figures):
            return []
        figure = self.comparison.figures[index]
        guess = f" ({OriginKind.MODEL.wording.lower()})" if figure.own and figure.own.guessed else ""
        lines = [sentence_case(figure.name), f"This case: {self.comparison.own_text(figure)}{guess}"]
        if others := figure.others:
            lines += [
                f"Median: {clock(others.median_us)}",
                others.range_text and f"Middle half: {others.range_text}",
                f"In {others.cases:,} of {count_cases(self.comparison.others, 'other ')}",
                f"{others.guessed:,} of them a model\u2019s guess" if others.guessed else "",
            ]
        return lines
