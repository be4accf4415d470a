"""Bringing recordings in."""

from __future__ import annotations

from scrubline_desktop.commands.spec import Command, Menu, Spec, always


class FileCommand(Command):
    ADD_VIDEOS = Spec(Menu.FILE, "Add videos…", "Ctrl+O", lambda w: w.intake.pick_videos(), always)
    ADD_FOLDER = Spec(Menu.FILE, "Add a folder…", "Ctrl+Shift+O", lambda w: w.intake.pick_folder(), always)
    IMPORT = Spec(Menu.FILE, "Import labels or case files…", "Ctrl+I", lambda w: w.intake.pick_labels(), always)
    RELINK = Spec(Menu.FILE, "Find the video…", "", lambda w: w.intake.find_video(), lambda w: bool(w.state.cases))
    SAMPLE = Spec(
        Menu.FILE, "Add the drawn sample", "", lambda w: w.intake.add_sample(), lambda w: not w.state.activity
    )
