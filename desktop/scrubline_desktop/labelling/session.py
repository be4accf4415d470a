"""Who is labelling and in which set, and the one way in which labels are read and saved."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from enum import Enum
from pathlib import Path
from typing import TypeVar

from PySide6.QtCore import QObject, Signal
from PySide6.QtWidgets import QWidget

from scrubline.domain.annotation import IMPORTED, Query, QuerySet
from scrubline.domain.captions import counted
from scrubline.domain.spans import fold
from scrubline.formats.assignment import ASSIGNMENT, RESULTS
from scrubline.library.annotating import CHAT_SET, person
from scrubline_desktop.improving.operations import Improving
from scrubline_desktop.shell.memory import settings
from scrubline_desktop.state import Page, Tone
from scrubline_desktop.tasks import Lane, Task
from scrubline_desktop.widgets.dialogs import pick_files
from scrubline_desktop.widgets.naming import ask_name
from scrubline_desktop.workspace import Workspace

T = TypeVar("T")

_FIRST_SET = "Queries"


class Tab(Enum):
    QUERIES = "Queries"
    QUEUE = "Queue"
    DRAFTS = "Drafts"
    TOGETHER = "Together"
    VERSIONS = "Versions"
    IMPROVE = "Improve"


class Labelling(QObject):
    changed = Signal()
    """The labels, or the sets, may be different."""
    switched = Signal()
    """It is another person or set, so nothing that was shown may stay."""
    tab_changed = Signal()
    writing_changed = Signal()

    def __init__(self, workspace: Workspace, window: QWidget) -> None:
        super().__init__(window)
        self.workspace, self.window = workspace, window
        self.library, self.state = workspace.library, workspace.state
        self.improving = Improving(workspace, window)
        self.sets: list[QuerySet] = []
        self.query_set: QuerySet | None = None
        self.writing: Query | None = None
        """The query that the Review page attaches answers to."""
        self._settings = settings(self.library.folder)
        self.tab = Tab.__members__.get(str(self._settings.value("label_tab")), Tab.QUERIES)
        self._names: list[str] = []
        self._asking = False

    @property
    def begun(self) -> bool:
        """Someone has worked on a set in this library."""
        return self._settings.contains("query_set")

    def read(self, work: Callable[[], T], done: Callable[[T], object]) -> Task:
        """It sees everything that was handed to `save` before it."""
        return self.workspace.tasks.run(Lane.LABELS, lambda _: work(), done)

    def save(
        self, work: Callable[[], T], done: Callable[[T], object] | None = None, lost: Callable[[], object] | None = None
    ) -> None:
        """In order, and even if the window closes first. By default, whatever shows labels reads them again."""

        def failed(cause: str) -> None:
            self.state.notify(f"Not saved. {cause}", Tone.ERROR)
            (lost or self.changed.emit)()

        finish = done or (lambda _: self.changed.emit())
        self.workspace.tasks.run(Lane.LABELS, lambda _: work(), finish, failed=failed, saves=True)

    def as_person(self, then: Callable[[str], object]) -> None:
        if self.state.person:
            then(self.state.person)
        else:
            self.ask_person(then)

    def ask_person(self, then: Callable[[str], object] | None = None) -> None:
        """The name is never kept for the next run, since logins are shared."""

        def checked(name: str) -> None:
            if fold(name) == fold(IMPORTED):
                self.state.notify("That name stands for query files. Use your own.", Tone.WARNING)
                return
            self._names.insert(0, name)
            self.state.person = name
            self._switch()
            if then:
                then(name)

        def ask(earlier: list[str]) -> None:
            names = {fold(name): name for name in (*self._names, *earlier)}
            why = "Logins are shared, so each label carries the name that you give."
            ask_name(
                self.window,
                "Who is labelling?",
                "Start",
                lambda name: self.read(lambda: person(names.get(fold(name), name)), checked),
                why=why,
                offered=list(names.values()),
            )

        def ended() -> None:
            self._asking = False

        if not self._asking:
            self._asking = True
            self.workspace.tasks.run(Lane.LABELS, lambda _: self.library.labellers(), ask, ended=ended)

    def show(self, tab: Tab) -> None:
        self.tab = tab
        self._settings.setValue("label_tab", tab.name)
        self.tab_changed.emit()
        self.state.show_page(Page.LABEL)

    def read_sets(self, choose: str = "", then: Callable[[], object] | None = None) -> None:
        """By default the set stays, or is the one that was last worked in."""

        def show(sets: list[QuerySet]) -> None:
            wanted = choose or (self.query_set.id if self.query_set else self._settings.value("query_set"))
            self.sets = sets
            self.choose(next((one for one in sets if one.id == wanted), sets[-1] if sets else None))
            if then:
                then()

        self.read(self.library.query_sets, show)

    def choose(self, query_set: QuerySet | None) -> None:
        before, self.query_set = self.query_set, query_set
        if query_set and query_set.id != (before and before.id):
            self._settings.setValue("query_set", query_set.id)
            self._switch()
        else:
            self.changed.emit()

    def in_set(self, then: Callable[[QuerySet, str], object]) -> None:
        """With a person, and a set to write in, which is made if there is none but the chat's."""

        def usable() -> QuerySet:
            own = [one for one in self.library.query_sets() if one.id != CHAT_SET.id]
            return own[-1] if own else self.library.create_query_set(_FIRST_SET)

        def go() -> None:
            if self.query_set and self.query_set.id != CHAT_SET.id:
                then(self.query_set, self.state.person)
            else:
                self.save(usable, lambda found: self.read_sets(found.id, go))

        self.as_person(lambda _: self.read_sets(then=go))

    def new_set(self) -> None:
        def make(name: str) -> None:
            self.save(lambda: self.library.create_query_set(name), lambda made: self._open(made.id, Tab.QUERIES))

        ask_name(self.window, "New query set", "Create", make, why="A set is labelled, shared and frozen as a whole.")

    def rename_set(self) -> None:
        def rename(name: str) -> None:
            self.save(lambda: self.library.rename_query_set(key, name), lambda _: self.read_sets())

        if self.query_set:
            key = self.query_set.id
            ask_name(self.window, "Rename the set", "Rename", rename, text=self.query_set.name, why="Its labels stay.")

    def set_writing(self, query: Query | None) -> None:
        self.writing = query
        self.writing_changed.emit()

    def pick(self, title: str, suffix: str) -> None:
        pick_files(self.window, f"Import {title.lower()}", f"{title} (*{suffix})", self.take)

    def take(self, paths: Sequence[Path]) -> None:
        """Assignments, results and query files, in any mix."""
        for path in paths:
            self._take(path)

    def _take(self, path: Path) -> None:
        def taken(outcome: tuple[str, str, Tab]) -> None:
            self.state.notify(outcome[0])
            self._open(outcome[1], outcome[2])

        importers = {ASSIGNMENT: self._import_assignment, RESULTS: self._import_results}
        work = importers.get(path.suffix.lower(), self._import_queries)
        self.workspace.change(lambda _: work(path), taken, "Importing")

    def _import_assignment(self, path: Path) -> tuple[str, str, Tab]:
        before = self._queries()
        into = self.library.import_assignment(path)
        new = len(self._queries()) - len(before)
        return f"Imported {counted(new, 'query')} to judge." if new else _nothing_new(path, "query"), into.id, Tab.QUEUE

    def _import_results(self, path: Path) -> tuple[str, str, Tab]:
        if not (new := self.library.import_results(path)):
            return _nothing_new(path, "judgement"), "", Tab.TOGETHER
        standing = {(one.author, one.query_id, one.moment): one.relevance for one in new}
        said = counted(sum(map(bool, standing.values())), "new judgement")
        query, names = self._queries().get(new[0].query_id), ", ".join(dict.fromkeys(one.author for one in new))
        return f"Imported {said} by {names}.", query.set_id if query else "", Tab.TOGETHER

    def _import_queries(self, path: Path) -> tuple[str, str, Tab]:
        if not (new := self.library.import_queries(path)):
            return _nothing_new(path, "query"), "", Tab.QUERIES
        return f"Imported {counted(len(new), 'query')}.", new[0].set_id, Tab.QUERIES

    def _queries(self) -> dict[str, Query]:
        return {query.id: query for one in self.library.query_sets() for query in self.library.queries(one)}

    def _open(self, set_id: str, tab: Tab) -> None:
        self.read_sets(set_id, lambda: self.show(tab))

    def _switch(self) -> None:
        self.set_writing(None)
        self.switched.emit()
        self.changed.emit()
        self.state.commands_changed.emit()


def _nothing_new(path: Path, noun: str) -> str:
    return f"{path.name} holds no new {noun}."
