"""The picture."""

from __future__ import annotations

from functools import partial

from PySide6.QtCore import QPointF, QRectF, QSize, QSizeF, Qt, Signal
from PySide6.QtGui import QColor, QMouseEvent, QPainter, QPaintEvent, QResizeEvent, QWheelEvent
from PySide6.QtWidgets import QApplication, QPushButton, QSizePolicy, QWidget

from scrubline.domain.intervals import clock
from scrubline.domain.spans import Track
from scrubline.library import Timeline
from scrubline_desktop import theme
from scrubline_desktop.commands.files import FileCommand
from scrubline_desktop.commands.play import PlayCommand
from scrubline_desktop.playback.cues import Cues
from scrubline_desktop.playback.player import Blank, Player
from scrubline_desktop.state import ViewState
from scrubline_desktop.watching.boxes import Box, boxes_at, paint_boxes
from scrubline_desktop.watching.outlines import Outline, outlined_times, outlines_at, paint_outlines
from scrubline_desktop.widgets.basics import Glyph, Text, bound, button, column, discard, frame, row
from scrubline_desktop.widgets.menus import Actions

_MOST_ZOOM = 8
_ZOOM_STEP = 2**0.5
_PAN_STEP = 0.15
_WHEEL_NOTCH = 120
_MIDDLE = QPointF(0.5, 0.5)


class Screen(QWidget):
    """It holds the focus whenever the user is not typing."""

    view_changed = Signal()
    """The picture lies elsewhere in the widget: it was zoomed, panned or resized."""

    boxes_shown: bool
    outlines_shown: bool

    def __init__(self, state: ViewState, player: Player, cues: Cues, actions: Actions) -> None:
        super().__init__()
        self._state, self._player, self._cues = state, player, cues
        self._full_screen = actions[PlayCommand.FULL_SCREEN]
        self.zoom = 1.0
        self.boxes_shown = self.outlines_shown = False
        self.outlines: list[Outline] = []
        self._outlined: tuple[Timeline | None, set[int]] = None, set()
        self._centre = _MIDDLE
        """The point of the picture that is in the middle of the widget."""
        self._shape = QSize(16, 9)
        self._looking_at: tuple[str, int] | None = None
        self._pressed: QPointF | None = None
        self._dragging = False
        self.setObjectName("screen")
        self.setAccessibleName("Video")
        self.setMinimumSize(320, 140)
        self.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Expanding)
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.setAttribute(Qt.WidgetAttribute.WA_OpaquePaintEvent)
        self.setMouseTracking(True)
        self.heading, self.reason = Text("", "heading", centred=True), Text("", "muted", wrap=True, centred=True)
        self.find_video = button("Find the video…", actions[FileCommand.RELINK].trigger, "primary")
        find = row(None, self.find_video, None)
        self._notice = frame(column(Glyph("no-video", "faint", 36), self.heading, self.reason, find))
        self.view_buttons: list[QPushButton] = []
        self._views = row(spacing=4)
        self.fit_button = bound(button("", style="over"), actions[PlayCommand.FIT])
        self.box_note = Text(style="over")
        self.box_note.setMinimumWidth(40)  # Or it would widen a narrow window.
        top = row(self._views, self.box_note, None, self.fit_button, spacing=4)
        self.setLayout(column(top, None, self._notice, None, spacing=0, margins=(10, 10, 10, 10)))
        player.changed.connect(self._show)
        cues.changed.connect(self._show_boxes)
        state.playhead_moved.connect(self._follow_outlines)
        state.view_changed.connect(self._show_views)
        self._show_views()
        self._show()

    def to_picture(self, point: QPointF) -> QPointF:
        """A point of the widget, as fractions of the whole frame."""
        place = self._place()
        return QPointF((point.x() - place.left()) / place.width(), (point.y() - place.top()) / place.height())

    def from_picture(self, point: QPointF) -> QPointF:
        place = self._place()
        return place.topLeft() + QPointF(point.x() * place.width(), point.y() * place.height())

    def zoom_by(self, steps: float, around: QPointF | None = None) -> None:
        """The part of the picture at `around` stays there."""
        around = QRectF(self.rect()).center() if around is None else around
        held = self.to_picture(around)
        self.zoom = round(max(1, min(_MOST_ZOOM, self.zoom * _ZOOM_STEP**steps)), 3)
        self._slide(around - self.from_picture(held))

    def fit(self) -> None:
        self.zoom = 1
        self._slide(QPointF())

    def pan(self, right: int, down: int) -> None:
        self._slide(QPointF(right * self.width(), down * self.height()) * -_PAN_STEP)

    def toggle_boxes(self) -> None:
        self.boxes_shown = not self.boxes_shown
        self._show_boxes()

    def show_outlines(self, shown: bool) -> None:
        self.outlines_shown = shown
        self._show_boxes()
        self._state.commands_changed.emit()

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            painter.fillRect(self.rect(), QColor(theme.STAGE))
            if picture := self._player.picture:
                painter.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform)
                painter.drawImage(self._place(), picture.image)
                seen, tags = QRectF(self.rect()), [QRectF(self.box_note.geometry())] * self.box_note.isVisible()
                paint_outlines(painter, self.outlines, seen, self.from_picture, tags)
                paint_boxes(painter, self._boxes(), seen, self.from_picture, tags)

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._slide(QPointF())

    def wheelEvent(self, event: QWheelEvent) -> None:
        if self._player.picture:
            self.zoom_by(event.angleDelta().y() / _WHEEL_NOTCH / 2, event.position())

    def mousePressEvent(self, event: QMouseEvent) -> None:
        if event.button() == Qt.MouseButton.LeftButton:
            self._pressed, self._dragging = event.position(), False

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        if self._pressed is not None:
            moved = event.position() - self._pressed
            if self._dragging or moved.manhattanLength() >= QApplication.startDragDistance():
                self._pressed, self._dragging = event.position(), True
                self._slide(moved)

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        if self._pressed is not None and not self._dragging:
            self._state.set_playing(not self._state.playing)
        self._pressed = None

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        if event.button() == Qt.MouseButton.LeftButton:
            self._state.set_playing(not self._state.playing)  # This takes back the first click.
            self._full_screen.trigger()

    def _place(self) -> QRectF:
        size = QSizeF(self._shape).scaled(QSizeF(self.size()), Qt.AspectRatioMode.KeepAspectRatio) * self.zoom
        corner = QPointF(self._centre.x() * size.width(), self._centre.y() * size.height())
        return QRectF(QRectF(self.rect()).center() - corner, size)

    def _slide(self, by: QPointF) -> None:
        """Move the picture, but never so far that more of the stage shows."""

        def kept(fraction: float, room: float, length: float) -> float:
            edge = min(0.5, room / length / 2)
            return max(edge, min(1 - edge, fraction))

        place, to = self._place(), self.to_picture(QRectF(self.rect()).center() - by)
        self._centre = QPointF(kept(to.x(), self.width(), place.width()), kept(to.y(), self.height(), place.height()))
        self.fit_button.setText(f"Zoom {self.zoom:.0%}  \u00b7  Fit")
        self.fit_button.setVisible(self.zoom > 1)
        self._player.fit(round(self.height() * self.zoom * self.devicePixelRatioF()))
        self.view_changed.emit()
        self.update()

    def _show(self) -> None:
        picture, notice = self._player.picture, self._player.notice or Blank("", "")
        self.heading.setText(notice.heading)
        self.reason.setText(notice.reason)
        self.find_video.setVisible(notice.lost)
        self._notice.setVisible(bool(notice.heading))
        if picture and picture.image.size() != self._shape:
            self._shape = picture.image.size()
            self._slide(QPointF())
        self.update()

    def _boxes(self) -> list[Box]:
        shown = self.boxes_shown and not self._state.view
        return boxes_at(self._cues.on(Track.ACTIONS), self._state.playhead_us) if shown else []

    def _outlines(self) -> list[Outline]:
        shown = self.outlines_shown and not self._state.view
        return outlines_at(self._cues.on(Track.ACTIONS), self._state.playhead_us) if shown else []

    def _follow_outlines(self) -> None:
        if self._outlines() != self.outlines:
            self._show_boxes()

    def _show_boxes(self) -> None:
        self.outlines = self._outlines()
        if self.outlines:
            note = f"A model\u2019s outlines, from the frame at {clock(self.outlines[0].sighting.start_us)}"
        elif self._boxes():
            note = "A box is from one frame of the stretch that it names"
        elif self._state.view:
            note = f"{'Boxes' if self.boxes_shown else 'Outlines'} belong to the main view"
        elif self.boxes_shown:
            note = "No boxes at this moment"
        else:
            note = self._where_outlines_are() if self.outlines_shown else ""
        self.box_note.setText(note)
        self.box_note.setVisible(self.boxes_shown or self.outlines_shown)
        self.update()

    def _where_outlines_are(self) -> str:
        timeline, now_us = self._state.timeline, self._state.playhead_us
        if self._outlined[0] is not timeline:
            self._outlined = timeline, outlined_times(timeline.spans(Track.ACTIONS) if timeline else ())
        if (nearest := min(self._outlined[1], key=lambda at_us: abs(at_us - now_us), default=None)) is None:
            return "No outlines yet. Case \u203a Outline this clip makes them"
        return f"No outlines here. The nearest are at {clock(nearest)}"

    def _show_views(self) -> None:
        state = self._state
        for old in self.view_buttons:
            discard(old)
        names = ["Main view", *(view.name for view in state.case.views)] if state.case and state.case.views else []
        self.view_buttons = []
        for view, name in enumerate(names):
            short = self.fontMetrics().elidedText(name, Qt.TextElideMode.ElideRight, 110)
            made = button(short, partial(state.set_view, view), "over")
            made.setToolTip("Show this view  (W for the next)")
            made.setCheckable(True)
            made.setChecked(view == state.view)
            self._views.addWidget(made)
            self.view_buttons.append(made)
        if (looking_at := (state.case.id if state.case else "", state.view)) != self._looking_at:
            self._looking_at = looking_at
            self.fit()
        self._show_boxes()
