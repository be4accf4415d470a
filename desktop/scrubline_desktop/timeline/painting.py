"""Painting the timeline's rows and ruler. The cost depends on the width, and hardly on the number of spans."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QBrush, QColor, QFont, QPainter, QPen

from scrubline.domain.intervals import SECOND, Range, clock
from scrubline_desktop import theme
from scrubline_desktop.timeline.rows import HIT_LOOKS, Block, Look, Row
from scrubline_desktop.widgets.painting import LEFT

_TICK_SECONDS = (0.1, 0.2, 0.5, 1, 2, 5, 10, 15, 30, 60, 120, 300, 600, 900, 1800, 3600, 7200, 14400, 43200)
_MOST_SHAPED = 60
"""In a row. Beyond the widest so many, spans are painted together as runs of pixels."""
_TINTS = {Look.GUESSED: 0.38, Look.ALTERNATIVE: 0.38, Look.ANCHOR: 0.38, Look.UNSURE: 0.1}


class Axis(NamedTuple):
    """Time laid along x."""

    times: Range
    left: float
    width: float

    @property
    def pixel_us(self) -> float:
        return (self.times[1] - self.times[0]) / self.width

    def x_at(self, time_us: float) -> float:
        return self.left + (time_us - self.times[0]) / self.pixel_us

    def time_at(self, x: float) -> int:
        return round(self.times[0] + (x - self.left) * self.pixel_us)

    def box(self, times: Range, band: QRectF, least: float = 2) -> QRectF:
        """Cut off a little outside the view, since Qt is slow to paint a shape that is millions of pixels long."""
        left = max(self.left - 8, self.x_at(times[0]))
        right = min(self.left + self.width + 8, self.x_at(times[1]) - 1)
        return QRectF(left, band.top(), max(least, right - left), band.height())


def paint_row(painter: QPainter, row: Row, band: QRectF, axis: Axis) -> None:
    ink = theme.colours()
    painter.save()
    painter.setClipRect(band.adjusted(-1, -1, 1, 1), Qt.ClipOperation.IntersectClip)
    painter.setRenderHint(QPainter.RenderHint.Antialiasing)
    painter.setPen(Qt.PenStyle.NoPen)
    painter.setBrush(QColor(ink.base))
    painter.drawRoundedRect(band, 3, 3)
    painter.setFont(theme.font(11))
    painter.setPen(QColor(ink.muted))
    painter.drawText(band, Qt.AlignmentFlag.AlignCenter, row.empty)
    for gap in row.uncovered:
        if gap[0] < axis.times[1] and gap[1] > axis.times[0]:
            fill(painter, axis.box(gap, band), QColor(ink.edge), Look.NOT_ANALYSED)

    seen = row.within(axis.times)
    widths = (row.ends[seen] - row.starts[seen]) / axis.pixel_us
    widest = np.argsort(-widths, kind="stable")[:_MOST_SHAPED]
    shaped = seen[widest[widths[widest] >= 6]] if len(seen) > _MOST_SHAPED else seen[widest]
    plain = np.setdiff1d(seen, shaped, assume_unique=True)
    for in_front in (False, True):
        for number, style in enumerate(row.styles):
            if style.in_front == in_front and len(own := plain[row.style_of[plain] == number]):
                painter.setRenderHint(QPainter.RenderHint.Antialiasing, on=False)
                _fill_runs(painter, _runs(row.starts[own], row.ends[own], axis), band, QColor(style.colour), style.look)
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        for index in shaped:
            if row.styles[row.style_of[index]].in_front == in_front:
                block = row.block(int(index))
                paint_block(painter, block, axis.box(block.range, band, row.least))
    painter.restore()


def paint_block(painter: QPainter, block: Block, box: QRectF) -> None:
    painter.setPen(fill(painter, box, block.colour, block.look))
    if box.width() < 9 or box.height() < 12:
        return
    painter.setFont(theme.font(11 if box.height() > 15 else 10, QFont.Weight.DemiBold))
    if block.look in HIT_LOOKS:
        if box.width() > 7 * len(block.text) + 2:
            painter.drawText(box, Qt.AlignmentFlag.AlignCenter, block.text)
        return
    if block.vouched and box.width() > 18:
        right, middle = box.right() - 5, box.center().y()
        painter.setPen(QPen(painter.pen().color(), 1.4))
        painter.drawPolyline(
            [QPointF(right - 7, middle), QPointF(right - 4.5, middle + 2.5), QPointF(right, middle - 3)]
        )
        box = box.adjusted(0, 0, -12, 0)
    if block.text and box.width() > 40:
        _write(painter, box.adjusted(max(5, painter.clipBoundingRect().left() - box.left() + 6), 0, -3, 0), block.text)
    elif block.look == Look.UNSURE:
        painter.drawText(box, Qt.AlignmentFlag.AlignCenter, "?")


def fill(painter: QPainter, box: QRectF, colour: QColor, look: Look) -> QColor:
    """Draw a block, and return the colour for text on it. Looks differ in texture and shape, never in hue alone."""
    ink = theme.colours()
    radius = min(box.width() / 2, box.height() / (2 if look in (*HIT_LOOKS, Look.ANCHOR) else 8))
    if look == Look.NOT_ANALYSED:
        painter.fillRect(box, QColor(ink.panel))
        painter.fillRect(box, QBrush(colour, Qt.BrushStyle.Dense7Pattern))
        return QColor(ink.muted)
    if look not in _TINTS:
        edge = {Look.CHOSEN_HIT: ink.text, Look.HIT: ink.base}.get(look)  # Hits can overlap.
        painter.setPen(QPen(QColor(edge), 1.5) if edge else QPen(Qt.PenStyle.NoPen))
        painter.setBrush(colour)
        painter.drawRoundedRect(box, radius, radius)
        return QColor(theme.STAGE if colour.lightness() > 115 else "white")
    brushes = [QBrush(QColor(ink.base)), QBrush(theme.faded(colour, _TINTS[look]))]
    if look == Look.GUESSED:
        brushes.append(QBrush(theme.faded(_outline(colour), 0.45), Qt.BrushStyle.BDiagPattern))
    painter.setPen(Qt.PenStyle.NoPen)
    for brush in brushes:
        if brush is brushes[-1]:
            painter.setPen(
                QPen(_outline(colour), 1, Qt.PenStyle.DashLine if look == Look.UNSURE else Qt.PenStyle.SolidLine)
            )
        painter.setBrush(brush)
        painter.drawRoundedRect(box.adjusted(0.5, 0.5, -0.5, -0.5), radius, radius)
    return QColor(ink.text)


def draw_block(painter: QPainter, box: QRectF, colour: QColor, guessed: bool) -> str:
    """For a chart, as the timeline draws it. Returns the colour for text on it."""
    return fill(painter, box, colour, Look.GUESSED if guessed else Look.LABELLED).name()


def paint_ruler(painter: QPainter, axis: Axis, height: int, clear_of: float | None) -> None:
    """No time is written near `clear_of`, where the pointer's own goes."""
    seconds = next((one for one in _TICK_SECONDS if one * SECOND / axis.pixel_us >= 64), _TICK_SECONDS[-1])
    step = round(seconds * SECOND)
    painter.setFont(theme.font(11))
    painter.setPen(QColor(theme.colours().muted))
    for time_us in range(-(-axis.times[0] // step) * step, axis.times[1], step):
        x = round(axis.x_at(time_us))
        painter.fillRect(x, height - 5, 1, 5, QColor(theme.colours().faint))
        if x < axis.left + axis.width - 6 and (clear_of is None or abs(x - clear_of) > 54):
            painter.drawText(QRectF(x - 32, 2, 64, 14), Qt.AlignmentFlag.AlignCenter, time_text(time_us, axis))


def paint_time_tag(painter: QPainter, axis: Axis, x: float) -> None:
    tag = QRectF(min(x - 31, axis.left + axis.width - 48), 0, 62, 17)
    painter.setPen(Qt.PenStyle.NoPen)
    painter.setBrush(QColor(theme.colours().hover))
    painter.drawRoundedRect(tag, 4, 4)
    painter.setFont(theme.font(11, even_digits=True))
    painter.setPen(QColor(theme.colours().text))
    painter.drawText(tag, Qt.AlignmentFlag.AlignCenter, time_text(axis.time_at(x), axis))


def time_text(time_us: int, axis: Axis) -> str:
    return clock(time_us) + (f".{time_us % SECOND // 100_000}" if axis.pixel_us * 128 <= SECOND else "")


def _outline(colour: QColor) -> QColor:
    """The labels' colours are pale, and a thin pale line is lost on white."""
    return colour.darker(150) if theme.colours() is theme.LIGHT and colour.lightness() > 115 else colour


def _runs(starts: NDArray[np.int64], ends: NDArray[np.int64], axis: Axis) -> list[list[int]]:
    """The first and last x of each run of pixels that the spans touch."""
    width = int(axis.width) + 1
    first = np.clip((starts - axis.times[0]) / axis.pixel_us, 0, width - 1).astype(int)
    last = np.clip(((ends - axis.times[0]) / axis.pixel_us).astype(int), first + 1, width)
    depth = np.cumsum(np.bincount(first, minlength=width + 1) - np.bincount(last, minlength=width + 1))
    runs: list[list[int]] = (np.flatnonzero(np.diff(depth > 0, prepend=False)).reshape(-1, 2) + int(axis.left)).tolist()
    return runs


def _fill_runs(painter: QPainter, runs: list[list[int]], band: QRectF, colour: QColor, look: Look) -> None:
    """Too narrow for a texture, a guess is told by being shorter, and an unsure one by being shorter still."""
    inset = band.height() * {Look.GUESSED: 0.16, Look.UNSURE: 0.36}.get(look, 0)
    top, height = band.top() + inset, band.height() - 2 * inset
    painter.setPen(Qt.PenStyle.NoPen)
    painter.setBrush(theme.faded(_outline(colour), 0.6) if inset else colour)
    painter.drawRects([QRectF(left, top, right - left, height) for left, right in runs])


def _write(painter: QPainter, box: QRectF, text: str) -> None:
    """On two lines if it needs them and they fit, since labels often differ only in their last word."""
    metrics, width = painter.fontMetrics(), int(box.width())
    lines = [" ".join(words := text[:300].split())]
    if metrics.horizontalAdvance(lines[0]) > width and len(words) > 1 and box.height() >= 2 * metrics.height():
        fitting = (n for n in range(1, len(words)) if metrics.horizontalAdvance(" ".join(words[:n])) <= width)
        first = max(fitting, default=1)
        lines = [" ".join(words[:first]), " ".join(words[first:])]
    shown = (metrics.elidedText(line, Qt.TextElideMode.ElideRight, width) for line in lines)
    painter.drawText(box, LEFT, "\n".join(shown))
