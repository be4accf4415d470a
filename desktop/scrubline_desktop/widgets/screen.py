"""The picture, the words under it, and the controls."""

from __future__ import annotations

from bisect import bisect_right
from functools import partial

from PySide6.QtCore import QPointF, QRect, QRectF, QSizeF, Qt, Signal
from PySide6.QtGui import QColor, QFont, QMouseEvent, QPainter, QPaintEvent, QResizeEvent
from PySide6.QtWidgets import QFrame, QMenu, QSizePolicy, QToolButton, QWidget

from scrubline.domain.captions import COMPOSED, describe, sentence_case
from scrubline.domain.intervals import SECOND, clock
from scrubline.domain.spans import OriginKind, Span, Track
from scrubline_desktop import theme
from scrubline_desktop.commands.play import PlayCommand
from scrubline_desktop.playback.player import Player
from scrubline_desktop.state import SPEEDS, ViewState
from scrubline_desktop.widgets.basics import DOT, Glyph, Line, Text, action_button, column, frame, icon_button, row
from scrubline_desktop.widgets.menus import Actions


class Screen(QWidget):
    """It holds the focus whenever the user is not typing."""

    view_changed = Signal()
    """The picture lies elsewhere in the widget: it was zoomed, panned or resized."""

    def __init__(self, state: ViewState, player: Player) -> None:
        super().__init__()
        self._state, self._player = state, player
        self.setAccessibleName("Video")
        self.setMinimumSize(320, 140)
        self.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Expanding)
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.setAttribute(Qt.WidgetAttribute.WA_OpaquePaintEvent)
        self.heading, self.reason = Text("", "heading", centred=True), Text("", "muted", wrap=True, centred=True)
        self._notice = frame(column(None, Glyph("no-video", "faint", 36), self.heading, self.reason, None))
        self.setLayout(column(self._notice, margins=(40, 0, 40, 0)))
        player.changed.connect(self._show)
        self._show()

    def to_picture(self, point: QPointF) -> QPointF:
        """A point of the widget, as fractions of the whole frame."""
        place = self._place()
        return QPointF((point.x() - place.left()) / place.width(), (point.y() - place.top()) / place.height())

    def from_picture(self, point: QPointF) -> QPointF:
        place = self._place()
        return place.topLeft() + QPointF(point.x() * place.width(), point.y() * place.height())

    def _place(self) -> QRectF:
        picture = self._player.picture
        size = QSizeF(picture.image.size() if picture else self.size())
        place = QRectF(QPointF(), size.scaled(QSizeF(self.size()), Qt.AspectRatioMode.KeepAspectRatio))
        place.moveCenter(QRectF(self.rect()).center())
        return place

    def _show(self) -> None:
        heading, reason, _ = self._player.notice or ("", "", False)
        self.heading.setText(heading)
        self.reason.setText(reason)
        self._notice.setVisible(bool(heading))
        self.update()

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            painter.fillRect(self.rect(), QColor(theme.STAGE))
            if picture := self._player.picture:
                size = picture.image.size().scaled(self.size(), Qt.AspectRatioMode.KeepAspectRatio)
                left, top = (self.width() - size.width()) // 2, (self.height() - size.height()) // 2
                painter.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform)
                painter.drawImage(QRect(left, top, size.width(), size.height()), picture.image)

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._player.fit(round(self.height() * self.devicePixelRatioF()))
        self.view_changed.emit()

    def mousePressEvent(self, event: QMouseEvent) -> None:
        if event.button() == Qt.MouseButton.LeftButton:
            self._state.set_playing(not self._state.playing)


class Commentary(QWidget):
    """What the timeline says at the playhead: the twin, and any words spoken or written."""

    def __init__(self, state: ViewState) -> None:
        super().__init__()
        self._state = state
        self._spans: dict[Track, list[Span]] = {}
        self._swatch = QFrame()
        self._swatch.setFixedSize(4, 34)
        self.phase, self.twin, self.caption = Line(style="strong"), Line(), Line(style="small")
        self._origin = Text(style="small")
        self._top, self._bottom = row(self.phase, None, self._origin, spacing=10), row(self.caption)
        lines = column(self._top, self._bottom, spacing=2)
        self.setLayout(row(self._swatch, lines, spacing=10, margins=(16, 8, 16, 8)))
        state.timeline_changed.connect(self._read)
        state.playhead_moved.connect(self._show)
        self._read()

    def _read(self) -> None:
        timeline = self._state.timeline
        self._spans = {track: timeline.spans(track) if timeline else [] for track in Track}
        # A composed caption only repeats the twin.
        self._spans[Track.CAPTIONS] = [span for span in self._spans[Track.CAPTIONS] if span.origin != COMPOSED]
        # The twin has the second line unless the case has words for it, so it stays in one place during play.
        has_words = bool(self._spans[Track.CAPTIONS] or self._spans[Track.TRANSCRIPT])
        self._top.removeWidget(self.twin)
        self._bottom.removeWidget(self.twin)
        (self._top if has_words else self._bottom).insertWidget(1, self.twin)
        self.caption.setVisible(has_words)
        self._show()

    def _at(self, track: Track) -> list[Span]:
        spans, now = self._spans[track], self._state.playhead_us
        return [span for span in spans[: bisect_right(spans, now, key=lambda span: span.start_us)] if span.end_us > now]

    def _show(self) -> None:
        timeline = self._state.timeline
        stages = self._at(Track.PHASES)[-1:] + self._at(Track.STEPS)[-1:] or self._at(Track.SCENES)[-1:]
        actions = self._at(Track.ACTIONS)
        clauses, colour = [], theme.colours().line
        if timeline:
            procedure = timeline.procedure
            entries = sorted(dict.fromkeys(span.entry for span in actions), key=procedure.is_background)
            clauses = [describe(entry, procedure) for entry in entries]
            colour = theme.label_colour(stages[0].entry.label, procedure).name() if stages else colour
        spoken = [f"\u201c{span.entry.label}\u201d" for span in self._at(Track.TRANSCRIPT)[-1:]]
        written = [span.entry.label for span in self._at(Track.CAPTIONS)[-1:]]
        nothing = "" if not timeline or stages or clauses else "Nothing is labelled here"
        self.phase.setText(sentence_case(DOT.join(span.entry.label for span in stages)))
        self.phase.setVisible(bool(stages))
        self.twin.setText(sentence_case("; ".join(clauses)) or nothing)
        self.twin.setVisible(bool(nothing or self._spans[Track.ACTIONS]))
        self.caption.setText(DOT.join(spoken + written))
        guessed = any(span.origin.kind == OriginKind.MODEL for span in stages + actions)
        self._origin.setText(theme.ORIGIN_NAMES[OriginKind.MODEL] if guessed else "")
        if self._swatch.styleSheet() != (style := f"background: {colour}; border-radius: 2px"):
            self._swatch.setStyleSheet(style)


class Transport(QFrame):
    def __init__(self, state: ViewState, actions: Actions) -> None:
        super().__init__()
        self.setObjectName("strip")
        self._state = state
        self.play = action_button("play", actions[PlayCommand.PLAY], "round")
        self._mute = action_button("sound", actions[PlayCommand.MUTE])
        self.time, self._duration = Text(), Text(style="muted")
        self.time.setFont(theme.font(14, QFont.Weight.DemiBold, even_digits=True))
        self._speed = icon_button("", "Speed  ([ and ])")
        self._speed.setFixedWidth(52)
        self._speed.setPopupMode(QToolButton.ToolButtonPopupMode.InstantPopup)
        speeds = QMenu(self)
        for speed in SPEEDS:
            speeds.addAction(f"{speed:g}\u00d7", partial(state.set_speed, speed))
        self._speed.setMenu(speeds)
        middle = row(
            action_button("previous-phase", actions[PlayCommand.PREVIOUS_PHASE]),
            action_button("previous-frame", actions[PlayCommand.PREVIOUS_FRAME]),
            self.play,
            action_button("next-frame", actions[PlayCommand.NEXT_FRAME]),
            action_button("next-phase", actions[PlayCommand.NEXT_PHASE]),
            spacing=6,
        )
        sides = frame(row(self.time, self._duration, None, spacing=6)), frame(row(None, self._speed, self._mute))
        for side in sides:
            # Equal sides keep the play button still as the time's text changes.
            side.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
            side.setMinimumWidth(150)
        layout = row(sides[0], middle, sides[1], margins=(16, 7, 12, 3))
        layout.setStretch(0, 1)
        layout.setStretch(2, 1)
        self.setLayout(layout)
        state.playhead_moved.connect(self._show_time)
        state.transport_changed.connect(self._show)
        self._show()

    def _show(self) -> None:
        state = self._state
        self.play.setIcon(theme.icon("pause" if state.playing else "play", "on_accent"))
        self._mute.setIcon(theme.icon("muted" if state.muted else "sound"))
        self._speed.setText(f"{state.speed:g}\u00d7")
        self._show_time()

    def _show_time(self) -> None:
        state = self._state
        hundredths = "" if state.playing else f".{state.playhead_us % SECOND // 10_000:02}"
        self.time.setText(clock(state.playhead_us) + hundredths)
        self._duration.setText(f"/ {clock(state.case.duration_us if state.case else 0)}")
