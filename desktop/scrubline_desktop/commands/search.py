"""Searching."""

from __future__ import annotations

from scrubline_desktop.commands.spec import Command, Menu, Spec


class SearchCommand(Command):
    ASK = Spec(Menu.SEARCH, "Ask a question", "/ Ctrl+F", lambda w: w.chat.focus_question())
    SCOPE = Spec(Menu.SEARCH, "Switch what is searched", "Ctrl+L", lambda w: w.chat.switch_scope())
    NEW_CONVERSATION = Spec(Menu.SEARCH, "New conversation", "Ctrl+N", lambda w: w.chat.start_over())
    PARTS = Spec(Menu.SEARCH, "Change what was understood", "E", lambda w: w.chat.focus_parts(), starts_group=True)
    MORE_LIKE = Spec(Menu.SEARCH, "More like this", "Shift+L", lambda w: w.chat.more_like())
    REJECT = Spec(Menu.SEARCH, "Not this one", "X", lambda w: w.chat.reject())
    ESCAPE = Spec(Menu.SEARCH, "Stop searching or typing", "Esc", lambda w: w.escape(), starts_group=True)
