"""Passing a set to others, how well they agree, and settling their differences."""

from __future__ import annotations

from dataclasses import replace
from functools import partial

from PySide6.QtWidgets import QDoubleSpinBox, QPushButton

from scrubline.annotation.agreement import Agreement, agreements
from scrubline.annotation.consensus import TOLERANCE_US, Item
from scrubline.domain.annotation import Judgement, Relevance
from scrubline.domain.captions import counted
from scrubline.domain.intervals import clocks, to_seconds, to_us
from scrubline_desktop.commands.label import Act, LabelCommand
from scrubline_desktop.labelling.parts import MARGINS, OrEmpty, Rows, View, one_line, place, side
from scrubline_desktop.labelling.queue import undo_in
from scrubline_desktop.labelling.session import Labelling
from scrubline_desktop.labelling.stage import Stage
from scrubline_desktop.tasks import Task
from scrubline_desktop.widgets.basics import DOT, Line, Text, button, column, discard, frame, row, scrolling
from scrubline_desktop.widgets.controls import command_button
from scrubline_desktop.widgets.menus import Actions
from scrubline_desktop.widgets.toasts import hint

_BANDS = ((0.8, "almost perfect"), (0.6, "substantial"), (0.4, "moderate"), (0.2, "fair"), (0, "slight"))
"""Landis and Koch's words for kappa above each value."""
_FILES = (
    *(LabelCommand.EXPORT_ASSIGNMENT, LabelCommand.IMPORT_RESULTS),
    *(LabelCommand.IMPORT_ASSIGNMENT, LabelCommand.EXPORT_RESULTS),
)


class TogetherView(View):
    def __init__(self, labelling: Labelling, actions: Actions) -> None:
        super().__init__(labelling)
        self.differences: list[Item] = []
        self.cards: list[QPushButton] = []
        self._shown: Item | None = None
        self._unblinded, self._wanted = False, Judgement("", None, None)
        self.stage, self.list = Stage(labelling.workspace), Rows("Differences", self._show)
        self.acts = {
            Act.YES: lambda: self._rule(Relevance.RELEVANT),
            Act.NO: lambda: self._rule(Relevance.NOT_RELEVANT),
            Act.SKIP: self.list.move_on,
            Act.UNDO: self._undo,
        }
        files = [command_button(actions[one], one.value.title, "link") for one in _FILES]
        sending = row(Text("To share this set", "muted"), *files[:2], spacing=4)
        helping = row(Text("To label for someone", "muted"), *files[2:], spacing=4)
        bar = frame(row(sending, None, helping, margins=(18, 4, 12, 4)), "compare-bar")

        self.tolerance = QDoubleSpinBox(suffix=" s", decimals=1, maximum=600)
        self.tolerance.setKeyboardTracking(False)
        self.tolerance.setValue(to_seconds(TOLERANCE_US))
        self.tolerance.setButtonSymbols(QDoubleSpinBox.ButtonSymbols.NoButtons)
        self.tolerance.setAccessibleName("Tolerance of the overlap")
        self.tolerance.valueChanged.connect(lambda _: self.refresh())
        self.tolerance.editingFinished.connect(self._leave_tolerance)
        self.agreement, self._heading = Text("", "muted", wrap=True), Text(style="heading")
        figures = scrolling(frame(column(self.agreement, None, margins=(8, 0, 4, 0))))
        figures.setFixedHeight(150)
        top = row(Text("Agreement", "heading"), None, Text("Tolerance", "small"), self.tolerance, margins=(8, 0, 0, 0))
        left = side(top, figures, row(self._heading, margins=(8, 4, 0, 0)), self.list)

        self.asked, self.about, self._cards = Text("", "asked", wrap=True), Line(style="small"), row()
        foot = row(
            self._act_button(Act.YES, "Relevant, as trimmed", "primary"),
            self._act_button(Act.NO, "Not relevant"),
            self._key_button("Next person\u2019s range", "W", self._next_card),
            None,
            self._act_button(Act.SKIP, "Skip"),
            self._act_button(Act.UNDO, "Undo"),
        )
        body = column(
            column(self.about, self.asked, spacing=2), self.stage, self._cards, foot, margins=MARGINS, grows=1
        )
        self.unblind = button("Show the differences", self._unblind)
        self.pages = OrEmpty(frame(body), "swap", self.unblind)
        layout = column(bar, row(left, self.pages, spacing=0), spacing=0, grows=1)
        self.setLayout(layout)
        self.setFocusProxy(self.list)
        self._clear()

    def _clear(self) -> None:
        self._unblinded = False
        self._present([], [], 0)

    def _leave_tolerance(self) -> None:
        """After Enter, 1 and 2 are rulings again and not digits."""
        if self.tolerance.hasFocus():
            self.list.setFocus()

    def _unblind(self) -> None:
        self._unblinded = True
        self.list.setFocus()
        self.refresh()

    def _read(self, set_id: str, person: str) -> Task:
        tolerance_us = to_us(self.tolerance.value())

        def work() -> tuple[list[Item], list[Agreement], int]:
            items, queue = self._library.items(set_id), self._library.queue(set_id, by=person)
            return [one for one in items if one.differs], agreements(items, tolerance_us), len(queue.waiting)

        return self._labelling.read(work, lambda found: self._present(*found))

    def _present(self, differences: list[Item], pairs: list[Agreement], unjudged: int) -> None:
        told = (_in_words(pair, self.tolerance.value()) for pair in pairs)
        self.agreement.setText("\n\n".join(told) or "It shows once two people have judged the same candidates.")
        blind = bool(differences and unjudged and not self._unblinded)
        self._unblinded |= bool(differences) and not blind
        was_empty, self.differences = not self.differences, [] if blind else differences
        self._heading.setText(f"{counted(sum(not one.ruling for one in differences), 'difference')} to settle")
        wanted, self._wanted = self._wanted, Judgement("", None, None)
        rows = [
            at
            for at, item in enumerate(self.differences)
            if (was_empty and not item.ruling)
            or (item.query.id == wanted.query_id and wanted.moment and item.moment.is_same(wanted.moment))
        ]
        self._list(next(iter(rows), None))
        self.unblind.setVisible(blind)
        if blind:
            advice = "The differences show other people\u2019s answers. To label blind, finish the queue first."
            self.pages.tell(f"You have {counted(unjudged, 'candidate')} left to judge", advice)
        elif differences:
            self.pages.tell()
        else:
            advice = "Export an assignment, or let someone else judge the queue here under their own name."
            self.pages.tell("No differences", "Freeze a version when you are ready." if pairs else advice)

    def _list(self, current: int | None) -> None:
        lines = [f"{one_line(one.query)}\n{clocks(*one.moment.range)}{DOT}{_outcome(one)}" for one in self.differences]
        self.list.offer(lines, current)

    def _show(self) -> None:
        item, before = self.list.among(self.differences), self._shown
        self._shown = item
        if item:
            self.about.setText(place(self._state, item.moment) + DOT + _outcome(item))
            self.asked.setText(one_line(item.query))
        if item and before and (item.moment, item.judgements) == (before.moment, before.judgements):
            return
        for card in self.cards:
            discard(card)
        said = item.judgements if item else ()
        self.cards = [
            button(f"{one.author}\n{_verdict(one)}", partial(self._play, at), "said") for at, one in enumerate(said)
        ]
        for card in self.cards:
            card.setCheckable(True)
            self._cards.addWidget(card, 1)
        if not item:
            self.stage.reel.present(None)
        elif item.ruling:
            self.stage.reel.present(item.moment, item.ruling.trimmed)
        else:
            self._play(next((at for at, one in enumerate(said) if one.answer), 0))

    def _play(self, index: int) -> None:
        assert self._shown
        answer = self._shown.judgements[index].answer
        self.stage.reel.present(self._shown.moment, answer.range if answer else None)
        for at, card in enumerate(self.cards):
            card.setChecked(at == index)

    def _next_card(self) -> None:
        checked = next((at for at, card in enumerate(self.cards) if card.isChecked()), -1)
        self._play((checked + 1) % len(self.cards))

    def _rule(self, relevance: Relevance) -> None:
        item, person, at = self._shown, self._state.person, self.list.currentRow()
        if not item or not self.stage.takes_verdict():
            return
        trim = self.stage.reel.trim if relevance == Relevance.RELEVANT else None
        ruling = Judgement(item.query.id, item.ruling.moment if item.ruling else item.moment, relevance, trim)
        self._stop_reading()
        self._labelling.save(
            lambda: self._library.settle(item, relevance, by=person, trimmed=trim), lost=lambda: self._go_back(ruling)
        )
        self.differences[at] = replace(item, ruling=ruling)
        still = [index for index, one in enumerate(self.differences) if not one.ruling]
        self._list(next((index for index in still if index > at), next(iter(still), at)))
        if not still and not item.ruling:
            self._state.notify("Every difference is settled.")

    def _undo(self) -> None:
        def undone(last: Judgement | None) -> None:
            if last:
                self._go_back(last)
            else:
                hint(self._state, "Your last judgement was not a ruling in this set, so there is nothing to undo here.")

        if self._labelling.query_set:
            set_id, person = self._labelling.query_set.id, self._state.person
            self._labelling.save(lambda: undo_in(self._library, set_id, person, ruling=True), undone)

    def _go_back(self, ruling: Judgement) -> None:
        self._wanted = ruling
        self.refresh()


def _verdict(judgement: Judgement) -> str:
    answer = judgement.answer
    return f"Relevant{DOT}{clocks(*answer.range)}" if answer else str(judgement.relevance).capitalize()


def _outcome(item: Item) -> str:
    return f"Settled: {item.ruling.relevance}" if item.ruling else "Open"


def _in_words(pair: Agreement, tolerance: float) -> str:
    words = f"{' and '.join(pair.people)} said the same of {pair.same:.0%} of {counted(pair.items, 'candidate')}. "
    if pair.kappa is None:
        words += "Kappa is undefined, since neither ever said anything else."
    else:
        band = next((name for least, name in _BANDS if pair.kappa > least), "no better than chance")
        words += f"Kappa is {pair.kappa:.2f}: {band}."
    if pair.overlap is not None:
        words += " Of the time that either called relevant, "
        words += f"{pair.overlap:.0%} is within {tolerance:g} s of the other\u2019s."
    return words
