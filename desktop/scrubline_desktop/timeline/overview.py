"""The whole case in a thin strip, with a window on the part that the timeline has in view."""

from __future__ import annotations

from PySide6.QtCore import QRectF, Qt
from PySide6.QtGui import QColor, QMouseEvent, QPainter, QPaintEvent, QPen
from PySide6.QtWidgets import QSizePolicy, QWidget

from scrubline_desktop import theme
from scrubline_desktop.state import ViewState
from scrubline_desktop.timeline.painting import Axis, paint_row
from scrubline_desktop.timeline.rows import Row
from scrubline_desktop.timeline.zoom import Zoom
from scrubline_desktop.widgets.painting import Backdrop


class Overview(QWidget):
    def __init__(self, state: ViewState, zoom: Zoom) -> None:
        super().__init__()
        self._state, self._zoom = state, zoom
        self._row: Row | None = None
        self._backdrop = Backdrop()
        self._grip_us = self._playhead_x = 0
        self.setFixedHeight(16)
        self.setMinimumWidth(60)
        self.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Fixed)
        self.setAccessibleName("Overview")
        self.setToolTip("The whole case. Drag to move along it; scroll on the timeline to zoom.")
        self.setCursor(Qt.CursorShape.OpenHandCursor)
        zoom.changed.connect(self.update)
        state.playhead_moved.connect(self._follow_playhead)

    @property
    def axis(self) -> Axis:
        return Axis((0, self._zoom.whole_us), 2, self.width() - 4)

    def set_row(self, row: Row | None) -> None:
        self._row = row
        self._backdrop.forget()
        self.update()

    def mousePressEvent(self, event: QMouseEvent) -> None:
        into_us = self.axis.time_at(event.position().x()) - self._zoom.start_us
        self._grip_us = into_us if 0 <= into_us < self._zoom.length_us else self._zoom.length_us // 2
        self.mouseMoveEvent(event)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        self._zoom.show(self.axis.time_at(event.position().x()) - self._grip_us, self._zoom.length_us)

    def paintEvent(self, event: QPaintEvent) -> None:
        ink, axis = theme.colours(), self.axis
        with QPainter(self) as painter:
            painter.drawPixmap(0, 0, self._backdrop.pixmap(self, self._paint_row))
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            window = axis.box(self._zoom.range, QRectF(0, 1.5, 0, 13), 5)
            for beside in (QRectF(0, 0, window.left(), 16), QRectF(window.right(), 0, self.width(), 16)):
                painter.fillRect(beside, theme.faded(ink.panel, 0.55))
            painter.setPen(QPen(QColor(ink.text if self._zoom.length_us < self._zoom.whole_us else ink.edge), 1))
            painter.drawRoundedRect(window, 3, 3)
            self._playhead_x = round(axis.x_at(self._state.playhead_us))
            painter.fillRect(self._playhead_x, 2, 1, 12, QColor(ink.text))

    def _paint_row(self, painter: QPainter) -> None:
        band = QRectF(self.axis.left, 5, self.axis.width, 6)
        painter.fillRect(band, QColor(theme.colours().line))
        if self._row and self._row.items:
            paint_row(painter, self._row, band, self.axis)

    def _follow_playhead(self) -> None:
        if round(self.axis.x_at(self._state.playhead_us)) != self._playhead_x:
            self.update()
