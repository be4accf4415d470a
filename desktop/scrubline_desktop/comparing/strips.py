"""Two cases' phases on one scale of time, with bands between those that correspond."""

from __future__ import annotations

from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QMouseEvent, QPainter, QPainterPath, QPaintEvent, QPen
from PySide6.QtWidgets import QWidget

from scrubline.domain.alignment import Link, stage_at
from scrubline.domain.captions import sentence_case
from scrubline.domain.intervals import clock, clocks
from scrubline.domain.ruler import ruler_step_us
from scrubline.domain.spans import OriginKind
from scrubline_desktop import theme
from scrubline_desktop.comparing.pairing import Pair, Pairing, Side
from scrubline_desktop.state import ViewState
from scrubline_desktop.timeline.painting import draw_block
from scrubline_desktop.widgets.painting import show_tip, write

_GUTTER, _MARGIN, _STRIP, _BAND, _RULER = 132, 6, 28, 38, 22
_TOPS = (_MARGIN, _MARGIN + _STRIP + _BAND)


class Strips(QWidget):
    def __init__(self, state: ViewState, pairing: Pairing) -> None:
        super().__init__()
        self._state, self._pairing = state, pairing
        self.setAccessibleName("The phases of both cases")
        self.setFixedHeight(_TOPS[1] + _STRIP + _RULER)
        self.setMouseTracking(True)
        self.setCursor(Qt.CursorShape.PointingHandCursor)
        self._dragged = 0
        self._drawn: object = None
        pairing.changed.connect(self.update)
        pairing.moved.connect(self._follow)

    def point_at(self, side: int, time_us: int) -> QPointF:
        across = (self.width() - _GUTTER - _MARGIN) * time_us / self._length_us()
        return QPointF(_GUTTER + across, _TOPS[side] + _STRIP / 2)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        self._dragged = self._side_at(event)
        self.mouseMoveEvent(event)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        dragging = bool(event.buttons() & Qt.MouseButton.LeftButton)
        number = self._dragged if dragging else self._side_at(event)
        sides = self._pairing.pair.sides if self._pairing.pair else []
        if number >= len(sides):
            return
        time_us = round((event.position().x() - _GUTTER) * self._length_us() / (self.width() - _GUTTER - _MARGIN))
        if dragging:
            seek = self._pairing.seek_second if number else self._state.seek
            seek(max(0, min(time_us, sides[number].case.duration_us - 1)))
        elif stage := stage_at(sides[number].stages, time_us):
            times = f"{clocks(stage.start_us, stage.end_us)}, lasting {clock(stage.end_us - stage.start_us)}"
            guess = OriginKind.MODEL.wording * stage.guessed
            show_tip(self, event.position().toPoint(), (sentence_case(stage.name), times, guess))
        else:
            show_tip(self, event.position().toPoint(), ())

    def paintEvent(self, event: QPaintEvent) -> None:
        if not (pair := self._pairing.pair):
            return
        ink = theme.colours()
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.setFont(theme.font(12))
            for link in pair.links:
                self._draw_band(painter, pair, link)
            for number, side in enumerate(pair.sides):
                self._draw_strip(painter, number, side)
            painter.setFont(theme.font(11, even_digits=True))
            for time_us in range(0, self._length_us(), ruler_step_us(self._length_us(), max(1, self.width() // 110))):
                if (x := self._x(time_us)) < self.width() - 50:
                    painter.fillRect(QRectF(x, self.height() - 16, 1, 12), QColor(ink.edge))
                    write(painter, QRectF(x + 4, self.height() - 17, 60, 14), clock(time_us), ink.muted)
            for number, x in self._heads():
                painter.setPen(QPen(QColor(ink.panel), 1))
                painter.setBrush(QColor(ink.text))
                painter.drawRoundedRect(QRectF(x - 2, _TOPS[number] - 4, 4, _STRIP + 8), 2, 2)

    def _draw_strip(self, painter: QPainter, number: int, side: Side) -> None:
        ink, top = theme.colours(), _TOPS[number]
        write(painter, QRectF(0, top, _GUTTER - 12, _STRIP), side.case.name, ink.muted)
        whole = QRectF(_GUTTER, top, self._x(side.case.duration_us) - _GUTTER, _STRIP)
        draw_block(painter, whole, QColor(ink.raised), False)
        if not side.stages:
            write(painter, whole.adjusted(10, 0, 0, 0), "No phases", ink.muted)
        for stage in side.stages:
            left = self._x(stage.start_us)
            box = QRectF(left, top, max(1.0, self._x(stage.end_us) - left - 1), _STRIP)
            on_block = draw_block(painter, box, theme.label_colour(stage.name, side.procedure), stage.guessed)
            if box.width() > 56:
                write(painter, box.adjusted(7, 0, -4, 0), sentence_case(stage.name), on_block)

    def _draw_band(self, painter: QPainter, pair: Pair, link: Link) -> None:
        top, bottom = _TOPS[0] + _STRIP + 1, _TOPS[1] - 1
        middle = (top + bottom) / 2
        (a, b), (c, d) = map(self._x, link.first), map(self._x, link.second)
        band = QPainterPath(QPointF(a, top))
        band.cubicTo(a, middle, c, middle, c, bottom)
        band.lineTo(d, bottom)
        band.cubicTo(d, middle, b, middle, b, top)
        colour = theme.label_colour(link.name, pair.first.procedure) if link.name else QColor(theme.colours().edge)
        painter.fillPath(band, theme.faded(colour, 0.55 if link == self._pairing.link else 0.2))

    def _heads(self) -> list[tuple[int, int]]:
        times_us = enumerate((self._state.playhead_us, self._pairing.second_us))
        return [(number, round(self._x(time_us))) for number, time_us in times_us if time_us is not None]

    def _follow(self) -> None:
        if (drawn := (self._heads(), self._pairing.link)) != self._drawn:
            self._drawn = drawn
            self.update()

    def _side_at(self, event: QMouseEvent) -> int:
        return int(event.position().y() > _TOPS[1] - _BAND / 2)

    def _length_us(self) -> int:
        return max([1, *(side.case.duration_us for side in (self._pairing.pair.sides if self._pairing.pair else []))])

    def _x(self, time_us: int) -> float:
        return self.point_at(0, time_us).x()
