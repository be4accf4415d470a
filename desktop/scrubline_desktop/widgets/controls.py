"""Fields, lists and buttons that several pages share."""

from __future__ import annotations

from collections.abc import Callable, Sequence

from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QAction, QKeyEvent
from PySide6.QtWidgets import (
    QComboBox,
    QFrame,
    QLineEdit,
    QListView,
    QMenu,
    QPushButton,
    QStyledItemDelegate,
    QToolButton,
    QVBoxLayout,
    QWidget,
)

from scrubline.library.intake import LONGEST_NAME
from scrubline_desktop import theme
from scrubline_desktop.widgets.basics import (
    ENTER_KEYS,
    Glyph,
    Item,
    OwnKeys,
    Text,
    bound,
    button,
    column,
    frame,
    icon_button,
)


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


class OpenChoice(QComboBox):
    """Names to choose from, and a line in which to type any other."""

    def __init__(self, names: Sequence[str], hint: str = "") -> None:
        super().__init__(editable=True, insertPolicy=QComboBox.InsertPolicy.NoInsert)
        self.setItemDelegate(QStyledItemDelegate(self))  # The default one ignores the style sheet.
        self.setCompleter(None)  # type: ignore[arg-type]  # It would turn a new name into a listed one.
        self.addItems(names)
        field = self.lineEdit()
        assert field
        field.setPlaceholderText(hint)
        field.setMaxLength(LONGEST_NAME)
        self.field: QLineEdit = field


def labelled(title: str, field: QWidget) -> QVBoxLayout:
    field.setAccessibleName(title)
    return column(Text(title, "small"), field, spacing=4)


def command_button(action: QAction, text: str, style: str = "", icon: str = "") -> QPushButton:
    return bound(button(text, None, style, icon), action)


def menu_button(icon: str, tip: str, menu: QMenu) -> QToolButton:
    made = icon_button(icon, tip)
    made.setMenu(menu)
    made.setPopupMode(QToolButton.ToolButtonPopupMode.InstantPopup)
    return made


def empty_state(icon: str, heading: str, advice: str, *offers: Item) -> QFrame:
    words = (Text(heading, "heading", centred=True), Text(advice, "muted", wrap=True, centred=True))
    return frame(column(None, Glyph(icon, "faint", 36), *words, *offers, None, spacing=10, margins=(22, 0, 22, 40)))
