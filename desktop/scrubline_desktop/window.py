"""The window: it puts the parts together and owns their lifetime."""

from __future__ import annotations

from pathlib import Path

from PySide6.QtCore import QMimeData, Qt
from PySide6.QtGui import QCloseEvent, QDragEnterEvent, QDragLeaveEvent, QDropEvent
from PySide6.QtWidgets import QMainWindow, QSplitter, QStackedWidget

from scrubline.library import Library
from scrubline_desktop.analysis import Analyses
from scrubline_desktop.browsing.operations import Organising
from scrubline_desktop.browsing.page import LibraryPage
from scrubline_desktop.commands.edit import EditCommand
from scrubline_desktop.comparing.documents import Documents
from scrubline_desktop.comparing.page import ComparePage
from scrubline_desktop.editing.operations import Editing
from scrubline_desktop.exporting.operations import Exporting
from scrubline_desktop.intake.operations import Intake
from scrubline_desktop.playback.player import Player
from scrubline_desktop.state import Page, ViewState
from scrubline_desktop.widgets.basics import column, frame
from scrubline_desktop.widgets.case_bar import AnalysisBar, CaseHeader, ProcedureBar
from scrubline_desktop.widgets.case_list import CaseList
from scrubline_desktop.widgets.chat import Chat
from scrubline_desktop.widgets.menus import build_menus, key_sheet
from scrubline_desktop.widgets.screen import Commentary, Screen, Transport
from scrubline_desktop.widgets.timeline import TimelinePanel
from scrubline_desktop.widgets.toasts import Toasts
from scrubline_desktop.widgets.welcome import Welcome
from scrubline_desktop.workspace import Workspace


class Window(QMainWindow):
    """The caller opens the library, and closes it after the window."""

    # What commands act on.
    state: ViewState
    player: Player
    analyses: Analyses
    intake: Intake
    editing: Editing
    organising: Organising
    exporting: Exporting
    documents: Documents
    timeline: TimelinePanel
    library_page: LibraryPage
    compare_page: ComparePage
    chat: Chat

    def __init__(self, library: Library) -> None:
        super().__init__()
        # No case is named in the title, which task bars and screen sharing show.
        self.setWindowTitle("Scrubline")
        self.setAcceptDrops(True)
        self.resize(1366, 768)
        self.workspace = Workspace(library, self)
        state = self.state = self.workspace.state
        self.player = Player(self.workspace)
        self.analyses = Analyses(self.workspace)
        self.intake = Intake(self.workspace, self)
        self.editing = Editing(self.workspace, self)
        self.organising = Organising(self.workspace, self)
        self.exporting = Exporting(self.workspace, self)
        self.documents = Documents(self.workspace, self)
        actions = self.commands = build_menus(self, lambda command: command.value.run(self))

        self.welcome = Welcome(actions)
        self.case_list = CaseList(state, self.analyses, actions)
        self.header = CaseHeader(state, actions)
        self.procedure_bar = ProcedureBar(state, self.analyses)
        self.analysis_bar = AnalysisBar(state, self.analyses)
        self.video = Screen(state, self.player)
        self.commentary = Commentary(state)
        self.transport = Transport(state, actions)
        self.timeline = TimelinePanel(self.workspace, self.editing, actions)
        self.chat = Chat(self.workspace, actions)
        self.library_page = LibraryPage(self.workspace, self.organising, actions)
        self.compare_page = ComparePage(self.workspace, actions)
        self._review = self._lay_out()
        self._pages = QStackedWidget()
        for page in (self.welcome, self._review, self.library_page, self.compare_page):
            self._pages.addWidget(page)
        self.setCentralWidget(self._pages)
        self.toasts = Toasts(state, self)

        self.chat.hit_clicked.connect(self.video.setFocus)
        self.procedure_bar.left.connect(self.video.setFocus)
        self.case_list.view.pressed.connect(lambda _: self.video.setFocus())
        state.library_changed.connect(self._show_page)
        state.page_changed.connect(self._show_page)
        for changed in (state.commands_changed, state.page_changed, state.marks_changed, state.timeline_changed):
            changed.connect(self._enable_commands)
        for changed in (state.library_changed, state.case_changed, state.activity_changed, self.analyses.changed):
            changed.connect(self._enable_commands)
        self.procedure_bar.refresh()
        self.analysis_bar.refresh()
        self._enable_commands()
        self._show_page()

    def choose_procedure(self) -> None:
        if self.state.case:
            self.analyses.choose(self.state.case)
            self.procedure_bar.choice.setFocus(Qt.FocusReason.ShortcutFocusReason)

    def escape(self) -> None:
        if not self.chat.cancel():
            self.video.setFocus()

    def show_keys(self) -> None:
        key_sheet(self, self.commands).open()

    def dragEnterEvent(self, event: QDragEnterEvent) -> None:
        if _local_files(event.mimeData()):
            # Accepting a proposed move would tell the file manager to delete the original.
            event.setDropAction(Qt.DropAction.CopyAction)
            event.accept()
            self.welcome.set_inviting(True)

    def dragLeaveEvent(self, event: QDragLeaveEvent) -> None:
        self.welcome.set_inviting(False)

    def dropEvent(self, event: QDropEvent) -> None:
        self.welcome.set_inviting(False)
        event.setDropAction(Qt.DropAction.CopyAction)
        event.accept()
        self.intake.take(_local_files(event.mimeData()))

    def closeEvent(self, event: QCloseEvent) -> None:
        self.hide()
        self.workspace.tasks.close()
        self.player.close()
        event.accept()

    def _lay_out(self) -> QSplitter:
        above = (self.header, self.procedure_bar, self.analysis_bar)
        centre = column(*above, self.video, self.commentary, self.transport, self.timeline, spacing=0)
        centre.setStretchFactor(self.video, 1)
        review = QSplitter(handleWidth=1, childrenCollapsible=False)
        for panel in (self.case_list, frame(centre), self.chat):
            review.addWidget(panel)
        review.setStretchFactor(1, 1)
        review.setSizes([240, 776, 348])
        return review

    def _show_page(self) -> None:
        pages = {Page.REVIEW: self._review, Page.LIBRARY: self.library_page, Page.COMPARE: self.compare_page}
        page = pages[self.state.page] if self.state.cases else self.welcome
        anchor = self.video if page is self._review else page
        if self._pages.currentWidget() is not page or not self.isVisible():
            self._pages.setCurrentWidget(page)
            self.toasts.float_over(anchor)
            anchor.setFocus()

    def _enable_commands(self) -> None:
        for command, action in self.commands.items():
            action.setEnabled(command.value.enabled(self))
        self.commands[EditCommand.UNDO].setText(f"Undo {(self.state.last_change or '').lower()}".strip())


def _local_files(data: QMimeData) -> list[Path]:
    return [Path(url.toLocalFile()) for url in data.urls() if url.isLocalFile()]
