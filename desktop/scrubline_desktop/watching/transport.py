"""The controls of play."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial

from PySide6.QtCore import QSignalBlocker, Qt
from PySide6.QtGui import QFont, QMouseEvent
from PySide6.QtWidgets import QFrame, QMenu, QSizePolicy, QSlider, QStyle, QToolButton

from scrubline.domain.intervals import SECOND, clock
from scrubline_desktop import theme
from scrubline_desktop.commands.play import PlayCommand
from scrubline_desktop.playback.state import SPEEDS
from scrubline_desktop.state import ViewState
from scrubline_desktop.widgets.basics import Line, action_button, bound, button, frame, icon_button, row
from scrubline_desktop.widgets.menus import Actions

_HANDLE = 12


def exact_clock(time_us: int) -> str:
    return f"{clock(time_us)}.{time_us % SECOND // 10_000:02}"


class Slider(QSlider):
    """`moved` hears only what the user does."""

    def __init__(self, name: str, moved: Callable[[int], object]) -> None:
        super().__init__(Qt.Orientation.Horizontal)
        self.setAccessibleName(name)
        self.setToolTip(name)
        self.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.valueChanged.connect(moved)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        """The handle comes to the pointer, where Qt would move it by a page."""
        along, length = round(event.position().x()) - _HANDLE // 2, self.width() - _HANDLE
        self.setValue(QStyle.sliderValueFromPosition(0, self.maximum(), along, length))
        super().mousePressEvent(event)

    def show_value(self, value: int, most: int) -> None:
        if not self.isSliderDown():
            with QSignalBlocker(self):
                self.setMaximum(most)
                self.setValue(value)


class Transport(QFrame):
    def __init__(self, state: ViewState, actions: Actions) -> None:
        super().__init__()
        self.setObjectName("strip")
        self._state = state
        self.play = action_button("play", actions[PlayCommand.PLAY], "round")
        self._mute = action_button("sound", actions[PlayCommand.MUTE])
        self.volume = Slider("Volume", state.set_volume)
        self.volume.setMinimumWidth(26)  # It gives way in a narrow window.
        self.volume.setMaximumWidth(56)
        self.time, self._duration = bound(button("", style="time"), actions[PlayCommand.GO_TO]), Line(style="muted")
        self.time.setFont(theme.font(14, QFont.Weight.DemiBold, even_digits=True))
        self.speed = icon_button("", "Speed  ([ and ])")
        self.speed.setFixedWidth(52)
        self.speed.setPopupMode(QToolButton.ToolButtonPopupMode.InstantPopup)
        speeds = QMenu(self)
        for speed in SPEEDS:
            speeds.addAction(f"{speed:g}\u00d7", partial(state.set_speed, speed))
        speeds.addSeparator()
        speeds.addAction(actions[PlayCommand.REVERSE])
        self.speed.setMenu(speeds)
        self.loop = action_button("loop", actions[PlayCommand.LOOP])
        left = row(
            self.time,
            self._duration,
            None,
            action_button("mark-in", actions[PlayCommand.MARK_IN]),
            action_button("mark-out", actions[PlayCommand.MARK_OUT]),
            self.loop,
            spacing=0,
        )
        middle = row(
            action_button("previous-phase", actions[PlayCommand.PREVIOUS_PHASE]),
            action_button("previous-frame", actions[PlayCommand.PREVIOUS_FRAME]),
            self.play,
            action_button("next-frame", actions[PlayCommand.NEXT_FRAME]),
            action_button("next-phase", actions[PlayCommand.NEXT_PHASE]),
            spacing=2,
        )
        right = row(
            self.speed,
            None,
            self._mute,
            self.volume,
            row(action_button("boxes", actions[PlayCommand.BOXES]), margins=(8, 0, 0, 0)),
            action_button("outlines", actions[PlayCommand.OUTLINES]),
            action_button("full-screen", actions[PlayCommand.FULL_SCREEN]),
            spacing=0,
        )
        right.setStretchFactor(self.volume, 100)
        sides = frame(left), frame(right)
        for side in sides:
            # Equal sides keep the play button still as the time's text changes.
            side.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
            side.setMinimumWidth(206)
        layout = row(sides[0], middle, sides[1], spacing=12, margins=(10, 4, 10, 3))
        layout.setStretch(0, 1)
        layout.setStretch(2, 1)
        self.setLayout(layout)
        state.playhead_moved.connect(self._show_time)
        state.transport_changed.connect(self._show)
        self._show()

    def _show(self) -> None:
        state = self._state
        self.play.setIcon(theme.icon("pause" if state.playing else "play", "on_accent"))
        self._mute.setIcon(theme.icon("muted" if state.muted or not state.volume else "sound"))
        self.volume.show_value(0 if state.muted else state.volume, 100)
        self.speed.setText(("\u2212" if state.backwards else "") + f"{state.speed:g}\u00d7")
        self._show_time()

    def _show_time(self) -> None:
        state = self._state
        self.time.setText((clock if state.playing else exact_clock)(state.playhead_us))
        self._duration.setText(f"/ {clock(state.case.duration_us if state.case else 0)}")
