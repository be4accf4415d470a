"""What the compare page's views are made of."""

from __future__ import annotations

from collections.abc import Callable, Sequence

from PySide6.QtCore import QPoint, QRectF, Qt
from PySide6.QtGui import QColor, QPainter
from PySide6.QtWidgets import QComboBox, QListView, QToolTip, QWidget

from scrubline_desktop.timeline.painting import fill
from scrubline_desktop.timeline_rows import Look
from scrubline_desktop.widgets.basics import OwnKeys, plain_tip

LEFT = Qt.AlignmentFlag.AlignLeft | Qt.AlignmentFlag.AlignVCenter
RIGHT = Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter
CENTRE = Qt.AlignmentFlag.AlignCenter


class Chooser(QComboBox):
    """A list that stays quick with thousands of entries, and leaves Space to the player after a click."""

    def __init__(self, name: str, chosen: Callable[[int], object], letters: int = 18) -> None:
        super().__init__()
        self.setObjectName("chooser")
        self.setAccessibleName(name)
        self.setToolTip(name)
        view = QListView()
        view.setUniformItemSizes(True)
        self.setView(view)
        self.setMaxVisibleItems(16)
        self.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
        self.setMinimumContentsLength(letters)
        self.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        OwnKeys(self, Qt.Key.Key_Up, Qt.Key.Key_Down, Qt.Key.Key_Space)
        self.activated.connect(chosen)
        self._titles: Sequence[str] = ()

    def offer(self, titles: Sequence[str], current: int) -> None:
        if titles != self._titles:
            self._titles = titles
            self.clear()
            self.addItems(titles)
        self.setCurrentIndex(current)


def draw_block(painter: QPainter, box: QRectF, colour: QColor, guessed: bool) -> str:
    """As the timeline draws it. Returns the colour for text on it."""
    return fill(painter, box, colour, Look.GUESSED if guessed else Look.LABELLED).name()


def write(painter: QPainter, box: QRectF, text: str, colour: str, align: Qt.AlignmentFlag = LEFT) -> None:
    painter.setPen(QColor(colour))
    painter.drawText(box, align, painter.fontMetrics().elidedText(text, Qt.TextElideMode.ElideRight, int(box.width())))


def show_tip(widget: QWidget, at: QPoint, lines: Sequence[str]) -> None:
    """At once, since the values are what the pointer is there for. No lines hide it."""
    QToolTip.showText(widget.mapToGlobal(at), plain_tip(*filter(None, lines)) if lines else "", widget)
