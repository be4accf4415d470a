"""The timeline: a ruler, a row per track and instrument, and the playhead."""

from __future__ import annotations

from collections.abc import Iterator

from PySide6.QtCore import QEvent, QPointF, QRect, QRectF, Qt
from PySide6.QtGui import QBrush, QColor, QFont, QHelpEvent, QMouseEvent, QPainter, QPaintEvent, QPen, QPixmap
from PySide6.QtWidgets import QFrame, QToolTip, QWidget

from scrubline.domain.intervals import SECOND, clock
from scrubline_desktop import theme
from scrubline_desktop.editing.operations import Editing
from scrubline_desktop.state import ViewState
from scrubline_desktop.timeline_rows import Block, Look, Row, hit_rows, label_rows
from scrubline_desktop.widgets.basics import Text, column, frame, plain_tip, row, scrolling
from scrubline_desktop.widgets.menus import Actions
from scrubline_desktop.workspace import Workspace

_LEFT, _RIGHT, _RULER, _GAP = 104, 16, 24, 4
_TALLEST = 232
_TICK_SECONDS = (1, 2, 5, 10, 15, 30, 60, 120, 300, 600, 900, 1800, 3600, 7200, 14400, 43200)
_LEGEND = {
    Look.LABELLED: "Imported or by a person",
    Look.GUESSED: "Model\u2019s guess",
    Look.HIT: "Result",
    Look.ALTERNATIVE: "Alternative",
}
_MIDDLE_LEFT = Qt.AlignmentFlag.AlignVCenter | Qt.AlignmentFlag.AlignLeft


class TimelinePanel(QFrame):
    def __init__(self, workspace: Workspace, editing: Editing, actions: Actions) -> None:
        super().__init__()
        state = workspace.state
        self.setObjectName("panel")
        self._state = state
        self._labels: list[Row] = []
        self.tracks = Tracks(state)
        self._area = scrolling(self.tracks)
        self._keys = {look: frame(row(_Swatch(look), Text(text, "small"), spacing=6)) for look, text in _LEGEND.items()}
        legend = row(*self._keys.values(), None, spacing=16, margins=(_LEFT, 0, _RIGHT, 8))
        self.setLayout(column(self._area, legend, spacing=2))
        state.timeline_changed.connect(self._read)
        state.hits_changed.connect(self._arrange)
        self._read()

    def _read(self) -> None:
        self._labels = label_rows(self._state.timeline) if self._state.timeline else []
        self._arrange()

    def _arrange(self) -> None:
        state = self._state
        hits = hit_rows(state.hits, state.selected_hit, state.timeline.case.id) if state.timeline else []
        self.tracks.set_rows(hits + self._labels)
        for look in (Look.HIT, Look.ALTERNATIVE):
            self._keys[look].setVisible(bool(hits))
        if state.timeline:  # While the next case's is being read, the height stays, so the picture jumps only once.
            self._area.setFixedHeight(min(_TALLEST, self.tracks.minimumHeight()))


class Tracks(QWidget):
    def __init__(self, state: ViewState) -> None:
        super().__init__()
        self._state = state
        self.rows: list[Row] = []
        self._drawn = QPixmap()
        self._playhead_x = 0
        self._hover_x: float | None = None
        self.setAccessibleName("Timeline")
        self.setMouseTracking(True)
        self.setFocusPolicy(Qt.FocusPolicy.ClickFocus)
        self.setCursor(Qt.CursorShape.PointingHandCursor)
        state.playhead_moved.connect(self._follow_playhead)

    def set_rows(self, rows: list[Row]) -> None:
        self.rows, self._drawn = rows, QPixmap()
        self.setMinimumHeight(_RULER + _GAP + sum(row.height + _GAP for row in rows))
        self.update()

    def x_at(self, time_us: int) -> float:
        return _LEFT + (self.width() - _LEFT - _RIGHT) * time_us / (self._state.last_us + 1)

    def time_at(self, x: float) -> int:
        last_us = self._state.last_us
        return max(0, min(last_us, round((x - _LEFT) / (self.width() - _LEFT - _RIGHT) * (last_us + 1))))

    def bands(self) -> Iterator[tuple[Row, QRectF]]:
        top = _RULER + _GAP
        for one in self.rows:
            yield one, QRectF(_LEFT, top, self.width() - _LEFT - _RIGHT, one.height)
            top += one.height + _GAP

    def block_at(self, point: QPointF) -> Block | None:
        for one, band in self.bands():
            if band.top() - _GAP / 2 <= point.y() < band.bottom() + _GAP / 2:
                boxes = ((block, self._box(block, band)) for block in reversed(one.blocks))
                return next((block for block, box in boxes if box.left() - 1 <= point.x() <= box.right() + 1), None)
        return None

    def event(self, event: QEvent) -> bool:
        if isinstance(event, QHelpEvent) and event.type() == QEvent.Type.ToolTip:
            block = self.block_at(QPointF(event.pos()))
            QToolTip.showText(event.globalPos(), plain_tip(*block.tip) if block else "", self)
            return True
        return super().event(event)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        if event.button() == Qt.MouseButton.LeftButton and event.position().x() >= _LEFT - 8:
            block = self.block_at(event.position())
            if block and block.look in (Look.HIT, Look.CHOSEN_HIT, Look.ALTERNATIVE):
                self._state.go_to_hit(self._state.hits[int(block.text) - 1], self._state.hits)
            else:
                self._state.seek(self.time_at(event.position().x()))

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        x = event.position().x()
        self._hover_x = x if _LEFT <= x <= self.width() - _RIGHT else None
        if event.buttons() & Qt.MouseButton.LeftButton:
            self._state.seek(self.time_at(x))
        self.update()

    def leaveEvent(self, event: QEvent) -> None:
        self._hover_x = None
        self.update()

    def paintEvent(self, event: QPaintEvent) -> None:
        ratio = self.devicePixelRatioF()
        if self._drawn.size() != self.size() * ratio:
            # The rows are drawn once, so that a moving playhead costs the same however many spans there are.
            self._drawn = QPixmap(self.size() * ratio)
            self._drawn.setDevicePixelRatio(ratio)
            self._drawn.fill(QColor(theme.colours().panel))
            with QPainter(self._drawn) as painter:
                self._draw_rows(painter)
        with QPainter(self) as painter:
            painter.drawPixmap(0, 0, self._drawn)
            self._draw_ruler(painter)
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            if self._hover_x is not None:
                self._draw_hover(painter, self._hover_x)
            x = self._playhead_x = round(self.x_at(self._state.playhead_us))
            painter.fillRect(QRectF(x - 2, _RULER, 4, self.height()), theme.faded(theme.STAGE, 0.55))
            painter.fillRect(QRectF(x - 1, _RULER - 4, 2, self.height()), QColor("white"))
            painter.setPen(Qt.PenStyle.NoPen)
            painter.setBrush(QColor("white"))
            painter.drawEllipse(QPointF(x, _RULER - 3), 4.5, 4.5)

    def _follow_playhead(self) -> None:
        if (x := round(self.x_at(self._state.playhead_us))) != self._playhead_x:
            for at in (x, self._playhead_x):
                self.update(QRect(at - 6, 0, 12, self.height()))

    def _box(self, block: Block, band: QRectF) -> QRectF:
        left = self.x_at(block.start_us)
        least = 2 if block.look in (Look.LABELLED, Look.GUESSED) else 6
        return QRectF(left, band.top(), max(least, self.x_at(block.end_us) - left - 1), band.height())

    def _draw_ruler(self, painter: QPainter) -> None:
        step = next((s for s in _TICK_SECONDS if self.x_at(s * SECOND) - _LEFT >= 64), _TICK_SECONDS[-1]) * SECOND
        painter.setFont(theme.font(11))
        for time_us in range(0, self._state.last_us + 1, step):
            x = round(self.x_at(time_us))
            painter.fillRect(x, _RULER - 5, 1, 5, QColor(theme.colours().faint))
            painter.setPen(QColor(theme.colours().muted))
            if x + 20 < self.width() and (self._hover_x is None or abs(x - self._hover_x) > 46):
                painter.drawText(QRect(x - 30, 2, 60, 14), Qt.AlignmentFlag.AlignCenter, clock(time_us))

    def _draw_rows(self, painter: QPainter) -> None:
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        for one, band in self.bands():
            painter.setPen(Qt.PenStyle.NoPen)
            painter.setBrush(QColor(theme.colours().base))
            painter.drawRoundedRect(band, 3, 3)
            painter.setFont(theme.font(11))
            painter.setPen(QColor(theme.colours().muted))
            title = painter.fontMetrics().elidedText(one.title, Qt.TextElideMode.ElideRight, _LEFT - 22)
            painter.drawText(QRectF(16, band.top() - 2, _LEFT - 20, band.height() + 4), _MIDDLE_LEFT, title)
            painter.drawText(band, Qt.AlignmentFlag.AlignCenter, one.empty)
            painter.setFont(theme.font(11, QFont.Weight.DemiBold))
            for block in one.blocks:
                box = self._box(block, band)
                painter.setPen(_fill(painter, box, block.colour, block.look))
                if block.text.isdigit() and box.width() > 7 * len(block.text) + 2:
                    painter.drawText(box, Qt.AlignmentFlag.AlignCenter, block.text)
                elif block.text and box.width() > 40:
                    _write(painter, box.adjusted(5, 0, -3, 0), block.text)

    def _draw_hover(self, painter: QPainter, x: float) -> None:
        painter.fillRect(QRectF(x, _RULER - 5, 1, self.height()), theme.faded(theme.colours().text, 0.45))
        tag = QRectF(min(x - 27, self.width() - 56), 0, 54, 17)
        painter.setPen(Qt.PenStyle.NoPen)
        painter.setBrush(QColor(theme.colours().hover))
        painter.drawRoundedRect(tag, 4, 4)
        painter.setFont(theme.font(11, even_digits=True))
        painter.setPen(QColor(theme.colours().text))
        painter.drawText(tag, Qt.AlignmentFlag.AlignCenter, clock(self.time_at(x)))


class _Swatch(QWidget):
    def __init__(self, look: Look) -> None:
        super().__init__()
        self._look = look
        self.setFixedSize(20, 11)

    def paintEvent(self, event: QPaintEvent) -> None:
        colour = theme.colours().muted if self._look in (Look.LABELLED, Look.GUESSED) else theme.colours().accent
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            _fill(painter, QRectF(self.rect()), QColor(colour), self._look)


def _write(painter: QPainter, box: QRectF, text: str) -> None:
    """On two lines if it needs them and they fit, since labels often differ only in their last word."""
    metrics, width = painter.fontMetrics(), int(box.width())
    lines = [" ".join(words := text.split())]
    if metrics.horizontalAdvance(lines[0]) > width and len(words) > 1 and box.height() >= 2 * metrics.height():
        fitting = (n for n in range(1, len(words)) if metrics.horizontalAdvance(" ".join(words[:n])) <= width)
        first = max(fitting, default=1)
        lines = [" ".join(words[:first]), " ".join(words[first:])]
    shown = (metrics.elidedText(line, Qt.TextElideMode.ElideRight, width) for line in lines)
    painter.drawText(box, _MIDDLE_LEFT, "\n".join(shown))


def _fill(painter: QPainter, box: QRectF, colour: QColor, look: Look) -> QColor:
    """Draw a block, and return the colour for text on it. Looks differ in texture and shape, never in hue alone."""
    radius = min(box.width() / 2, box.height() / 8 if look in (Look.LABELLED, Look.GUESSED) else box.height() / 2)
    if look in (Look.LABELLED, Look.HIT, Look.CHOSEN_HIT):
        edge = {Look.CHOSEN_HIT: "white", Look.HIT: theme.colours().base}.get(look)  # Hits can overlap.
        painter.setPen(QPen(QColor(edge), 1.5) if edge else QPen(Qt.PenStyle.NoPen))
        painter.setBrush(colour)
        painter.drawRoundedRect(box, radius, radius)
        return QColor(theme.STAGE)
    brushes = [QBrush(QColor(theme.colours().base)), QBrush(theme.faded(colour, 0.38))]
    if look == Look.GUESSED:
        brushes.append(QBrush(theme.faded(colour, 0.5), Qt.BrushStyle.BDiagPattern))
    painter.setPen(QPen(colour, 1))
    for brush in brushes:
        painter.setBrush(brush)
        painter.drawRoundedRect(box.adjusted(0.5, 0.5, -0.5, -0.5), radius, radius)
    return QColor("white")
