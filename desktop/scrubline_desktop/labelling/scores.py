"""How search did by kind of query: a table whose rows are also bars."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence

from PySide6.QtCore import QRectF, Qt
from PySide6.QtGui import QColor, QPainter, QPaintEvent
from PySide6.QtWidgets import QWidget

from scrubline.library.settling import Searched
from scrubline_desktop import theme
from scrubline_desktop.widgets.painting import RIGHT, write

_RANKS = (1, 5, 10)
_NAME, _CELL, _LINE = 110, 62, 24


class Scores(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self.rows: list[tuple[str, int, list[float]]] = []
        """A kind, its number of queries, and the share answered within each of the ranks."""
        self.setAccessibleName("Scores by kind")

    def present(self, searched: Sequence[Searched]) -> None:
        kinds: dict[str, list[float]] = defaultdict(list)
        for one in searched:
            kinds[one.answered.query.kind.capitalize()].append(one.rank)
        groups = [("All", [one.rank for one in searched]), *sorted(kinds.items())] if searched else []
        self.rows = [
            (kind, len(ranks), [sum(rank <= most for rank in ranks) / len(ranks) for most in _RANKS])
            for kind, ranks in groups
        ]
        self.setAccessibleDescription(". ".join(f"{kind}: {shares[0]:.0%} first" for kind, _, shares in self.rows))
        self.setFixedHeight(_LINE * (len(self.rows) + 1))
        self.update()

    def paintEvent(self, event: QPaintEvent) -> None:
        ink, left = theme.colours(), _NAME + _CELL * (len(_RANKS) + 1) + 24
        width = self.width() - left - 4
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.setFont(theme.font(12, even_digits=True))
            self._line(painter, 0, "Kind", ["Queries", *(f"R@{most}" for most in _RANKS)], ink.muted)
            write(painter, QRectF(left, 0, width, _LINE), "Right at once; paler, within 5 and 10 results", ink.muted)
            for line, (kind, number, shares) in enumerate(self.rows, 1):
                self._line(painter, line, kind, [f"{number:,}", *(f"{share:.0%}" for share in shares)], ink.text)
                painter.setPen(Qt.PenStyle.NoPen)
                paints = (QColor(ink.accent), theme.faded(ink.accent, 0.3), theme.faded(ink.accent, 0.2))
                for share, colour in ((1.0, QColor(ink.raised)), *zip(shares[::-1], paints[::-1], strict=True)):
                    painter.setBrush(colour)
                    painter.drawRoundedRect(QRectF(left, line * _LINE + 6, width * share, _LINE - 12), 3, 3)

    def _line(self, painter: QPainter, line: int, name: str, cells: Sequence[str], colour: str) -> None:
        write(painter, QRectF(0, line * _LINE, _NAME, _LINE), name, colour)
        for at, cell in enumerate(cells):
            write(painter, QRectF(_NAME + at * _CELL, line * _LINE, _CELL, _LINE), cell, colour, RIGHT)
