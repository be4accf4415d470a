"""Labels that are about to be imported, as a small timeline."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

from PySide6.QtCore import QRectF, Qt
from PySide6.QtGui import QColor, QPainter, QPaintEvent
from PySide6.QtWidgets import QWidget

from scrubline.domain.intervals import Range, clock, merge
from scrubline.domain.procedure import Procedure
from scrubline.domain.spans import TEXT_TRACKS, OriginKind, Span, Track
from scrubline_desktop import theme
from scrubline_desktop.browsing.strips import paint_band

_ROW, _GUTTER, _GRAINS = 22, 128, 1000
_MIDDLE = Qt.AlignmentFlag.AlignVCenter


class StripRow(NamedTuple):
    track: Track
    span_count: int
    bands: list[tuple[Range, QColor, bool]]
    """Each with whether it is a guess."""


def strip_rows(spans: Sequence[Span], procedure: Procedure, duration_us: int) -> list[StripRow]:
    """Spans of one colour that would touch on screen are joined, so that any number paints quickly."""
    rows = []
    for track in Track:
        alike: dict[tuple[int, bool], list[Range]] = {}
        for span in (own := [span for span in spans if span.track == track]):
            colour = theme.label_colour(
                track if track in TEXT_TRACKS else span.entry.label or span.entry.subject, procedure
            )
            alike.setdefault((colour.rgb(), span.origin.kind == OriginKind.MODEL), []).append(span.range)
        bands = [
            (times, QColor(rgb), guessed)
            for (rgb, guessed), ranges in alike.items()
            for times in merge(ranges, duration_us // _GRAINS)
        ]
        rows += [StripRow(track, len(own), bands)] if own else []
    return rows


class LabelStrip(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self.show_rows([], 0)

    def show_rows(self, rows: Sequence[StripRow], duration_us: int) -> None:
        self._rows, self._duration_us = rows, max(1, duration_us)
        self.setAccessibleName(", ".join(f"{row.span_count} {row.track}" for row in rows))
        self.setFixedHeight(_ROW * (len(rows) + 1))
        self.update()

    def paintEvent(self, event: QPaintEvent) -> None:
        colours, width = theme.colours(), self.width() - _GUTTER
        with QPainter(self) as painter:
            painter.setFont(theme.font(12, even_digits=True))
            for at, row in enumerate(self._rows):
                words = QRectF(0, at * _ROW, _GUTTER - 12, _ROW)
                painter.setPen(QColor(colours.text))
                painter.drawText(words, _MIDDLE, row.track.capitalize())
                painter.setPen(QColor(colours.muted))
                painter.drawText(words, _MIDDLE | Qt.AlignmentFlag.AlignRight, f"{row.span_count:,}")
                painter.fillRect(QRectF(_GUTTER, words.center().y() - 1, width, 2), QColor(colours.line))
                for times, colour, guessed in row.bands:
                    left, right = (round(width * time_us / self._duration_us) for time_us in times)
                    box = QRectF(_GUTTER + min(left, width - 2), words.top() + 3, max(2, right - left - 1), _ROW - 6)
                    paint_band(painter, box, colour, guessed=guessed)
            ruler = QRectF(_GUTTER, len(self._rows) * _ROW, width, _ROW)
            painter.setPen(QColor(colours.muted))
            painter.drawText(ruler, _MIDDLE, clock(0))
            painter.drawText(ruler, _MIDDLE | Qt.AlignmentFlag.AlignRight, clock(self._duration_us))
