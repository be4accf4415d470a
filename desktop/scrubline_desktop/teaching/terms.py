"""An ordered list of names, each with its synonyms, as rows of fields."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from functools import partial
from itertools import pairwise

from PySide6.QtCore import QTimer
from PySide6.QtGui import QKeyEvent
from PySide6.QtWidgets import QLineEdit, QWidget

from scrubline.domain.corrections import LONGEST_LABEL
from scrubline.domain.procedure import LONGEST_DESCRIPTION, Synonyms
from scrubline.domain.spans import fold
from scrubline_desktop.widgets.basics import (
    ENTER_KEYS,
    Text,
    button,
    column,
    discard,
    frame,
    icon_button,
    row,
    scrolling,
)

_STRETCHES = (3, 4, 5)
_TOOLS_WIDTH = 102


class Field(QLineEdit):
    def __init__(self, title: str, text: str, longest: int = 32767) -> None:
        super().__init__(text, maxLength=max(longest, len(text)), placeholderText=title)
        self.setAccessibleName(title)
        self.setCursorPosition(0)


class WordsField(Field):
    def __init__(self, title: str, words: Sequence[str]) -> None:
        super().__init__(title, ", ".join(words))
        self._given = tuple(words)

    @property
    def words(self) -> tuple[str, ...]:
        """Untouched, they are as they were given, since one may hold a comma."""
        if self.text() == ", ".join(self._given):
            return self._given
        return tuple(dict.fromkeys(filter(None, map(str.strip, self.text().split(",")))))


class Term(QWidget):
    def __init__(self, name: str, synonyms: Sequence[str], description: str | None) -> None:
        super().__init__()
        self.was = name
        self.name, self.synonyms = Field("Name", name, LONGEST_LABEL), WordsField("Synonyms, with commas", synonyms)
        self.description = Field("What it looks like", description or "", LONGEST_DESCRIPTION)
        self.up, self.down = icon_button("move-up", "Move up"), icon_button("move-down", "Move down")
        self.remove = icon_button("close", "Remove")
        self.fields = [self.name, self.synonyms, self.description][: 2 if description is None else 3]
        self.setLayout(layout := row(*self.fields, self.up, self.down, self.remove, spacing=4))
        for place in range(len(self.fields)):
            layout.setStretch(place, _STRETCHES[place])


class TermList(QWidget):
    def __init__(self, noun: str, hint: str, terms: Synonyms, descriptions: Mapping[str, str] | None = None) -> None:
        super().__init__()
        self._described = descriptions is not None
        self.rows: list[Term] = []
        self._list = column(spacing=4)
        self.add = button(f"Add {noun}", self._add, "link")
        titles = ("Name", "Synonyms", "Description")[: 2 + self._described]
        heads = row(*(Text(title, "small") for title in titles), spacing=4, margins=(2, 0, _TOOLS_WIDTH + 12, 0))
        for place in range(len(titles)):
            heads.setStretch(place, _STRETCHES[place])
        self._area = scrolling(frame(column(self._list, row(self.add, None), None, spacing=4, margins=(0, 0, 4, 0))))
        self.setLayout(column(Text(hint, "muted", wrap=True), heads, self._area, spacing=8, margins=(0, 10, 0, 0)))
        for name, synonyms in (terms or {"": ()}).items():
            self._append(name, synonyms, (descriptions or {}).get(name, ""))
        self._order_focus()

    def named(self) -> list[tuple[str, Term]]:
        return [(name, term) for term in self.rows if (name := fold(term.name.text()))]

    def terms(self) -> dict[str, tuple[str, ...]]:
        """A renamed one keeps its old name as a synonym, so that what was labelled with it still counts."""
        named = dict(self.named())
        return {
            name: tuple(dict.fromkeys([*term.synonyms.words, *([term.was] if term.was not in ("", *named) else [])]))
            for name, term in named.items()
        }

    def keyPressEvent(self, event: QKeyEvent) -> None:
        """Enter goes on to the next name, as in any list."""
        here = next((at for at, term in enumerate(self.rows) if any(one.hasFocus() for one in term.fields)), None)
        if event.key() not in ENTER_KEYS or here is None:
            super().keyPressEvent(event)
        elif here + 1 < len(self.rows):
            self._focus(self.rows[here + 1])
        elif self.rows[here].name.text():
            self._add()

    def _add(self) -> None:
        self._append("", (), "")
        self._order_focus()
        self._focus(self.rows[-1])

    def _append(self, name: str, synonyms: Sequence[str], description: str) -> None:
        self.rows.append(term := Term(name, synonyms, description if self._described else None))
        term.up.clicked.connect(partial(self._move, term, -1))
        term.down.clicked.connect(partial(self._move, term, 1))
        term.remove.clicked.connect(partial(self._remove, term))
        self._list.addWidget(term)
        term.show()

    def _move(self, term: Term, step: int, *_: object) -> None:
        place = max(0, min(len(self.rows) - 1, self.rows.index(term) + step))
        self.rows.remove(term)
        self.rows.insert(place, term)
        self._list.removeWidget(term)
        self._list.insertWidget(place, term)
        self._order_focus()

    def _remove(self, term: Term, *_: object) -> None:
        self.rows.remove(term)
        discard(term)

    def _focus(self, term: Term) -> None:
        term.name.setFocus()
        QTimer.singleShot(30, term, lambda: self._area.ensureWidgetVisible(term))  # Once it has been laid out.

    def _order_focus(self) -> None:
        parts = [part for term in self.rows for part in (*term.fields, term.up, term.down, term.remove)]
        for first, second in pairwise([self._area, *parts, self.add]):
            QWidget.setTabOrder(first, second)
