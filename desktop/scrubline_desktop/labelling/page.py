"""The Label page: a set, the person, and a tab for each kind of work."""

from __future__ import annotations

from collections.abc import Callable

from PySide6.QtCore import Qt
from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QStackedWidget, QTabBar, QWidget

from scrubline_desktop.commands.label import Act, LabelCommand
from scrubline_desktop.improving.view import ImproveView
from scrubline_desktop.labelling.drafts import DraftsView
from scrubline_desktop.labelling.files import Files
from scrubline_desktop.labelling.parts import OrEmpty, View
from scrubline_desktop.labelling.queries import QueriesView
from scrubline_desktop.labelling.queue import QueueView
from scrubline_desktop.labelling.session import Labelling, Tab
from scrubline_desktop.labelling.stage import Stage
from scrubline_desktop.labelling.together import TogetherView
from scrubline_desktop.labelling.versions import VersionsView
from scrubline_desktop.labelling.writing import Writing
from scrubline_desktop.widgets.basics import action_button, column, frame, row
from scrubline_desktop.widgets.controls import Chooser, command_button
from scrubline_desktop.widgets.menus import Actions
from scrubline_desktop.widgets.toasts import Toasts


class LabelPage(QWidget):
    files: Files

    def __init__(self, labelling: Labelling, writing: Writing, actions: Actions, toasts: Toasts) -> None:
        super().__init__()
        self._labelling, self._state, self._toasts = labelling, labelling.state, toasts
        self.files = Files(labelling)
        self._builders: dict[Tab, Callable[[], View]] = {
            Tab.QUERIES: lambda: QueriesView(labelling, writing, actions),
            Tab.QUEUE: lambda: QueueView(labelling, actions),
            Tab.DRAFTS: lambda: DraftsView(labelling, writing, actions),
            Tab.TOGETHER: lambda: TogetherView(labelling, actions),
            Tab.VERSIONS: lambda: VersionsView(labelling, self.files, actions),
            Tab.IMPROVE: lambda: ImproveView(labelling),
        }
        self._built: dict[Tab, View] = {}
        self.sets = Chooser("Query set", lambda index: labelling.choose(labelling.sets[index]), 24)
        self.sets.setPlaceholderText("No query set")
        self.tabs, self._views = QTabBar(drawBase=False), QStackedWidget()
        for tab in Tab:
            self.tabs.addTab(tab.value)
        self.tabs.setToolTip("Next tab  (Ctrl+Tab)")
        self.tabs.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.tabs.tabBarClicked.connect(lambda index: labelling.show(list(Tab)[index]) if index >= 0 else None)
        self.person = command_button(actions[LabelCommand.PERSON], "", icon="labeller")
        new = action_button("plus", actions[LabelCommand.NEW_SET])
        bar = row(row(self.sets, new, spacing=4), self.tabs, None, self.person, spacing=16, margins=(10, 4, 12, 4))
        self._name = command_button(actions[LabelCommand.PERSON], "Give your name…", "primary")
        self._starts = (
            command_button(actions[LabelCommand.NEW_QUERY], "Write a query…", "primary"),
            command_button(actions[LabelCommand.IMPORT_ASSIGNMENT], "Import an assignment…"),
            command_button(actions[LabelCommand.IMPORT_QUERIES], "Import a query file…"),
        )
        self.pages = OrEmpty(self._views, "page-label", self._name, *self._starts)
        self.setLayout(column(frame(bar, "compare-bar"), self.pages, spacing=0))
        labelling.changed.connect(self._show)
        labelling.tab_changed.connect(self._show)
        labelling.tab_changed.connect(self._state.commands_changed)
        self._show()

    @property
    def view(self) -> View:
        """The tab on screen, which is built when it is first shown."""
        tab = self._labelling.tab
        if tab not in self._built:
            self._built[tab] = self._builders[tab]()
            self._views.addWidget(self._built[tab])
            for stage in self._built[tab].findChildren(Stage):
                self._toasts.prefer(stage.picture)
        return self._built[tab]

    def can(self, act: Act) -> bool:
        return bool(self._state.person and self._labelling.query_set) and act in self.view.acts

    def act(self, act: Act) -> None:
        self.view.acts[act]()

    def turn(self, step: int) -> None:
        self._labelling.show(list(Tab)[(self.tabs.currentIndex() + step) % len(Tab)])

    def stop(self) -> None:
        """Call once the tasks have ended."""
        for stage in self.findChildren(Stage):
            stage.reel.player.close()

    def showEvent(self, event: QShowEvent) -> None:
        if not event.spontaneous():
            self._labelling.read_sets()
            if self._labelling.tab != Tab.IMPROVE:
                self._labelling.as_person(lambda _: None)

    def _show(self) -> None:
        sets, chosen, person = self._labelling.sets, self._labelling.query_set, self._state.person
        self.sets.offer([one.name for one in sets], sets.index(chosen) if chosen in sets else -1)
        self.person.setText(f" {person or 'Who is labelling?'}".replace("&", "&&"))
        self.tabs.setCurrentIndex(list(Tab).index(self._labelling.tab))
        self._name.setVisible(not person)
        for start in self._starts:
            start.setVisible(bool(person))
        ready = self._labelling.tab == Tab.IMPROVE or (person and chosen)
        if ready:
            self._views.setCurrentWidget(self.view)
            self.pages.tell()
        elif not person:
            self.pages.tell("Who is labelling?", "Logins are shared, so each label carries the name that you give.")
        else:
            advice = "Write queries and mark their answers, or judge the clips that a colleague has sent you."
            self.pages.tell("Build the queries that measure search", advice)
        anchor = self.view if ready else self._starts[0] if person else self._name
        if anchor is not self.focusProxy():
            self.setFocusProxy(anchor)
            if self.isVisible():
                self.setFocus()
