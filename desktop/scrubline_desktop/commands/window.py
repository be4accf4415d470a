"""The window itself."""

from __future__ import annotations

from typing import TYPE_CHECKING

from PySide6.QtCore import Qt

from scrubline_desktop.commands.spec import Command, Menu, Spec, always
from scrubline_desktop.shell.appearance import DARK, LIGHT, SYSTEM
from scrubline_desktop.state import Page

if TYPE_CHECKING:
    from scrubline_desktop.window import Window


def _show_keys(window: Window) -> None:
    from scrubline_desktop.shell.key_sheet import key_sheet

    key_sheet(window, window.commands).open()


def _check_installation(window: Window) -> None:
    from scrubline_desktop.shell.doctor import DoctorDialog

    DoctorDialog(window, window.workspace.tasks).open()


def _appearance(title: str, choice: Qt.ColorScheme) -> Spec:
    return Spec(
        Menu.VIEW,
        title,
        "",
        lambda w: w.appearance.choose(choice),
        always,
        submenu="Appearance",
        checked=lambda w: w.appearance.choice == choice,
    )


class PageCommand(Command):
    REVIEW = Spec(Menu.VIEW, "Review", "Ctrl+1", lambda w: w.state.show_page(Page.REVIEW), always)


class PanelCommand(Command):
    CASES = Spec(
        Menu.VIEW,
        "Case list",
        "",
        lambda w: w.review.show_cases(not w.review.cases_shown),
        checked=lambda w: w.review.cases_shown,
    )
    SEARCH = Spec(
        Menu.VIEW, "Search panel", "", lambda w: w.review.toggle_pane(w.chat), checked=lambda w: w.review.pane is w.chat
    )
    CAPTIONS = Spec(
        Menu.VIEW,
        "Captions and notes",
        "T",
        lambda w: w.toggle_captions(),
        checked=lambda w: w.review.pane is w.captions,
    )
    PANELS = Spec(Menu.VIEW, "Hide or show side panels", "Ctrl+B", lambda w: w.review.toggle_panels())


class WindowCommand(Command):
    SYSTEM_APPEARANCE = _appearance("As the system is", SYSTEM)
    LIGHT_APPEARANCE = _appearance("Light", LIGHT)
    DARK_APPEARANCE = _appearance("Dark", DARK)
    QUIT = Spec(Menu.FILE, "Quit", "Ctrl+Q", lambda w: w.close(), always)
    KEYS = Spec(Menu.HELP, "Keyboard shortcuts", "? F1", _show_keys, always)
    DOCTOR = Spec(Menu.HELP, "Check this installation…", "", _check_installation, always)
