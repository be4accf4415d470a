"""What a command is."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from enum import Enum, StrEnum
from typing import TYPE_CHECKING

from scrubline.domain.case import Case

if TYPE_CHECKING:
    from scrubline_desktop.window import Window

    Run = Callable[[Window], object]


class Menu(StrEnum):
    FILE = "&File"
    EDIT = "&Edit"
    VIEW = "&View"
    CASE = "&Case"
    LIBRARY = "&Library"
    PLAY = "&Play"
    SEARCH = "&Search"
    TEACH = "&Teach"
    LABEL = "L&abel"
    HELP = "&Help"


def always(window: Window) -> bool:
    return True


def has_case(window: Window) -> bool:
    return window.state.case is not None


def has_video(window: Window) -> bool:
    return bool(window.state.case and window.state.case.parts)


def with_case(run: Callable[[Window, Case], object]) -> Run:
    return lambda window: window.state.case and run(window, window.state.case)


@dataclass(frozen=True)
class Spec:
    menu: Menu
    title: str
    keys: str
    """Shortcuts, with spaces between them."""
    run: Run
    enabled: Callable[[Window], bool] = has_case
    starts_group: bool = False
    submenu: str = ""
    """The title of a submenu of `menu` to hold it."""
    checked: Callable[[Window], bool] | None = None
    """For a command that has a tick while something is on."""
    repeats: bool = True
    """Whether holding its key down runs it again."""


class Command(Enum):
    """Each family of commands is a subclass."""

    _value_: Spec
