"""One time over the cases, in the order in which they were done."""

from __future__ import annotations

from collections.abc import Sequence

from PySide6.QtCore import QEvent, QPointF, QRectF, Qt, Signal
from PySide6.QtGui import QColor, QKeyEvent, QMouseEvent, QPainter, QPaintEvent, QPen
from PySide6.QtWidgets import QSizePolicy, QWidget

from scrubline.domain.intervals import SECOND, clock
from scrubline.domain.ruler import ruler_step_us
from scrubline.domain.spans import OriginKind
from scrubline.domain.statistics import TrendPoint
from scrubline_desktop import theme
from scrubline_desktop.widgets.basics import DOT, ENTER_KEYS, OwnKeys
from scrubline_desktop.widgets.painting import CENTRE, RIGHT, Backdrop, show_tip, write

_REACH = 12
"""How near the pointer must be to a point, in pixels."""
_STEPS = {Qt.Key.Key_Left: -1, Qt.Key.Key_Right: 1}


class Trend(QWidget):
    opened = Signal(str)

    def __init__(self) -> None:
        super().__init__()
        self.setAccessibleName("Trend over cases")
        self.setMouseTracking(True)
        self.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Expanding)
        self.setMinimumSize(240, 160)
        OwnKeys(self, *_STEPS, *ENTER_KEYS)
        self.points: Sequence[TrendPoint] = ()
        self._medians: Sequence[float] = ()
        self._own: int | None = None
        self._pointed: int | None = None
        self._step_us = self._top_us = SECOND
        self._backdrop = Backdrop()

    def present(self, points: Sequence[TrendPoint], medians: Sequence[float], own_id: str) -> None:
        self.points, self._medians, self._pointed = points, medians, None
        self._backdrop.forget()
        self._own = next((index for index, point in enumerate(points) if point.case.id == own_id), None)
        longest_us = max((point.time_us for point in points), default=SECOND)
        self._step_us = ruler_step_us(longest_us, 6)
        self._top_us = (longest_us // self._step_us + 1) * self._step_us
        self.update()

    def point_at(self, index: int) -> QPointF:
        return self._place(self._plot(), index, self.points[index].time_us)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() in _STEPS and self.points:
            start = (self._own or 0) if self._pointed is None else self._pointed
            self._point_to(max(0, min(len(self.points) - 1, start + _STEPS[Qt.Key(event.key())])))
        elif event.key() in ENTER_KEYS and self._pointed is not None:
            self.opened.emit(self.points[self._pointed].case.id)
        else:
            super().keyPressEvent(event)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        self._point_to(self._nearest(event.position()))

    def mousePressEvent(self, event: QMouseEvent) -> None:
        if event.button() == Qt.MouseButton.LeftButton and (index := self._nearest(event.position())) is not None:
            self.opened.emit(self.points[index].case.id)

    def leaveEvent(self, event: QEvent) -> None:
        self._pointed = None
        self.update()

    def paintEvent(self, event: QPaintEvent) -> None:
        ink = theme.colours()
        with QPainter(self) as painter:
            painter.drawPixmap(0, 0, self._backdrop.pixmap(self, self._draw_points))
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.setPen(QPen(QColor(ink.text), 1.5))
            if self._pointed is not None:
                painter.drawEllipse(self.point_at(self._pointed), 9, 9)
            if self.hasFocus():
                painter.drawRoundedRect(QRectF(self.rect()).adjusted(1, 1, -1, -1), 6, 6)

    def _draw_axes(self, painter: QPainter) -> None:
        ink, plot, count = theme.colours(), self._plot(), len(self.points)
        painter.setFont(theme.font(11, even_digits=True))
        for time_us in range(0, self._top_us + 1, self._step_us):
            y = round(self._place(plot, 0, time_us).y())
            painter.fillRect(QRectF(plot.left(), y, plot.width(), 1), QColor(ink.line if time_us else ink.faint))
            write(painter, QRectF(0, y - 8, plot.left() - 8, 16), clock(time_us), ink.muted, RIGHT)
        for index in range(0, count, 1 + int(count * 96 // plot.width())):
            day, x = self.points[index].day, self._place(plot, index, 0).x()
            title = day.isoformat() if day else f"No. {index + 1:,}"
            if x + 34 < self.width() or not day:
                write(painter, QRectF(x - 46, plot.bottom() + 6, 92, 16), title, ink.muted, CENTRE)
        if 0 < (dated := sum(point.day is not None for point in self.points)) < count:
            x = self._place(plot, dated - 0.5, 0).x()
            painter.setPen(QPen(QColor(ink.faint), 1, Qt.PenStyle.DashLine))
            painter.drawLine(QPointF(x, plot.top()), QPointF(x, plot.bottom()))

    def _draw_points(self, painter: QPainter) -> None:
        ink, plot, count = theme.colours(), self._plot(), len(self.points)
        self._draw_axes(painter)
        crowded = count > plot.width()
        painter.setRenderHint(QPainter.RenderHint.Antialiasing, not crowded)
        size = 4 if crowded else 6 if count > 80 else 9
        places = [self._place(plot, index, point.time_us) for index, point in enumerate(self.points)]
        guessed = [place for place, point in zip(places, self.points, strict=True) if point.guessed]
        for shown, colour, width in (
            (places, ink.edge if crowded else ink.faint, size),
            (guessed, ink.panel, max(2, size - 3)),
        ):
            painter.setPen(
                QPen(QColor(colour), width, c=Qt.PenCapStyle.SquareCap if crowded else Qt.PenCapStyle.RoundCap)
            )
            painter.drawPoints(shown)
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        if self._medians:
            painter.setPen(QPen(QColor(ink.active), 1.5))
            every = 1 + count // 200
            painter.drawPolyline(
                [self._place(plot, at, self._medians[at]) for at in range(0, len(self._medians), every)]
            )
        if self._own is not None:
            at = places[self._own]
            painter.setPen(QPen(QColor(ink.accent), 2.5))
            painter.setBrush(QColor(ink.panel if self.points[self._own].guessed else ink.accent))
            painter.drawPolygon([at + QPointF(*step) for step in ((0, -7), (7, 0), (0, 7), (-7, 0))])
            painter.setFont(theme.font(12))
            left = max(plot.left(), min(at.x() - 30, self.width() - 60))
            tag = QRectF(left, at.y() - 27, 60, 16)
            painter.fillRect(tag, theme.faded(ink.panel, 0.85))
            write(painter, tag, "This case", ink.accent, CENTRE)

    def _plot(self) -> QRectF:
        return QRectF(self.rect()).adjusted(56, 28, -12, -28)

    def _place(self, plot: QRectF, index: float, time_us: float) -> QPointF:
        x = plot.left() + plot.width() * (index + 0.5) / max(1, len(self.points))
        return QPointF(x, plot.bottom() - plot.height() * time_us / self._top_us)

    def _nearest(self, at: QPointF) -> int | None:
        plot, count = self._plot(), len(self.points)
        first, last = (int((at.x() + step - plot.left()) * count / plot.width()) for step in (-_REACH, _REACH))
        near = {
            index: (self.point_at(index) - at).manhattanLength() for index in range(count)[max(0, first) : last + 1]
        }
        return min((index for index in near if near[index] <= _REACH), key=near.__getitem__, default=None)

    def _point_to(self, index: int | None) -> None:
        self._pointed = index
        self.setCursor(Qt.CursorShape.ArrowCursor if index is None else Qt.CursorShape.PointingHandCursor)
        if index is None:
            show_tip(self, self.rect().center(), ())
        else:
            case, _, time_us, guessed = self.points[index]
            guess = OriginKind.MODEL.wording * guessed
            lines = (case.name, clock(time_us), DOT.join(filter(None, (case.date, case.surgeon))), guess)
            self.setAccessibleDescription(", ".join(filter(None, lines)))
            show_tip(self, self.point_at(index).toPoint(), lines)
        self.update()
