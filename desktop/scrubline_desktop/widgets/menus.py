"""The menu bar, from the list of commands."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from itertools import groupby

from PySide6.QtGui import QAction, QKeySequence
from PySide6.QtWidgets import QMainWindow, QMenu, QWidget

from scrubline_desktop.commands import COMMANDS
from scrubline_desktop.commands.case import CaseCommand
from scrubline_desktop.commands.documents import DocumentCommand
from scrubline_desktop.commands.pictures import PictureCommand
from scrubline_desktop.commands.safekeeping import EraseCommand
from scrubline_desktop.commands.spec import Command, Menu
from scrubline_desktop.commands.window import WindowCommand

Actions = Mapping[Command, QAction]


def build_menus(window: QMainWindow, run: Callable[[Command], object]) -> Actions:
    actions = {command: _action(window, command, run) for command in COMMANDS}
    window.addActions(list(actions.values()))  # Keys work while the menu bar is hidden.
    for title in Menu:
        if commands := [command for command in COMMANDS if command.value.menu == title]:
            _fill(window.menuBar().addMenu(title.value), commands, actions)
    return actions


def _action(window: QMainWindow, command: Command, run: Callable[[Command], object]) -> QAction:
    spec = command.value
    action = QAction(spec.title, window, checkable=spec.checked is not None)
    action.setIconText(spec.title.removesuffix("…"))
    action.setShortcuts([QKeySequence(key) for key in spec.keys.split()])
    action.setAutoRepeat(spec.repeats)
    action.triggered.connect(lambda: run(command))
    return action


def _fill(menu: QMenu, commands: Sequence[Command], actions: Actions) -> None:
    """A line parts the families, unless one has a single command here."""
    submenus = {"": menu}
    for _, run in groupby(commands, type):
        family = list(run)
        if len(family) > 1 or family[0] is WindowCommand.QUIT:
            menu.addSeparator()
        for command in family:
            spec = command.value
            if spec.starts_group:
                submenus.get(spec.submenu, menu).addSeparator()
            if spec.submenu not in submenus:
                submenus[spec.submenu] = menu.addMenu(spec.submenu)
            submenus[spec.submenu].addAction(actions[command])


def case_menu(parent: QWidget, actions: Actions) -> QMenu:
    menu = QMenu(parent)
    for group in (
        (
            CaseCommand.RENAME,
            CaseCommand.DETAILS,
            CaseCommand.PROCEDURE,
            CaseCommand.ANALYSE,
            CaseCommand.CANCEL_ANALYSIS,
        ),
        (DocumentCommand.EXPORT, PictureCommand.STILL),
        (CaseCommand.REMOVE, EraseCommand.ERASE),
    ):
        menu.addSeparator()
        menu.addActions([actions[command] for command in group])
    return menu
