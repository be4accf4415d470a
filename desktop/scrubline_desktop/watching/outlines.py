"""The full pass's outlines and depths, over the picture."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from PySide6.QtCore import QPointF, QRectF
from PySide6.QtGui import QPainter, QPainterPath, QPolygonF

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


def outlined_times(actions: Sequence[Span]) -> set[int]:
    return {one.start_us for span in actions for one in span.sightings if one.outline}


def _of_span(span: Span, time_us: int) -> Iterator[Outline]:
    for one in span.sightings_at(time_us):
        if one.outline:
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
        for points in outline.sighting.polygons:
            path.addPolygon(QPolygonF([from_picture(QPointF(*point)) for point in points]))
            path.closeSubpath()
        depth = 0.5 if place.depth is None else min(1, max(0, place.depth))
        tint = theme.faded(theme.DARK.accent, _NEAREST + depth * (_FARTHEST - _NEAREST))
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        painter.fillPath(path, tint)
        paint_mark(painter, path, outline.text, seen, tags, guessed=True)
