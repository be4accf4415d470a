"""The window: it puts the parts together and owns their lifetime."""

from __future__ import annotations

from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtCore import QEvent, QMimeData, Qt, Signal
from PySide6.QtGui import QCloseEvent, QDragEnterEvent, QDragLeaveEvent, QDropEvent, QKeyEvent
from PySide6.QtWidgets import QMainWindow, QWidget

from scrubline.library import Library
from scrubline_desktop.analysis import Analyses
from scrubline_desktop.asking.chat import Chat
from scrubline_desktop.browsing.operations import Organising
from scrubline_desktop.commands.case import CaseCommand
from scrubline_desktop.commands.documents import DocumentCommand
from scrubline_desktop.commands.edit import EditCommand
from scrubline_desktop.commands.label import Act, LabelCommand
from scrubline_desktop.commands.search import SearchCommand
from scrubline_desktop.commands.spec import Command
from scrubline_desktop.commands.teach import TeachCommand
from scrubline_desktop.commands.window import PageCommand, PanelCommand
from scrubline_desktop.comparing.documents import Documents
from scrubline_desktop.deepening import Deepening
from scrubline_desktop.editing.operations import Editing
from scrubline_desktop.exporting.operations import Exporting
from scrubline_desktop.intake.operations import Intake
from scrubline_desktop.labelling.session import Labelling
from scrubline_desktop.labelling.thumbs import Thumbs
from scrubline_desktop.labelling.writing import PersonButton, Writing, WritingBar
from scrubline_desktop.narrating.operations import Narrations
from scrubline_desktop.playback.cues import Cues
from scrubline_desktop.playback.player import Player
from scrubline_desktop.shell.appearance import Appearance
from scrubline_desktop.shell.enabling import enable_commands
from scrubline_desktop.shell.keyboard import HeldKeys, is_typing
from scrubline_desktop.shell.pages import Destination, Pages, Rail
from scrubline_desktop.shell.review import ReviewPage
from scrubline_desktop.shell.safekeeping import Safekeeping
from scrubline_desktop.state import Page, ViewState
from scrubline_desktop.teaching.guessing import GuessBar, Guessing
from scrubline_desktop.teaching.operations import Teaching
from scrubline_desktop.timeline.panel import TimelinePanel
from scrubline_desktop.watching.captioning import Captioning
from scrubline_desktop.watching.captions import CaptionsPane
from scrubline_desktop.watching.commentary import Commentary
from scrubline_desktop.watching.floating import FloatingControls
from scrubline_desktop.watching.screen import Screen
from scrubline_desktop.watching.transport import Transport
from scrubline_desktop.widgets.basics import bound, button, frame, row
from scrubline_desktop.widgets.case_bar import AnalysisBar, CaseHeader, ProcedureBar
from scrubline_desktop.widgets.case_list import CaseList
from scrubline_desktop.widgets.job_bar import JobBar
from scrubline_desktop.widgets.menus import build_menus
from scrubline_desktop.widgets.toasts import Toasts
from scrubline_desktop.widgets.welcome import Welcome
from scrubline_desktop.workspace import Workspace

if TYPE_CHECKING:
    from scrubline_desktop.browsing.page import LibraryPage
    from scrubline_desktop.comparing.page import ComparePage
    from scrubline_desktop.labelling.page import LabelPage
    from scrubline_desktop.teaching.page import TeachPage

_NEED_THE_CHAT = {*SearchCommand, CaseCommand.SEARCH_THESE} - {SearchCommand.ESCAPE}
_TABS = {"Cases": PanelCommand.CASES, "Search": PanelCommand.SEARCH, "Captions": PanelCommand.CAPTIONS}


class Window(QMainWindow):
    """The caller opens the library, and closes it after the window."""

    closed = Signal()
    """The tasks have ended."""

    # What commands act on.
    state: ViewState
    player: Player
    analyses: Analyses
    narrations: Narrations
    deepening: Deepening
    intake: Intake
    editing: Editing
    organising: Organising
    exporting: Exporting
    documents: Documents
    teaching: Teaching
    guessing: Guessing
    captioning: Captioning
    labelling: Labelling
    writing: Writing
    timeline: TimelinePanel
    chat: Chat
    captions: CaptionsPane
    video: Screen
    review: ReviewPage
    appearance: Appearance
    safekeeping: Safekeeping

    def __init__(self, library: Library, appearance: Appearance | None = None) -> None:
        self._held = HeldKeys()
        super().__init__()
        # No case is named in the title, which task bars and screen sharing show.
        self.setWindowTitle("Scrubline")
        self.setAcceptDrops(True)
        self.resize(1366, 768)
        self.appearance = appearance or Appearance(library.folder)
        self.workspace = Workspace(library, self)
        state = self.state = self.workspace.state
        self.player = Player(self.workspace)
        self.analyses = Analyses(self.workspace)
        self.narrations = Narrations(self.workspace, self.analyses, self)
        self.deepening = Deepening(self.workspace, self.analyses)
        self.teaching = Teaching(self.workspace, self.analyses, self)
        self.labelling = Labelling(self.workspace, self)
        self.intake = Intake(self.workspace, self, self.teaching.import_packs)
        self.editing = Editing(self.workspace, self)
        self.organising = Organising(self.workspace, self)
        self.exporting = Exporting(self.workspace, self)
        self.documents = Documents(self.workspace, self)
        self.guessing = Guessing(self.workspace, self.analyses, self.editing)
        self.captioning = Captioning(self.workspace, self.analyses)
        self.safekeeping = Safekeeping(self)
        actions = self.commands = build_menus(self, self._run)

        self.welcome = Welcome(actions)
        self.case_list = CaseList(state, self.analyses, self.organising, actions)
        self.header = CaseHeader(state, self.organising, actions)
        self.procedure_bar = ProcedureBar(state, self.analyses)
        self.analysis_bar = AnalysisBar(state, self.analyses)
        self.narration_bar = JobBar(state, "sound", self.narrations)
        self.deep_bar = JobBar(state, "outlines", self.deepening)
        self.caption_bar = JobBar(state, "captions", self.captioning, "The captions stay as they were")
        self.guess_bar = GuessBar(state, self.guessing, actions)
        self._cues = Cues(state)
        self.video = Screen(state, self.player, self._cues, actions)
        self.commentary = Commentary(state, self._cues)
        self.transport = Transport(state, actions)
        self.timeline = TimelinePanel(self.workspace, self.editing, actions)
        self.chat = Chat(self.workspace, actions)
        self.captions = CaptionsPane(state, actions)
        self.editing.attach(self.video)
        self.writing, self._thumbs = Writing(self.labelling, self.chat.focused_hit), Thumbs(self.labelling, self.chat)
        self.writing_bar = WritingBar(self.labelling, actions)
        jobs = (self.analysis_bar, self.deep_bar, self.narration_bar, self.caption_bar)
        above = (self.header, self.procedure_bar, *jobs, self.writing_bar)
        below = (self.commentary, self.transport, self.guess_bar, self.timeline)
        self.review = ReviewPage(self.case_list, above, self.video, below, (self.chat, self.captions))

        destinations = {
            Page.REVIEW: Destination(PageCommand.REVIEW, lambda: self.review),
            Page.LIBRARY: Destination(CaseCommand.LIBRARY, lambda: self.library_page),
            Page.COMPARE: Destination(DocumentCommand.COMPARE, lambda: self.compare_page),
            Page.TEACH: Destination(TeachCommand.PAGE, lambda: self.teach_page),
            Page.LABEL: Destination(LabelCommand.PAGE, lambda: self.label_page),
        }
        self._pages, self.rail = Pages(destinations), Rail(state, destinations, actions)
        self._pages.addWidget(self.welcome)
        self._pages.get(Page.REVIEW)
        self.setCentralWidget(frame(row(self.rail, self._pages, spacing=0)))
        self.tabs = {name: bound(button(name, style="tab"), actions[command]) for name, command in _TABS.items()}
        self._tabs = frame(row(PersonButton(self.labelling, actions), *self.tabs.values(), spacing=2))
        self.menuBar().setCornerWidget(self._tabs)
        self.toasts = Toasts(state, self)

        self.chat.hit_clicked.connect(self.video.setFocus)
        self.deepening.found.connect(lambda: self.video.show_outlines(True))
        self.procedure_bar.left.connect(self.video.setFocus)
        self.case_list.view.pressed.connect(lambda _: self.video.setFocus())
        state.library_changed.connect(self._show_page)
        state.page_changed.connect(self._show_page)
        for changed in (
            *(state.commands_changed, state.page_changed, state.marks_changed, state.timeline_changed),
            *(state.library_changed, state.case_changed, state.activity_changed, self.analyses.changed),
        ):
            changed.connect(self._enable_commands)
        self.procedure_bar.refresh()
        self.analysis_bar.refresh()
        self._enable_commands()
        self._show_page()

    @cached_property
    def library_page(self) -> LibraryPage:
        from scrubline_desktop.browsing.page import LibraryPage

        return LibraryPage(self.workspace, self.organising, self.commands)

    @cached_property
    def compare_page(self) -> ComparePage:
        from scrubline_desktop.comparing.page import ComparePage

        return ComparePage(self.workspace, self.player, self.commands)

    @cached_property
    def teach_page(self) -> TeachPage:
        from scrubline_desktop.teaching.page import TeachPage

        return TeachPage(self.workspace, self.teaching, self.commands)

    @cached_property
    def label_page(self) -> LabelPage:
        from scrubline_desktop.labelling.page import LabelPage

        page = LabelPage(self.labelling, self.writing, self.commands, self.toasts)
        self.closed.connect(page.stop)
        return page

    @cached_property
    def floating(self) -> FloatingControls:
        return FloatingControls(self.video, self.state, self._cues, self.commands)

    def prepare(self, page: Page) -> None:
        """Build it now, so that the first visit is quick."""
        self._pages.get(page)

    def choose_procedure(self) -> None:
        if self.state.case:
            self.set_full_screen(False)
            self.analyses.choose(self.state.case)
            self.procedure_bar.choice.setFocus(Qt.FocusReason.ShortcutFocusReason)

    def escape(self) -> None:
        if self.isFullScreen():
            self.set_full_screen(False)
        elif not self.chat.cancel():
            self._anchor().setFocus()

    def set_full_screen(self, full: bool) -> None:
        if full != self.isFullScreen():
            self.setWindowState(self.windowState() ^ Qt.WindowState.WindowFullScreen)

    def toggle_captions(self) -> None:
        """The pane gives way to search again."""
        showing = self.review.pane is not self.captions or self.isFullScreen()
        self.set_full_screen(False)
        self.review.show_pane(self.captions if showing else self.chat)
        (self.captions if showing else self.video).setFocus()

    def event(self, event: QEvent) -> bool:
        if isinstance(event, QKeyEvent):
            if event.type() == QEvent.Type.KeyRelease:
                self._held.note_release(event)
            held = self.state.page == Page.LABEL and self._held.repeats(event)
            if event.type() == QEvent.Type.ShortcutOverride and (held or is_typing(event)):
                event.accept()
                return True
        if event.type() == QEvent.Type.WindowStateChange:
            self._follow_full_screen()
        return super().event(event)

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
        self.editing.finish()
        self.workspace.tasks.close()
        self.player.close()
        self.closed.emit()
        event.accept()

    def _run(self, command: Command) -> None:
        if command in _NEED_THE_CHAT:
            self.set_full_screen(False)
            self.review.show_pane(self.chat)
        if command is EditCommand.UNDO and self.state.page == Page.LABEL:
            self.label_page.act(Act.UNDO)
        else:
            command.value.run(self)
        self._enable_commands()

    def _anchor(self) -> QWidget:
        page = self._pages.currentWidget() or self
        return self.video if page is self.review else page

    def _show_page(self) -> None:
        has_content = self.state.cases or self.state.page in (Page.TEACH, Page.LABEL)
        page = self._pages.get(self.state.page) if has_content else self.welcome
        if self._pages.currentWidget() is not page or not self.isVisible():
            self.set_full_screen(False)
            self._pages.setCurrentWidget(page)
            self.rail.setVisible(page is not self.welcome or self.labelling.begun)
            self._tabs.setVisible(page is self.review)
            self.toasts.float_over(self._anchor())
            self._anchor().setFocus()

    def _follow_full_screen(self) -> None:
        """The system can start and end full screen too."""
        only = self.isFullScreen() and self._anchor() is self.video
        if only != self.menuBar().isHidden():
            self.menuBar().setHidden(only)
            self.rail.setHidden(only)
            self.review.show_picture_only(only)
            self.floating.use(only)
            self.toasts.float_over(self.video, self.floating.clearance if only else 0)
            self.video.setFocus()
            self._enable_commands()

    def _enable_commands(self) -> None:
        enable_commands(self)


def _local_files(data: QMimeData) -> list[Path]:
    return [Path(url.toLocalFile()) for url in data.urls() if url.isLocalFile()]
