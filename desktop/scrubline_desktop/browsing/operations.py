"""Changing cases' names and details, and gathering clips."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import ParamSpec

from PySide6.QtCore import QObject, Signal
from PySide6.QtWidgets import QWidget

from scrubline.domain.captions import counted
from scrubline.domain.case import Case
from scrubline.domain.collection import Collection, Excerpt
from scrubline.domain.spans import fold
from scrubline.search.answers import Hit
from scrubline_desktop.browsing.forms import Details, ask_collection, ask_details
from scrubline_desktop.browsing.playthrough import Playthrough
from scrubline_desktop.browsing.strips import Strips
from scrubline_desktop.state import Page, hit_clip
from scrubline_desktop.widgets.dialogs import CANCEL, Choice, Dialog
from scrubline_desktop.widgets.naming import ask_name
from scrubline_desktop.widgets.toasts import hint
from scrubline_desktop.workspace import Workspace

P = ParamSpec("P")

_UNDO_HINT = "Edit \u203a Undo brings {} back."


class Organising(QObject):
    """It also holds what the library page has chosen, for commands to act on."""

    collections_changed = Signal()
    """A collection has changed, or another is shown."""

    def __init__(self, workspace: Workspace, window: QWidget) -> None:
        super().__init__(workspace.state)
        self._workspace, self._window = workspace, window
        self._library, self._state = workspace.library, workspace.state
        self.strips = Strips(workspace, self)
        self.playthrough = Playthrough(self._state, self)
        self.collections: list[Collection] = []
        self.listed: list[Case] = []
        """The cases that pass the table's filters."""
        self.chosen: list[Case] = []
        """Those of them that are selected."""
        self.clip: Excerpt | None = None
        """The selected clip of the collection that is shown."""
        self._shown_id = self._last_used_id = ""
        self._state.library_changed.connect(self._read_collections)
        self._read_collections()

    @property
    def collection(self) -> Collection | None:
        """The one that the library page is showing, if the user is there and it is not showing the cases."""
        on_page = self._state.page == Page.LIBRARY
        return next((one for one in self.collections if one.id == self._shown_id and on_page), None)

    def show_collection(self, collection_id: str) -> None:
        """With no id, the table of cases."""
        if collection_id != self._shown_id:
            self._shown_id, self.clip = collection_id, None
            self._announce()

    def choose(self, listed: list[Case], chosen: list[Case]) -> None:
        self.listed, self.chosen = listed, chosen
        self._state.commands_changed.emit()

    def choose_clip(self, clip: Excerpt | None) -> None:
        self.clip = clip
        self._state.commands_changed.emit()

    def targets(self) -> list[Case]:
        """The cases that the user has selected, on whichever page they are."""
        state = self._state
        if state.page == Page.LIBRARY:
            return [] if self.collection else self.chosen
        if state.page != Page.REVIEW or not state.case:
            return []
        return [state.cases[case_id] for case_id in state.selection if case_id in state.cases] or [state.case]

    def searchable(self) -> list[str]:
        """The ids of the cases that a search from the library page covers."""
        return self.collection.case_ids if self.collection else [case.id for case in self.chosen or self.listed]

    def open_cases(self, case_ids: Sequence[str], page: Page = Page.REVIEW) -> None:
        state = self._state
        if not state.case or state.case.id not in case_ids:
            state.open_case(case_ids[0])
        state.select(case_ids)
        state.show_page(page)

    def rename(self, case: Case) -> None:
        ask_name(
            self._window,
            "Rename case",
            "Rename",
            lambda name: self._do(self._library.rename, case, name),
            text=case.name,
        )

    def edit_details(self, cases: Sequence[Case]) -> None:
        def save(new: Details) -> None:
            self._workspace.change(
                lambda _: self._library.set_details(
                    cases, date=new.date, surgeon=new.surgeon, add_tags=new.add_tags, remove_tags=new.remove_tags
                ),
                activity="Saving the details" if len(cases) > 1 else "",
            )

        ask_details(self._window, cases, list(self._state.cases.values()), save)

    def remove(self, cases: Sequence[Case]) -> None:
        if len(cases) == 1:
            what, title, them = cases[0].name, "Remove this case?", "it"
            stays = "The video file stays where it is." if cases[0].parts else "The file it was imported from stays."
            body = f"\u201c{what}\u201d and its timeline will leave the library. {stays}"
        else:
            what, them = counted(len(cases), "case"), "them"
            title, body = f"Remove {what}?", "They and their timelines will leave the library. Their files stay."

        def remove() -> None:
            self._workspace.change(
                lambda _: self._library.remove(cases),
                lambda _: self._state.notify(f"Removed {what}. {_UNDO_HINT.format(them)}"),
                "Removing the cases" if len(cases) > 1 else "",
            )

        Dialog(self._window, title, [f"{body} You can undo this."], CANCEL, Choice("Remove", remove, "danger")).open()

    def collect(self, hit: Hit | None = None) -> None:
        """Add this result to a collection, or with none, what is marked, chosen or playing."""
        clip = hit_clip(hit) if hit else self._state.clip_in_use()
        if not clip:
            hint(self._state, "Mark the start and the end of the clip first, with I and O.")
            return
        case = self._state.cases[clip.case_id]
        clip = replace(clip, end_us=min(clip.end_us, case.duration_us))

        def added(collection: Collection) -> None:
            self._last_used_id = collection.id
            count = counted(len(collection.excerpts), "clip")
            self._state.notify(f"Added to {collection.name}, which has {count}. Collections are in the library.")

        def add(name: str, title: str) -> None:
            known = any(fold(one.name) == fold(name) for one in self.collections)
            put = self._library.add_clips if known else self._library.create_collection
            self._workspace.change(lambda _: put(name, [replace(clip, title=title)]), added)

        names = [one.name for one in sorted(self.collections, key=lambda one: one.id != self._last_used_id)]
        ask_collection(self._window, clip, case, self.collections, next(iter(names), ""), add)

    def new_collection(self) -> None:
        def created(collection: Collection) -> None:
            self._last_used_id = collection.id
            self._state.show_page(Page.LIBRARY)
            self.show_collection(collection.id)

        def create(name: str) -> None:
            self._workspace.change(lambda _: self._library.create_collection(name), created)

        ask_name(self._window, "New collection", "Create", create)

    def rename_collection(self, collection: Collection) -> None:
        def rename(name: str) -> None:
            self._do(self._library.rename_collection, collection, name)

        ask_name(self._window, "Rename collection", "Rename", rename, text=collection.name)

    def delete_collection(self, collection: Collection) -> None:
        self._workspace.change(
            lambda _: self._library.delete_collection(collection),
            lambda _: self._state.notify(f"Deleted {collection.name}. {_UNDO_HINT.format('it')}"),
        )

    def retitle_clip(self, collection: Collection, clip: Excerpt) -> None:
        def retitle(title: str) -> None:
            self._do(self._library.retitle_clip, collection, clip, title)

        ask_name(self._window, "Title of the clip", "Save", retitle, text=clip.title, optional=True)

    def move_clip(self, places: int) -> None:
        if self.collection and self.clip:
            self._do(self._library.move_clip, self.collection, self.clip, places)

    def remove_clip(self, collection: Collection, clip: Excerpt) -> None:
        self._workspace.change(
            lambda _: self._library.remove_clip(collection, clip),
            lambda _: self._state.notify(f"Removed the clip. {_UNDO_HINT.format('it')}"),
        )

    def _do(self, call: Callable[P, object], *args: P.args, **kwargs: P.kwargs) -> None:
        self._workspace.change(lambda _: call(*args, **kwargs))

    def _read_collections(self) -> None:
        # The library may already be a change ahead of the view state.
        self.collections = [one.within(self._state.cases) for one in self._library.collections()]
        self.playthrough.follow(self.collections)
        self._announce()

    def _announce(self) -> None:
        self.collections_changed.emit()
        self._state.commands_changed.emit()
