"""Small pictures for hovering over the timeline. Some are read ahead, so that one is always at hand."""

from __future__ import annotations

from bisect import bisect_left, insort
from collections import deque

from PySide6.QtCore import QObject, QPoint, QRectF, Qt, QTimer, Signal
from PySide6.QtGui import QColor, QFont, QImage, QPainter, QPaintEvent
from PySide6.QtWidgets import QWidget

from scrubline.domain.case import Part, View
from scrubline.domain.intervals import SECOND
from scrubline_desktop import theme
from scrubline_desktop.playback.pictures import Footage, Picture
from scrubline_desktop.tasks import Lane
from scrubline_desktop.workspace import Workspace

_HEIGHT = 144
_AHEAD = 128
"""How many are read ahead, evenly through the case."""
_MOST_HOVERED = 200
_FIRST_MS, _JUMP_MS, _REST_MS = 1000, 400, 60
"""Reading ahead waits for the first picture and for any that the user is after, and leaves room for play."""


class Previews(QObject):
    arrived = Signal()

    def __init__(self, workspace: Workspace, parent: QObject) -> None:
        super().__init__(parent)
        self._state, self._tasks = workspace.state, workspace.tasks
        self._parts: tuple[Part, ...] = ()
        self._footage = Footage(View("", ()))
        self._pictures: list[Picture] = []
        self._hovered: deque[Picture] = deque()
        self._cells: deque[int] = deque()
        self._step_us = SECOND
        self._wanted: tuple[int, int] | None = None
        """A time, and how much later the picture may be."""
        self._reading = False
        self._rest = QTimer(self, singleShot=True)
        self._rest.timeout.connect(self._read)
        self._state.case_changed.connect(self._open)
        self._state.jumped.connect(self._give_way)
        self._open()

    def near(self, time_us: int, within_us: int) -> tuple[QImage | None, bool]:
        """The nearest picture at hand, and whether it is near enough. If it is not, the right one is read."""

        def distance(picture: Picture) -> int:
            return max(0, picture.start_us - time_us, time_us - picture.end_us + 1)

        if time_us >= self._footage.end_us:
            return None, False
        place = bisect_left(self._pictures, time_us, key=_start)
        nearest = min(self._pictures[max(0, place - 1) : place + 1], key=distance, default=None)
        exact = nearest is not None and distance(nearest) <= within_us
        self._wanted = None if exact else (time_us, within_us)
        if not exact:
            self._give_way()
            self._read()
        return nearest.image if nearest else None, exact

    def _give_way(self) -> None:
        self._rest.start(max(_JUMP_MS, self._rest.remainingTime()))

    def _open(self) -> None:
        case = self._state.case
        if (parts := case.parts if case else ()) == self._parts:
            return
        previous = self._footage
        self._tasks.run(Lane.PREVIEWS, lambda _: previous.close())
        self._parts, self._footage = parts, Footage(View("", parts))
        self._pictures, self._hovered, self._wanted = [], deque(), None
        self._step_us = max(SECOND, -(-self._footage.end_us // _AHEAD))
        count = -(-self._footage.end_us // self._step_us)
        # Halves first, then quarters, and so on.
        self._cells = deque(sorted(range(count), key=lambda cell: -(cell & -cell or count)))
        self._rest.start(_FIRST_MS)

    def _read(self) -> None:
        if self._reading or not (self._wanted or self._cells):
            return
        footage, hovered, self._wanted = self._footage, self._wanted, None
        time_us, slack_us = hovered or (self._cells.popleft() * self._step_us, self._step_us)

        def keep(picture: Picture) -> None:
            if footage is self._footage:
                insort(self._pictures, picture, key=_start)
                if hovered:
                    self._hovered.append(picture)
                if len(self._hovered) > _MOST_HOVERED:
                    oldest = self._hovered.popleft()
                    self._pictures = [one for one in self._pictures if one is not oldest]
                self.arrived.emit()

        def ended() -> None:
            self._reading = False
            if self._wanted:
                self._read()
            elif not self._rest.isActive():
                self._rest.start(_REST_MS)

        self._reading = True
        # The player says why a video cannot be read.
        self._tasks.run(
            Lane.PREVIEWS,
            lambda _: footage.read([time_us], _HEIGHT, slack_us)[0],
            keep,
            failed=lambda _: None,
            ended=ended,
        )


def _start(picture: Picture) -> int:
    return picture.start_us


class PreviewCard(QWidget):
    """Floats over the window, with the picture and the span under the pointer."""

    _WIDTH, _PAD, _LINE = 208, 6, 17

    def __init__(self, parent: QWidget) -> None:
        super().__init__(parent)
        self.setAttribute(Qt.WidgetAttribute.WA_TransparentForMouseEvents)
        self.image: QImage | None = None
        self.exact = False
        self.lines: tuple[str, ...] = ()
        self.hide()

    def show_above(
        self, anchor: QWidget, at: QPoint, picture: tuple[QImage | None, bool], lines: tuple[str, ...]
    ) -> None:
        (self.image, self.exact), self.lines = picture, tuple(" ".join(line.split()) for line in lines)
        if self.parentWidget() is not (window := anchor.window()):
            self.setParent(window)
        words = self._LINE * len(lines) + self._PAD if lines else 0
        self.resize(self._WIDTH, self._picture_height() + words + self._PAD)
        foot = anchor.mapTo(window, at)
        self.move(max(4, min(window.width() - self._WIDTH - 4, foot.x() - self._WIDTH // 2)), foot.y() - self.height())
        self.setVisible(bool(self.image or lines))
        self.raise_()
        self.update()

    def paintEvent(self, event: QPaintEvent) -> None:
        ink, pad, width = theme.colours(), self._PAD, self._WIDTH - 2 * self._PAD
        with QPainter(self) as painter:
            painter.setRenderHints(QPainter.RenderHint.Antialiasing | QPainter.RenderHint.SmoothPixmapTransform)
            painter.setPen(QColor(ink.edge))
            painter.setBrush(QColor(ink.raised))
            painter.drawRoundedRect(QRectF(self.rect()).adjusted(0.5, 0.5, -0.5, -0.5), 7, 7)
            if self.image:
                height = self._picture_height() - pad
                shown = height * self.image.width() / self.image.height()
                painter.setOpacity(1 if self.exact else 0.6)  # A neighbour stands in until the right one is read.
                painter.drawImage(QRectF((self._WIDTH - shown) / 2, pad, shown, height), self.image)
                painter.setOpacity(1)
            for number, line in enumerate(self.lines):
                painter.setFont(theme.font(11) if number else theme.font(12, QFont.Weight.DemiBold))
                painter.setPen(QColor(ink.muted if number else ink.text))
                box = QRectF(pad + 2, self._picture_height() + pad + number * self._LINE, width - 2, self._LINE)
                text = painter.fontMetrics().elidedText(line, Qt.TextElideMode.ElideRight, width - 2)
                painter.drawText(box, Qt.AlignmentFlag.AlignVCenter, text)

    def _picture_height(self) -> int:
        if not self.image:
            return 0
        return self._PAD + min(_HEIGHT, (self._WIDTH - 2 * self._PAD) * self.image.height() // self.image.width())
