"""What the widgets that paint themselves share."""

from __future__ import annotations

from collections.abc import Callable, Sequence

from PySide6.QtCore import QPoint, QPointF, QRect, QRectF, QSizeF, Qt
from PySide6.QtGui import QColor, QFont, QImage, QPainter, QPixmap
from PySide6.QtWidgets import QToolTip, QWidget

from scrubline_desktop import theme
from scrubline_desktop.widgets.basics import plain_tip

LEFT = Qt.AlignmentFlag.AlignLeft | Qt.AlignmentFlag.AlignVCenter
RIGHT = Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter
CENTRE = Qt.AlignmentFlag.AlignCenter


class Backdrop:
    """The part of a widget that is painted once and kept, so that a moving playhead or pointer costs almost nothing."""

    def __init__(self) -> None:
        self._drawn = QPixmap()
        self._drawn_for: object = None

    def forget(self) -> None:
        self._drawn_for = None

    def pixmap(self, widget: QWidget, paint: Callable[[QPainter], object]) -> QPixmap:
        ratio, ink = widget.devicePixelRatioF(), theme.colours()
        if self._drawn_for != (wanted := (widget.size() * ratio, ink)):
            self._drawn, self._drawn_for = QPixmap(wanted[0]), wanted
            self._drawn.setDevicePixelRatio(ratio)
            self._drawn.fill(QColor(ink.panel))
            with QPainter(self._drawn) as painter:
                paint(painter)
        return self._drawn


def write(
    painter: QPainter,
    box: QRect | QRectF,
    text: str,
    colour: str,
    align: Qt.AlignmentFlag = LEFT,
    font: QFont | None = None,
) -> None:
    """One line, cut short with an ellipsis."""
    if font:
        painter.setFont(font)
    painter.setPen(QColor(colour))
    painter.drawText(box, align, painter.fontMetrics().elidedText(text, Qt.TextElideMode.ElideRight, int(box.width())))


def paint_picture(painter: QPainter, box: QRect, image: QImage | None) -> None:
    """As large as fits, in the middle of the stage."""
    painter.fillRect(box, QColor(theme.STAGE))
    if image:
        place = QRectF(QPointF(), QSizeF(image.size()).scaled(QSizeF(box.size()), Qt.AspectRatioMode.KeepAspectRatio))
        place.moveCenter(QRectF(box).center())
        painter.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform)
        painter.drawImage(place, image)


def show_tip(widget: QWidget, at: QPoint, lines: Sequence[str]) -> None:
    """At once, since the values are what the pointer is there for. No lines hide it."""
    QToolTip.showText(widget.mapToGlobal(at), plain_tip(*filter(None, lines)) if lines else "", widget)
