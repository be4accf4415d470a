"""Opening the window."""

from __future__ import annotations

import signal
import sys
from pathlib import Path

from PySide6.QtCore import QLoggingCategory, QTimer
from PySide6.QtWidgets import QApplication

from scrubline_desktop.playback.sound import load_sound
from scrubline_desktop.shell.appearance import Appearance
from scrubline_desktop.shell.memory import recall, remember
from scrubline_desktop.shell.opening import open_library
from scrubline_desktop.shell.smoothness import keep_smooth
from scrubline_desktop.state import Page, Tone
from scrubline_desktop.tasks import explain
from scrubline_desktop.window import Window


def run(folder: Path | None) -> int:
    """Show the library in `folder`, or the default one, until the window is closed. Returns the exit status."""
    QLoggingCategory.setFilterRules("qt.multimedia.*=false")
    app = QApplication.instance() or QApplication(sys.argv[:1])
    assert isinstance(app, QApplication)
    app.setApplicationName("Scrubline")
    # Off screen, nobody could close a dialog.
    if not (library := open_library(app, folder, ask=app.platformName() not in ("offscreen", "minimal"))):
        return 1
    with library:
        appearance = Appearance(library.folder)
        appearance.apply()
        window = Window(library, appearance)
        try:
            return _show(app, window)
        finally:
            remember(window, window.state, library.folder)
            window.close()


def _show(app: QApplication, window: Window) -> int:
    # The default hook prints the exception's message, which may hold a name or a question.
    sys.excepthook = lambda _, error, __: window.state.notify(explain(error), Tone.ERROR)
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, lambda *_: QTimer.singleShot(0, app.quit))
    # Python handles a signal only when it next runs, which in an idle window could be never.
    heartbeat = QTimer(window, interval=250)
    heartbeat.timeout.connect(lambda: None)
    heartbeat.start()

    recall(window, window.state, window.workspace.library.folder, window.screen().availableSize())
    keep_smooth(app, window.state)
    window.show()
    QTimer.singleShot(300, window, window.workspace.keep_search_ready)
    QTimer.singleShot(1000, window, load_sound)
    QTimer.singleShot(1500, window, lambda: window.prepare(Page.LIBRARY))
    return app.exec()
