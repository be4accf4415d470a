"""Judging candidates one after another, blind."""

from __future__ import annotations

from PySide6.QtGui import QShowEvent

from scrubline.domain.annotation import Judgement, Moment, Query, Relevance
from scrubline.domain.captions import counted
from scrubline.domain.intervals import Range
from scrubline.domain.spans import fold
from scrubline.jobs.progress import Progress
from scrubline.library import Library
from scrubline.library.judging import Queue
from scrubline_desktop.commands.label import Act, LabelCommand
from scrubline_desktop.labelling.parts import MARGINS, OrEmpty, View
from scrubline_desktop.labelling.session import Labelling
from scrubline_desktop.labelling.stage import Stage
from scrubline_desktop.tasks import Lane, Task
from scrubline_desktop.widgets.basics import DOT, Line, ProgressLine, Text, column, frame, row
from scrubline_desktop.widgets.controls import command_button
from scrubline_desktop.widgets.menus import Actions
from scrubline_desktop.widgets.toasts import hint

Candidate = tuple[Query, Moment]

_AHEAD = 2


class QueueView(View):
    """It moves on without waiting for the library, which is asked again only when something else has changed."""

    def __init__(self, labelling: Labelling, actions: Actions) -> None:
        super().__init__(labelling)
        self.waiting: list[Candidate] = []
        self.done = 0
        self._shown: Candidate | None = None
        self._skipped: list[Candidate] = []
        self._edits = 0
        self._pooling: Task | None = None
        self._pool_status = self._pool_failure = ""
        self._known = False
        self.acts = {
            Act.YES: lambda: self._judge(Relevance.RELEVANT),
            Act.NO: lambda: self._judge(Relevance.NOT_RELEVANT),
            Act.UNSURE: lambda: self._judge(Relevance.UNSURE),
            Act.NO_ANSWER: lambda: self._judge(Relevance.RELEVANT, no_answer=True),
            Act.SKIP: self._skip,
            Act.UNDO: self._undo,
        }
        self.stage = Stage(labelling.workspace)
        self.earlier, self.asked = Text("", "muted", wrap=True), Text("", "asked", wrap=True)
        self.about, self.counts, self.last = Line(style="small"), Text(style="strong"), Line(style="small")
        self._progress = ProgressLine()
        self._progress.setFixedWidth(190)
        words = column(self.about, self.earlier, self.asked, spacing=2)
        head = row(words, column(self.counts, self._progress, None, spacing=6), spacing=24, grows=0)
        verdicts = (
            self._act_button(Act.YES, "Relevant", "primary"),
            self._act_button(Act.NO, "Not relevant"),
            self._act_button(Act.UNSURE, "Unsure"),
        )
        others = (self._act_button(Act.NO_ANSWER, "The query has no answer"), self._act_button(Act.SKIP, "Skip"))
        foot = row(*verdicts, self.last, None, *others, self._act_button(Act.UNDO, "Undo"))
        body = column(head, self.stage, foot, spacing=10, margins=MARGINS, grows=1)
        self._export = command_button(actions[LabelCommand.EXPORT_RESULTS], "Export my results…", icon="export")
        self._undo_last = self._act_button(Act.UNDO, "Undo")
        self.pages = OrEmpty(frame(body), "check", self._export, self._undo_last)
        self.setLayout(column(self.pages))
        self.setFocusProxy(self.stage)
        self._clear()

    def showEvent(self, event: QShowEvent) -> None:
        self._pool_failure = ""
        super().showEvent(event)

    def _clear(self) -> None:
        if self._pooling:
            self._pooling.cancel()
        self.waiting, self._skipped, self.done, self._known, self._pool_failure = [], [], 0, False, ""
        self.last.setText("")
        self._show()

    def _read(self, set_id: str, person: str, first: Judgement | None = None, trim: Range | None = None) -> Task:
        """`first` names the candidate to go back to."""
        edits = self._edits

        def work() -> tuple[Queue, list[Candidate]]:
            queue = self._library.queue(set_id, by=person)
            if not first:
                return queue, []
            own = [(query, first.moment) for query in self._library.queries(set_id) if first.moment] or queue.waiting
            return queue, [(query, moment) for query, moment in own if query.id == first.query_id and moment][:1]

        def read(found: tuple[Queue, list[Candidate]]) -> None:
            if edits != self._edits:
                self._reading = self._read(set_id, person, first, trim)
                return
            queue, back = found
            # Until a query is pooled its only candidates are someone's answers, which would give them away.
            unpooled = {query.id for query in queue.unpooled}
            ready = dict.fromkeys(one for one in queue.waiting if one[0].id not in unpooled)
            front = back or [one for one in self.waiting[:1] if one in ready]
            later = dict.fromkeys(one for one in self._skipped if one in ready)
            self.waiting = list(dict.fromkeys([*front, *(one for one in ready if one not in later), *later]))
            self.done, self._known = queue.done, True
            if unpooled and not self._pooling and not self._pool_failure:
                self._pool(set_id)
            self._show(trim if back else None)

        return self._labelling.read(work, read)

    def _pool(self, set_id: str) -> None:
        def progressed(now: Progress) -> None:
            self._pool_status = now.text
            if len(self.waiting) <= 2 * _AHEAD:
                self.refresh()

        def ended() -> None:
            self._pooling = None
            self.refresh()

        self._pool_status = "Gathering candidates"
        self._pooling = self._labelling.workspace.tasks.run(
            Lane.POOLING,
            lambda task: self._library.pool(set_id, task.report, task.cancelled),
            failed=lambda cause: setattr(self, "_pool_failure", cause),
            progress=progressed,
            ended=ended,
        )

    def _judge(self, relevance: Relevance, *, no_answer: bool = False) -> None:
        if not self.waiting or not self.stage.takes_verdict():
            return
        (query, moment), person, query_set = self.waiting[0], self._state.person, self._labelling.query_set
        trim = self.stage.reel.trim if relevance == Relevance.RELEVANT and not no_answer else None
        judged = None if no_answer else moment

        def lost() -> None:
            self.last.setText("")
            self._go_back(Judgement(query.id, moment, None, author=person), query_set.id if query_set else "", trim)

        self._labelling.save(
            lambda: self._library.judge(query, judged, relevance, by=person, trimmed=trim), lambda _: None, lost
        )
        left = [one for one in self.waiting if one[0].id != query.id] if no_answer else self.waiting[1:]
        self.done += len(self.waiting) - len(left)
        self.waiting, self._edits = left, self._edits + 1
        self.last.setText(f"  Last: {'no answer' if no_answer else relevance}{', trimmed' if trim else ''}")
        self._show()

    def _skip(self) -> None:
        if self.waiting:
            self.waiting.append(skipped := self.waiting.pop(0))
            self._skipped = [*(one for one in self._skipped if one != skipped), skipped]
            self._show()

    def _undo(self) -> None:
        def undone(last: Judgement | None) -> None:
            if last:
                self.last.setText("  Undone")
                self._go_back(last, set_id, last.trimmed)
            else:
                hint(self._state, "Your last judgement was not made in this set, so there is nothing to undo here.")

        if self._labelling.query_set:
            set_id, person = self._labelling.query_set.id, self._state.person
            self._labelling.save(lambda: undo_in(self._library, set_id, person, ruling=False), undone)

    def _go_back(self, to: Judgement, set_id: str, trim: Range | None) -> None:
        query_set = self._labelling.query_set
        if query_set and (query_set.id, fold(self._state.person)) == (set_id, fold(to.author)):
            self._stop_reading()
            self._reading = self._read(set_id, to.author, to, trim)

    def _show(self, trim: Range | None = None) -> None:
        current, following = next(iter(self.waiting), None), [moment for _, moment in self.waiting[1 : 1 + _AHEAD]]
        if current == self._shown:
            self.stage.reel.expect(following)
        else:
            self._shown = current
            self.stage.reel.present(current[1] if current else None, trim, following)
        for offer in (self._export, self._undo_last):
            offer.setVisible(self.done > 0)
        if not current:
            self.pages.tell(*self._why_empty())
            return
        query, left = current[0], len(self.waiting)
        own = sum(one.id == query.id for one, _ in self.waiting)
        scope = "About one case" if query.case_id else "About the whole library"
        pooling = self._pool_failure or (self._pool_status if self._pooling else "")
        self.about.setText(DOT.join(filter(None, (scope, f"{counted(own, 'candidate')} left for this query", pooling))))
        self.earlier.setText("  \u2192  ".join(query.turns[:-1]))
        self.earlier.setVisible(len(query.turns) > 1)
        self.asked.setText(query.turns[-1])
        self.counts.setText(f"{self.done:,} judged{DOT}{left:,} left")
        self._progress.set_fraction(self.done / (self.done + left))
        self.pages.tell()

    def _why_empty(self) -> tuple[str, str]:
        if not self._known:
            return "Reading the queue…", ""
        if self._pool_failure:
            return "Candidates could not be gathered", self._pool_failure
        if self._pooling:
            return "Gathering candidates…", "The first will show in a moment."
        if self.done:
            return "All judged", f"You have judged {counted(self.done, 'candidate')}, and every one is saved."
        return "Nothing to judge yet", "Write queries, accept drafts, or import an assignment."


def undo_in(library: Library, set_id: str, person: str, *, ruling: bool) -> Judgement | None:
    """Take back the person's last judgement and return it, unless it is of another set or sort, and so out of sight."""
    last = library.last_judgement(by=person)
    if not last or last.settles != ruling or all(query.id != last.query_id for query in library.queries(set_id)):
        return None
    library.undo_judgement(by=person)
    return last
