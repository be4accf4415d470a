"""A set's queries, each with the person's own answers and nobody else's."""

from __future__ import annotations

from dataclasses import replace

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QCheckBox

from scrubline.domain.annotation import Judgement, Moment, Query, Relevance, Standing
from scrubline.domain.captions import counted
from scrubline.domain.intervals import Range
from scrubline_desktop.commands.label import Act, LabelCommand
from scrubline_desktop.labelling.parts import MARGINS, OrEmpty, Rows, View, case_name, one_line, place, side, with_key
from scrubline_desktop.labelling.session import Labelling
from scrubline_desktop.labelling.stage import Stage
from scrubline_desktop.labelling.writing import Writing, is_own
from scrubline_desktop.state import Page
from scrubline_desktop.tasks import Task
from scrubline_desktop.widgets.basics import DOT, Line, OwnKeys, Text, column, frame, row
from scrubline_desktop.widgets.controls import command_button
from scrubline_desktop.widgets.menus import Actions
from scrubline_desktop.widgets.toasts import hint

_Listed = tuple[Query, list[Judgement]]
"""With what the person says answers it."""


class QueriesView(View):
    def __init__(self, labelling: Labelling, writing: Writing, actions: Actions) -> None:
        super().__init__(labelling)
        self._listed: list[_Listed] = []
        self._wanted = ""
        self._removed: list[tuple[Query, Judgement]] = []
        self.acts = {Act.NO_ANSWER: self._toggle_no_answer, Act.UNDO: self._put_back}
        self.stage, self.list, self.answers = (
            Stage(labelling.workspace),
            Rows("Queries", self._show),
            Rows("Your answers", self._play),
        )
        self.aside, self._heading = QCheckBox("Set aside"), Text(style="heading")
        self.aside.toggled.connect(lambda _: self.refresh())
        OwnKeys(self.aside, Qt.Key.Key_Space)
        new = command_button(actions[LabelCommand.NEW_QUERY], with_key("New query…", "Ctrl+Shift+N"), icon="plus")
        left = side(row(self._heading, None, self.aside, margins=(8, 4, 4, 0)), self.list, new)

        self.asked, self.about = Text("", "asked", wrap=True), Line(style="small")
        self.edit = self._key_button("Edit…", "E", lambda: writing.edit(self.query) if self.query else None)
        self.put_aside = self._key_button("Set aside", "X", lambda: self._stand(Standing.REJECTED))
        self.restore = self._key_button("Restore", "R", lambda: self._stand(Standing.ACCEPTED))
        self.attach = self._key_button("Attach answers…", "A", self._attach, "primary")
        self.no_answer = self._act_button(Act.NO_ANSWER, "No answer")
        self.remove = self._key_button("Remove this answer", "Del", self._remove)
        head = row(column(self.about, self.asked, spacing=2), self.edit, self.put_aside, self.restore, grows=0)
        self.answers.setFixedHeight(110)
        self.watching = OrEmpty(frame(column(self.stage, self.answers)), "page-label")
        body = column(
            head, self.watching, row(self.attach, self.no_answer, None, self.remove), margins=MARGINS, grows=1
        )
        first = command_button(actions[LabelCommand.NEW_QUERY], "Write a query…", "primary")
        self.pages = OrEmpty(frame(body), "page-label", first)
        self.setLayout(row(left, self.pages, spacing=0))
        self.setFocusProxy(self.list)
        self.stage.reel.trimmed.connect(self._trim)
        labelling.writing_changed.connect(self._follow_writing)
        self._follow_writing()
        self._clear()

    @property
    def query(self) -> Query | None:
        listed = self.list.among(self._listed)
        return listed[0] if listed else None

    def _said(self) -> list[Judgement]:
        listed = self.list.among(self._listed)
        return listed[1] if listed else []

    def _answers(self) -> list[Judgement]:
        return [one for one in self._said() if one.answer]

    def _follow_writing(self) -> None:
        if self._labelling.writing:
            self._wanted = self._labelling.writing.id
            self.aside.setChecked(False)

    def _clear(self) -> None:
        self._removed = []
        self._present([])

    def _read(self, set_id: str, person: str) -> Task:
        library, standing = self._library, Standing.REJECTED if self.aside.isChecked() else Standing.ACCEPTED

        def said(query: Query) -> list[Judgement]:
            own = (one for one in library.own_judgements(query, by=person) if one.relevance == Relevance.RELEVANT)
            return sorted(own, key=lambda one: one.moment or Moment("", 0, 0))

        return self._labelling.read(
            lambda: [(one, said(one)) for one in library.queries(set_id, standing)], self._present
        )

    def _present(self, listed: list[_Listed]) -> None:
        ids, wanted = [query.id for query, _ in listed], self._wanted or (self.query.id if self.query else "")
        self._listed, self._wanted = listed, "" if listed else self._wanted
        self._heading.setText(counted(len(listed), "query"))
        lines = [f"{one_line(query)}\n{_standing(said)}" for query, said in listed]
        self.list.offer(lines, ids.index(wanted) if wanted in ids else None)

    def _show(self) -> None:
        query, answers, aside = self.query, self._answers(), self.aside.isChecked()
        self.answers.offer([place(self._state, one.answer) for one in answers if one.answer])
        if not query:
            advice = "Write one here, or find a moment on the Review page and press Q."
            self.pages.tell(*(("Nothing is set aside", "") if aside else ("No queries yet", advice)))
            return
        own = (query.kind.capitalize(), query.meaning) if is_own(query, self._state.person) else ("By someone else",)
        drafted = "Drafted by a model" if query.draft else ""
        self.about.setText(DOT.join(filter(None, (case_name(self._state, query.case_id), drafted, *own))))
        self.asked.setText(one_line(query))
        for control in (self.edit, self.put_aside):
            control.setVisible(not aside)
        can_attach = query.case_id in self._state.cases if query.case_id else bool(self._state.cases)
        self.attach.setVisible(can_attach and not aside)
        self.restore.setVisible(aside)
        self.remove.setVisible(bool(answers) and not aside)
        self.no_answer.setVisible(not answers and not aside)
        self.no_answer.setText(with_key("Withdraw \u201cno answer\u201d" if self._said() else "No answer", "4"))
        if answers:
            self.watching.tell()
        elif self._said():
            self.watching.tell("You say that it has no answer", "Search is right if it finds nothing.")
        else:
            advice = "Attach clips from the Review page, or judge the queue." if can_attach else "Judge the queue."
            self.watching.tell("You have given no answer yet", advice)
        self.pages.tell()

    def _play(self) -> None:
        reel, answer = self.stage.reel, self.answers.among(self._answers())
        if (reel.moment, reel.trim) != (shown := (answer.moment, answer.trimmed) if answer else (None, None)):
            reel.present(*shown)

    def _judge(self, moment: Moment | None, relevance: Relevance | None, trim: Range | None = None) -> None:
        query, person = self.query, self._state.person
        if query:
            self._stop_reading()
            self._labelling.save(lambda: self._library.judge(query, moment, relevance, by=person, trimmed=trim))

    def _toggle_no_answer(self) -> None:
        if self.no_answer.isVisible():
            self._judge(None, None if self._said() else Relevance.RELEVANT)

    def _trim(self) -> None:
        self._judge(self.stage.reel.moment, Relevance.RELEVANT, self.stage.reel.trim)

    def _remove(self) -> None:
        if self.query and (answer := self.answers.among(self._answers())):
            self._removed.append((self.query, answer))
            self._judge(answer.moment, None)
            self._state.notify("Removed the answer. Undo puts it back.")

    def _put_back(self) -> None:
        if not self._removed:
            hint(self._state, "No answer has been removed here.")
            return
        query, was = self._removed.pop()
        self._wanted = query.id
        self._labelling.save(
            lambda: self._library.judge(query, was.moment, was.relevance, by=was.author, trimmed=was.trimmed)
        )

    def _stand(self, standing: Standing) -> None:
        query, person = self.query, self._state.person
        if query:
            self._labelling.set_writing(None)
            self._labelling.save(lambda: self._library.revise_query(replace(query, standing=standing), by=person))

    def _attach(self) -> None:
        if not (query := self.query):
            return
        self._labelling.set_writing(query)
        if query.case_id:
            self._state.open_case(query.case_id)
        self._state.show_page(Page.REVIEW)


def _standing(said: list[Judgement]) -> str:
    answers = sum(one.answer is not None for one in said)
    return counted(answers, "answer") if answers else "No answer" if said else "Not answered yet"
