"""Taking an analysed case to another PC."""

from __future__ import annotations

from scrubline_desktop.commands.spec import Command, Menu, Spec, with_case


class TravelCommand(Command):
    EXPORT_ANALYSED = Spec(Menu.FILE, "Export for another PC…", "", with_case(lambda w, c: w.intake.send(c)))
