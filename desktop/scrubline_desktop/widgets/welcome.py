"""What an empty library shows."""

from __future__ import annotations

from PySide6.QtWidgets import QWidget

from scrubline_desktop.commands.files import FileCommand
from scrubline_desktop.widgets.basics import Glyph, Text, button, column, frame, restyle, row
from scrubline_desktop.widgets.menus import Actions


class Welcome(QWidget):
    def __init__(self, actions: Actions) -> None:
        super().__init__()
        add = button("Add video", actions[FileCommand.ADD_VIDEOS].trigger, "primary", "plus")
        folder = button("Add a folder", actions[FileCommand.ADD_FOLDER].trigger, icon="plus")
        import_ = button("Import labels", actions[FileCommand.IMPORT].trigger, icon="import")
        self.sample = button("Try a drawn sample", actions[FileCommand.SAMPLE].trigger, "link")
        actions[FileCommand.SAMPLE].enabledChanged.connect(self.sample.setEnabled)
        promise = (
            "It plays at once. Minutes later it has a timeline,\nand you can ask for any moment in your own words."
        )
        self._zone = frame(
            column(
                Glyph("logo", size=56),
                Text("Drop a recording or a folder here", "hero", centred=True),
                Text(promise, "muted", centred=True),
                row(None, add, folder, import_, None, margins=(0, 12, 0, 4)),
                row(None, Text("No recording at hand?", "muted"), self.sample, None, spacing=2),
                spacing=14,
                margins=(110, 56, 110, 44),
            ),
            "drop",
        )
        privacy = Text("Nothing leaves this computer, and your videos stay where they are.", "small")
        footer = row(None, Glyph("lock", "muted", 16), privacy, None)
        self.setLayout(column(None, row(None, self._zone, None), footer, None, spacing=20))

    def set_inviting(self, inviting: bool) -> None:
        restyle(self._zone, "active", inviting)
