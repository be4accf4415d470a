"""Acting on cases and collections."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING

from scrubline.domain.collection import Collection
from scrubline_desktop.commands.spec import Command, Menu, Spec, has_case, has_video, with_case
from scrubline_desktop.state import Page

if TYPE_CHECKING:
    from scrubline_desktop.window import Window


def reviewing(window: Window) -> bool:
    return has_case(window) and window.state.page == Page.REVIEW


def _browsing(window: Window) -> bool:
    return has_case(window) and window.state.page == Page.LIBRARY


def _analysing(window: Window) -> bool:
    return bool(window.state.case and window.analyses.is_active(window.state.case))


def _resting(window: Window) -> bool:
    return reviewing(window) and not _analysing(window)


def _has_targets(window: Window) -> bool:
    return bool(window.organising.targets())


def _has_collection(window: Window) -> bool:
    return window.organising.collection is not None


def _has_clip(window: Window) -> bool:
    return bool(window.organising.collection and window.organising.clip)


def _has_footage(window: Window) -> bool:
    collection = window.organising.collection
    return bool(collection and _filmed(window, collection).excerpts)


def _filmed(window: Window, collection: Collection) -> Collection:
    cases = window.state.cases
    return collection.within({key for key in collection.case_ids if key in cases and cases[key].parts})


def _with_collection(run: Callable[[Window, Collection], object]) -> Callable[[Window], object]:
    return lambda window: window.organising.collection and run(window, window.organising.collection)


def _can_rename(window: Window) -> bool:
    return reviewing(window) or _has_clip(window) or len(window.organising.targets()) == 1


def _rename(window: Window) -> None:
    organising = window.organising
    if organising.collection and organising.clip:
        organising.retitle_clip(organising.collection, organising.clip)
    elif case := window.state.case if reviewing(window) else organising.targets()[0]:
        organising.rename(case)


def _remove(window: Window) -> None:
    organising = window.organising
    if organising.collection and organising.clip:
        organising.remove_clip(organising.collection, organising.clip)
    else:
        organising.remove(organising.targets())


def _move_clip(places: int) -> Callable[[Window], object]:
    return lambda window: window.organising.move_clip(places)


def _open_targets(page: Page) -> Callable[[Window], object]:
    return lambda window: window.organising.open_cases([case.id for case in window.organising.targets()], page)


def _search_these(window: Window) -> None:
    ids = window.organising.searchable()
    if len(ids) == len(window.state.cases) > 1:
        window.state.show_page(Page.REVIEW)
        window.chat.ask_about(None)
    else:
        window.organising.open_cases(ids)
        window.chat.ask_about(tuple(ids))


def _turn(step: int) -> Callable[[Window], object]:
    """While a collection plays, the keys that go from case to case go from clip to clip."""
    return lambda w: (
        w.organising.playthrough.step(step) if w.organising.playthrough.collection else w.state.open_neighbour(step)
    )


class CaseCommand(Command):
    LIBRARY = Spec(Menu.VIEW, "Library", "Ctrl+2", lambda w: w.state.show_page(Page.LIBRARY))
    RENAME = Spec(Menu.CASE, "Rename…", "F2", _rename, _can_rename)
    DETAILS = Spec(
        Menu.CASE,
        "Date, surgeon and tags…",
        "Ctrl+D",
        lambda w: w.organising.edit_details(w.organising.targets()),
        _has_targets,
    )
    PROCEDURE = Spec(Menu.CASE, "Set procedure…", "Ctrl+P", lambda w: w.choose_procedure(), _resting)
    ANALYSE = Spec(
        Menu.CASE, "Analyse…", "Ctrl+R", lambda w: w.choose_procedure(), lambda w: has_video(w) and _resting(w)
    )
    CANCEL_ANALYSIS = Spec(Menu.CASE, "Cancel analysis", "", with_case(lambda w, c: w.analyses.cancel(c)), _analysing)
    REMOVE = Spec(Menu.CASE, "Remove…", "Del", _remove, lambda w: _has_targets(w) or _has_clip(w))
    PREVIOUS_CASE = Spec(Menu.CASE, "Previous case or clip", "PgUp", _turn(-1), reviewing, starts_group=True)
    NEXT_CASE = Spec(Menu.CASE, "Next case or clip", "PgDown", _turn(1), reviewing)

    OPEN = Spec(Menu.LIBRARY, "Open", "", _open_targets(Page.REVIEW), lambda w: _browsing(w) and _has_targets(w))
    SEARCH_THESE = Spec(
        Menu.LIBRARY,
        "Search these cases",
        "",
        _search_these,
        lambda w: _browsing(w) and bool(w.organising.searchable()),
    )
    COMPARE_SELECTED = Spec(
        Menu.LIBRARY,
        "Compare the two selected cases",
        "",
        _open_targets(Page.COMPARE),
        lambda w: len(w.organising.targets()) == 2,
    )
    COLLECT = Spec(
        Menu.LIBRARY,
        "Add to a collection…",
        "Ctrl+K",
        lambda w: w.organising.collect(w.chat.focused_hit()),
        reviewing,
        starts_group=True,
    )
    NEW_COLLECTION = Spec(Menu.LIBRARY, "New collection…", "", lambda w: w.organising.new_collection())
    PLAY_COLLECTION = Spec(
        Menu.LIBRARY,
        "Play the collection",
        "",
        _with_collection(lambda w, c: w.organising.playthrough.start(c)),
        _has_footage,
        starts_group=True,
    )
    STOP_COLLECTION = Spec(
        Menu.LIBRARY,
        "Stop playing the collection",
        "",
        lambda w: w.organising.playthrough.stop(),
        lambda w: w.organising.playthrough.collection is not None,
    )
    EXPORT_REEL = Spec(
        Menu.LIBRARY,
        "Export the collection as one reel…",
        "",
        _with_collection(lambda w, c: w.exporting.save_reel(_filmed(w, c).excerpts)),
        _has_footage,
    )
    RENAME_COLLECTION = Spec(
        Menu.LIBRARY,
        "Rename the collection…",
        "",
        _with_collection(lambda w, c: w.organising.rename_collection(c)),
        _has_collection,
    )
    DELETE_COLLECTION = Spec(
        Menu.LIBRARY,
        "Delete the collection",
        "",
        _with_collection(lambda w, c: w.organising.delete_collection(c)),
        _has_collection,
    )
    CLIP_EARLIER = Spec(Menu.LIBRARY, "Move the clip up", "", _move_clip(-1), _has_clip, starts_group=True)
    CLIP_LATER = Spec(Menu.LIBRARY, "Move the clip down", "", _move_clip(1), _has_clip)
