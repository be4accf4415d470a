"""Keeping Python's own housekeeping from holding up the window."""

from __future__ import annotations

import gc
import sys

from PySide6.QtCore import Qt
from PySide6.QtGui import QGuiApplication

from scrubline_desktop.state import ViewState

_SWITCH_SECONDS = 0.0002
"""Many Qt calls give up the interpreter's lock, and each then waits this long for a busy thread to hand it back."""
_YOUNG, _NEVER = 3000, 2**30


def keep_smooth(app: QGuiApplication, state: ViewState) -> None:
    """A full garbage collection stops every thread for a visible moment, so it waits until the user is away."""

    def collect(now: Qt.ApplicationState) -> None:
        if now != Qt.ApplicationState.ApplicationActive and not state.playing:
            gc.collect()

    sys.setswitchinterval(_SWITCH_SECONDS)
    gc.freeze()  # What start-up made lasts as long as the window.
    gc.set_threshold(_YOUNG, 3, _NEVER)
    gc.enable()
    app.applicationStateChanged.connect(collect)
