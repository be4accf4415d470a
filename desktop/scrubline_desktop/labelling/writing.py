"""Writing and drafting queries, and attaching answers to them from the Review page."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace

from PySide6.QtWidgets import QFrame

from scrubline.domain.annotation import Moment, Query, QuerySet, Relevance, Standing
from scrubline.domain.captions import counted
from scrubline.domain.intervals import clocks
from scrubline.domain.spans import fold
from scrubline.search.answers import Hit
from scrubline_desktop.commands.label import LabelCommand
from scrubline_desktop.labelling.session import Labelling, Tab
from scrubline_desktop.state import Page, moment
from scrubline_desktop.widgets.basics import Line, button, row
from scrubline_desktop.widgets.controls import command_button
from scrubline_desktop.widgets.menus import Actions
from scrubline_desktop.widgets.toasts import hint


class Writing:
    def __init__(self, labelling: Labelling, focused_hit: Callable[[], Hit | None]) -> None:
        self._labelling, self._library, self._state = labelling, labelling.library, labelling.state
        self._focused_hit = focused_hit

    def new_query(self, answer: Moment | None = None) -> None:
        def ask(query_set: QuerySet, person: str) -> None:
            def write(query: Query) -> Query:
                made = self._library.write_query(
                    query_set, query.turns, by=person, kind=query.kind, case=query.case_id, meaning=query.meaning
                )
                if answer:
                    self._library.judge(made, answer, Relevance.RELEVANT, by=person)
                return made

            def written(query: Query) -> None:
                self._labelling.set_writing(query)
                if answer:
                    self._state.notify(f"Saved the query, with {clocks(*answer.range)} as an answer.")
                if self._state.page == Page.LABEL:
                    self._labelling.show(Tab.QUERIES)

            case_id = answer.case_id if answer else self._state.case.id if self._state.case else None
            about = f"It goes into \u201c{query_set.name}\u201d"
            about += f", with {clocks(*answer.range)} as an answer." if answer else "."
            self._ask("New query", about, Query("", query_set.id, (), "direct", case_id), write, written)

        self._labelling.in_set(ask)

    def edit(self, query: Query) -> None:
        """A draft is accepted as edited. Another author's kind and meaning are not shown."""
        person, is_draft = self._state.person, query.standing == Standing.DRAFT
        shown = query if is_draft or is_own(query, person) else replace(query, kind="", meaning="")

        def revise(edited: Query) -> Query:
            if shown is not query and (edited.turns, edited.case_id) == (query.turns, query.case_id):
                return query
            return self._library.revise_query(replace(edited, standing=Standing.ACCEPTED), by=person)

        def revised(now: Query) -> None:
            if not is_draft:
                self._labelling.set_writing(now)

        about = "New words make a new query with your answers only, and the old one is set aside."
        title = "Edit and accept the draft" if is_draft else "Edit the query"
        self._ask(title, "Its proposed answers become yours." if is_draft else about, shown, revise, revised)

    def attach(self, *, new: bool = False) -> None:
        """The marks, else the result in use, else the segment at the playhead."""
        hit, clip = self._focused_hit(), self._state.clip_in_use(around_playhead=True)
        if hit and not self._state.marks:
            answer = Moment(*moment(hit))
        elif clip:
            answer = Moment(clip.case_id, clip.start_us, clip.end_us)
        else:
            hint(self._state, "Mark the answer with I and O first.")
            return
        query, person = self._labelling.writing, self._state.person
        if new or not query or query.case_id not in (None, answer.case_id):
            self.new_query(answer)
        else:
            self._labelling.save(
                lambda: self._library.judge(query, answer, Relevance.RELEVANT, by=person),
                lambda _: self._state.notify(f"Attached {clocks(*answer.range)}."),
            )

    def draft(self, *, clip: bool) -> None:
        case, excerpt = self._state.case, self._state.clip_in_use(around_playhead=True)
        times = (excerpt.start_us, excerpt.end_us) if clip and excerpt else None

        def drafted(drafts: list[Query]) -> None:
            if drafts:
                self._state.notify(f"Drafted {counted(len(drafts), 'query')}.")
                self._labelling.show(Tab.DRAFTS)
                self._labelling.changed.emit()
            else:
                hint(self._state, "Nothing new could be drafted. Drafts are made from the timeline\u2019s labels.")

        if clip and not times:
            hint(self._state, "Mark a clip with I and O first.")
        elif case:
            self._labelling.in_set(
                lambda into, _: self._labelling.workspace.change(
                    lambda task: self._library.draft_queries(into, case, times, report=task.report), drafted, "Drafting"
                )
            )

    def _ask(
        self, title: str, about: str, query: Query, save: Callable[[Query], Query], saved: Callable[[Query], object]
    ) -> None:
        from scrubline_desktop.labelling.query_form import QueryForm

        def take(edited: Query) -> None:
            def done(now: Query) -> None:
                saved(now)
                self._labelling.changed.emit()

            # What was typed comes back if it could not be saved.
            self._labelling.save(lambda: save(edited), done, lambda: self._ask(title, about, edited, save, saved))

        self._state.set_playing(False)
        QueryForm(self._labelling.window, self._state, title, about, query, take).open()


class WritingBar(QFrame):
    """On the Review page, it says which query Q attaches to."""

    def __init__(self, labelling: Labelling, actions: Actions) -> None:
        super().__init__()
        self.setObjectName("bar")
        self._labelling, self.words = labelling, Line(style="strong")
        attach = command_button(actions[LabelCommand.ATTACH], "Attach this clip  (Q)", "primary")
        self.done = button("Done", self._finish)
        layout = row(self.words, attach, self.done, margins=(16, 6, 12, 6), grows=0)
        self.setLayout(layout)
        labelling.writing_changed.connect(self._show)
        self.hide()

    def _finish(self) -> None:
        self._labelling.show(Tab.QUERIES)
        self._labelling.set_writing(None)

    def _show(self) -> None:
        query = self._labelling.writing
        self.words.setText(f"Answers to \u201c{query.turns[-1]}\u201d" if query else "")
        self.setVisible(query is not None)


class PersonButton(QFrame):
    """It shows whose name corrections and thumbs carry, once that is known."""

    def __init__(self, labelling: Labelling, actions: Actions) -> None:
        super().__init__()
        self._state, self._button = labelling.state, command_button(actions[LabelCommand.PERSON], "", "tab", "labeller")
        self.setLayout(row(self._button, margins=(0, 0, 12, 0)))
        labelling.switched.connect(self._show)
        self.hide()

    def _show(self) -> None:
        self._button.setText(f" {self._state.person}".replace("&", "&&"))
        self.setVisible(bool(self._state.person))


def is_own(query: Query, person: str) -> bool:
    return fold(query.author) == fold(person)
