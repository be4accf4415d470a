"""The menu bar and the key sheet, from the list of commands."""

from __future__ import annotations

from collections.abc import Callable, Mapping

from PySide6.QtGui import QAction, QKeySequence
from PySide6.QtWidgets import QMainWindow, QMenu, QWidget

from scrubline_desktop.commands import COMMANDS
from scrubline_desktop.commands.case import CaseCommand
from scrubline_desktop.commands.documents import DocumentCommand
from scrubline_desktop.commands.pictures import PictureCommand
from scrubline_desktop.commands.spec import Command, Menu
from scrubline_desktop.widgets.basics import Item, Text, column, row
from scrubline_desktop.widgets.dialogs import Choice, Dialog

Actions = Mapping[Command, QAction]


def build_menus(window: QMainWindow, run: Callable[[Command], object]) -> Actions:
    menus = {menu: window.menuBar().addMenu(menu.value) for menu in Menu}
    actions = {}
    for command in COMMANDS:
        spec = command.value
        if spec.starts_group:
            menus[spec.menu].addSeparator()
        action = actions[command] = QAction(spec.title, window)
        action.setIconText(spec.title.removesuffix("…"))
        action.setShortcuts([QKeySequence(key) for key in spec.keys.split()])
        action.triggered.connect(lambda _=False, command=command: run(command))
        menus[spec.menu].addAction(action)
    return actions


def case_menu(parent: QWidget, actions: Actions) -> QMenu:
    menu = QMenu(parent)
    for group in (
        (CaseCommand.RENAME, CaseCommand.PROCEDURE, CaseCommand.ANALYSE, CaseCommand.CANCEL_ANALYSIS),
        (DocumentCommand.EXPORT, PictureCommand.STILL),
        (CaseCommand.REMOVE,),
    ):
        menu.addSeparator()
        menu.addActions([actions[command] for command in group])
    return menu


def key_sheet(parent: QWidget, actions: Actions) -> Dialog:
    def section(*menus: Menu) -> list[Item]:
        items: list[Item] = []
        for menu in menus:
            items.append(row(Text(menu.name.capitalize(), "strong"), margins=(0, 8, 0, 2)))
            for command, action in actions.items():
                if command.value.menu == menu and action.shortcuts():
                    keys = (key.toString(QKeySequence.SequenceFormat.NativeText) for key in action.shortcuts())
                    title = Text(action.iconText(), "muted")
                    title.setMinimumWidth(150)
                    items.append(row(title, None, *(Text(key, "key") for key in keys), spacing=4))
        return [*items, None]

    groups = ((Menu.PLAY,), (Menu.SEARCH, Menu.CASE), (Menu.FILE, Menu.EDIT, Menu.HELP))
    columns = row(*(column(*section(*group), spacing=6) for group in groups), spacing=40)
    return Dialog(parent, "Keyboard shortcuts", [columns], Choice("Close"))
