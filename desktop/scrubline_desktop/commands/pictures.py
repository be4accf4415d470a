"""Saving pictures."""

from __future__ import annotations

from scrubline_desktop.commands.spec import Command, Menu, Spec, has_video, with_case


class PictureCommand(Command):
    STILL = Spec(Menu.FILE, "Save still…", "Ctrl+S", with_case(lambda w, c: w.exporting.save_still(c)), has_video)
    CLIP = Spec(Menu.FILE, "Save clip…", "Ctrl+Shift+S", with_case(lambda w, c: w.exporting.save_clip(c)), has_video)
