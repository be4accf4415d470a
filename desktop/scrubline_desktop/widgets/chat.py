"""The chat panel: one conversation for each case, and one for the whole library."""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial

from PySide6.QtCore import Qt, QTimer, Signal
from PySide6.QtGui import QKeyEvent
from PySide6.QtWidgets import QButtonGroup, QFrame, QLineEdit, QStackedWidget, QWidget

from scrubline.domain.captions import describe
from scrubline.domain.spans import Track
from scrubline.library import Timeline
from scrubline.search.answers import Answer, Hit
from scrubline.search.conversation import Conversation
from scrubline.search.engine import MOST_CHARACTERS
from scrubline_desktop import theme
from scrubline_desktop.commands import Command
from scrubline_desktop.tasks import Lane, Task
from scrubline_desktop.widgets.answer import Exchange
from scrubline_desktop.widgets.basics import (
    Glyph,
    OwnKeys,
    Text,
    action_button,
    button,
    column,
    frame,
    icon_button,
    row,
    scrolling,
)
from scrubline_desktop.widgets.menus import Actions
from scrubline_desktop.workspace import Workspace

_LONGEST_EXAMPLE = 40


class _QuestionBox(QLineEdit):
    arrowed = Signal()

    def __init__(self) -> None:
        super().__init__()
        self.setObjectName("ask")
        self.setAccessibleName("Question")
        self.setMaxLength(MOST_CHARACTERS)
        self.setAcceptDrops(False)
        OwnKeys(self, Qt.Key.Key_Up, Qt.Key.Key_Down, Qt.Key.Key_PageUp, Qt.Key.Key_PageDown)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() in (Qt.Key.Key_Up, Qt.Key.Key_Down):
            self.arrowed.emit()
        else:
            super().keyPressEvent(event)


class _Transcript(QWidget):
    """`conversation` belongs to the search thread, which makes it, since that may open models."""

    def __init__(self) -> None:
        super().__init__()
        self.conversation: Conversation | None = None
        self.exchanges: list[Exchange] = []
        self.hits: Sequence[Hit] = ()
        self._list = column(None, spacing=20, margins=(14, 4, 14, 8))
        self._area = scrolling(frame(self._list))
        self.setLayout(column(self._area))
        self._area.verticalScrollBar().rangeChanged.connect(self._scroll_to_latest)
        self._following = QTimer(self, interval=300, singleShot=True)

    def add(self, exchange: Exchange) -> None:
        self._list.insertWidget(len(self.exchanges), exchange)
        self.exchanges.append(exchange)
        exchange.reached.connect(self._area.ensureWidgetVisible)
        self.follow()

    def follow(self) -> None:
        """Keep the latest question in view while the layout settles, and then leave the scrolling to the user."""
        self._following.start()
        self._scroll_to_latest()

    def _scroll_to_latest(self) -> None:
        if self._following.isActive():
            QTimer.singleShot(0, self, lambda: self._area.verticalScrollBar().setValue(self.exchanges[-1].y() - 4))


class Chat(QFrame):
    hit_clicked = Signal()

    def __init__(self, workspace: Workspace, actions: Actions) -> None:
        super().__init__()
        self.setObjectName("panel")
        self.setMinimumWidth(300)
        self._workspace, self._state = workspace, workspace.state
        self._transcripts: dict[str | None, _Transcript] = {}
        self._searching: dict[Exchange, Task] = {}
        self._shown: _Transcript | None = None

        self.this_case = button("This case", self._show, "segment")
        self.whole_library = button("Whole library", self._show, "segment")
        scopes = QButtonGroup(self)
        for scope in (self.this_case, self.whole_library):
            scope.setCheckable(True)
            scopes.addButton(scope)
        self.this_case.setChecked(True)
        self._examples = column(spacing=6)
        invitation = "Ask in your own words, then follow up:\n\u201cthe last one\u201d, \u201cwhat came next?\u201d"
        self._opening = frame(
            column(
                None,
                Glyph("search", theme.FAINT, 36),
                Text("Find a moment", "heading", centred=True),
                Text(invitation, "muted", wrap=True, centred=True),
                self._examples,
                None,
                spacing=10,
                margins=(22, 0, 22, 40),
            )
        )
        self._pages = QStackedWidget()
        self._pages.addWidget(self._opening)
        self.question = _QuestionBox()
        self.question.returnPressed.connect(self._submit)
        self.question.arrowed.connect(lambda: self.latest.focus_hit(0) if self.latest else None)
        self._send = icon_button(
            "send", "Search", lambda: self.cancel() if self._searching else self._submit(), "round"
        )
        renew = action_button("new", actions[Command.NEW_CONVERSATION])
        self.setLayout(
            column(
                row(Text("Search", "heading"), None, renew, margins=(16, 12, 10, 0)),
                row(frame(row(*scopes.buttons(), spacing=2, margins=(3, 3, 3, 3)), "segments"), margins=(14, 0, 14, 4)),
                self._pages,
                row(self.question, self._send, margins=(14, 0, 14, 12)),
            )
        )
        self._state.case_changed.connect(self._show)
        self._state.timeline_changed.connect(self._offer_examples)
        self._show()

    @property
    def latest(self) -> Exchange | None:
        return self._shown.exchanges[-1] if self._shown else None

    def focus_question(self) -> None:
        self.question.setFocus()
        self.question.selectAll()

    def switch_scope(self) -> None:
        (self.whole_library if self.this_case.isChecked() else self.this_case).click()

    def start_over(self) -> None:
        self.cancel()
        if transcript := self._transcripts.pop(self._scope(), None):
            for exchange in transcript.exchanges:
                exchange.stop_loading()
            self._show()
            transcript.deleteLater()
        self.focus_question()

    def cancel(self) -> bool:
        """Whether there was a search to stop."""
        stopped, self._searching = self._searching, {}
        for exchange, task in stopped.items():
            task.cancel()
            exchange.end("Cancelled.")
        self._show_busy()
        return bool(stopped)

    def ask(self, question: str) -> None:
        """It waits for any search under way, since it may be a follow-up to that one."""
        scope = self._scope()
        if scope not in self._transcripts:
            self._transcripts[scope] = _Transcript()
            self._pages.addWidget(self._transcripts[scope])
        transcript, exchange = self._transcripts[scope], Exchange(self._workspace, question)
        exchange.clicked.connect(self.hit_clicked)
        exchange.left.connect(self.focus_question)
        transcript.add(exchange)
        self._show()

        def search(task: Task) -> Answer:
            transcript.conversation = transcript.conversation or self._workspace.library.conversation(scope)
            return transcript.conversation.ask(question, task.report, task.cancelled)

        def answered(answer: Answer) -> None:
            del self._searching[exchange]
            self._show_busy()
            exchange.show_answer(answer)
            transcript.hits = answer.hits
            transcript.follow()
            if transcript is self._shown:
                self._state.set_hits(answer.hits)

        def failed(text: str) -> None:
            del self._searching[exchange]
            self._show_busy()
            exchange.end("", text)

        self._searching[exchange] = self._workspace.tasks.run(
            Lane.SEARCH, search, answered, failed=failed, progress=lambda now: exchange.status.setText(now.text)
        )
        self._show_busy()

    def _scope(self) -> str | None:
        return self._state.case.id if self._state.case and self.this_case.isChecked() else None

    def _submit(self) -> None:
        if question := self.question.text().strip():
            self.question.clear()
            self.ask(question)

    def _show_busy(self) -> None:
        self._send.setIcon(theme.icon("stop" if self._searching else "send", theme.STAGE))
        self._send.setToolTip("Stop  (Esc)" if self._searching else "Search")

    def _show(self) -> None:
        transcript = self._transcripts.get(self._scope())
        self._pages.setCurrentWidget(transcript or self._opening)
        subject = "this case" if self.this_case.isChecked() else "the library"
        self.question.setPlaceholderText("Follow up, or ask something new" if transcript else f"Ask about {subject}")
        if transcript is not self._shown:
            self._shown = transcript
            self._state.set_hits(transcript.hits if transcript else ())

    def _offer_examples(self) -> None:
        while (item := self._examples.takeAt(0)) and (widget := item.widget()):
            widget.hide()
            widget.deleteLater()
        for example in _examples(self._state.timeline) if self._state.timeline else ():
            self._examples.addWidget(button(example, partial(self.ask, example), "example"))


def _examples(timeline: Timeline) -> list[str]:
    """Questions made from the case's own labels, so that each has an answer."""
    labels = list(dict.fromkeys(span.entry.label for span in timeline.spans(Track.PHASES, Track.STEPS)))
    entries = dict.fromkeys(span.entry for span in timeline.spans(Track.ACTIONS))
    work = [describe(entry, timeline.procedure) for entry in entries if not timeline.procedure.is_background(entry)]
    questions = [
        *labels[len(labels) // 3 :][:1],
        *work[len(work) // 2 :][:1],
        *(f"just after {label}" for label in labels[:1] if len(labels) > 1),
    ]
    return [question for question in questions if len(question) <= _LONGEST_EXAMPLE]
