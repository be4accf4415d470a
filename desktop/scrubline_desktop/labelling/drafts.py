"""A model's drafts, each waiting to be accepted, edited or rejected."""

from __future__ import annotations

from dataclasses import replace

from scrubline.domain.annotation import Moment, Query, Standing
from scrubline.domain.captions import counted
from scrubline.domain.intervals import clocks
from scrubline_desktop.commands.label import Act, LabelCommand
from scrubline_desktop.labelling.parts import MARGINS, OrEmpty, Rows, View, case_name, one_line, side
from scrubline_desktop.labelling.session import Labelling
from scrubline_desktop.labelling.stage import Stage
from scrubline_desktop.labelling.writing import Writing
from scrubline_desktop.tasks import Task
from scrubline_desktop.widgets.basics import DOT, Line, Text, column, frame, row, scrolling
from scrubline_desktop.widgets.controls import command_button
from scrubline_desktop.widgets.menus import Actions
from scrubline_desktop.widgets.toasts import hint


class DraftsView(View):
    def __init__(self, labelling: Labelling, writing: Writing, actions: Actions) -> None:
        super().__init__(labelling)
        self.drafts: list[Query] = []
        self._decided: list[Query] = []
        self._moments: list[Moment] = []
        self._wanted = ""
        self.stage = Stage(labelling.workspace, trims=False)
        self.list, self.evidence = Rows("Drafts", self._show), Rows("Proposed answers and evidence", self._play)
        self.acts = {
            Act.YES: lambda: self._decide(Standing.ACCEPTED),
            Act.NO: lambda: self._decide(Standing.REJECTED),
            Act.SKIP: self.list.move_on,
            Act.UNDO: self._undo,
        }
        self._heading = Text(style="heading")
        more = command_button(actions[LabelCommand.DRAFT_CASE], "Draft from the open case", icon="plus")
        left = side(row(self._heading, margins=(8, 4, 0, 0)), self.list, more)
        self.asked, self.about = Text("", "asked", wrap=True), Line(style="small")
        self.description = Text("", "muted", wrap=True)
        head = column(row(Text("Model-labelled", "model-made"), self.about, None), self.asked, spacing=4)
        self._quoted = Text("", "evidence", wrap=True)
        told = scrolling(frame(column(self._quoted, Text("Description", "small"), self.description, None, spacing=4)))
        grounds = row(self.evidence, told, spacing=16)
        for index, part in enumerate((self.evidence, told)):
            part.setFixedHeight(140)
            grounds.setStretch(index, 1)
        foot = row(
            self._act_button(Act.YES, "Accept", "primary"),
            self._act_button(Act.NO, "Reject"),
            self._key_button("Edit…", "E", lambda: writing.edit(self.drafts[self.list.currentRow()])),
            self._key_button("Next evidence", "W", self.evidence.move_on),
            None,
            self._act_button(Act.SKIP, "Skip"),
            self._act_button(Act.UNDO, "Undo"),
        )
        body = column(head, self.stage, grounds, foot, margins=MARGINS, grows=1)
        self.pages = OrEmpty(frame(body), "page-label")
        self.setLayout(row(left, self.pages, spacing=0))
        self.setFocusProxy(self.list)
        self._clear()

    def _clear(self) -> None:
        self._decided = []
        self._present([])

    def _read(self, set_id: str, person: str) -> Task:
        return self._labelling.read(lambda: self._library.queries(set_id, Standing.DRAFT), self._present)

    def _present(self, drafts: list[Query]) -> None:
        ids, wanted = [draft.id for draft in drafts], self._wanted
        self.drafts, self._wanted = drafts, ""
        self._heading.setText(counted(len(drafts), "draft"))
        lines = [f"{one_line(draft)}\n{draft.kind.capitalize()}" for draft in drafts]
        self.list.offer(lines, ids.index(wanted) if wanted in ids else None)

    def _show(self) -> None:
        query = self.list.among(self.drafts)
        if not query or not (draft := query.draft):
            self._moments = []
            self.evidence.offer([])
            advice = "Draft from the open case, or from one clip with the Label menu of the Review page."
            self.pages.tell("No drafts are waiting", advice)
            return
        about = (query.kind.capitalize(), case_name(self._state, query.case_id), f"Drafted by {draft.model}")
        self.about.setText(DOT.join((*about, *(() if draft.answers else ("It proposes \u201cno answer\u201d",)))))
        self.asked.setText(one_line(query))
        self.description.setText(draft.description)
        lines = [f"Proposed answer{DOT}{clocks(*answer.range)}" for answer in draft.answers]
        lines += [f"Evidence{DOT}{clocks(*one.moment.range)}{DOT}{one.text}" for one in draft.evidence]
        before, self._moments = self._moments, [*draft.answers, *(one.moment for one in draft.evidence)]
        self.evidence.offer(lines, None if before == self._moments else 0)
        self.pages.tell()

    def _play(self) -> None:
        chosen = self.evidence.currentItem()
        self._quoted.setText(chosen.text() if chosen else "")  # In the list it may be cut short.
        if (moment := self.evidence.among(self._moments)) != self.stage.reel.moment:
            self.stage.reel.present(moment)

    def _decide(self, standing: Standing) -> None:
        if draft := self.list.among(self.drafts):
            self._decided.append(draft)
            self._revise(replace(draft, standing=standing))
            self._present([one for one in self.drafts if one is not draft])

    def _undo(self) -> None:
        if self._decided:
            self._wanted = self._decided[-1].id
            self._revise(self._decided.pop())
        else:
            hint(self._state, "No draft has been accepted or rejected here.")

    def _revise(self, query: Query) -> None:
        person = self._state.person
        self._stop_reading()
        self._labelling.save(lambda: self._library.revise_query(query, by=person))
