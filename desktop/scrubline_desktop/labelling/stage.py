"""The picture of one moment, with the controls to watch and trim it. It shows nothing of the timeline."""

from __future__ import annotations

import time
from collections.abc import Callable

from PySide6.QtCore import QRectF, Qt, Signal
from PySide6.QtGui import QColor, QHideEvent, QMouseEvent, QPainter, QPaintEvent, QResizeEvent, QShowEvent
from PySide6.QtWidgets import QSizePolicy, QToolButton, QWidget

from scrubline.domain.intervals import SECOND, Range
from scrubline_desktop import theme
from scrubline_desktop.commands.play import PlayCommand
from scrubline_desktop.labelling.parts import add_key, keys_of, with_key
from scrubline_desktop.labelling.reel import Reel
from scrubline_desktop.playback.state import SPEEDS
from scrubline_desktop.watching.transport import exact_clock
from scrubline_desktop.widgets.basics import Text, button, column, icon_button, row
from scrubline_desktop.widgets.painting import paint_picture
from scrubline_desktop.workspace import Workspace

GLANCE_SECONDS = 0.15
_INSET = 6


class _Picture(QWidget):
    painted = Signal()
    """The moment itself is on screen: a frame of it, or without video, its words."""

    def __init__(self, reel: Reel) -> None:
        super().__init__()
        self._reel = reel
        self.setAccessibleName("Video")
        self.setMinimumSize(320, 140)
        self.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Expanding)
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.setAttribute(Qt.WidgetAttribute.WA_OpaquePaintEvent)
        self.note, self.words = Text("", "on-stage", centred=True), Text("", "told", wrap=True, centred=True)
        self.words.setSizePolicy(QSizePolicy.Policy.Preferred, QSizePolicy.Policy.Maximum)
        self.setLayout(column(None, self.note, self.words, None, margins=(60, 10, 60, 10)))
        reel.loaded.connect(self._show)
        reel.player.changed.connect(self._show)

    def paintEvent(self, event: QPaintEvent) -> None:
        picture, footage = self._reel.player.picture, self._reel.footage
        with QPainter(self) as painter:
            paint_picture(painter, self.rect(), picture.image if picture else None)
        if footage and (picture or not footage.videos):
            self.painted.emit()

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._reel.player.fit(round(self.height() * self.devicePixelRatio()))

    def mousePressEvent(self, event: QMouseEvent) -> None:
        self._reel.set_playing(not self._reel.playing)

    def _show(self) -> None:
        footage, blank, note, words = self._reel.footage, self._reel.player.notice, "", ""
        if self._reel.failure:
            note, words = "It cannot be shown", self._reel.failure
        elif footage and not footage.videos:
            note, words = "This case has no video. Its timeline says:", footage.text or "Nothing here."
        elif footage and blank:
            note, words = blank.heading, blank.reason
        self.note.setText(note)
        self.words.setText(words)
        self.update()


class _Strip(QWidget):
    """The context is a thin line, the moment a block, and what is kept of it is lit."""

    def __init__(self, reel: Reel) -> None:
        super().__init__()
        self._reel = reel
        self.setFixedHeight(30)
        self.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Fixed)
        self.setCursor(Qt.CursorShape.PointingHandCursor)
        self.setAccessibleName("Position")
        self.setToolTip("Left and Right move by 2 s, or with Shift by a tenth. The thin ends are context.")

    def paintEvent(self, event: QPaintEvent) -> None:
        reel, ink = self._reel, theme.colours()
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.setPen(Qt.PenStyle.NoPen)
            self._bar(painter, reel.reach, 4, ink.edge)
            if reel.moment and reel.marks:
                start_us, end_us = (time_us - reel.offset_us for time_us in reel.moment.range)
                self._bar(painter, (start_us, end_us), 12, ink.edge)
                self._bar(painter, reel.marks, 12, ink.accent)
                self._bar(painter, (reel.playhead_us, reel.playhead_us), 24, ink.text)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        self.mouseMoveEvent(event)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        (start_us, end_us), share = self._reel.reach, (event.position().x() - _INSET) / (self.width() - 2 * _INSET)
        self._reel.go(start_us + round(share * (end_us - start_us)))

    def _bar(self, painter: QPainter, times: Range, height: int, colour: str) -> None:
        start_us, end_us = self._reel.reach
        left, right = (_INSET + (self.width() - 2 * _INSET) * (at - start_us) / (end_us - start_us) for at in times)
        painter.setBrush(QColor(colour))
        painter.drawRoundedRect(QRectF(left - 1, 15 - height / 2, right - left + 3, height), 2, 2)


class Stage(QWidget):
    """It has the Review page's keys while it is on screen."""

    def __init__(self, workspace: Workspace, *, trims: bool = True) -> None:
        super().__init__()
        reel = self.reel = Reel(workspace)
        self.seen = False
        """The moment has been on screen."""
        self._calm_since = 0.0
        self.picture, self.strip = _Picture(reel), _Strip(reel)
        self.setFocusProxy(self.picture)
        self._time, self._range = Text(style="strong"), Text(style="muted")
        for label in (self._time, self._range):
            label.setFont(theme.font(even_digits=True))
        self._moves: dict[PlayCommand, Callable[[], object]] = {
            PlayCommand.PLAY: lambda: reel.set_playing(not reel.playing),
            PlayCommand.REVERSE: lambda: reel.shuttle(backwards=True),
            PlayCommand.SHUTTLE: lambda: reel.shuttle(backwards=False),
            PlayCommand.SLOWER: lambda: reel.shift_speed(-1),
            PlayCommand.FASTER: lambda: reel.shift_speed(1),
            PlayCommand.PREVIOUS_FRAME: lambda: reel.player.step(-1),
            PlayCommand.NEXT_FRAME: lambda: reel.player.step(1),
            PlayCommand.BACK: lambda: reel.go(reel.playhead_us - 2 * SECOND),
            PlayCommand.FORWARD: lambda: reel.go(reel.playhead_us + 2 * SECOND),
            PlayCommand.FAR_BACK: lambda: reel.go(reel.playhead_us - (reel.reach[1] - reel.reach[0]) // 10),
            PlayCommand.FAR_FORWARD: lambda: reel.go(reel.playhead_us + (reel.reach[1] - reel.reach[0]) // 10),
            PlayCommand.START: lambda: reel.go(reel.marks[0]) if reel.marks else None,
            PlayCommand.END: lambda: reel.go(max(reel.marks[0], reel.marks[1] - 2 * SECOND)) if reel.marks else None,
            PlayCommand.MUTE: lambda: reel.set_muted(not reel.muted),
        }
        self._play, self._mute = self._button("play", PlayCommand.PLAY), self._button("sound", PlayCommand.MUTE)
        self._speed = button("", lambda: reel.set_speed(SPEEDS[(SPEEDS.index(reel.speed) + 1) % len(SPEEDS)]), "time")
        self._speed.setToolTip("Speed  ([ and ])")
        self._speed.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self._speed.setFixedWidth(50)
        back = self._button("previous-frame", PlayCommand.PREVIOUS_FRAME)
        controls = row(back, self._play, self._button("next-frame", PlayCommand.NEXT_FRAME), spacing=2)
        trimming = row(self._range, spacing=2)
        if trims:
            self._moves[PlayCommand.MARK_IN], self._moves[PlayCommand.MARK_OUT] = reel.trim_in, reel.trim_out
            self._moves[PlayCommand.CLEAR_MARKS] = reel.untrim
            trimming.insertWidget(0, self._button("mark-in", PlayCommand.MARK_IN))
            trimming.addWidget(self._button("mark-out", PlayCommand.MARK_OUT))
            trimming.addWidget(self._button("edit-undo", PlayCommand.CLEAR_MARKS))
        for command, move in self._moves.items():
            add_key(self, keys_of(command), move)
        bar = row(controls, self._time, self.strip, trimming, self._speed, self._mute)
        self.setLayout(column(self.picture, bar, spacing=4))
        self.picture.painted.connect(self._note_seen)
        reel.loaded.connect(lambda: setattr(self, "seen", False))
        reel.playhead_moved.connect(self._show_time)
        for changed in (reel.transport_changed, reel.marks_changed, reel.loaded):
            changed.connect(self._show)
        self._show()

    def takes_verdict(self) -> bool:
        """Not sooner than anyone could look, nor in a burst, which is how a remote desktop sends a held key."""
        since, self._calm_since = self._calm_since, time.monotonic()
        return self.seen and self._calm_since - since >= GLANCE_SECONDS

    def showEvent(self, event: QShowEvent) -> None:
        self.reel.set_on_screen(True)

    def hideEvent(self, event: QHideEvent) -> None:
        self.reel.set_on_screen(False)

    def _note_seen(self) -> None:
        if not self.seen:
            self.seen, self._calm_since = True, time.monotonic()

    def _button(self, icon: str, command: PlayCommand) -> QToolButton:
        made = icon_button(icon, with_key(command.value.title, command.value.keys.split()[0]), self._moves[command])
        made.setFocusPolicy(Qt.FocusPolicy.NoFocus)  # Each has a key, and Tab should reach the lists quickly.
        return made

    def _show_time(self) -> None:
        self._time.setText(exact_clock(self.reel.playhead_us + self.reel.offset_us) if self.reel.case else "")
        self.strip.update()

    def _show(self) -> None:
        reel = self.reel
        self._play.setIcon(theme.icon("pause" if reel.playing else "play"))
        self._mute.setIcon(theme.icon("muted" if reel.muted else "sound"))
        self._speed.setText(f"{reel.speed:g}\u00d7")
        self._range.setText(" \u2013 ".join(exact_clock(at + reel.offset_us) for at in reel.marks or ()))
        self._show_time()
