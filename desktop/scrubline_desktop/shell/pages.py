"""The window's pages, and the rail that leads to them."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from typing import NamedTuple

from PySide6.QtCore import QSize, Qt
from PySide6.QtWidgets import QFrame, QStackedWidget, QToolButton, QWidget

from scrubline_desktop.commands.spec import Command
from scrubline_desktop.state import Page, ViewState
from scrubline_desktop.widgets.basics import action_button, column
from scrubline_desktop.widgets.menus import Actions


class Destination(NamedTuple):
    """The page's icon is `page-NAME.svg`."""

    command: Command
    build: Callable[[], QWidget]


class Pages(QStackedWidget):
    def __init__(self, destinations: Mapping[Page, Destination]) -> None:
        super().__init__()
        self._destinations = destinations
        self._built: dict[Page, QWidget] = {}

    def get(self, page: Page) -> QWidget:
        """A page is built when it is first asked for."""
        if page not in self._built:
            self._built[page] = self._destinations[page].build()
            self.addWidget(self._built[page])
        return self._built[page]


class Rail(QFrame):
    def __init__(self, state: ViewState, destinations: Mapping[Page, Destination], actions: Actions) -> None:
        super().__init__()
        self.setObjectName("rail")
        self._state = state
        self.buttons: dict[Page, QToolButton] = {}
        for page, destination in destinations.items():
            made = self.buttons[page] = action_button(f"page-{page.name.lower()}", actions[destination.command])
            made.setText(page.name.capitalize())
            made.setToolButtonStyle(Qt.ToolButtonStyle.ToolButtonTextUnderIcon)
            made.setIconSize(QSize(20, 20))
            made.setFixedSize(60, 52)
            made.setCheckable(True)
            made.setAutoExclusive(True)
        self.setLayout(column(*self.buttons.values(), None, spacing=4, margins=(4, 8, 4, 8)))
        state.page_changed.connect(self._show)
        self._show()

    def _show(self) -> None:
        self.buttons[self._state.page].setChecked(True)
