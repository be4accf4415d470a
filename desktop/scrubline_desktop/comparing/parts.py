"""What the compare page's views are made of."""

from __future__ import annotations

from collections.abc import Callable, Sequence

from PySide6.QtCore import QPoint, QRectF, Qt
from PySide6.QtGui import QBrush, QColor, QPainter
from PySide6.QtWidgets import QComboBox, QListView, QToolTip, QWidget

from scrubline_desktop import theme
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


def draw_block(painter: QPainter, box: QRectF, colour: QColor, guessed: bool) -> None:
    """A guess is hatched, so that it differs by more than hue."""
    radius = min(3.0, box.width() / 2)
    painter.setPen(Qt.PenStyle.NoPen)
    hatch = QBrush(theme.faded(theme.colours().base, 0.75), Qt.BrushStyle.BDiagPattern)
    for brush in (QBrush(colour), hatch)[: 1 + guessed]:
        painter.setBrush(brush)
        painter.drawRoundedRect(box, radius, radius)


def write(painter: QPainter, box: QRectF, text: str, colour: str, align: Qt.AlignmentFlag = LEFT) -> None:
    painter.setPen(QColor(colour))
    painter.drawText(box, align, painter.fontMetrics().elidedText(text, Qt.TextElideMode.ElideRight, int(box.width())))


def show_tip(widget: QWidget, at: QPoint, lines: Sequence[str]) -> None:
    """At once, since the values are what the pointer is there for. No lines hide it."""
    QToolTip.showText(widget.mapToGlobal(at), plain_tip(*filter(None, lines)) if lines else "", widget)
