"""A clear sheet over the picture, which shows the notes' drawings and takes new strokes."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING

from PySide6.QtCore import QLineF, QPointF, Qt
from PySide6.QtGui import QColor, QKeyEvent, QMouseEvent, QPainter, QPainterPath, QPaintEvent, QPen
from PySide6.QtWidgets import QButtonGroup, QWidget

from scrubline.domain.spans import Span, Stroke, Track
from scrubline.media.picture import DRAWING_INK
from scrubline_desktop import theme
from scrubline_desktop.state import Page, ViewState
from scrubline_desktop.widgets.basics import ENTER_KEYS, OwnKeys, button, column, frame, row

if TYPE_CHECKING:
    from scrubline_desktop.playback.player import Player
    from scrubline_desktop.watching.screen import Screen

_LEAVING_KEYS = (Qt.Key.Key_Escape, *ENTER_KEYS)
_STEP = 2
"""Pixels between the points that are kept."""


class Sketch(QWidget):
    def __init__(
        self,
        video: Screen,
        state: ViewState,
        player: Player,
        save: Callable[[int, Stroke, Callable[[], object]], object],
    ) -> None:
        """`save` takes a time, a stroke, and what to call once the timeline has it or has refused it."""
        super().__init__(video)
        self._video, self._state, self._player, self._save = video, state, player, save
        self.drawing = False
        self.notes: list[Span] = []
        """Those whose drawings are on show."""
        self._drawn: list[Span] = []
        self._points: list[QPointF] = []
        """In fractions of the picture, which may move while a stroke is being drawn."""
        self._unsaved: list[Stroke] = []
        self.pen, self.arrow = (
            button("Pen", None, "segment", "add-draw"),
            button("Arrow", None, "segment", "draw-arrow"),
        )
        tools = QButtonGroup(self)
        for tool in (self.pen, self.arrow):
            tool.setCheckable(True)
            tool.setMinimumWidth(76)
            tools.addButton(tool)
        self.pen.setChecked(True)
        self.done = button("Done", lambda: self.set_drawing(False), "link")
        self._tools = frame(row(self.pen, self.arrow, self.done, spacing=2, margins=(4, 4, 4, 4)), "toast")
        self._tools.setAttribute(Qt.WidgetAttribute.WA_NoMousePropagation)
        self.setLayout(column(row(None, self._tools, None), None, margins=(8, 8, 8, 8)))
        self.setAccessibleName("Drawing")
        self.setCursor(Qt.CursorShape.CrossCursor)
        OwnKeys(self, *_LEAVING_KEYS)
        for changed in (video.view_changed, player.changed, state.playhead_moved):
            changed.connect(self._follow)
        for changed in (state.transport_changed, state.page_changed, state.view_changed):
            changed.connect(self._leave_if_away)
        state.timeline_changed.connect(self._read)
        self._tools.hide()
        self.setAttribute(Qt.WidgetAttribute.WA_TransparentForMouseEvents)
        self._read()

    def set_drawing(self, drawing: bool) -> None:
        if drawing:
            self._state.set_playing(False)
            self._state.set_view(0)
        elif self.hasFocus():
            self._video.setFocus()
        self.drawing, self._points = drawing, []
        self._tools.setVisible(drawing)
        self.setAttribute(Qt.WidgetAttribute.WA_TransparentForMouseEvents, not drawing)
        self._follow()
        self._state.commands_changed.emit()
        if drawing:
            self.raise_()
            self.setFocus()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() in _LEAVING_KEYS:
            self.set_drawing(False)
        else:
            event.ignore()

    def mousePressEvent(self, event: QMouseEvent) -> None:
        if event.button() != Qt.MouseButton.LeftButton:
            event.ignore()
        elif (picture := self._player.picture) and picture.covers(self._state.playhead_us):
            self._points = [self._video.to_picture(event.position())]

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        here, video = event.position(), self._video
        if self._points and QLineF(video.from_picture(self._points[-1]), here).length() >= _STEP:
            self._points = [*self._points[: 1 if self.arrow.isChecked() else None], video.to_picture(here)]
            self.update()

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        stroke, self._points = self._stroke(), []
        if len(set(stroke.points)) > 1:
            self._unsaved.append(stroke)
            on_this_frame = (note.start_us for note in self.notes if self._on_screen(note.start_us))
            self._save(next(on_this_frame, self._state.playhead_us), stroke, lambda: self._forget(stroke))

    def paintEvent(self, event: QPaintEvent) -> None:
        path = QPainterPath()
        for stroke in (*(one for note in self.notes for one in note.drawing), *self._unsaved, self._stroke()):
            _trace(path, [self._video.from_picture(QPointF(*point)) for point in stroke.points], arrow=stroke.arrow)
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            for colour, width in ((theme.faded(theme.STAGE, 0.7), 6), (QColor(*DRAWING_INK), 3)):
                style = Qt.PenStyle.SolidLine, Qt.PenCapStyle.RoundCap, Qt.PenJoinStyle.RoundJoin
                painter.strokePath(path, QPen(colour, width, *style))

    def _stroke(self) -> Stroke:
        def within(fraction: float) -> float:
            return round(max(0.0, min(1.0, fraction)), 4)

        return Stroke(tuple((within(place.x()), within(place.y())) for place in self._points), self.arrow.isChecked())

    def _forget(self, stroke: Stroke) -> None:
        self._unsaved.remove(stroke)
        self.update()

    def _on_screen(self, time_us: int) -> bool:
        return bool(self._player.picture and self._player.picture.covers(time_us))

    def _read(self) -> None:
        timeline = self._state.timeline
        self._drawn = [note for note in timeline.spans(Track.NOTES) if note.drawing] if timeline else []
        if self.drawing and not timeline:
            self.set_drawing(False)
        self._follow()

    def _leave_if_away(self) -> None:
        if self.drawing and (self._state.playing or self._state.view or self._state.page != Page.REVIEW):
            self.set_drawing(False)
        self._follow()

    def _follow(self) -> None:
        now = self._state.playhead_us
        drawn = self._drawn if self._player.picture and not self._state.view else []
        self.notes = [note for note in drawn if note.start_us <= now < note.end_us or self._on_screen(note.start_us)]
        self.setGeometry(self._video.rect())
        self.setVisible(self.drawing or bool(self.notes))
        self.update()


def _trace(path: QPainterPath, points: list[QPointF], *, arrow: bool) -> None:
    if len(points) < 2:
        return
    path.moveTo(points[0])
    for point in points[1:]:
        path.lineTo(point)
    if arrow:
        back = QLineF(points[-1], points[-2])
        for turn in (-26, 26):
            path.moveTo(points[-1])
            path.lineTo(points[-1] + QLineF.fromPolar(16, back.angle() + turn).p2())
