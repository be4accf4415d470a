"""Comparing cases, and saving what a timeline says."""

from __future__ import annotations

from scrubline_desktop.commands.spec import Command, Menu, Spec, with_case
from scrubline_desktop.state import Page


class DocumentCommand(Command):
    COMPARE = Spec(Menu.VIEW, "Compare cases", "Ctrl+3", lambda w: w.state.show_page(Page.COMPARE))
    EXPORT = Spec(
        Menu.FILE,
        "Export labels or captions…",
        "Ctrl+E",
        with_case(lambda w, c: w.documents.export_case(c, ".json")),
        starts_group=True,
    )
    REPORT = Spec(Menu.FILE, "Case report…", "Ctrl+Shift+E", with_case(lambda w, c: w.documents.export_case(c, ".pdf")))
    TIMES = Spec(
        Menu.FILE,
        "Export times of many cases…",
        "",
        with_case(lambda w, c: w.documents.export_times(c, w.compare_page.surgeon)),
    )
