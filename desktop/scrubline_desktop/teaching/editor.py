"""The dialog in which a procedure's vocabulary is written."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import replace

from PySide6.QtWidgets import QTabWidget, QWidget
from shiboken6 import isValid

from scrubline.domain.procedure import Procedure, find_procedure
from scrubline.domain.spans import fold
from scrubline.library.intake import LONGEST_NAME
from scrubline_desktop.teaching.terms import Field, TermList, WordsField
from scrubline_desktop.widgets.basics import Text, row
from scrubline_desktop.widgets.controls import labelled
from scrubline_desktop.widgets.dialogs import CANCEL, Choice, Dialog

Save = Callable[[Procedure, Callable[[str], object]], object]
"""Given the procedure, and what to call with the reason why it was not saved, which is empty if it was."""


class ProcedureEditor(Dialog):
    def __init__(self, parent: QWidget, procedure: Procedure, others: Sequence[Procedure], save: Save) -> None:
        name = Field("Name", procedure.name, LONGEST_NAME)
        name.setEnabled(not procedure.name)
        also_named = WordsField("Other names, with commas", procedure.also_named)
        acting = {one: words for one, words in procedure.entities.items() if one in procedure.instruments}
        acted_on = {one: words for one, words in procedure.entities.items() if one not in acting}
        phases_hint = "In their usual order. Search knows the synonyms, and a description helps to guess the phase."
        lists = {
            "Phases": TermList("a phase", phases_hint, procedure.phases, procedure.descriptions),
            "Steps": TermList("a step", "Finer than phases, in their usual order. They are optional.", procedure.steps),
            "Instruments": TermList("an instrument", "What, or who, performs an action.", acting),
            "Anatomy": TermList("a target", "Anatomy, and anything else that an action is done to.", acted_on),
            "Actions": TermList("an action", "What an instrument does, as a verb.", procedure.actions),
        }
        tabs, problem = QTabWidget(), Text(style="error", wrap=True)
        tabs.setDocumentMode(True)
        tabs.tabBar().setDrawBase(False)
        for title, terms in lists.items():
            tabs.addTab(terms, title)
        names = row(labelled("Name", name), labelled("Other names", also_named))
        title = "Edit the procedure" if procedure.name else "New procedure"
        super().__init__(parent, title, [names, tabs, problem], CANCEL, Choice("Save", style="primary"))
        self._procedure, self._others, self._save = procedure, others, save
        self.name, self.also_named, self.lists, self.tabs, self.problem = name, also_named, lists, tabs, problem
        # It stays open until the library has taken the procedure, so that a refusal loses nothing.
        self.buttons["Save"].clicked.disconnect()
        self.buttons["Save"].clicked.connect(self._try_saving)
        self._opened_with = self._written()
        self.resize(980, 620)
        (tabs if procedure.name else name).setFocus()

    def reject(self) -> None:
        """Escape, or the title bar's cross."""
        if self._written() == self._opened_with:
            super().reject()
        else:
            choices = Choice("Keep editing"), Choice("Discard", super().reject, "danger")
            Dialog(self, "Discard your changes?", ["They have not been saved."], *choices).open()

    def _written(self) -> list[list[str]]:
        """In order, and with the lines that have no name yet."""
        lines = [[self.name, self.also_named], *(term.fields for one in self.lists.values() for term in one.rows)]
        return [words for line in lines if any(words := [field.text() for field in line])]

    def _try_saving(self) -> None:
        self._refuse(self._fault())
        if not self.problem.text():
            self.buttons["Save"].setEnabled(False)
            self._save(self._edited(), self._answer)

    def _answer(self, refusal: str) -> None:
        if not isValid(self):
            return  # It was closed meanwhile.
        self._refuse(refusal)
        if not refusal:
            self.accept()

    def _refuse(self, reason: str) -> None:
        self.problem.setText(reason)
        self.buttons["Save"].setEnabled(True)

    def _fault(self) -> str:
        if not fold(self.name.text()):
            return "The procedure needs a name."
        for name in {self.name.text(), *self.also_named.words} - {self._procedure.name, *self._procedure.also_named}:
            if (owner := find_procedure(name, self._others)) in self._others:
                return f"\u201c{name}\u201d already means {owner.name}. Edit that procedure, or use another name."
        for titles in (["Phases"], ["Steps"], ["Instruments", "Anatomy"], ["Actions"]):
            counts = Counter(name for title in titles for name, _ in self.lists[title].named())
            if twice := [name for name, count in counts.items() if count > 1]:
                return f"\u201c{twice[0]}\u201d is listed twice under {' and '.join(titles)}."
        return ""

    def _edited(self) -> Procedure:
        phases, steps, instruments, anatomy, actions = (one.terms() for one in self.lists.values())
        described = {name: term.description.text().strip() for name, term in self.lists["Phases"].named()}
        return replace(
            self._procedure,
            name=self.name.text().strip(),
            also_named=self.also_named.words,
            phases=phases,
            steps=steps,
            entities=instruments | anatomy,
            instruments=tuple(instruments),
            actions=actions,
            descriptions={name: text for name, text in described.items() if text},
        )
