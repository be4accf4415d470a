"""The page that lists every case and collection."""

from __future__ import annotations

from PySide6.QtCore import Qt
from PySide6.QtGui import QKeyEvent, QShowEvent
from PySide6.QtWidgets import QListWidget, QListWidgetItem, QStackedWidget, QWidget

from scrubline_desktop import theme
from scrubline_desktop.browsing.cases_pane import CasesPane
from scrubline_desktop.browsing.collection_pane import CollectionPane
from scrubline_desktop.browsing.operations import Organising
from scrubline_desktop.commands.case import CaseCommand
from scrubline_desktop.widgets.basics import OwnKeys, Text, column, frame, plain_tip, row
from scrubline_desktop.widgets.controls import command_button
from scrubline_desktop.widgets.menus import Actions
from scrubline_desktop.workspace import Workspace


class LibraryPage(QWidget):
    """It does no work while it is hidden."""

    def __init__(self, workspace: Workspace, organising: Organising, actions: Actions) -> None:
        super().__init__()
        self._organising = organising
        self.cases = CasesPane(workspace.state, organising, actions)
        self.collection = CollectionPane(workspace, organising, actions)
        self._panes = QStackedWidget()
        self._panes.addWidget(self.cases)
        self._panes.addWidget(self.collection)
        self.shelves = _Shelves(actions)
        self.new = command_button(actions[CaseCommand.NEW_COLLECTION], "New collection", icon="plus")
        heading = row(Text("Library", "heading"), margins=(6, 6, 0, 4))
        side = frame(column(heading, self.shelves, self.new, margins=(10, 12, 10, 12)), "panel")
        side.setFixedWidth(200)
        self.setLayout(row(side, self._panes, spacing=0))
        self.shelves.currentRowChanged.connect(self._take_shelf)
        self.shelves.clicked.connect(lambda _: self.setFocus())
        self._organising.collections_changed.connect(self._refresh)
        self.setFocusProxy(self.cases)

    def focus_filter(self) -> None:
        self._organising.show_collection("")
        self.cases.words.setFocus()
        self.cases.words.selectAll()

    def showEvent(self, event: QShowEvent) -> None:
        self._refresh()

    def _refresh(self) -> None:
        if not self.isVisible():
            return
        collections, shown = self._organising.collections, self._organising.collection
        entries = [("", "All cases"), *((one.id, one.name) for one in collections)]
        self.shelves.blockSignals(True)
        listed = [self.shelves.item(n) for n in range(self.shelves.count())]
        if entries != [(item.data(Qt.ItemDataRole.UserRole), item.text()) for item in listed]:
            self.shelves.clear()
            for key, name in entries:
                item = QListWidgetItem(theme.icon("collection" if key else "library-table"), name, self.shelves)
                item.setData(Qt.ItemDataRole.UserRole, key)
                item.setToolTip(plain_tip(name))
        self.shelves.setCurrentRow(collections.index(shown) + 1 if shown else 0)
        self.shelves.blockSignals(False)
        pane, had_focus = self.collection if shown else self.cases, self.hasFocus()
        pane.refresh()
        self._panes.setCurrentWidget(pane)
        self.setFocusProxy(pane)
        if had_focus:
            self.setFocus()

    def _take_shelf(self, position: int) -> None:
        if position >= 0:
            self._organising.show_collection(self.shelves.item(position).data(Qt.ItemDataRole.UserRole))


class _Shelves(QListWidget):
    """Here, the keys that rename and remove are about the collection, and not its selected clip."""

    def __init__(self, actions: Actions) -> None:
        super().__init__()
        self.setObjectName("shelves")
        self.setAccessibleName("Cases and collections")
        self.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self._by_key = {
            Qt.Key.Key_F2: actions[CaseCommand.RENAME_COLLECTION],
            Qt.Key.Key_Delete: actions[CaseCommand.DELETE_COLLECTION],
        }
        self.addActions(list(self._by_key.values()))
        self.setContextMenuPolicy(Qt.ContextMenuPolicy.ActionsContextMenu)
        OwnKeys(self, Qt.Key.Key_Up, Qt.Key.Key_Down, Qt.Key.Key_Home, Qt.Key.Key_End, *self._by_key)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if action := self._by_key.get(Qt.Key(event.key())):
            action.trigger()
        else:
            super().keyPressEvent(event)
