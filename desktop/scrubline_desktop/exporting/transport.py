"""Playing and scrubbing the preview, over a strip that shows where something is hidden or masked."""

from __future__ import annotations

from PySide6.QtCore import QRectF, Qt
from PySide6.QtGui import QColor, QKeyEvent, QMouseEvent, QPainter, QPaintEvent
from PySide6.QtWidgets import QSizePolicy, QWidget

from scrubline.analysis.privacy.screening import Found
from scrubline.domain.intervals import SECOND, clock
from scrubline_desktop import theme
from scrubline_desktop.exporting.preview import Preview
from scrubline_desktop.widgets.basics import Text, icon_button, row

_INSET = 6


class Strip(QWidget):
    """Hidden stretches are tall and hatched, and masked ones are a line beneath, so colour is not needed."""

    def __init__(self, preview: Preview) -> None:
        super().__init__()
        self._preview = preview
        self.setFixedHeight(30)
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.setCursor(Qt.CursorShape.PointingHandCursor)
        self.setAccessibleName("Position")
        self.setToolTip("Hatched stretches are hidden. Underlined ones have masks.")
        preview.moved.connect(self.update)

    def paintEvent(self, event: QPaintEvent) -> None:
        ink, screening = theme.colours(), self._preview.screening
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.setPen(Qt.PenStyle.NoPen)
            painter.setBrush(QColor(ink.edge))
            painter.drawRoundedRect(QRectF(_INSET, 13, self.width() - 2 * _INSET, 4), 2, 2)
            if not screening:
                return
            for start_us, end_us in screening.hidden():
                place = self._place(start_us, end_us, 8, 14)
                painter.fillRect(place, QColor(ink.warning))
                painter.fillRect(place, Qt.BrushStyle.BDiagPattern)
            for start_us, end_us in (one for found in Found for one in screening.masked(found)):
                painter.fillRect(self._place(start_us, end_us, 24, 3), QColor(ink.active))
            painter.setBrush(QColor(ink.accent if self.hasFocus() else ink.text))
            painter.drawRoundedRect(QRectF(self._x(self._preview.time_us) - 2, 3, 4, 24), 2, 2)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        self.mouseMoveEvent(event)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        self._preview.seek(round((event.position().x() - _INSET) / (self.width() - 2 * _INSET) * self._preview.last_us))

    def _x(self, time_us: int) -> float:
        return _INSET + (self.width() - 2 * _INSET) * time_us / max(1, self._preview.last_us)

    def _place(self, start_us: int, end_us: int, top: int, height: int) -> QRectF:
        return QRectF(self._x(start_us), top, max(2, self._x(end_us) - self._x(start_us)), height)


class Transport(QWidget):
    def __init__(self, preview: Preview) -> None:
        super().__init__()
        self._preview = preview
        self.play = icon_button("play", "Play or pause  (Space)", preview.toggle)
        self.strip, self._time = Strip(preview), Text(style="muted")
        self._time.setFont(theme.font(even_digits=True))
        self.setLayout(row(self.play, self.strip, self._time))
        self.strip.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Fixed)
        preview.moved.connect(self._show)
        self._show()

    def take_key(self, event: QKeyEvent) -> bool:
        """The review page's keys, where they make sense here."""
        preview = self._preview
        match event.key():
            case Qt.Key.Key_Space | Qt.Key.Key_K:
                preview.toggle()
            case Qt.Key.Key_Comma | Qt.Key.Key_Period:
                preview.step(forwards=event.key() == Qt.Key.Key_Period)
            case Qt.Key.Key_Left | Qt.Key.Key_Right:
                preview.seek(preview.time_us + (SECOND if event.key() == Qt.Key.Key_Right else -SECOND))
            case Qt.Key.Key_Home | Qt.Key.Key_End:
                preview.seek(preview.last_us * (event.key() == Qt.Key.Key_End))
            case _:
                return False
        return True

    def _show(self) -> None:
        preview = self._preview
        self.play.setIcon(theme.icon("pause" if preview.playing else "play"))
        self._time.setText(f"{clock(preview.time_us + 1)} / {clock(preview.last_us + 1)}")
