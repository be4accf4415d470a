"""The twin's boxes, over the picture."""

from __future__ import annotations

from collections.abc import Callable, Sequence

from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QPainter, QPainterPath, QPen

from scrubline.domain.captions import sentence_case
from scrubline.domain.intervals import clocks
from scrubline.domain.spans import Location, OriginKind, Span
from scrubline_desktop import theme

Box = tuple[str, Location, Span]


def boxes_of(actions: Sequence[Span]) -> list[Box]:
    return [
        (name, location, span)
        for span in actions
        for name, location in ((span.entry.subject, span.subject_location), (span.entry.object, span.object_location))
        if location
    ]


def paint_boxes(
    painter: QPainter,
    boxes: Sequence[Box],
    seen: QRectF,
    from_picture: Callable[[QPointF], QPointF],
    tags: list[QRectF],
) -> None:
    """Each box names the stretch that it stands for, since it is not of the frame on screen."""
    for name, location, span in boxes:
        x0, y0, x1, y1 = location.box
        path = QPainterPath()
        path.addRoundedRect(QRectF(from_picture(QPointF(x0, y0)), from_picture(QPointF(x1, y1))), 3, 3)
        guessed = span.origin.kind == OriginKind.MODEL
        text = f"{sentence_case(name)}{'?' if guessed else ''}  {clocks(span.start_us, span.end_us)}"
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
