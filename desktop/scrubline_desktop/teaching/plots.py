"""How a new model did: each case's timelines as ribbons, and which labels it confused."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cache

from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QKeyEvent, QMouseEvent, QPainter, QPaintEvent
from PySide6.QtWidgets import QWidget

from scrubline.domain.captions import sentence_case
from scrubline.domain.case import Case
from scrubline.domain.intervals import SECOND, clock
from scrubline.domain.procedure import Procedure
from scrubline.domain.spans import Span
from scrubline.domain.teaching import CaseResult, Verdict
from scrubline_desktop import theme
from scrubline_desktop.teaching.readiness import OpenCase
from scrubline_desktop.timeline.painting import Axis, paint_row
from scrubline_desktop.timeline.rows import Row, ribbon
from scrubline_desktop.widgets.basics import ENTER_KEYS, OwnKeys
from scrubline_desktop.widgets.painting import CENTRE, RIGHT, show_tip, write

_NAME, _LEFT, _SCORE, _LINE, _GAP = 140, 200, 50, 20, 14
_STEPS = {Qt.Key.Key_Up: -1, Qt.Key.Key_Down: 1}
_LABELS, _HEAD = 240, 22


class Ribbons(QWidget):
    def __init__(self, results: Sequence[tuple[Case, CaseResult]], procedure: Procedure, open_case: OpenCase) -> None:
        super().__init__()
        self._results, self._procedure, self._open_case = results, procedure, open_case
        self._pitch = _LINE * len(_lines(results[0][1])) + _GAP
        self._current = 0
        self._ribbon = cache(self._make_ribbon)
        self.setAccessibleName("Each case\u2019s labels beside the models\u2019 timelines")
        self.setFixedHeight(self._pitch * len(results))
        self.setMouseTracking(True)
        self.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.setCursor(Qt.CursorShape.PointingHandCursor)
        OwnKeys(self, *_STEPS, *ENTER_KEYS)

    def axis(self, index: int) -> Axis:
        return Axis((0, max(1, self._results[index][0].duration_us)), _LEFT, max(1, self.width() - _LEFT - _SCORE))

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() in ENTER_KEYS:
            self._open_case(self._results[self._current][0].id, 0)
            return
        self._current = max(0, min(len(self._results) - 1, self._current + _STEPS.get(Qt.Key(event.key()), 0)))
        self.update()
        event.ignore()  # The page scrolls along.

    def mousePressEvent(self, event: QMouseEvent) -> None:
        index, _, time_us = self._place(event.position())
        self._open_case(self._results[index][0].id, time_us)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        index, line, time_us = self._place(event.position())
        own = self._ribbon(index, line, theme.colours())
        here = own.within((time_us, time_us + 1)) if event.position().x() >= _LEFT else ()
        show_tip(self, event.position().toPoint(), [text for at in here for text in own.block(int(at)).tip])

    def paintEvent(self, event: QPaintEvent) -> None:
        ink, seen = theme.colours(), event.rect()
        with QPainter(self) as painter:
            painter.setClipRect(seen)
            for index in range(seen.top() // self._pitch, min(len(self._results), seen.bottom() // self._pitch + 1)):
                (case, result), top, axis = self._results[index], index * self._pitch, self.axis(index)
                if self.hasFocus() and index == self._current:
                    painter.fillRect(0, top, self.width(), self._pitch - _GAP, QColor(ink.accent_wash))
                painter.setFont(theme.font(12, even_digits=True))
                write(painter, QRectF(0, top, _NAME, _LINE), case.name, ink.text)
                for line, (title, _, score) in enumerate(_lines(result)):
                    y, own = top + line * _LINE, self._ribbon(index, line, ink)
                    write(painter, QRectF(_NAME, y, _LEFT - _NAME - 8, _LINE - 2), title, ink.muted, RIGHT)
                    paint_row(painter, own, QRectF(_LEFT, y, axis.width, _LINE - 2), axis)
                    if score is not None:
                        box = QRectF(self.width() - _SCORE, y, _SCORE, _LINE - 2)
                        write(painter, box, f"{score:.0%}", ink.text, RIGHT)

    def _make_ribbon(self, index: int, line: int, _: theme.Colours) -> Row:
        return ribbon(_lines(self._results[index][1])[line][1], self._procedure)

    def _place(self, point: QPointF) -> tuple[int, int, int]:
        """The case, its line, and the time."""
        index = max(0, min(len(self._results) - 1, int(point.y()) // self._pitch))
        line = min(int(point.y()) % self._pitch, self._pitch - _GAP - 1) // _LINE
        return index, line, max(0, self.axis(index).time_at(point.x()))


def _lines(result: CaseResult) -> list[tuple[str, Sequence[Span], float | None]]:
    old = [] if result.old is None else [("Old", result.old_spans, result.old)]
    return [("Labels", result.true_spans, None), *old, ("New", result.new_spans, result.new)]


class Confusion(QWidget):
    """A row is what was labelled, and its cells share out that time by what the new model said."""

    def __init__(self, verdict: Verdict) -> None:
        super().__init__()
        self._seconds = verdict.confusion
        self._names = [sentence_case(label) or "No label" for label in (*verdict.labels, "")]
        self._columns = len(self._names) - (not any(seconds[-1] for seconds in self._seconds))
        self._tall = 26 if len(self._seconds) <= 20 else 16
        self.setAccessibleName("Confusion matrix")
        self.setFixedHeight(_HEAD + self._tall * len(self._seconds))
        self.setMouseTracking(True)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        point, tip = event.position(), []
        true, said = int((point.y() - _HEAD) // self._tall), int((point.x() - _LABELS) // self._wide())
        if 0 <= true < len(self._seconds) and 0 <= said < self._columns:
            time = clock(self._seconds[true][said] * SECOND)
            tip = [f"Labelled: {self._names[true]}", f"The new model said: {self._names[said]}", f"For {time} in all"]
        show_tip(self, point.toPoint(), tip)

    def paintEvent(self, event: QPaintEvent) -> None:
        ink, wide = theme.colours(), self._wide()
        with QPainter(self) as painter:
            painter.setFont(theme.font(11, even_digits=True))
            for said in range(self._columns):
                title = str(said + 1) if said < len(self._seconds) else "None"
                write(painter, QRectF(_LABELS + said * wide, 0, wide, _HEAD), title, ink.muted, CENTRE)
            for true, seconds in enumerate(self._seconds):
                top, whole = _HEAD + true * self._tall, max(1, sum(seconds))
                if not event.rect().top() - self._tall <= top <= event.rect().bottom():
                    continue
                write(painter, QRectF(0, top, _LABELS - 8, self._tall), f"{true + 1}  {self._names[true]}", ink.text)
                for said in range(self._columns):
                    cell, share = QRectF(_LABELS + said * wide, top, wide - 1, self._tall - 1), seconds[said] / whole
                    painter.fillRect(cell, QColor(ink.raised))
                    painter.fillRect(cell, theme.faded(ink.accent if said == true else ink.warning, share))
                    if share >= 0.005 and wide >= 32:
                        write(painter, cell, f"{share:.0%}", ink.on_accent if share > 0.62 else ink.text, CENTRE)

    def _wide(self) -> float:
        return max(2, min(64, (self.width() - _LABELS) / self._columns))
