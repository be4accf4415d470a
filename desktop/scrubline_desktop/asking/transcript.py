"""The conversation about one scope: what was kept of it, and each new search."""

from __future__ import annotations

from collections.abc import Callable
from contextlib import suppress

from PySide6.QtCore import QTimer, Signal
from PySide6.QtWidgets import QApplication, QWidget

from scrubline.domain.case import Case
from scrubline.domain.errors import ModelError
from scrubline.search.answers import Answer, Hit
from scrubline.search.conversation import (
    Conversation,
    First,
    change_question,
    frame_question,
    more_like_question,
    reject_question,
)
from scrubline.search.conversation import Exchange as Record
from scrubline.search.engine import Scope
from scrubline.search.parts import Part
from scrubline_desktop.asking.answer import FIRST_HITS, Exchange
from scrubline_desktop.asking.chips import is_same_part
from scrubline_desktop.state import Page
from scrubline_desktop.tasks import Lane, Task
from scrubline_desktop.widgets.basics import button, column, discard, frame, scrolling
from scrubline_desktop.widgets.toasts import hint
from scrubline_desktop.workspace import Workspace

RECENT = 3
_EARLIER_AT_ONCE = 10
_UNREFINED = "Stopped before it was refined. A follow-up will not build on this answer."

Search = Callable[[Conversation, Task, First], Answer]


class Transcript(QWidget):
    changed = Signal()
    answered = Signal()
    """There is a new latest answer."""
    hit_clicked = Signal()
    collected = Signal()
    rated = Signal(Exchange, Hit, object)
    left = Signal()

    def __init__(self, workspace: Workspace, scope: Scope) -> None:
        super().__init__()
        self._workspace, self.scope = workspace, scope
        self.exchanges: list[Exchange] = []
        self.used = False
        """Something was asked here, beyond what was restored."""
        self._conversation: Conversation | None = None
        self._searches: dict[Exchange, Task] = {}
        self._earlier: list[Record] = []
        self._restoring: Task | None = None
        self._leading: Exchange | None = None
        """The one whose best result the player follows, until the user moves the playhead."""
        self.earlier = button("", self._show_earlier, "link")
        self._list = column(spacing=20)
        self._area = scrolling(frame(column(self.earlier, self._list, None, margins=(14, 4, 14, 8))))
        self.setLayout(column(self._area))
        self.earlier.hide()
        self._area.verticalScrollBar().rangeChanged.connect(self._scroll_to_latest)
        self._following = QTimer(self, interval=300, singleShot=True)
        workspace.state.jumped.connect(self._stop_leading)
        self._restore()

    @property
    def searching(self) -> bool:
        return any(exchange.searching for exchange in self._searches)

    @property
    def hits(self) -> tuple[Hit, ...]:
        return next((exchange.hits for exchange in reversed(self.exchanges) if exchange.answer), ())

    def ask(self, question: str) -> None:
        self._search(question, lambda talk, task, first: talk.ask(question, task.report, task.cancelled, first))

    def search_by_frame(self, case: Case, time_us: int) -> None:
        def search(talk: Conversation, task: Task, _: First) -> Answer:
            answer = self._workspace.library.similar_frames(case, time_us, self.scope, task.report, task.cancelled)
            return talk.add_frame_search(case, time_us, answer)

        self._search(frame_question(case, time_us), search, by_frame=True)

    def cancel(self) -> None:
        for exchange, task in self._searches.items():
            task.cancel()
            if exchange.searching:
                exchange.end(_UNREFINED if exchange.answer else "Cancelled.")
        self._update()

    def clear(self) -> None:
        def forget(_: Task) -> None:
            with suppress(ModelError):
                self._open().clear()

        self.stop()
        for exchange in self.exchanges:
            self._list.removeWidget(exchange)
            discard(exchange)
        self.exchanges, self._earlier = [], []
        self.earlier.hide()
        self._workspace.tasks.run(Lane.SEARCH, forget)
        self.changed.emit()
        self.answered.emit()

    def stop(self) -> None:
        """No background work touches the exchanges after this."""
        for task in filter(None, (self._restoring, *self._searches.values())):
            task.cancel()
        self._searches = {}
        for exchange in self.exchanges:
            exchange.stop_loading()

    def _open(self) -> Conversation:
        """Search thread only, since it opens the indices."""
        self._conversation = self._conversation or self._workspace.library.conversation(self.scope, kept=True)
        return self._conversation

    def _restore(self) -> None:
        def restored(records: list[Record]) -> None:
            if records:
                self._earlier = records
                self._prepend(RECENT, FIRST_HITS)
                self._follow()
                self.answered.emit()

        def failed(_: str) -> None:
            self._restoring = None  # The next question tries again, and reports the fault where the user is looking.

        self._restoring = self._workspace.tasks.run(
            Lane.SEARCH, lambda _: list(self._open().exchanges), restored, failed=failed
        )

    def _show_earlier(self) -> None:
        self._following.stop()
        self._prepend(_EARLIER_AT_ONCE, 0)

    def _prepend(self, count: int, most_cards: int) -> None:
        self._earlier, records = self._earlier[:-count], self._earlier[-count:]
        for record in reversed(records):
            exchange = self._insert(0, record.question, most_cards, by_frame=bool(record.frame_of))
            exchange.show_answer(record.answer)
            exchange.kept = True
            exchange.offer_thumbs(record.turns, self.scope)
            exchange.end()
        self.earlier.setText(f"Earlier questions ({len(self._earlier)})")
        self.earlier.setVisible(bool(self._earlier))
        self._update()

    def _insert(self, index: int, question: str, most_cards: int, *, by_frame: bool) -> Exchange:
        exchange = Exchange(self._workspace, question, most_cards, by_frame=by_frame)
        exchange.collected.connect(self.collected)
        exchange.clicked.connect(self.hit_clicked)
        exchange.rated.connect(lambda hit, relevance: self.rated.emit(exchange, hit, relevance))
        exchange.left.connect(self.left)
        exchange.reached.connect(self._area.ensureWidgetVisible)
        exchange.understanding.changed.connect(self._change)
        exchange.liked.connect(lambda hit: self._more_like(exchange, hit))
        exchange.rejected.connect(lambda hit: self._reject(exchange, hit))
        self.exchanges.insert(index, exchange)
        self._list.insertWidget(index, exchange)
        return exchange

    def _change(self, part: Part, words: str) -> None:
        def change(talk: Conversation, task: Task, first: First) -> Answer:
            # The part may be of a first answer, which has been refined by the time that this runs.
            parts = talk.exchanges[-1].answer.parts if talk.exchanges else ()
            return talk.change(
                next((own for own in parts if is_same_part(own, part)), part), words, task.cancelled, first
            )

        self._search(change_question(part, words), change)

    def _more_like(self, exchange: Exchange, hit: Hit) -> None:
        if exchange.by_frame:
            self.search_by_frame(self._workspace.state.cases[hit.case_id], hit.start_us)
        else:
            self._search(more_like_question(hit), lambda talk, task, first: talk.more_like(hit, task.cancelled, first))

    def _reject(self, exchange: Exchange, hit: Hit) -> None:
        def reject(talk: Conversation, task: Task, first: First) -> Answer:
            return talk.reject(hit, task.cancelled, first)

        if exchange.changeable:
            self._search(reject_question(hit), reject, by_frame=exchange.by_frame)
        else:
            hint(self._workspace.state, "A result can be taken out of the latest answer only.")

    def _search(self, question: str, search: Search, *, by_frame: bool = False) -> None:
        """It waits for any search under way, since it may build on that one."""
        if not self._restoring:
            self._restore()
        if (focused := QApplication.focusWidget()) and self.isAncestorOf(focused):
            self.left.emit()
        exchange = self._insert(len(self.exchanges), question, FIRST_HITS, by_frame=by_frame)
        kept: list[Record] = []

        def work(task: Task) -> None:
            talk = self._open()
            count = len(talk.exchanges)
            try:
                search(talk, task, lambda first: task.post(lambda: show(first)))
            finally:
                kept.extend(talk.exchanges[count:])

        def show(answer: Answer) -> None:
            is_first, had_hits = not exchange.answer, bool(exchange.hits)
            exchange.show_answer(answer)
            if is_first:
                self._follow()
            if not had_hits:
                self.answered.emit()
            self._go_to_best(exchange)

        def ended() -> None:
            if not self._searches.pop(exchange, None):
                return
            # A cancel can come too late to stop the answer being kept, and follow-ups would then build on it unseen.
            if kept:
                show(kept[-1].answer)
                exchange.offer_thumbs(kept[-1].turns, self.scope)
                exchange.kept = True
                exchange.end()
            elif exchange.searching:
                exchange.end("Cancelled.")
            self._update()

        self._searches[exchange] = self._workspace.tasks.run(
            Lane.SEARCH,
            work,
            failed=lambda text: exchange.end("", text),
            progress=lambda now: exchange.status.setText(now.text),
            ended=ended,
        )
        self.used, self._leading = True, None if by_frame else exchange
        self._update()
        self._follow()

    def _go_to_best(self, exchange: Exchange) -> None:
        """Never to another case, or to a result that is only an alternative."""
        state, best = self._workspace.state, next(iter(exchange.hits), None)
        if exchange is not self._leading or not best or best.alternative or state.hits is not exchange.hits:
            return
        if state.page == Page.REVIEW and state.case and state.case.id == best.case_id:
            if state.selected_hit is not best:
                state.go_to_hit(best, exchange.hits)
            self._leading = exchange

    def _stop_leading(self) -> None:
        self._leading = None

    def _update(self) -> None:
        latest = next((one for one in reversed(self.exchanges) if one.searching or one.answer), None)
        for exchange in self.exchanges:
            changeable = exchange is latest and (exchange.searching or exchange.kept)
            if changeable != exchange.changeable:
                exchange.set_changeable(changeable)
        self.changed.emit()

    def _follow(self) -> None:
        """Keep the latest question in view while the layout settles, and then leave the scrolling to the user."""
        self._following.start()
        self._scroll_to_latest()

    def _scroll_to_latest(self) -> None:
        def scroll() -> None:
            if self.exchanges:
                self._area.verticalScrollBar().setValue(self.exchanges[-1].y() - 4)

        if self._following.isActive():
            QTimer.singleShot(0, self, scroll)
