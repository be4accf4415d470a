"""The full pass's outlines and depths, over the picture."""

from __future__ import annotations

from bisect import bisect_right
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QPainter, QPainterPath, QPolygonF

from scrubline.domain.captions import sentence_case
from scrubline.domain.spans import Sighting, Span, fold
from scrubline_desktop import theme
from scrubline_desktop.watching.boxes import paint_mark

_NEAREST, _FARTHEST = 0.5, 0.12
"""How strongly a thing is tinted."""


class Outline(NamedTuple):
    sighting: Sighting
    attribute: str

    @property
    def text(self) -> str:
        depth = self.sighting.location.depth
        words = f"{sentence_case(self.sighting.name)}?", self.attribute, "" if depth is None else f"depth {depth:.2f}"
        return "  \u00b7  ".join(filter(None, words))


def outlines_at(actions: Sequence[Span], time_us: int) -> list[Outline]:
    """A thing that has a part in several actions comes once."""
    return list({one.sighting: one for span in actions for one in _of_span(span, time_us)}.values())


def _of_span(span: Span, time_us: int) -> Iterator[Outline]:
    last = bisect_right(span.sightings, time_us, key=lambda one: one.start_us)
    for one in span.sightings[max(0, last - 2) : last]:  # At most its subject and its object.
        if time_us < one.end_us:
            is_subject = fold(one.name) == fold(span.entry.subject)
            yield Outline(one, span.subject_attribute if is_subject else span.object_attribute)


def paint_outlines(
    painter: QPainter,
    outlines: Sequence[Outline],
    seen: QRectF,
    from_picture: Callable[[QPointF], QPointF],
    tags: list[QRectF],
) -> None:
    """Always dashed, since no person draws them. The farthest comes first, and is the faintest."""
    for outline in sorted(outlines, key=lambda one: -(one.sighting.location.depth or 0)):
        place, path = outline.sighting.location, QPainterPath()
        x0, y0, x1, y1 = place.box
        for points in outline.sighting.polygons or [[(x0, y0), (x1, y0), (x1, y1), (x0, y1)]]:
            path.addPolygon(QPolygonF([from_picture(QPointF(*point)) for point in points]))
            path.closeSubpath()
        depth = 0.5 if place.depth is None else min(1, max(0, place.depth))
        tint = theme.faded(theme.DARK.accent, _NEAREST + depth * (_FARTHEST - _NEAREST))
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        painter.fillPath(path, tint if outline.sighting.outline else QColor(Qt.GlobalColor.transparent))
        paint_mark(painter, path, outline.text, seen, tags, guessed=True)
