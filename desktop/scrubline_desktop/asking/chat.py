"""The chat panel: one conversation for each case, each selection of cases, and the whole library."""

from __future__ import annotations

from functools import partial

from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QKeyEvent
from PySide6.QtWidgets import QButtonGroup, QFrame, QLineEdit, QStackedWidget

from scrubline.domain.annotation import Relevance
from scrubline.domain.captions import describe
from scrubline.domain.plan import MOST_CHARACTERS
from scrubline.domain.spans import Track
from scrubline.library import Timeline
from scrubline.search.answers import Hit
from scrubline.search.engine import Scope
from scrubline_desktop import theme
from scrubline_desktop.asking.answer import Exchange
from scrubline_desktop.asking.hit_card import HitCard
from scrubline_desktop.asking.transcript import Transcript
from scrubline_desktop.commands.case import CaseCommand
from scrubline_desktop.commands.search import SearchCommand
from scrubline_desktop.widgets.basics import (
    Glyph,
    OwnKeys,
    Text,
    action_button,
    button,
    column,
    discard,
    frame,
    icon_button,
    row,
)
from scrubline_desktop.widgets.controls import command_button
from scrubline_desktop.widgets.menus import Actions
from scrubline_desktop.widgets.toasts import hint
from scrubline_desktop.workspace import Workspace

_MOST_SAMPLED = 1000
_LONGEST_EXAMPLE = 40


class _QuestionBox(QLineEdit):
    arrowed = Signal(bool)
    """Down, or if false, up."""

    def __init__(self) -> None:
        super().__init__()
        self.setObjectName("ask")
        self.setAccessibleName("Question")
        self.setMaxLength(MOST_CHARACTERS)
        self.setAcceptDrops(False)
        OwnKeys(self, Qt.Key.Key_Up, Qt.Key.Key_Down, Qt.Key.Key_PageUp, Qt.Key.Key_PageDown)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() in (Qt.Key.Key_Up, Qt.Key.Key_Down):
            self.arrowed.emit(event.key() == Qt.Key.Key_Down)
        else:
            super().keyPressEvent(event)


class Chat(QFrame):
    hit_clicked = Signal()
    changed = Signal()
    """`exchanges` may be different."""
    rated = Signal(Exchange, Hit, object)

    def __init__(self, workspace: Workspace, actions: Actions) -> None:
        super().__init__()
        self.setObjectName("panel")
        self.setMinimumWidth(300)
        self._workspace, self._state = workspace, workspace.state
        self._actions = actions
        self._transcripts: dict[Scope, Transcript] = {}
        self._shown: Transcript | None = None

        self.this_case = button("This case", self._show, "segment")
        self.selected = button("", self._show, "segment")
        self.whole_library = button("Whole library", self._show, "segment")
        scopes = self._scopes = QButtonGroup(self)
        for scope in (self.this_case, self.selected, self.whole_library):
            scope.setCheckable(True)
            scopes.addButton(scope)
        self.this_case.setChecked(True)
        self._examples = column(spacing=6)
        invitation = "Ask in your own words, then follow up:\n\u201cthe last one\u201d, \u201cwhat came next?\u201d"
        self.frame_example = command_button(actions[SearchCommand.BY_FRAME], "Search by this frame", "link")
        self._opening = frame(
            column(
                None,
                Glyph("search", "faint", 36),
                Text("Find a moment", "heading", centred=True),
                Text(invitation, "muted", wrap=True, centred=True),
                self._examples,
                self.frame_example,
                None,
                spacing=10,
                margins=(22, 0, 22, 40),
            )
        )
        self._pages = QStackedWidget()
        self._pages.addWidget(self._opening)
        self.question = _QuestionBox()
        self.question.returnPressed.connect(self._submit)
        self.question.arrowed.connect(self._enter_answer)
        self._send = icon_button("send", "Search", lambda: self.cancel() if self.searching else self._submit(), "round")
        self.by_frame = action_button("frame-search", actions[SearchCommand.BY_FRAME])
        renew = action_button("new", actions[SearchCommand.NEW_CONVERSATION])
        self.setLayout(
            column(
                row(Text("Search", "heading"), None, renew, margins=(16, 12, 10, 0)),
                row(frame(row(*scopes.buttons(), spacing=2, margins=(3, 3, 3, 3)), "segments"), margins=(14, 0, 14, 4)),
                self._pages,
                row(self.by_frame, self.question, self._send, spacing=6, margins=(10, 0, 14, 12)),
            )
        )
        self.selected.hide()
        self._state.case_changed.connect(self._show)
        self._state.selection_changed.connect(self._offer_selection)
        self._state.timeline_changed.connect(self._offer_examples)
        self._show()

    @property
    def exchanges(self) -> list[Exchange]:
        return self._shown.exchanges if self._shown else []

    @property
    def latest(self) -> Exchange | None:
        return self.exchanges[-1] if self.exchanges else None

    @property
    def searching(self) -> bool:
        return any(transcript.searching for transcript in self._transcripts.values())

    def focus_question(self) -> None:
        self.question.setFocus()
        self.question.selectAll()

    def focus_parts(self) -> bool:
        return any(exchange.focus_parts() for exchange in self.exchanges)

    def switch_scope(self) -> None:
        scopes = [scope for scope in self._scopes.buttons() if not scope.isHidden()]
        scopes[([scope.isChecked() for scope in scopes].index(True) + 1) % len(scopes)].click()

    def start_over(self) -> None:
        self.focus_question()
        if self._shown:
            self._shown.clear()

    def forget(self) -> None:
        """Read every conversation from the library again."""
        transcripts, self._transcripts, self._shown = self._transcripts, {}, None
        for transcript in transcripts.values():
            transcript.stop()
            self._pages.removeWidget(transcript)
            discard(transcript)
        self._state.set_hits(())
        self._show()

    def cancel(self) -> bool:
        """Whether there was a search to stop."""
        stopped = [transcript for transcript in self._transcripts.values() if transcript.searching]
        for transcript in stopped:
            transcript.cancel()
        return bool(stopped)

    def ask(self, question: str) -> None:
        if self._shown:
            self._shown.ask(question)

    def ask_about(self, scope: Scope) -> None:
        """Be ready for a question about the open case, the selected cases, or with None the library."""
        (self.whole_library if scope is None else self.this_case if len(scope) == 1 else self.selected).click()
        self.focus_question()

    def search_by_frame(self) -> None:
        state = self._state
        if state.view:
            hint(state, "Only the main view is analysed. Switch to it to search by frame.")
        elif self._shown and state.case:
            state.set_playing(False)
            self._shown.search_by_frame(state.case, state.playhead_us)

    def focused_hit(self) -> Hit | None:
        return next((card.hit for exchange in self.exchanges for card in exchange.cards if card.hasFocus()), None)

    def more_like(self) -> None:
        if card := self._card_in_use():
            card.liked.emit()

    def reject(self) -> None:
        if card := self._card_in_use():
            card.rejected.emit()

    def rate(self, *, up: bool) -> None:
        if card := self._card_in_use():
            thumb = card.thumbs[Relevance.RELEVANT if up else Relevance.NOT_RELEVANT]
            if thumb.isHidden():
                hint(self._state, "Only a finished answer to typed questions about a case or the library takes thumbs.")
            else:
                thumb.click()

    def _card_in_use(self) -> HitCard | None:
        cards = [card for exchange in self.exchanges for card in exchange.cards]
        in_use = [card for card in cards if card.hasFocus()]
        in_use += [card for card in cards if card.hit is self._state.selected_hit]
        if not in_use:
            hint(self._state, "Choose a result first.")
        return next(iter(in_use), None)

    def _enter_answer(self, down: bool) -> None:
        answered = [exchange for exchange in self.exchanges if exchange.answer]
        if answered and (down or not self.focus_parts()):
            answered[-1].focus_hit(0)

    def _scope(self) -> Scope:
        if self.selected.isChecked() and self._state.selection:
            return self._state.selection
        return (self._state.case.id,) if self._state.case and not self.whole_library.isChecked() else None

    def _submit(self) -> None:
        if question := self.question.text().strip():
            self.question.clear()
            self.ask(question)

    def _offer_selection(self) -> None:
        count = len(self._state.selection)
        if count and self.selected.isHidden():
            self.selected.setChecked(True)
        elif not count and self.selected.isChecked():
            self.this_case.setChecked(True)
        self.selected.setText(f"{count} selected")
        self.selected.setVisible(bool(count))
        self._show()

    def _show(self) -> None:
        before, scope = self._shown, self._scope()
        self._shown = (self._transcripts.get(scope) or self._add_transcript(scope)) if self._state.case else None
        self._show_page()
        if self._shown is before:
            return
        self._mark_hits(self._shown)
        # Paging through a large library would otherwise leave a transcript behind for every case.
        if before and not before.used:
            before.stop()
            self._pages.removeWidget(self._transcripts.pop(before.scope))
            discard(before)

    def _add_transcript(self, scope: Scope) -> Transcript:
        transcript = self._transcripts[scope] = Transcript(self._workspace, scope)
        transcript.changed.connect(self._show_page)
        transcript.answered.connect(lambda: self._mark_hits(transcript))
        transcript.hit_clicked.connect(self.hit_clicked)
        transcript.collected.connect(self._actions[CaseCommand.COLLECT].trigger)
        transcript.rated.connect(self.rated)
        transcript.left.connect(self.focus_question)
        self._pages.addWidget(transcript)
        return transcript

    def _mark_hits(self, transcript: Transcript | None) -> None:
        if transcript is self._shown:
            self._state.set_hits(transcript.hits if transcript else ())

    def _show_page(self) -> None:
        self._pages.setCurrentWidget(self._shown if self._shown and self.exchanges else self._opening)
        scope = self._scope()
        subject = "the library" if not scope else "this case" if len(scope) == 1 else f"these {len(scope)} cases"
        self.question.setPlaceholderText("Follow up, or ask anew" if self.exchanges else f"Ask about {subject}")
        self.frame_example.setVisible(bool(self._state.case and self._state.case.parts))
        self._send.setIcon(theme.icon("stop" if self.searching else "send", "on_accent"))
        self._send.setToolTip("Stop  (Esc)" if self.searching else "Search")
        self.changed.emit()

    def _offer_examples(self) -> None:
        while (item := self._examples.takeAt(0)) and (widget := item.widget()):
            discard(widget)
        for example in _examples(self._state.timeline) if self._state.timeline else ():
            self._examples.addWidget(button(example, partial(self.ask, example), "example"))


def _examples(timeline: Timeline) -> list[str]:
    """Questions made from the case's own labels, so that each has an answer."""
    labels = list(dict.fromkeys(span.entry.label for span in timeline.spans(Track.PHASES, Track.STEPS)))
    actions = timeline.spans(Track.ACTIONS)
    entries = dict.fromkeys(span.entry for span in actions[:: 1 + len(actions) // _MOST_SAMPLED])
    work = [describe(entry, timeline.procedure) for entry in entries if not timeline.procedure.is_background(entry)]
    questions = [
        *labels[len(labels) // 3 :][:1],
        *work[len(work) // 2 :][:1],
        *(f"just after {label}" for label in labels[:1] if len(labels) > 1),
    ]
    return [question for question in questions if len(question) <= _LONGEST_EXAMPLE]
