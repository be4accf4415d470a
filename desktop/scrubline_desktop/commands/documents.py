"""Comparing cases, and saving what a timeline says."""

from __future__ import annotations

from scrubline_desktop.commands.spec import Command, Menu, Spec, has_case, with_case
from scrubline_desktop.state import Page


class DocumentCommand(Command):
    COMPARE = Spec(Menu.VIEW, "Compare cases", "Ctrl+3", lambda w: w.state.show_page(Page.COMPARE))
    EXPORT = Spec(
        Menu.FILE, "Export case file…", "Ctrl+E", with_case(lambda w, c: w.documents.export_case(c)), has_case, True
    )
