"""The player's keys, for the view in which two cases play."""

from __future__ import annotations

from typing import TYPE_CHECKING, cast

from PySide6.QtGui import QAction
from PySide6.QtWidgets import QWidget

from scrubline_desktop.commands.play import PlayCommand
from scrubline_desktop.commands.spec import Command
from scrubline_desktop.widgets.menus import Actions

if TYPE_CHECKING:
    from scrubline_desktop.window import Window

_MOVING_BOTH = (
    *(PlayCommand.PLAY, PlayCommand.REVERSE, PlayCommand.SHUTTLE, PlayCommand.SLOWER, PlayCommand.FASTER),
    *(PlayCommand.BACK, PlayCommand.FORWARD, PlayCommand.FAR_BACK, PlayCommand.FAR_FORWARD),
    *(PlayCommand.PREVIOUS_FRAME, PlayCommand.NEXT_FRAME, PlayCommand.PREVIOUS_PHASE, PlayCommand.NEXT_PHASE),
    *(PlayCommand.START, PlayCommand.END, PlayCommand.MUTE),
)


def playing_actions(view: QWidget, actions: Actions) -> Actions:
    """The window's own are off outside the review page. These copies have their keys while `view` is on screen."""

    def copy(command: Command) -> QAction:
        action = QAction(command.value.title, view)
        action.setShortcuts(actions[command].shortcuts())
        action.triggered.connect(lambda: command.value.run(cast("Window", view.window())))
        view.addAction(action)
        return action

    return {command: copy(command) for command in _MOVING_BOTH}
