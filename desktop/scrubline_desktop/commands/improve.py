"""Improving search."""

from __future__ import annotations

from scrubline_desktop.commands.spec import Command, Menu, Spec, always
from scrubline_desktop.labelling.session import Tab


class ImproveCommand(Command):
    TAB = Spec(Menu.SEARCH, "Improve search…", "", lambda w: w.labelling.show(Tab.IMPROVE), always, starts_group=True)
