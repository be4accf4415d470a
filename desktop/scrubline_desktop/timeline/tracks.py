"""What the mouse does on the timeline."""

from __future__ import annotations

from collections.abc import Callable

import numpy as np
from PySide6.QtCore import QEvent, QPoint, QPointF, Qt, Signal
from PySide6.QtGui import QContextMenuEvent, QHideEvent, QKeyEvent, QMouseEvent, QNativeGestureEvent, QWheelEvent

from scrubline.domain.corrections import Edge
from scrubline.domain.spans import CONCURRENT_TRACKS, Span
from scrubline.library.corrections import NOUNS
from scrubline.search.answers import Hit
from scrubline_desktop.editing.operations import Editing
from scrubline_desktop.timeline.canvas import LEFT, RIGHT, Canvas
from scrubline_desktop.timeline.previews import PreviewCard, Previews
from scrubline_desktop.timeline.rows import Block, Row
from scrubline_desktop.workspace import Workspace

_GRIP, _SNAP, _SLACK = 5, 6, 3
"""In pixels: how near a boundary is grabbed, how near it snaps, and how far a click may slip."""
_MOST_SNAPS = 60
"""A row with more spans than this in view is too crowded to snap to."""
_NOTCH = 120


class Tracks(Canvas):
    menu_wanted = Signal(QPoint)

    def __init__(self, workspace: Workspace, editing: Editing) -> None:
        super().__init__(workspace.state, editing)
        self.card = PreviewCard(self)
        self._previews = Previews(workspace, self)
        self._pointer: QPointF | None = None
        self._pressed = QPointF()
        self._dragging: Callable[[QMouseEvent], object] | None = None
        self._dragged = False
        self._grabbed: tuple[Span, Edge] | None = None
        self.setAccessibleName("Timeline")
        self.setMouseTracking(True)
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        for changed in (self._previews.arrived, self.zoom.changed):
            changed.connect(self._hover)

    def set_rows(self, rows: list[Row]) -> None:
        super().set_rows(rows)
        self._hover()

    def event(self, event: QEvent) -> bool:
        if isinstance(event, QNativeGestureEvent) and event.gestureType() == Qt.NativeGestureType.ZoomNativeGesture:
            self.zoom.scale(1 + event.value(), self.time_at(event.position().x()))
            return True
        escape = isinstance(event, QKeyEvent) and event.key() == Qt.Key.Key_Escape
        if escape and (self._grabbed or self._editing.selected):
            event.accept()  # Which keeps it from the window's shortcut.
            if event.type() == QEvent.Type.KeyPress:
                self._let_go()
            return True
        return super().event(event)

    def wheelEvent(self, event: QWheelEvent) -> None:
        across, along = event.angleDelta().x(), event.angleDelta().y()
        if abs(across) > abs(along) or event.modifiers() & Qt.KeyboardModifier.ShiftModifier:
            self.zoom.pan(-(across or along) / _NOTCH / 8)
        elif event.position().x() < LEFT:
            self.scroller.setValue(self.scroller.value() - round(along / _NOTCH * 2 * self.scroller.singleStep()))
        else:
            self.zoom.scale(1.4 ** (along / _NOTCH), self.time_at(event.position().x()))

    def mousePressEvent(self, event: QMouseEvent) -> None:
        point, state = event.position(), self._state
        if self._dragging or point.x() < LEFT - 8:
            return
        self._pressed, self._dragged, pressed_us = point, False, self.time_at(point.x())
        if event.button() == Qt.MouseButton.MiddleButton:
            self._dragging = lambda now: self.zoom.pan(
                (pressed_us - self.time_at(now.position().x())) / self.zoom.length_us
            )
        elif event.button() != Qt.MouseButton.LeftButton:
            return
        elif event.modifiers() & Qt.KeyboardModifier.ShiftModifier:
            from_us = self._snapped(event, state.playhead_us)
            self._dragging = lambda now: self._mark(from_us, self._snapped(now))
        elif grabbed := self._edge_at(point):
            (span, edge), playhead_us, self._grabbed = grabbed, state.playhead_us, grabbed
            self._editing.select(span)
            own_us = span.range[edge]
            self._dragging = lambda now: self._editing.drag(span, edge, self._snapped(now, playhead_us, own_us))
        else:
            self.zoom.held = True  # Before the click moves the playhead.
            self._click(point)
            self._dragging = lambda now: self._scrub(now.position())
        self.zoom.held = True
        self._hover()

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        self._pointer = event.position()
        if self._dragging:
            self._dragged = self._dragged or abs(event.position().x() - self._pressed.x()) >= _SLACK
            if self._dragged:
                self._dragging(event)
        self._hover()

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        if event.buttons():
            return
        grabbed, self._grabbed, self._dragging, self.zoom.held = self._grabbed, None, None, False
        if grabbed and self._dragged:
            self._editing.drop()
        elif grabbed:
            self._state.seek(grabbed[0].range[grabbed[1]])
        self._hover()

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        if event.button() == Qt.MouseButton.LeftButton and (span := _editable(self.block_at(event.position()))):
            self._editing.select(span)
            self.card.hide()
            self._editing.rename()
        else:
            self.mousePressEvent(event)

    def contextMenuEvent(self, event: QContextMenuEvent) -> None:
        if event.reason() == QContextMenuEvent.Reason.Mouse and event.pos().x() >= LEFT:
            # The menu's commands act at the playhead, which may have been put on its frame with care.
            span = _editable(self.block_at(QPointF(event.pos())))
            if span and span.start_us <= self._state.playhead_us < span.end_us:
                self._editing.select(span)
            else:
                self._click(QPointF(event.pos()))
        self.leaveEvent(event)
        self.menu_wanted.emit(event.globalPos())

    def leaveEvent(self, event: QEvent) -> None:
        self._pointer = None
        self._hover()

    def hideEvent(self, event: QHideEvent) -> None:
        self.leaveEvent(event)

    def _click(self, point: QPointF) -> None:
        block, row, state = self.block_at(point), self.row_at(point.y()), self._state
        if block and isinstance(block.item, Hit):
            state.go_to_hit(block.item, state.hits)
            return
        if row:  # Scrubbing on the ruler keeps the selection.
            self._editing.select(_editable(block))
        # A mark of one moment is drawn wider than it is, and a drawing is on its note's first frame.
        span = _editable(block)
        exact = span and (span.drawing or span.end_us - span.start_us < _SLACK * self.axis.pixel_us)
        if span and exact:
            state.seek(span.start_us)
        else:
            self._scrub(point)

    def _scrub(self, point: QPointF) -> None:
        """The pointer names a pixel, so any frame under it will do."""
        self._state.seek(self.time_at(point.x()), int(self.axis.pixel_us))

    def _mark(self, one_us: int, other_us: int) -> None:
        self._state.set_marks((min(one_us, other_us), max(one_us, other_us)) if one_us != other_us else None)
        self._state.seek(other_us)

    def _let_go(self) -> None:
        if self._grabbed:
            self._grabbed = self._dragging = None
            self._editing.abandon()
        else:
            self._editing.select(None)

    def _edge_at(self, point: QPointF) -> tuple[Span, Edge] | None:
        """Where spans are crowded, only the selected one's can be grabbed, so that scrubbing edits nothing."""
        row, selected = self.row_at(point.y()), self._editing.selected
        if self._editing.saving or not row or not row.items:
            return None
        under = _editable(row.block(row.nearest(self.axis.time_at(point.x()))))
        for span in (selected if selected and row.index(selected) is not None else None, under):
            if not span:
                continue
            left, right = (self.x_at(time_us) for time_us in span.range)
            right = max(right, left + row.least)
            edge = Edge.START if point.x() < (left + right) / 2 else Edge.END
            roomy = span.track not in CONCURRENT_TRACKS and right - left >= 3 * _GRIP
            inside = left + 2 < point.x() < right - 2 and right - left < 3 * _GRIP
            if (span == selected or roomy) and not inside and abs(point.x() - (left, right)[edge]) <= _GRIP:
                return span, edge
        return None

    def _snapped(self, event: QMouseEvent, playhead_us: int | None = None, own_us: int | None = None) -> int:
        """The pointer's time, or a boundary, mark or playhead beside it. Holding Ctrl turns snapping off."""
        time_us = self.time_at(event.position().x())
        if event.modifiers() & Qt.KeyboardModifier.ControlModifier:
            return time_us
        fixed = [0, self.zoom.whole_us, *(() if playhead_us is None else (playhead_us, *(self._state.marks or ())))]
        edges = [np.array(fixed, np.int64)]
        for row in self.rows:
            if len(seen := row.within(self.zoom.range)) <= _MOST_SNAPS:
                edges += [row.starts[seen], row.ends[seen]]
        others = (int(edge) for edge in np.concatenate(edges) if edge != own_us)
        nearest = min(others, key=lambda edge: abs(edge - time_us))
        return nearest if abs(nearest - time_us) <= _SNAP * self.axis.pixel_us else time_us

    def _hover(self) -> None:
        point = self._pointer
        inside = point is not None and LEFT <= point.x() <= self.width() - RIGHT
        self.hover_x = point.x() if point is not None and inside else None
        self.update()
        if point is None or not inside or (self._dragging and not self._dragged):
            self.card.hide()
            return
        if self._dragging:
            # The player is decoding the exact frame, so a picture at hand stands in and no other is read.
            image, _ = self._previews.near(self._state.playhead_us, self._state.last_us)
            follows = abs(self.x_at(self._state.playhead_us) - point.x()) <= _SNAP
            self.card.show_above(self, QPoint(round(point.x()), -2), (image if follows else None, False), ())
            return
        self.setCursor(Qt.CursorShape.SplitHCursor if self._edge_at(point) else Qt.CursorShape.PointingHandCursor)
        block = self.block_at(point)
        picture = self._previews.near(min(self._state.last_us, self.time_at(point.x())), round(self.axis.pixel_us))
        self.card.show_above(self, QPoint(round(point.x()), -2), picture, block.tip if block else ())


def _editable(block: Block | None) -> Span | None:
    return block.item if block and isinstance(block.item, Span) and block.item.track in NOUNS else None
