"""Correcting a timeline, and moving about on it."""

from __future__ import annotations

from typing import TYPE_CHECKING

from scrubline.domain.corrections import Edge
from scrubline.domain.intervals import SECOND
from scrubline.domain.spans import Track
from scrubline_desktop.commands.spec import Command, Menu, Spec, has_video
from scrubline_desktop.state import Page

if TYPE_CHECKING:
    from scrubline_desktop.commands.spec import Run
    from scrubline_desktop.window import Window


def _reviewing(window: Window) -> bool:
    return window.state.page == Page.REVIEW and window.state.timeline is not None


def _edit(title: str, keys: str, run: Run, *, starts_group: bool = False) -> Spec:
    return Spec(Menu.EDIT, title, keys, run, _reviewing, starts_group)


def _view(title: str, keys: str, run: Run, *, starts_group: bool = False) -> Spec:
    return Spec(Menu.VIEW, title, keys, run, _reviewing, starts_group, submenu="Timeline")


class EditCommand(Command):
    UNDO = Spec(Menu.EDIT, "Undo", "Ctrl+Z", lambda w: w.editing.undo(), lambda w: bool(w.state.last_change))
    REDO = Spec(Menu.EDIT, "Redo", "Ctrl+Shift+Z Ctrl+Y", lambda w: w.editing.redo(), lambda w: w.editing.can_redo())

    PHASE = _edit("New phase…", "P", lambda w: w.editing.add(Track.PHASES), starts_group=True)
    STEP = _edit("New step…", "Shift+P", lambda w: w.editing.add(Track.STEPS))
    ACTION = _edit("New action…", "A", lambda w: w.editing.add(Track.ACTIONS))
    EVENT = _edit("Mark an event…", "V", lambda w: w.editing.add(Track.EVENTS))
    NOTE = _edit("Write a note…", "N", lambda w: w.editing.add(Track.NOTES))
    DRAW = Spec(
        Menu.EDIT,
        "Draw on this frame",
        "D",
        lambda w: w.editing.sketch.set_drawing(not w.editing.sketch.drawing),
        lambda w: _reviewing(w) and has_video(w),
        checked=lambda w: w.editing.sketch.drawing,
    )

    CONFIRM = _edit("Confirm", "C", lambda w: w.editing.confirm(), starts_group=True)
    CONFIRM_TRACK = _edit("Confirm all phases", "Shift+C", lambda w: w.editing.confirm_track())
    RENAME = _edit("Change label…", "Return Enter", lambda w: w.editing.rename())
    SPLIT = _edit("Split at playhead", "S", lambda w: w.editing.split())
    MERGE_NEXT = _edit("Merge with next", "U", lambda w: w.editing.merge(Edge.END))
    MERGE_PREVIOUS = _edit("Merge with previous", "Shift+U", lambda w: w.editing.merge(Edge.START))
    DELETE = Spec(
        Menu.EDIT,
        "Delete span",
        "Backspace",
        lambda w: w.editing.delete(),
        lambda w: _reviewing(w) and w.editing.selected is not None,
    )

    BRING_BOUNDARY = _edit("Boundary to playhead", "Shift+S", lambda w: w.editing.bring_boundary(), starts_group=True)
    EARLIER = _edit("Boundary 1 s earlier", "Alt+Left", lambda w: w.editing.nudge(-SECOND))
    LATER = _edit("Boundary 1 s later", "Alt+Right", lambda w: w.editing.nudge(SECOND))

    ZOOM_IN = _view("Zoom timeline in", "+ =", lambda w: w.timeline.zoom.scale(2))
    ZOOM_OUT = _view("Zoom timeline out", "-", lambda w: w.timeline.zoom.scale(0.5))
    ZOOM_FIT = _view("Whole timeline", "0", lambda w: w.timeline.zoom.fit())
    PREVIOUS_SPAN = _view("Select previous span", "Alt+Up", lambda w: w.timeline.select_along(-1), starts_group=True)
    NEXT_SPAN = _view("Select next span", "Alt+Down", lambda w: w.timeline.select_along(1))
    ROW_ABOVE = _view("Select in row above", "Shift+Up", lambda w: w.timeline.select_across(-1))
    ROW_BELOW = _view("Select in row below", "Shift+Down", lambda w: w.timeline.select_across(1))
