"""Erasing cases, and looking after the library."""

from __future__ import annotations

from scrubline_desktop.commands.spec import Command, Menu, Spec, always


class EraseCommand(Command):
    ERASE = Spec(
        Menu.CASE,
        "Erase for good…",
        "",
        lambda w: w.safekeeping.erase(w.organising.targets()),
        lambda w: bool(w.organising.targets()),
        starts_group=True,
    )


class SafekeepingCommand(Command):
    BACK_UP = Spec(Menu.LIBRARY, "Back up now", "", lambda w: w.safekeeping.back_up(), always)
    CHECK = Spec(Menu.LIBRARY, "Check the library…", "", lambda w: w.safekeeping.check(), always)
    ERASE_REMOVED = Spec(Menu.LIBRARY, "Erase removed cases…", "", lambda w: w.safekeeping.erase_removed(), always)
    POLICY = Spec(Menu.HELP, "Your administrator\u2019s policy…", "", lambda w: w.safekeeping.show_policy(), always)
