"""What the window keeps from one run to the next, in the library's folder. It holds no name."""

from __future__ import annotations

from contextlib import suppress
from pathlib import Path

from PySide6.QtCore import QSettings, QSize, Qt
from PySide6.QtWidgets import QWidget

from scrubline_desktop.state import Page, ViewState

_FRAME = QSize(16, 48)
"""Room for the title bar and borders, whose size is not known until the window is shown."""


def settings(folder: Path) -> QSettings:
    return QSettings(str(folder / "window.ini"), QSettings.Format.IniFormat)


def remember(window: QWidget, state: ViewState, folder: Path) -> None:
    kept, normal = settings(folder), window.normalGeometry()
    kept.setValue("size", normal.size() if normal.isValid() else window.size())
    kept.setValue("maximised", window.isMaximized())
    kept.setValue("case", state.case.id if state.case else "")
    kept.setValue("playhead_us", str(state.playhead_us))
    kept.setValue("labelling", state.page == Page.LABEL)
    kept.sync()


def recall(window: QWidget, state: ViewState, folder: Path, room: QSize) -> None:
    """Call before showing. A window that would not fit in `room` with its frame is maximised."""
    kept, inside = settings(folder), room - _FRAME
    size = kept.value("size")
    wanted = size if isinstance(size, QSize) and not size.isEmpty() else window.size().expandedTo(room * 0.8)
    window.resize(wanted.boundedTo(inside))
    if wanted.boundedTo(inside) != wanted or kept.value("maximised", False, bool):
        window.setWindowState(Qt.WindowState.WindowMaximized)
    if (case_id := str(kept.value("case"))) in state.cases:
        state.open_case(case_id)
        with suppress(ValueError):
            state.seek(int(str(kept.value("playhead_us"))))
    if kept.value("labelling", False, bool):
        state.show_page(Page.LABEL)
