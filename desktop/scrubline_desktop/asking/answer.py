"""One question and its answer in the chat panel."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QWidget

from scrubline.domain.annotation import Moment, Relevance
from scrubline.domain.procedure import find_procedure
from scrubline.library.annotating import MOST_TURNS
from scrubline.search.answers import Answer, Hit
from scrubline.search.engine import Scope
from scrubline_desktop.asking.chips import Understanding
from scrubline_desktop.asking.hit_card import HitCard
from scrubline_desktop.state import moment
from scrubline_desktop.widgets.basics import ProgressLine, Text, button, column, discard, restyle, row
from scrubline_desktop.workspace import Workspace

FIRST_HITS = 4
MORE_HITS = 10


class Exchange(QWidget):
    clicked = Signal()
    left = Signal()
    """The keyboard focus should go back to the question box."""
    reached = Signal(QWidget)
    liked = Signal(Hit)
    rejected = Signal(Hit)
    collected = Signal()
    rated = Signal(Hit, object)

    def __init__(self, workspace: Workspace, question: str, most_cards: int, *, by_frame: bool) -> None:
        super().__init__()
        self._packs = workspace.library.packs
        self._tasks, self._state = workspace.tasks, workspace.state
        self.question, self.by_frame = question, by_frame
        self.answer: Answer | None = None
        self.hits: tuple[Hit, ...] = ()
        """The answer's, in the cases that the library has now and under their present names."""
        self.cards: list[HitCard] = []
        self.searching, self.changeable = True, False
        self.kept = False
        """The conversation has this answer, and so can build on it."""
        self.turns: tuple[str, ...] = ()
        """The query that a thumb is about, with `case_id`. Empty if no list of turns gives this answer."""
        self.case_id: str | None = None
        self.ratings: Mapping[Moment, Relevance | None] = {}
        self.rated_by = ""
        self._most_cards = most_cards
        asked = Text(question, "question", wrap=True)
        asked.ensurePolished()
        asked.setMinimumWidth(min(250, asked.fontMetrics().horizontalAdvance(question) + 28))
        self.status = Text("Searching…", "small", wrap=True)
        self.note = Text("", "warning", wrap=True)
        self.understanding = Understanding()
        self.understanding.left.connect(lambda down: self.focus_hit(0 if down else -1))
        self._progress = ProgressLine()
        # Its room stays, so that the results do not move under the pointer when refinement ends.
        policy = self._progress.sizePolicy()
        policy.setRetainSizeWhenHidden(True)
        self._progress.setSizePolicy(policy)
        self._cards = column(spacing=6)
        self.more = button("", self._show_more, "link")
        head = column(row(None, asked), self._progress, self.understanding, self.status, spacing=4)
        self.setLayout(column(head, self.note, self._cards, self.more))
        for widget in (self.understanding, self.note, self.more):
            widget.hide()
        self._state.hits_changed.connect(self._mark_chosen)
        self._state.library_changed.connect(self._show_hits)

    def show_answer(self, answer: Answer) -> None:
        """A later answer takes the place of an earlier one, and keeps the cards that they share."""
        self.answer = answer
        self.understanding.show_parts(answer.parts)
        self.understanding.setVisible(not self.by_frame)
        self._say("", answer.note)
        self._show_hits()

    def offer_thumbs(self, turns: tuple[str, ...], scope: Scope) -> None:
        """A query is about one case or the whole library, so not about a selection."""
        if len(scope or ()) <= 1 and len(turns) <= MOST_TURNS:
            self.turns, self.case_id = turns, scope[0] if scope else None
            self.show_ratings(self.ratings)

    def show_ratings(self, ratings: Mapping[Moment, Relevance | None]) -> None:
        self.ratings = ratings
        for card in self.cards:
            card.show_rating(bool(self.turns), ratings.get(Moment(*moment(card.hit))))

    def end(self, status: str = "", note: str = "") -> None:
        self.searching = False
        self._progress.hide()
        self._say(status, note or self.note.text())

    def set_changeable(self, changeable: bool) -> None:
        self.changeable = changeable
        self.understanding.set_changeable(changeable)
        for card in self.cards:
            card.reject.setVisible(changeable)

    def stop_loading(self) -> None:
        for card in self.cards:
            card.stop_loading()

    def focus_parts(self) -> bool:
        if found := self.understanding.focus_part():
            self.reached.emit(self.understanding)
        return found

    def focus_hit(self, index: int) -> None:
        if index < 0:
            self.left.emit()
            return
        if len(self.cards) <= index < len(self.hits):
            self._show_more()
        if index < len(self.cards):
            self.cards[index].setFocus()
            self.reached.emit(self.cards[index])

    def _say(self, status: str, note: str) -> None:
        for label, text in ((self.status, status), (self.note, note)):
            label.setText(text)
            label.setVisible(bool(text))

    def _show_more(self) -> None:
        self._most_cards = len(self.cards) + (MORE_HITS if self.cards else FIRST_HITS)
        self._show_hits()

    def _show_hits(self) -> None:
        if not self.answer:
            return
        state, before = self._state, self.hits
        present = (hit for hit in self.answer.hits if hit.case_id in state.cases)
        hits = tuple(replace(hit, case_name=state.cases[hit.case_id].name) for hit in present)
        if hits != before:
            self.hits = hits
            if before and state.hits is before:
                state.revise_hits(hits)
        self._arrange_cards()
        hidden = len(self.hits) - len(self.cards)
        self.more.setText(f"Show {'more' if self.cards else 'results'} ({hidden})")
        self.more.setVisible(hidden > 0)
        if self.answer.hits and not self.answer.note:
            self._say(self.status.text(), "" if hits else "These results were in cases that have been removed.")

    def _arrange_cards(self) -> None:
        spare = {moment(card.hit): card for card in self.cards}
        in_use = {key for key, card in spare.items() if card.hasFocus() or card.property("selected")}
        for number, hit in enumerate(self.hits, 1):
            if moment(hit) in in_use or hit is self._state.selected_hit:
                self._most_cards = max(self._most_cards, number)
        self.cards = []
        for index, hit in enumerate(self.hits[: self._most_cards]):
            card = spare.pop(moment(hit), None) or self._card(hit)
            if self._cards.indexOf(card) != index:
                self._cards.removeWidget(card)
                self._cards.insertWidget(index, card)
            card.show_hit(hit, index + 1, find_procedure(self._state.cases[hit.case_id].procedure, self._packs()))
            card.reject.setVisible(self.changeable)
            card.show()
            self.cards.append(card)
        for card in spare.values():
            if card.hasFocus():
                self.focus_hit(0 if self.cards else -1)
            card.stop_loading()
            self._cards.removeWidget(card)
            discard(card)
        self.show_ratings(self.ratings)
        self._mark_chosen()

    def _card(self, hit: Hit) -> HitCard:
        card = HitCard(hit, self._state.cases[hit.case_id], self._tasks, by_frame=self.by_frame)
        card.collected.connect(self.collected)
        card.chosen.connect(lambda: self._state.go_to_hit(card.hit, self.hits))
        card.clicked.connect(self.clicked)
        card.moved.connect(lambda step: self.focus_hit(self.cards.index(card) + step))
        card.liked.connect(lambda: self.liked.emit(card.hit))
        card.rejected.connect(lambda: self.rejected.emit(card.hit))
        card.rated.connect(lambda relevance: self.rated.emit(card.hit, relevance))
        return card

    def _mark_chosen(self) -> None:
        for card in self.cards:
            restyle(card, "selected", card.hit is self._state.selected_hit)
