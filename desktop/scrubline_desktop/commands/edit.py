"""Correcting a timeline."""

from __future__ import annotations

from scrubline_desktop.commands.spec import Command, Menu, Spec


class EditCommand(Command):
    UNDO = Spec(Menu.EDIT, "Undo", "Ctrl+Z", lambda w: w.editing.undo(), lambda w: bool(w.state.last_change))
