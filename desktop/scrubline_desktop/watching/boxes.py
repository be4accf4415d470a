"""The twin's boxes, over the picture."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import NamedTuple

from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QPainter, QPainterPath, QPen

from scrubline.domain.captions import sentence_case
from scrubline.domain.intervals import Range, clocks
from scrubline.domain.spans import Location, OriginKind, Span
from scrubline_desktop import theme


class Box(NamedTuple):
    name: str
    location: Location
    times: Range
    """The stretch that it stands for."""
    guessed: bool


def boxes_at(actions: Sequence[Span], time_us: int) -> list[Box]:
    """Where a model last saw each thing, or else the one box of its span."""
    boxes = []
    for span in actions:
        seen = [Box(one.name, one.location, (one.start_us, one.end_us), True) for one in span.sightings_at(time_us)]
        own = (span.entry.subject, span.subject_location), (span.entry.object, span.object_location)
        guessed = span.origin.kind == OriginKind.MODEL
        boxes += seen or [Box(name, location, span.range, guessed) for name, location in own if location]
    return boxes


def paint_boxes(
    painter: QPainter,
    boxes: Sequence[Box],
    seen: QRectF,
    from_picture: Callable[[QPointF], QPointF],
    tags: list[QRectF],
) -> None:
    """Each box names the stretch that it stands for, since it is not of the frame on screen."""
    for name, location, times, guessed in boxes:
        x0, y0, x1, y1 = location.box
        path = QPainterPath()
        path.addRoundedRect(QRectF(from_picture(QPointF(x0, y0)), from_picture(QPointF(x1, y1))), 3, 3)
        text = f"{sentence_case(name)}{'?' if guessed else ''}  {clocks(*times)}"
        paint_mark(painter, path, text, seen, tags, guessed=guessed)


def paint_mark(
    painter: QPainter, path: QPainterPath, text: str, seen: QRectF, tags: list[QRectF], *, guessed: bool
) -> None:
    """A guess is dashed. Its tag keeps clear of `tags`, and joins them."""
    box = path.boundingRect()
    if not box.intersects(seen):
        return
    painter.setRenderHint(QPainter.RenderHint.Antialiasing)
    painter.setFont(theme.font(12))
    painter.setBrush(Qt.BrushStyle.NoBrush)
    # White on black shows on any tissue, and to any eye.
    dashes = Qt.PenStyle.DashLine if guessed else Qt.PenStyle.SolidLine
    for pen in (QPen(theme.faded(theme.STAGE, 0.6), 4), QPen(QColor(theme.DARK.text), 2, dashes)):
        painter.setPen(pen)
        painter.drawPath(path)
    tag = QRectF(0, max(seen.top(), box.top() - 22), painter.fontMetrics().horizontalAdvance(text) + 12, 20)
    tag.moveLeft(max(seen.left(), min(box.left(), seen.right() - tag.width())))
    while any(map(tag.intersects, tags)):
        tag.translate(0, 22)
    tags.append(tag)
    painter.fillRect(tag, theme.faded(theme.STAGE, 0.8))
    painter.drawText(tag, Qt.AlignmentFlag.AlignCenter, text)
