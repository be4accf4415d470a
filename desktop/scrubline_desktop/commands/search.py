"""Searching."""

from __future__ import annotations

from typing import TYPE_CHECKING

from scrubline_desktop.commands.case import reviewing
from scrubline_desktop.commands.spec import Command, Menu, Spec, has_video
from scrubline_desktop.state import Page

if TYPE_CHECKING:
    from scrubline_desktop.window import Window


def _ask(window: Window) -> None:
    """On the library page, the same keys go to its filter."""
    if window.state.page == Page.LIBRARY:
        window.library_page.focus_filter()
    else:
        window.state.show_page(Page.REVIEW)
        window.chat.focus_question()


class SearchCommand(Command):
    ASK = Spec(Menu.SEARCH, "Ask a question", "/ Ctrl+F", _ask)
    BY_FRAME = Spec(
        Menu.SEARCH,
        "Search by this frame",
        "Ctrl+Shift+F",
        lambda w: w.chat.search_by_frame(),
        lambda w: reviewing(w) and has_video(w),
    )
    SCOPE = Spec(Menu.SEARCH, "Switch what is searched", "Ctrl+L", lambda w: w.chat.switch_scope(), reviewing)
    NEW_CONVERSATION = Spec(Menu.SEARCH, "New conversation", "Ctrl+N", lambda w: w.chat.start_over(), reviewing)
    PARTS = Spec(
        Menu.SEARCH, "Change what was understood", "E", lambda w: w.chat.focus_parts(), reviewing, starts_group=True
    )
    MORE_LIKE = Spec(Menu.SEARCH, "More like this", "Shift+L", lambda w: w.chat.more_like(), reviewing)
    REJECT = Spec(Menu.SEARCH, "Not this one", "X", lambda w: w.chat.reject(), reviewing)
    ESCAPE = Spec(Menu.SEARCH, "Stop searching or typing", "Esc", lambda w: w.escape(), starts_group=True)
