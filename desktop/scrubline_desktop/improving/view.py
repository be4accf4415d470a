"""The Label page's tab for improving search: what it would learn from, how far it is, and what came of it."""

from __future__ import annotations

from collections.abc import Callable

from PySide6.QtWidgets import QFrame, QWidget

from scrubline.domain.captions import counted, sentence_case
from scrubline.domain.improvement import Improvement, Outlook, Run
from scrubline_desktop.labelling.parts import MARGINS, View, with_key
from scrubline_desktop.labelling.session import Labelling, Tab
from scrubline_desktop.widgets.basics import (
    Glyph,
    Item,
    Line,
    ProgressLine,
    Text,
    button,
    column,
    frame,
    row,
    scrolling,
)
from scrubline_desktop.widgets.controls import Chooser

_HOW = (
    "New models are trained on this computer, and replace the present ones only if the whole search does better on "
    "cases that they have not seen. You can go on working meanwhile. The models derive from patient data, and stay in "
    "this library."
)
_STOPPED = "It was stopped, and carries on from there unless its labels or cases have changed."


class ImproveView(View):
    """It needs neither a name nor a set."""

    def __init__(self, labelling: Labelling) -> None:
        super().__init__(labelling)
        self._improving = improving = labelling.improving
        self.outlook: Outlook | None = None
        self._set_id: str | None = None
        self._unfinished: Run | None = None
        self._offered: list[str | None] = []
        self.source = Chooser("What to learn from", self._choose, 16)
        self.run = self._key_button("Improve search", "R", lambda: improving.start(self._set_id), "primary")
        self.stop = self._key_button("Stop", "S", improving.stop)
        self.back = self._key_button("Go back…", "G", improving.go_back)
        self.summary, self.stage, self._bar = Line(style="small"), Line(style="muted"), ProgressLine()
        title = column(Text("Improve search", "title"), self.summary, spacing=2)
        head = row(title, self.source, self.back, self.run, self.stop, grows=0)
        self._cards, self._shown = scrolling(QWidget()), object()
        self.setLayout(column(head, self._bar, self.stage, self._cards, spacing=10, margins=MARGINS))
        self.setFocusPolicy(self.run.focusPolicy())
        improving.changed.connect(self._show)
        improving.progressed.connect(self._show_progress)
        self._show()

    def refresh(self) -> None:
        self._stop_reading()
        if self.isVisible():
            set_id = self._set_id
            self._reading = self._labelling.read(lambda: self._library.search_outlook(set_id), self._present)

    def _clear(self) -> None:
        """Nothing here belongs to one person, or to the set that the other tabs show."""

    def _choose(self, index: int) -> None:
        self._set_id = self._offered[index]
        self.run.setEnabled(False)
        self.refresh()

    def _present(self, outlook: Outlook) -> None:
        self.outlook = outlook
        self._show()

    def _show(self) -> None:
        models, running, sets = self._improving.models, self._improving.running, self._labelling.sets
        if models.unfinished and models.unfinished != self._unfinished:
            self._unfinished, self._set_id = models.unfinished, models.unfinished.set_id
            self.refresh()
        self._offered = [None, *(one.id for one in sets)]
        chosen = self._offered.index(self._set_id) if self._set_id in self._offered else -1
        self.source.offer(["From every set", *(f"From {one.name}" for one in sets)], chosen)
        self.source.setEnabled(not running)
        self.summary.setText(models.summary)
        resumes = bool(models.unfinished and models.unfinished.set_id == self._set_id)
        self.run.setText(with_key("Resume" if resumes else "Improve search", "R"))
        self.run.setEnabled(bool(self.outlook and not self.outlook.lacking))
        self.run.setVisible(not running)
        self.back.setEnabled(bool(models.latest) and not running)
        for widget in (self.stop, self._bar):
            widget.setVisible(running)
        self.stage.setVisible(running or resumes)
        self._show_progress()
        shown = (models.notice, self._improving.failure), self.outlook, models.last
        if shown != self._shown:
            self._shown = shown
            cards = [_card(_said("warning", "warning", text)) for text in shown[0] if text]
            cards += [_result(models.last)] if models.last else []
            cards += [_material(self.outlook, lambda: self._labelling.show(Tab.QUERIES))] if self.outlook else []
            self._cards.setWidget(frame(column(*cards, Text(_HOW, "small", wrap=True), None, spacing=12)))

    def _show_progress(self) -> None:
        self._bar.set_fraction(self._improving.progress.fraction)
        self.stage.setText(self._improving.progress.text if self._improving.running else _STOPPED)


def _material(outlook: Outlook, label: Callable[[], object]) -> QFrame:
    shares = {
        "Labelled queries to learn from": outlook.training,
        "Drafts to fill in with, at most": outlook.drafts,
        "Held out to choose a model": outlook.validation,
        "Held out to test it": outlook.test,
    }
    figures = [
        _figure(f"{one.queries:,}", name, f"on {counted(one.cases, 'case')}" * bool(one.cases))
        for name, one in shares.items()
    ]
    lacking: list[Item] = []
    if outlook.lacking:
        why = _said("info", "warning", f"{sentence_case(outlook.lacking)}.")
        lacking.append(row(why, button("Label queries", label), grows=0))
    return _card(Text("What it would learn from", "heading"), row(*figures, None, spacing=48), *lacking)


def _result(result: Improvement) -> QFrame:
    before, after = result.before, result.after
    figures = (
        _figure(f"{before.first:.0%} \u2192 {after.first:.0%}", "Right at once"),
        _figure(f"{before.within_five:.0%} \u2192 {after.within_five:.0%}", "Right within 5 results"),
        _figure(f"{before.reciprocal_rank:.2f} \u2192 {after.reciprocal_rank:.2f}", "Mean reciprocal rank"),
    )
    return _card(
        Text(f"Last result, {result.at[:10]}: before and after", "heading"),
        _said(*(("check", "accent") if result.adopted else ("info", "warning")), result.verdict),
        row(*figures, None, spacing=48),
        Text(result.basis, "muted", wrap=True),
    )


def _figure(value: str, *words: str) -> Item:
    return column(Text(value, "hero"), *(Text(line, "small") for line in words), spacing=0)


def _said(icon: str, colour: str, text: str) -> Item:
    return row(Glyph(icon, colour), Text(text, wrap=True), grows=1)


def _card(*items: Item) -> QFrame:
    return frame(column(*items, spacing=10, margins=(16, 14, 16, 14)), "chart")
