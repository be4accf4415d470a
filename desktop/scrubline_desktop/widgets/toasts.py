"""Messages that float over the picture. Good news and hints fade; warnings and errors stay until they are closed."""

from __future__ import annotations

from dataclasses import dataclass

from PySide6.QtCore import QEvent, QObject, QTimer
from PySide6.QtWidgets import QFrame, QWidget

from scrubline_desktop.state import Notice, Tone, ViewState
from scrubline_desktop.widgets.basics import Glyph, ProgressLine, Text, column, frame, icon_button, row

_ICONS = {
    Tone.DONE: ("check", "accent"),
    Tone.WARNING: ("warning", "warning"),
    Tone.ERROR: ("warning", "error"),
}
_MOST = 3
_FADE_MS = 5000
_WIDTH = 460


@dataclass(frozen=True)
class _Hint(Notice):
    tone: Tone = Tone.WARNING


def hint(state: ViewState, text: str) -> None:
    """Say why a command did nothing. Nothing was lost, so the message need not wait to be closed."""
    state.noticed.emit(_Hint(text))


class Toasts(QWidget):
    def __init__(self, state: ViewState, window: QWidget) -> None:
        super().__init__(window)
        self._state, self._window, self._anchor = state, window, window
        self._clearance = 0
        self._pictures: list[QWidget] = []
        self._shown: dict[Notice, QFrame] = {}
        self._activity = Text()
        self._busy = frame(column(self._activity, ProgressLine(), margins=(14, 10, 14, 12)), "toast")
        self._list = column(self._busy, spacing=6)
        self.setLayout(self._list)
        state.noticed.connect(self._add)
        state.activity_changed.connect(self._arrange)
        self._arrange()

    @property
    def notices(self) -> list[Notice]:
        return list(self._shown)

    def float_over(self, anchor: QWidget, clearance: int = 0) -> None:
        """`clearance` is the height at the bottom of the anchor to leave uncovered."""
        self._anchor, self._clearance = anchor, clearance
        anchor.installEventFilter(self)
        self._arrange()

    def prefer(self, picture: QWidget) -> None:
        """While it is on screen messages float over it, and so stay off the buttons below."""
        self._pictures.append(picture)
        picture.installEventFilter(self)

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if event.type() in (QEvent.Type.Resize, QEvent.Type.Move, QEvent.Type.Show, QEvent.Type.Hide):
            QTimer.singleShot(0, self, self._arrange)
        return False

    def _add(self, notice: Notice) -> None:
        self._remove(notice)
        if len(self._shown) == _MOST:
            self._remove(min(self._shown, key=_stays))
        close = icon_button("close", "Close", lambda: self._remove(notice))
        layout = row(
            Glyph(*_ICONS[notice.tone]), Text(notice.text, wrap=True), close, spacing=10, margins=(14, 6, 6, 6)
        )
        layout.setStretch(1, 1)
        toast = self._shown[notice] = frame(layout, "toast")
        self._list.addWidget(toast)
        toast.show()
        if not _stays(notice):
            QTimer.singleShot(_FADE_MS, toast, lambda: self._remove(notice))
        self._arrange()

    def _remove(self, notice: Notice) -> None:
        if toast := self._shown.pop(notice, None):
            toast.hide()
            toast.deleteLater()
            self._arrange()

    def _arrange(self) -> None:
        self._activity.setText(self._state.activity)
        self._busy.setVisible(bool(self._state.activity))
        self.setVisible(bool(self._shown or self._state.activity))
        anchor = next((one for one in self._pictures if one.isVisible()), self._anchor)
        width = min(_WIDTH, anchor.width() - 24)
        height = self.heightForWidth(width) if self.hasHeightForWidth() else self.sizeHint().height()
        corner = anchor.mapTo(self._window, anchor.rect().bottomLeft())
        top = corner.y() - self._clearance - height - 12
        self.setGeometry(corner.x() + (anchor.width() - width) // 2, top, width, height)
        self.raise_()


def _stays(notice: Notice) -> bool:
    return notice.tone != Tone.DONE and not isinstance(notice, _Hint)
