"""Which commands can be used: on this page, under the administrator's policy, and just now."""

from __future__ import annotations

from collections.abc import Collection
from typing import TYPE_CHECKING

from scrubline_desktop.commands.case import CaseCommand
from scrubline_desktop.commands.deepening import DeepCommand
from scrubline_desktop.commands.documents import DocumentCommand
from scrubline_desktop.commands.edit import EditCommand
from scrubline_desktop.commands.label import Act, LabelCommand
from scrubline_desktop.commands.pictures import PictureCommand
from scrubline_desktop.commands.play import PlayCommand
from scrubline_desktop.commands.spec import Command
from scrubline_desktop.commands.teach import GuessCommand, TeachCommand
from scrubline_desktop.commands.travelling import TravelCommand
from scrubline_desktop.commands.window import PanelCommand
from scrubline_desktop.shell.safekeeping import FORBIDDEN
from scrubline_desktop.state import Page

if TYPE_CHECKING:
    from scrubline_desktop.window import Window

_REVIEW_ONLY = {*PanelCommand, *PlayCommand, *PictureCommand, *GuessCommand, *DeepCommand}
"""These act on what the review page shows, so they are off on the other pages."""

_EXPORTS = {
    *PictureCommand,
    *(DocumentCommand.EXPORT, DocumentCommand.REPORT, DocumentCommand.TIMES),
    *(CaseCommand.EXPORT_REEL, TeachCommand.EXPORT, LabelCommand.EXPORT_ASSIGNMENT),
}
_IDENTIFIED_EXPORTS = {LabelCommand.EXPORT_RESULTS, TravelCommand.EXPORT_ANALYSED}
"""The administrator's policy can forbid these alone, or `_EXPORTS` as well."""

_NOT_WHILE_LABELLING = {*CaseCommand, *EditCommand} - {CaseCommand.LIBRARY}
"""These would change a case that the Label page does not show."""
_MOVING_BOTH = (
    *(PlayCommand.PLAY, PlayCommand.REVERSE, PlayCommand.SHUTTLE, PlayCommand.SLOWER, PlayCommand.FASTER),
    *(PlayCommand.BACK, PlayCommand.FORWARD, PlayCommand.FAR_BACK, PlayCommand.FAR_FORWARD),
    *(PlayCommand.PREVIOUS_FRAME, PlayCommand.NEXT_FRAME, PlayCommand.PREVIOUS_PHASE, PlayCommand.NEXT_PHASE),
    *(PlayCommand.START, PlayCommand.END, PlayCommand.MUTE),
)
"""These also work where two cases play side by side."""


def enable_commands(window: Window) -> None:
    state, off = window.state, _off_the_page(window)
    for command, action in window.commands.items():
        spec, allowed = command.value, command not in off
        if (identified := command in _IDENTIFIED_EXPORTS) or command in _EXPORTS:
            forbidden = bool(window.safekeeping.policy.refusal(identified=identified))
            action.setText(spec.title.removesuffix("…") + FORBIDDEN if forbidden else spec.title)
            allowed = allowed and not forbidden
        action.setEnabled(allowed and spec.enabled(window))
        if spec.checked:
            action.setChecked(spec.checked(window))
    undo, labelling = window.commands[EditCommand.UNDO], state.page == Page.LABEL
    undo.setText("Undo" if labelling else f"Undo {(state.last_change or '').lower()}".strip())
    undo.setAutoRepeat(not labelling)
    if labelling:
        undo.setEnabled(window.label_page.can(Act.UNDO))


def _off_the_page(window: Window) -> Collection[Command]:
    page = window.state.page
    if page == Page.REVIEW:
        return ()
    if page == Page.COMPARE and window.compare_page.plays:
        return _REVIEW_ONLY.difference(_MOVING_BOTH)
    return _REVIEW_ONLY | _NOT_WHILE_LABELLING if page == Page.LABEL else _REVIEW_ONLY
