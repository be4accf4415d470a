"""The questions that organising asks: a name, cases' details, and where a clip goes."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QComboBox, QCompleter, QLineEdit, QWidget

from scrubline.domain.captions import counted
from scrubline.domain.case import Case
from scrubline.domain.collection import Collection, Excerpt
from scrubline.domain.dates import parse_date
from scrubline.domain.intervals import clocks
from scrubline.domain.spans import fold
from scrubline.library.intake import LONGEST_NAME
from scrubline_desktop.widgets.basics import DOT, Item, Line, Text, restyle
from scrubline_desktop.widgets.controls import OpenChoice, labelled
from scrubline_desktop.widgets.dialogs import CANCEL, Choice, Dialog

_DATE_HINT = "Write the date as year-month-day, like 2024-03-28."


class Details(NamedTuple):
    """What the user changed. None is a field that was left alone."""

    date: str | None
    surgeon: str | None
    add_tags: list[str]
    remove_tags: list[str]


def distinct(names: Iterable[str]) -> list[str]:
    """In alphabetical order, and each in one of its spellings."""
    spellings = {fold(name): name for name in sorted(set(names), reverse=True) if name.strip()}
    return [spellings[key] for key in sorted(spellings)]


def ask_details(
    parent: QWidget, cases: Sequence[Case], library: Sequence[Case], save: Callable[[Details], object]
) -> None:
    date = _Shared([case.date for case in cases], "Year-month-day")
    surgeon = _Shared([case.surgeon for case in cases], "")
    known = QCompleter(distinct(case.surgeon for case in library), surgeon)
    known.setCaseSensitivity(Qt.CaseSensitivity.CaseInsensitive)
    surgeon.setCompleter(known)
    shared = [tag for tag in cases[0].tags if all(fold(tag) in map(fold, case.tags) for case in cases)]
    tags = QLineEdit(", ".join(shared), placeholderText="With commas between them")
    problem = Text("", "error")

    def accept() -> None:
        typed = [tag.strip() for tag in tags.text().split(",")] if tags.text() != ", ".join(shared) else shared
        added, removed = [tag for tag in typed if tag not in shared], [tag for tag in shared if tag not in typed]
        save(Details(date.change(), surgeon.change(), added, removed))

    def check() -> None:
        wrong = bool(date.change() and not parse_date(date.text()))
        problem.setText(_DATE_HINT if wrong else "")
        restyle(date, "invalid", wrong)
        dialog.buttons["Save"].setEnabled(not wrong)

    about = Line(cases[0].name, "muted") if len(cases) == 1 else "Only what you change here is set on all of them."
    tags_title = "Tags" if len(cases) == 1 else "Tags that all of them have"
    fields = [labelled("Date", date), labelled("Surgeon", surgeon), labelled(tags_title, tags)]
    title = "Edit details" if len(cases) == 1 else f"Edit the details of {counted(len(cases), 'case')}"
    dialog = Dialog(parent, title, [about, *fields, problem], CANCEL, Choice("Save", accept, "primary"))
    date.textChanged.connect(check)
    dialog.open_on(date)


def ask_collection(
    parent: QWidget,
    clip: Excerpt,
    case: Case,
    collections: Sequence[Collection],
    likeliest: str,
    add: Callable[[str, str], object],
) -> None:
    """`add` gets the name of a collection, which may be new, and the clip's title."""
    choice = OpenChoice([collection.name for collection in collections], "A name for a new collection")
    choice.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
    choice.setCurrentIndex(choice.findText(likeliest))
    title = QLineEdit(clip.title[:LONGEST_NAME], maxLength=LONGEST_NAME, placeholderText="Optional")
    about = Line(DOT.join((clocks(clip.start_us, clip.end_us), case.name)), "muted")
    label = "Collection: choose one, or type a new name" if collections else "Collection"
    body: list[Item] = [about, labelled(label, choice), labelled("Title of the clip", title)]
    confirm = Choice("Add", lambda: add(choice.currentText(), title.text()), "primary")
    dialog = Dialog(parent, "Add to a collection", body, CANCEL, confirm)
    choice.editTextChanged.connect(lambda text: dialog.buttons["Add"].setEnabled(bool(text.strip())))
    dialog.buttons["Add"].setEnabled(bool(likeliest))
    dialog.open_on(choice.field)


class _Shared(QLineEdit):
    """A detail of one case or several, on which they may differ."""

    def __init__(self, values: Sequence[str], hint: str) -> None:
        differ = len(set(values)) > 1
        super().__init__("" if differ else values[0], maxLength=LONGEST_NAME)
        self._differ, self._before, self._edited = differ, self.text(), False
        self.setPlaceholderText("They differ, and stay as they are" if differ else hint)
        self.textEdited.connect(self._note_edit)

    def change(self) -> str | None:
        return self.text().strip() if self.text() != self._before or (self._differ and self._edited) else None

    def _note_edit(self) -> None:
        self._edited = True
        if self._differ:
            self.setPlaceholderText("This will be cleared on all of them")
