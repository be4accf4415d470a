"""The page that sets the open case beside others."""

from __future__ import annotations

from PySide6.QtCore import Qt
from PySide6.QtGui import QHideEvent, QShowEvent
from PySide6.QtWidgets import QStackedWidget, QTabBar, QWidget

from scrubline_desktop.commands.documents import DocumentCommand
from scrubline_desktop.comparing.charts import Charts
from scrubline_desktop.comparing.side_by_side import SideBySide
from scrubline_desktop.playback.player import Player
from scrubline_desktop.widgets.basics import OwnKeys, button, column, frame, row
from scrubline_desktop.widgets.menus import Actions
from scrubline_desktop.workspace import Workspace


class ComparePage(QWidget):
    def __init__(self, workspace: Workspace, player: Player, actions: Actions) -> None:
        super().__init__()
        self.setFocusPolicy(Qt.FocusPolicy.ClickFocus)
        self.side_by_side, self.charts = SideBySide(workspace, player, actions), Charts(workspace)
        self.tabs, views = QTabBar(), QStackedWidget()
        for title, view in (("Side by side", self.side_by_side), ("Charts", self.charts)):
            self.tabs.addTab(title)
            views.addWidget(view)
        self.tabs.setDrawBase(False)
        OwnKeys(self.tabs, Qt.Key.Key_Left, Qt.Key.Key_Right)
        self.tabs.currentChanged.connect(views.setCurrentIndex)
        self.tabs.currentChanged.connect(lambda _: workspace.state.set_playing(False))
        self.tabs.currentChanged.connect(lambda _: workspace.state.commands_changed.emit())
        bar = row(
            self.tabs,
            None,
            button("Export times\u2026", actions[DocumentCommand.TIMES].trigger, "link"),
            button("Case report\u2026", actions[DocumentCommand.REPORT].trigger, "link"),
            margins=(12, 4, 12, 0),
        )
        self.setLayout(column(frame(bar, "compare-bar"), views, spacing=0))

    @property
    def plays(self) -> bool:
        return self.tabs.currentIndex() == 0

    @property
    def surgeon(self) -> str | None:
        """Whose cases the charts on screen are limited to."""
        return self.charts.surgeon if self.charts.isVisible() else None

    def showEvent(self, event: QShowEvent) -> None:
        self.side_by_side.pairing.set_active(True)

    def hideEvent(self, event: QHideEvent) -> None:
        self.side_by_side.pairing.set_active(False)
