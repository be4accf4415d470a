"""The controls that float over the picture in full screen."""

from __future__ import annotations

from PySide6.QtCore import QEvent, QObject, Qt, QTimer
from PySide6.QtWidgets import QFrame, QWidget

from scrubline_desktop.playback.cues import Cues
from scrubline_desktop.state import ViewState
from scrubline_desktop.watching.commentary import Commentary
from scrubline_desktop.watching.transport import Slider, Transport
from scrubline_desktop.widgets.basics import column, row
from scrubline_desktop.widgets.menus import Actions

_REST_MS = 2500
_WIDEST = 860
_POSITION_US = 1000


class FloatingControls(QFrame):
    """They show whenever the mouse moves or play is changed, and go when the mouse rests."""

    def __init__(self, screen: QWidget, state: ViewState, cues: Cues, actions: Actions) -> None:
        super().__init__(screen)
        self.setObjectName("floating")
        self.setAttribute(Qt.WidgetAttribute.WA_NoMousePropagation)
        self._screen, self._state, self._in_use = screen, state, False
        self.position = Slider("Position", lambda value: state.seek(value * _POSITION_US))
        self.transport = Transport(state, actions)
        self.transport.setObjectName("clear")
        position = row(self.position, margins=(16, 0, 16, 0))
        self.setLayout(column(Commentary(state, cues), position, self.transport, spacing=0, margins=(0, 4, 0, 4)))
        self._rest = QTimer(self, interval=_REST_MS, singleShot=True)
        self._rest.timeout.connect(self._withdraw)
        screen.installEventFilter(self)
        state.playhead_moved.connect(self._show_position)
        state.jumped.connect(self._wake)
        state.transport_changed.connect(self._wake)
        self.hide()

    @property
    def clearance(self) -> int:
        """How much of the bottom of the picture they take."""
        return self.sizeHint().height() + 20

    def use(self, in_use: bool) -> None:
        self._in_use = in_use
        self._screen.unsetCursor()
        self.hide()
        self._wake()

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if event.type() in (QEvent.Type.MouseMove, QEvent.Type.Resize):
            self._wake()
        return False

    def _wake(self) -> None:
        if self._in_use:
            room, height = self._screen.size(), self.sizeHint().height()
            width = min(_WIDEST, room.width() - 24)
            self.setGeometry((room.width() - width) // 2, room.height() - self.clearance, width, height)
            self._show_position()
            if self.isHidden():
                self._screen.unsetCursor()
            self.show()
            self.raise_()
            self._rest.start()

    def _withdraw(self) -> None:
        if self._in_use and not self.underMouse():
            self.hide()
            self._screen.setCursor(Qt.CursorShape.BlankCursor)

    def _show_position(self) -> None:
        self.position.show_value(self._state.playhead_us // _POSITION_US, self._state.last_us // _POSITION_US)
