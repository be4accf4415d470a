"""The window itself."""

from __future__ import annotations

from scrubline_desktop.commands.spec import Command, Menu, Spec, always


class WindowCommand(Command):
    QUIT = Spec(Menu.FILE, "Quit", "Ctrl+Q", lambda w: w.close(), always, True)
    KEYS = Spec(Menu.HELP, "Keyboard shortcuts", "? F1", lambda w: w.show_keys(), always)
