"""Small widgets that the lists of cases and clips share."""

from __future__ import annotations

from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QAction, QKeyEvent
from PySide6.QtWidgets import QFrame, QLineEdit, QMenu, QPushButton, QToolButton

from scrubline_desktop import theme
from scrubline_desktop.widgets.basics import ENTER_KEYS, Glyph, OwnKeys, Text, bound, button, column, frame, icon_button


class FilterBox(QLineEdit):
    left = Signal()
    """The keyboard focus should go on to the list."""

    def __init__(self, name: str) -> None:
        super().__init__()
        self.setPlaceholderText(name)
        self.setAccessibleName(name)
        self.setAcceptDrops(False)
        self.setMaxLength(200)
        self.addAction(theme.icon("search", "faint"), QLineEdit.ActionPosition.LeadingPosition)
        erase = self.addAction(theme.icon("close"), QLineEdit.ActionPosition.TrailingPosition)
        erase.setVisible(False)
        erase.triggered.connect(self.clear)
        self.textChanged.connect(lambda text: erase.setVisible(bool(text)))
        OwnKeys(self, Qt.Key.Key_Escape)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() == Qt.Key.Key_Escape and self.text():
            self.clear()
        elif event.key() in (Qt.Key.Key_Down, Qt.Key.Key_Escape, *ENTER_KEYS):
            self.left.emit()
        else:
            super().keyPressEvent(event)


def command_button(action: QAction, text: str, style: str = "", icon: str = "") -> QPushButton:
    return bound(button(text, None, style, icon), action)


def menu_button(icon: str, tip: str, menu: QMenu) -> QToolButton:
    made = icon_button(icon, tip)
    made.setMenu(menu)
    made.setPopupMode(QToolButton.ToolButtonPopupMode.InstantPopup)
    return made


def empty_state(icon: str, heading: str, advice: str) -> QFrame:
    words = (Text(heading, "heading", centred=True), Text(advice, "muted", wrap=True, centred=True))
    return frame(column(None, Glyph(icon, "faint", 36), *words, None, spacing=10, margins=(22, 0, 22, 40)))
