"""Comparing cases, and saving what a timeline says."""

from __future__ import annotations

from scrubline_desktop.commands.spec import Command, Menu, Spec, has_case, with_case


class DocumentCommand(Command):
    EXPORT = Spec(
        Menu.FILE, "Export case file…", "Ctrl+E", with_case(lambda w, c: w.documents.export_case(c)), has_case, True
    )
