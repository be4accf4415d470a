"""Small widgets and layouts. All text that could come from a user goes through these, which never read it as HTML."""

from __future__ import annotations

import html
from collections.abc import Callable, Sequence
from typing import TypeVar

from PySide6.QtCore import QEvent, QObject, QRect, QSize, Qt
from PySide6.QtGui import QAction, QKeyEvent, QKeySequence, QPainter, QPaintEvent, QResizeEvent
from PySide6.QtWidgets import (
    QAbstractButton,
    QBoxLayout,
    QFrame,
    QHBoxLayout,
    QLabel,
    QLayout,
    QProgressBar,
    QPushButton,
    QScrollArea,
    QSizePolicy,
    QStyle,
    QToolButton,
    QVBoxLayout,
    QWidget,
)

from scrubline_desktop import theme

Box = TypeVar("Box", bound=QBoxLayout)
Pressable = TypeVar("Pressable", bound=QAbstractButton)
Item = QWidget | QLayout | None
"""In a row or column, None is a gap that stretches."""
Margins = tuple[int, int, int, int]

DOT = "  \u00b7  "
ENTER_KEYS = (Qt.Key.Key_Return, Qt.Key.Key_Enter)
ERASE_KEYS = (Qt.Key.Key_Delete, Qt.Key.Key_Backspace)


class Text(QLabel):
    """`style` names a rule of the theme's style sheet."""

    def __init__(self, text: str = "", style: str = "", *, wrap: bool = False, centred: bool = False) -> None:
        super().__init__()
        self.setTextFormat(Qt.TextFormat.PlainText)
        self.setText(text)
        self.setObjectName(style)
        self.setWordWrap(wrap)
        if wrap:
            self.setMinimumWidth(40)  # Or one long word would widen the window.
        if centred:
            self.setAlignment(Qt.AlignmentFlag.AlignCenter)


class Line(Text):
    """One line, cut short with an ellipsis, and whole in its tooltip."""

    def minimumSizeHint(self) -> QSize:
        return QSize(0, self.fontMetrics().height())

    def sizeHint(self) -> QSize:
        return QSize(self.fontMetrics().horizontalAdvance(self._flat()) + 2, self.fontMetrics().height())

    def event(self, event: QEvent) -> bool:
        if event.type() == QEvent.Type.ToolTip:
            self.setToolTip(plain_tip(self.text()) if self.sizeHint().width() > self.width() else "")
        return super().event(event)

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            shown = self.fontMetrics().elidedText(self._flat(), Qt.TextElideMode.ElideRight, self.width())
            painter.drawText(self.rect(), self.alignment(), shown)

    def _flat(self) -> str:
        return " ".join(self.text().splitlines())


class Glyph(QLabel):
    def __init__(self, name: str, colour: str = "muted", size: int = 18) -> None:
        super().__init__()
        self._size = QSize(size, size)
        self.setMinimumSize(self._size)
        self.show_icon(name, colour)

    def show_icon(self, name: str, colour: str) -> None:
        self._icon = theme.icon(name, colour)
        self.update()

    def sizeHint(self) -> QSize:
        return self._size

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            place = QStyle.alignedRect(self.layoutDirection(), Qt.AlignmentFlag.AlignCenter, self._size, self.rect())
            self._icon.paint(painter, place)


class ProgressLine(QProgressBar):
    def __init__(self) -> None:
        super().__init__()
        self.setTextVisible(False)
        self.set_fraction(None)

    def set_fraction(self, fraction: float | None) -> None:
        self.setRange(0, 0 if fraction is None else 1000)
        self.setValue(round(1000 * (fraction or 0)))


class Flow(QWidget):
    """Widgets of one height, which wrap like words."""

    _GAP = 4

    def __init__(self) -> None:
        super().__init__()
        self._items: Sequence[QWidget] = ()
        policy = QSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
        policy.setHeightForWidth(True)
        self.setSizePolicy(policy)

    def set_items(self, items: Sequence[QWidget]) -> None:
        self._items = items
        for item in items:
            item.setParent(self)
            item.show()
        self.arrange()

    def arrange(self) -> None:
        """Call when an item's size has changed."""
        self.updateGeometry()
        for item, place in zip(self._items, self._places(self.width()), strict=True):
            item.setGeometry(place)

    def heightForWidth(self, width: int) -> int:
        return max((place.bottom() + 1 for place in self._places(width)), default=0)

    def resizeEvent(self, event: QResizeEvent) -> None:
        self.arrange()

    def _places(self, width: int) -> list[QRect]:
        places, left, top = [], 0, 0
        for item in self._items:
            size = item.sizeHint().expandedTo(item.minimumSize()).boundedTo(QSize(width, item.maximumHeight()))
            if left and left + size.width() > width:
                left, top = 0, top + size.height() + self._GAP
            places.append(QRect(left, top, size.width(), size.height()))
            left += size.width() + self._GAP
        return places


class OwnKeys(QObject):
    """While the widget has the focus, these keys go to it and not to the window's shortcuts."""

    def __init__(self, widget: QWidget, *keys: Qt.Key) -> None:
        super().__init__(widget)
        self._keys = keys
        widget.installEventFilter(self)

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if isinstance(event, QKeyEvent) and event.type() == QEvent.Type.ShortcutOverride and event.key() in self._keys:
            event.accept()
            return True
        return False


def plain_tip(*lines: str) -> str:
    """Qt guesses whether a tooltip is HTML, so it is given HTML that shows the text as it is."""
    return "<qt>" + "<br>".join(html.escape(line).replace(" ", "&nbsp;" if len(line) < 70 else " ") for line in lines)


def button(text: str, clicked: Callable[[], object] | None = None, style: str = "", icon: str = "") -> QPushButton:
    made = QPushButton(text.replace("&", "&&"))
    made.setObjectName(style)
    if icon:
        made.setText(f" {made.text()}")  # A style sheet cannot set the gap after an icon.
        made.setIcon(theme.icon(icon, "on_accent" if style == "primary" else "muted"))
    if clicked:
        made.clicked.connect(lambda: clicked())
    _make_pressable(made)
    return made


def icon_button(icon: str, tip: str, clicked: Callable[[], object] | None = None, style: str = "") -> QToolButton:
    made = QToolButton()
    made.setObjectName(style)
    if icon:
        made.setIcon(theme.icon(icon, "on_accent" if style else "muted"))
    made.setIconSize(QSize(18, 18))
    made.setFixedSize(*((34, 34) if style else (30, 30)))
    made.setToolTip(tip)
    made.setAccessibleName(tip)
    if clicked:
        made.clicked.connect(lambda: clicked())
    _make_pressable(made)
    return made


def action_button(icon: str, action: QAction, style: str = "") -> QToolButton:
    return bound(icon_button(icon, "", style=style), action)


def bound(made: Pressable, action: QAction) -> Pressable:
    """The button runs the action, is enabled and ticked as the action is, and tells its key."""
    key = action.shortcut().toString(QKeySequence.SequenceFormat.NativeText)
    made.setToolTip(action.iconText() + (f"  ({key})" if key else ""))
    made.setAccessibleName(made.toolTip())
    made.setEnabled(action.isEnabled())
    made.setCheckable(action.isCheckable())
    made.setChecked(action.isChecked())
    action.enabledChanged.connect(made.setEnabled)
    action.toggled.connect(made.setChecked)
    made.clicked.connect(lambda: action.trigger())
    return made


def row(*items: Item, spacing: int = 8, margins: Margins = (0, 0, 0, 0), grows: int | None = None) -> QHBoxLayout:
    """`grows` is the place of the item that takes the spare room."""
    return _fill(QHBoxLayout(), items, spacing, margins, grows)


def column(*items: Item, spacing: int = 8, margins: Margins = (0, 0, 0, 0), grows: int | None = None) -> QVBoxLayout:
    return _fill(QVBoxLayout(), items, spacing, margins, grows)


def frame(layout: QLayout, style: str = "clear") -> QFrame:
    made = QFrame()
    made.setObjectName(style)
    made.setLayout(layout)
    return made


def scrolling(content: QWidget) -> QScrollArea:
    area = QScrollArea()
    area.setWidgetResizable(True)
    area.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
    area.setFocusPolicy(Qt.FocusPolicy.NoFocus)
    area.setWidget(content)
    area.viewport().setObjectName("clear")
    return area


def discard(widget: QWidget) -> None:
    widget.hide()
    widget.deleteLater()


def restyle(widget: QWidget, name: str, value: object) -> None:
    """Set a property that the style sheet selects on."""
    if widget.property(name) != value:
        widget.setProperty(name, value)
        widget.style().unpolish(widget)
        widget.style().polish(widget)


def _make_pressable(widget: QWidget) -> None:
    # A click leaves the focus where it was, so that Space still plays afterwards.
    widget.setFocusPolicy(Qt.FocusPolicy.TabFocus)
    widget.setCursor(Qt.CursorShape.PointingHandCursor)
    OwnKeys(widget, Qt.Key.Key_Space)


def _fill(box: Box, items: tuple[Item, ...], spacing: int, margins: Margins, grows: int | None) -> Box:
    box.setSpacing(spacing)
    box.setContentsMargins(*margins)
    for item in items:
        if item is None:
            box.addStretch(1)
        elif isinstance(item, QWidget):
            box.addWidget(item)
        else:
            box.addLayout(item)
    if grows is not None:
        box.setStretch(grows, 1)
    return box
