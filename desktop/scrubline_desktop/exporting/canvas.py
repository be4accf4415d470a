"""The preview's picture, on which the user draws boxes to mask more."""

from __future__ import annotations

from PySide6.QtCore import QPointF, QRectF, QSizeF, Qt, Signal
from PySide6.QtGui import QColor, QKeyEvent, QMouseEvent, QPainter, QPaintEvent, QPen
from PySide6.QtWidgets import QWidget

from scrubline.media.picture import Box
from scrubline_desktop import theme
from scrubline_desktop.exporting.preview import Preview
from scrubline_desktop.widgets.basics import ERASE_KEYS

_SMALLEST = 4
_NUDGE = 0.01
_ARROWS: dict[int, tuple[int, int]] = {
    Qt.Key.Key_Left: (-1, 0),
    Qt.Key.Key_Right: (1, 0),
    Qt.Key.Key_Up: (0, -1),
    Qt.Key.Key_Down: (0, 1),
}
_FRAME = QRectF(0, 0, 1, 1)


class Canvas(QWidget):
    """Boxes are in fractions of the whole frame, so they stay on their subject when the crop changes."""

    changed = Signal()

    def __init__(self, preview: Preview) -> None:
        super().__init__()
        self._preview = preview
        self._boxes: list[QRectF] = []
        self._drag: tuple[QPointF, QRectF | None] | None = None
        """Where it began, and where the box then was if one is being moved."""
        self.selected: int | None = None
        self.message = ""
        """Shown while there is no picture."""
        self.setMinimumSize(480, 270)
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.setCursor(Qt.CursorShape.CrossCursor)
        self.setAccessibleName("Preview")
        preview.shown.connect(self.update)
        self.changed.connect(self.update)

    @property
    def boxes(self) -> list[Box]:
        inside = (box & _FRAME for box in self._boxes)
        return [(b.left(), b.top(), min(1, b.right()), min(1, b.bottom())) for b in inside if not b.isEmpty()]

    def add_box(self) -> None:
        self._boxes.append(QRectF(0.4, 0.45, 0.2, 0.1).translated(0, len(self._boxes) % 8 * 0.04))
        self._select(len(self._boxes) - 1)
        self.setFocus()

    def remove_box(self) -> None:
        if self._boxes:
            del self._boxes[-1 if self.selected is None else self.selected]
            self._drag = None
            self._select(len(self._boxes) - 1 if self._boxes else None)

    def picture_place(self) -> QRectF:
        picture = self._preview.picture
        size = QSizeF(picture.image.size() if picture else self.size())
        place = QRectF(QPointF(), size.scaled(QSizeF(self.size()), Qt.AspectRatioMode.KeepAspectRatio))
        place.moveCenter(QRectF(self.rect()).center())
        return place

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            painter.setRenderHints(QPainter.RenderHint.SmoothPixmapTransform | QPainter.RenderHint.Antialiasing)
            painter.fillRect(self.rect(), QColor(theme.STAGE))
            picture, cut, words = self._preview.picture, self._preview.cut, self.message
            if picture and cut and self._preview.screening:
                painter.drawImage(self.picture_place(), picture.image)
                is_hidden = any(start <= picture.start_us < end for start, end in self._preview.screening.hidden())
                words = "Hidden: this may be outside the body" * is_hidden
                for number, box in enumerate(self._boxes):
                    line = Qt.PenStyle.SolidLine if number == self.selected else Qt.PenStyle.DashLine
                    painter.setPen(QPen(QColor(theme.DARK.accent), 1.5, line))
                    painter.drawRect(QRectF(self._to_widget(box.topLeft()), self._to_widget(box.bottomRight())))
            painter.setPen(QColor(theme.DARK.muted))
            painter.drawText(self.rect(), Qt.AlignmentFlag.AlignCenter, words)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        if event.button() != Qt.MouseButton.LeftButton or not self._preview.picture:
            return
        at = self._to_frame(event.position())
        under = [number for number, box in enumerate(self._boxes) if box.contains(at)]
        self._drag = at, QRectF(self._boxes[under[-1]]) if under else None
        self._select(under[-1] if under else None)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        if not self._drag:
            return
        (start, moved), at = self._drag, self._to_frame(event.position())
        if self.selected is None:
            if (event.position() - self._to_widget(start)).manhattanLength() < _SMALLEST:
                return
            self._boxes.append(QRectF())
            self.selected = len(self._boxes) - 1
        self._place(moved.translated(at - start) if moved else QRectF(start, at).normalized())

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        self._drag = None
        if self.selected is not None and (self._boxes[self.selected] & _FRAME).isEmpty():
            self.remove_box()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() in ERASE_KEYS:
            self.remove_box()
        elif event.key() in _ARROWS and self.selected is not None:
            x, y = (_NUDGE * step for step in _ARROWS[event.key()])
            resizing = event.modifiers() & Qt.KeyboardModifier.ShiftModifier
            box = self._boxes[self.selected].adjusted(0 if resizing else x, 0 if resizing else y, x, y)
            if min(box.width(), box.height()) > 0 and box.intersects(_FRAME):
                self._place(box)
        else:
            super().keyPressEvent(event)

    def _select(self, number: int | None) -> None:
        self.selected = number
        self.changed.emit()

    def _place(self, box: QRectF) -> None:
        if self.selected is not None:
            self._boxes[self.selected] = box
            self.changed.emit()

    def _frame_place(self) -> QRectF:
        """Where the whole frame would be, of which the picture is a crop."""
        place = self.picture_place()
        x0, y0, x1, y1 = self._preview.cut.box if self._preview.cut else (0, 0, 1, 1)
        width, height = place.width() / (x1 - x0), place.height() / (y1 - y0)
        return QRectF(place.left() - x0 * width, place.top() - y0 * height, width, height)

    def _to_frame(self, point: QPointF) -> QPointF:
        place = self._frame_place()
        return QPointF((point.x() - place.left()) / place.width(), (point.y() - place.top()) / place.height())

    def _to_widget(self, point: QPointF) -> QPointF:
        place = self._frame_place()
        return place.topLeft() + QPointF(point.x() * place.width(), point.y() * place.height())
