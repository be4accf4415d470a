"""The ruler, the rows and the playhead: where each thing is, and painting them."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace

from PySide6.QtCore import QPointF, QRect, QRectF, Qt
from PySide6.QtGui import QColor, QPainter, QPaintEvent, QPen, QResizeEvent
from PySide6.QtWidgets import QScrollBar, QWidget

from scrubline.domain import corrections
from scrubline.domain.spans import Span
from scrubline_desktop import theme
from scrubline_desktop.editing.operations import Editing, Move
from scrubline_desktop.state import ViewState
from scrubline_desktop.timeline import painting
from scrubline_desktop.timeline.painting import Axis
from scrubline_desktop.timeline.rows import Block, Look, Row
from scrubline_desktop.timeline.zoom import Zoom
from scrubline_desktop.widgets.painting import Backdrop, write

LEFT, RIGHT, RULER, GAP = 104, 16, 24, 4
_TALLEST = 216


class Canvas(QWidget):
    def __init__(self, state: ViewState, editing: Editing) -> None:
        super().__init__()
        self._state, self._editing = state, editing
        self.zoom = Zoom(state, self)
        self.rows: list[Row] = []
        self.hover_x: float | None = None
        self._backdrop = Backdrop()
        self._playhead_x = 0
        self.scroller = QScrollBar(Qt.Orientation.Vertical, self)
        self.scroller.setSingleStep(18)
        self.scroller.setCursor(Qt.CursorShape.ArrowCursor)
        self.scroller.hide()
        self.setFixedHeight(RULER + 34 + 2 * GAP)
        for changed in (self.scroller.valueChanged, self.zoom.changed):
            changed.connect(lambda *_: self._redraw())
        for changed in (state.marks_changed, editing.changed):
            changed.connect(self.update)
        state.playhead_moved.connect(self._follow_playhead)

    @property
    def axis(self) -> Axis:
        return Axis(self.zoom.range, LEFT, max(1, self.width() - LEFT - RIGHT))

    def set_rows(self, rows: list[Row]) -> None:
        self.rows = rows
        if rows:  # While the next case's are being read, the height stays, so the picture jumps only once.
            needed = RULER + GAP + sum(row.height + GAP for row in rows)
            self.setFixedHeight(min(_TALLEST, needed))
            self.scroller.setRange(0, needed - self.height())
            self.scroller.setPageStep(self.height() - RULER)
            self.scroller.setVisible(needed > self.height())
        self._redraw()

    def x_at(self, time_us: int) -> float:
        return self.axis.x_at(time_us)

    def time_at(self, x: float) -> int:
        return max(0, min(self._state.last_us + 1, self.axis.time_at(x)))

    def bands(self) -> Iterator[tuple[Row, QRectF]]:
        top = RULER + GAP - self.scroller.value()
        for row in self.rows:
            yield row, QRectF(LEFT, top, self.axis.width, row.height)
            top += row.height + GAP

    def row_at(self, y: float) -> Row | None:
        rows = (row for row, band in self.bands() if band.top() - GAP / 2 <= y < band.bottom() + GAP / 2)
        return next(rows, None) if y >= RULER else None

    def block_at(self, point: QPointF) -> Block | None:
        row, axis = self.row_at(point.y()), self.axis
        if not row or not row.items or point.x() < LEFT - 2:
            return None
        block = row.block(row.nearest(axis.time_at(point.x())))
        left, right = (axis.x_at(time_us) for time_us in block.range)
        return block if left - 2 <= point.x() <= max(right, left + row.least) + 2 else None

    def place_of(self, span: Span) -> tuple[Row, QRectF, int] | None:
        places = ((row, band, index) for row, band in self.bands() if (index := row.index(span)) is not None)
        return next(places, None)

    def reveal(self, span: Span) -> None:
        """Scroll until its row is in view."""
        if found := self.place_of(span):
            hidden = min(0, found[1].top() - RULER - GAP) + max(0, found[1].bottom() + GAP - self.height())
            self.scroller.setValue(self.scroller.value() + round(hidden))

    def resizeEvent(self, event: QResizeEvent) -> None:
        self.scroller.setGeometry(self.width() - 13, RULER, 10, self.height() - RULER)

    def paintEvent(self, event: QPaintEvent) -> None:
        axis, ink = self.axis, theme.colours()
        with QPainter(self) as painter:
            painter.drawPixmap(0, 0, self._backdrop.pixmap(self, self._paint_rows))
            painting.paint_ruler(painter, axis, RULER, self.hover_x)
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            if self.hover_x is not None:
                painting.paint_time_tag(painter, axis, self.hover_x)
                painter.fillRect(QRectF(self.hover_x, RULER - 5, 1, self.height()), theme.faded(ink.text, 0.45))
            painter.setClipRect(QRectF(LEFT - 2, RULER, axis.width + 4, self.height()))
            if self._editing.moving:
                self._paint_move(painter, self._editing.moving)
            elif self._editing.selected:
                self._paint_selection(painter, self._editing.selected)
            painter.setClipRect(QRectF(LEFT - 5, 0, axis.width + 10, self.height()))
            self._paint_marks(painter)
            self._paint_playhead(painter)

    def _redraw(self) -> None:
        self._backdrop.forget()
        self.update()

    def _near_x(self, time_us: int) -> int:
        return round(max(-20, min(self.width() + 20, self.x_at(time_us))))

    def _follow_playhead(self) -> None:
        if (x := self._near_x(self._state.playhead_us)) != self._playhead_x:
            for at in (x, self._playhead_x):
                self.update(QRect(at - 6, 0, 12, self.height()))

    def _paint_rows(self, painter: QPainter) -> None:
        painter.setClipRect(0, RULER, self.width(), self.height())
        for row, band in self.bands():
            if band.bottom() > RULER and band.top() < self.height():
                title = QRectF(16, band.top() - 2, LEFT - 22, band.height() + 4)
                write(painter, title, row.title, theme.colours().muted, font=theme.font(11))
                painting.paint_row(painter, row, band, self.axis)

    def _paint_selection(self, painter: QPainter, span: Span) -> None:
        if found := self.place_of(span):
            self._outline(painter, self.axis.box(span.range, found[1], found[0].least))

    def _paint_move(self, painter: QPainter, move: Move) -> None:
        """The spans as they will be once the boundary is dropped."""
        if not (found := self.place_of(move.span)) or not (timeline := self._state.timeline):
            return
        (row, band, _), axis = found, self.axis
        after = corrections.move_boundary(*move, timeline.spans(move.span.track), timeline.case.duration_us)
        for span in after.taken:
            painter.fillRect(axis.box(span.range, band, row.least), QColor(theme.colours().base))
        for old, new in zip(after.taken, after.put, strict=True):
            block = replace(row.block(row.index(old) or 0), look=Look.LABELLED)
            painting.paint_block(painter, block, axis.box(new.range, band, row.least))
        self._outline(painter, axis.box(after.put[0].range, band, row.least))

    def _outline(self, painter: QPainter, box: QRectF) -> None:
        ink = theme.colours()
        painter.setBrush(Qt.BrushStyle.NoBrush)
        painter.setPen(QPen(QColor(ink.text), 2))
        painter.drawRoundedRect(box.adjusted(-0.5, -1, 0.5, 1), 3, 3)
        if box.width() > 16:
            painter.setPen(QPen(QColor(ink.base), 1))
            painter.setBrush(QColor(ink.text))
            for x in (box.left(), box.right()):
                painter.drawRoundedRect(QRectF(x - 3, box.center().y() - 6, 6, 12), 2, 2)

    def _paint_marks(self, painter: QPainter) -> None:
        if marks := self._state.marks:
            accent, (left, right) = QColor(theme.colours().accent), map(self._near_x, marks)
            painter.fillRect(left, RULER - 6, right - left, self.height(), theme.faded(accent, 0.16))
            painter.fillRect(left, RULER - 6, right - left, 3, accent)
            for x in (left, right):
                painter.fillRect(x - 1, RULER - 6, 2, self.height(), accent)

    def _paint_playhead(self, painter: QPainter) -> None:
        ink = theme.colours()
        x = self._playhead_x = self._near_x(self._state.playhead_us)
        painter.fillRect(QRectF(x - 2, RULER, 4, self.height()), theme.faded(ink.base, 0.55))
        painter.fillRect(QRectF(x - 1, RULER - 4, 2, self.height()), QColor(ink.text))
        painter.setPen(Qt.PenStyle.NoPen)
        painter.setBrush(QColor(ink.text))
        painter.drawEllipse(QPointF(x, RULER - 3), 4.5, 4.5)
