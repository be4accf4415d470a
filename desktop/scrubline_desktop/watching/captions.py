"""The pane of captions, transcript and notes."""

from __future__ import annotations

from bisect import bisect_right
from functools import partial

from PySide6.QtCore import QModelIndex, QRect, QSize, QStringListModel, Qt, QTimer
from PySide6.QtGui import QColor, QFont, QFontMetrics, QKeyEvent, QPainter, QResizeEvent, QShowEvent
from PySide6.QtWidgets import QButtonGroup, QFrame, QHeaderView, QStyledItemDelegate, QStyleOptionViewItem, QTableView

from scrubline.domain.captions import COMPOSED, without_repeats
from scrubline.domain.intervals import clock
from scrubline.domain.spans import TEXT_TRACKS, OriginKind, Span, Track
from scrubline_desktop import theme
from scrubline_desktop.commands.narration import NarrationCommand
from scrubline_desktop.playback.cues import START
from scrubline_desktop.state import ViewState
from scrubline_desktop.widgets.basics import DOT, OwnKeys, button, column, frame, row
from scrubline_desktop.widgets.controls import command_button, empty_state
from scrubline_desktop.widgets.menus import Actions
from scrubline_desktop.widgets.selection import Index

_KINDS = {Track.CAPTIONS: "Caption", Track.TRANSCRIPT: "Speech", Track.NOTES: "Note"}
_FILTERS = {"All": TEXT_TRACKS, "Captions": (Track.CAPTIONS,), "Speech": (Track.TRANSCRIPT,), "Notes": (Track.NOTES,)}
_STEPS: dict[int, int] = {Qt.Key.Key_Up: -1, Qt.Key.Key_Down: 1}
_WRAP = Qt.TextFlag.TextWordWrap
_INSET, _HEADING, _SHORTEST = 14, 24, 48
_LONGEST_TEXT = 1200


def _words(span: Span) -> tuple[str, QFont]:
    text = span.entry.label or "A drawing"
    font = theme.font()
    font.setItalic(span.origin.kind == OriginKind.MODEL)
    return text[:_LONGEST_TEXT] + "\u2026" * (len(text) > _LONGEST_TEXT), font


class _Line(QStyledItemDelegate):
    def __init__(self, lines: Lines) -> None:
        super().__init__(lines)
        self._lines = lines

    def sizeHint(self, option: QStyleOptionViewItem, index: Index) -> QSize:
        text, font = _words(self._lines.spans[index.row()])
        room = QRect(0, 0, self._lines.viewport().width() - 2 * _INSET, 0)
        return QSize(room.width(), _HEADING + QFontMetrics(font).boundingRect(room, _WRAP, text).height() + 8)

    def paint(self, painter: QPainter, option: QStyleOptionViewItem, index: Index) -> None:
        span, ink, rect = self._lines.spans[index.row()], theme.colours(), self._lines.visualRect(index)
        guessed, current = span.origin.kind == OriginKind.MODEL, index.row() == self._lines.current
        if current:
            painter.fillRect(rect, QColor(ink.accent_wash))
            painter.fillRect(rect.x(), rect.y(), 3, rect.height(), QColor(ink.accent))
        heading = QRect(rect.x() + _INSET, rect.y() + 6, rect.width() - 2 * _INSET, _HEADING - 6)
        painter.setFont(theme.font(12, QFont.Weight.DemiBold, even_digits=True))
        painter.setPen(QColor(ink.accent))
        painter.drawText(heading, Qt.AlignmentFlag.AlignLeft, clock(span.start_us))
        painter.setFont(theme.font(11))
        painter.setPen(QColor(ink.muted))
        source = "Automatic" if span.origin == COMPOSED else span.origin.kind.wording
        painter.drawText(heading, Qt.AlignmentFlag.AlignRight, _KINDS[span.track] + DOT + source)
        text, font = _words(span)
        painter.setFont(font)
        painter.setPen(QColor(ink.muted if guessed and not current else ink.text))
        painter.drawText(rect.adjusted(_INSET, _HEADING, -_INSET, 0), _WRAP, text)


class Lines(QTableView):
    """A table, since it lets rows be measured only as they come into view. Its model just counts them."""

    def __init__(self, state: ViewState) -> None:
        super().__init__(showGrid=False)
        self.setObjectName("clear")
        self.setAccessibleName("Captions, speech and notes")
        self._state = state
        self.spans: list[Span] = []
        self.current = -1
        """The last line to have started."""
        self._rows = QStringListModel(self)
        self.setModel(self._rows)
        self.setItemDelegate(_Line(self))
        self.horizontalHeader().hide()
        self.horizontalHeader().setSectionResizeMode(QHeaderView.ResizeMode.Stretch)
        self.verticalHeader().hide()
        self.verticalHeader().setDefaultSectionSize(_SHORTEST)
        self.setSelectionMode(QTableView.SelectionMode.NoSelection)
        self.setEditTriggers(QTableView.EditTrigger.NoEditTriggers)
        self.setTabKeyNavigation(False)
        self.setAutoScroll(False)
        self.viewport().setCursor(Qt.CursorShape.PointingHandCursor)
        OwnKeys(self, Qt.Key.Key_Up, Qt.Key.Key_Down)
        self._clicked = False
        self.verticalScrollBar().valueChanged.connect(self._measure)
        self.clicked.connect(self._go_by_mouse)
        state.playhead_moved.connect(self._follow)
        state.jumped.connect(self._centre)

    def show_spans(self, spans: list[Span]) -> None:
        self.spans, self.current = spans, -1
        self._rows.setStringList([""] * len(spans))
        self._follow()
        self._centre()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() not in _STEPS:
            event.ignore()
        elif 0 <= (line := self.current + _STEPS[event.key()]) < len(self.spans):
            self._go(line)

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        QTimer.singleShot(0, self, lambda: self._measure(self.rowAt(0)))

    def _go(self, line: int) -> None:
        self.current = line
        self._state.seek(self.spans[line].start_us)
        self.viewport().update()

    def _go_by_mouse(self, index: QModelIndex) -> None:
        self._clicked = True  # The line stays under the pointer.
        self._go(index.row())
        self._clicked = False

    def _follow(self) -> None:
        before, line = self.current, bisect_right(self.spans, self._state.playhead_us, key=START) - 1
        # Of lines that start together, the one that the user chose stays current.
        if line == before or (min(line, before) >= 0 and self.spans[line].start_us == self.spans[before].start_us):
            return
        self.current = line
        self.viewport().update()
        # Someone who has scrolled away to read is left there until they jump.
        if self.visualRect(self._rows.index(max(0, before))).intersects(self.viewport().rect()):
            self._centre()

    def _centre(self) -> None:
        if self.isVisible() and not self._clicked:
            self._measure(self.current)
            self.scrollTo(self._rows.index(max(0, self.current)), QTableView.ScrollHint.PositionAtCenter)

    def _measure(self, around: int) -> None:
        reach = self.viewport().height() // _SHORTEST + 2
        for line in range(max(0, around - reach), min(len(self.spans), around + reach)):
            self.setRowHeight(line, self.sizeHintForIndex(self._rows.index(line)).height())


class CaptionsPane(QFrame):
    def __init__(self, state: ViewState, actions: Actions) -> None:
        super().__init__()
        self.setObjectName("panel")
        self._state = state
        self._tracks: tuple[Track, ...] = TEXT_TRACKS
        self.lines = Lines(state)
        self.filters = {name: button(name, partial(self._filter, one), "segment") for name, one in _FILTERS.items()}
        group = QButtonGroup(self)
        for choice in self.filters.values():
            choice.setCheckable(True)
            group.addButton(choice)
        self.filters["All"].setChecked(True)
        why = "Analysis writes captions and takes down what is said. Your notes are listed here too."
        self.transcribe = command_button(actions[NarrationCommand.TRANSCRIBE], "Transcribe speech now", "link")
        self.correct = command_button(actions[NarrationCommand.CORRECTIONS], "Correct a misheard word…", "link")
        self._empty = empty_state("captions", "Nothing to read yet", why, self.transcribe)
        filters = frame(row(*self.filters.values(), spacing=2, margins=(3, 3, 3, 3)), "segments")
        self.setLayout(
            column(row(filters, margins=(14, 12, 14, 0)), self.lines, self._empty, self.correct, margins=(0, 0, 0, 6))
        )
        self.setFocusProxy(self.lines)
        state.timeline_changed.connect(self._read)

    def showEvent(self, event: QShowEvent) -> None:
        self._read()

    def _filter(self, tracks: tuple[Track, ...]) -> None:
        self._tracks = tracks
        self._read()

    def _read(self) -> None:
        if self.isVisible():
            case, layers = self._state.case, self._state.timeline.layers if self._state.timeline else ()
            spans = sorted(
                (span for one in layers if one.track in self._tracks for span in without_repeats(one.spans)), key=START
            )
            self.lines.setVisible(bool(spans))
            self._empty.setVisible(not spans)
            heard = (span.track == Track.TRANSCRIPT and span.origin.kind == OriginKind.MODEL for span in spans)
            self.correct.setVisible(any(heard))
            self.transcribe.setVisible(Track.TRANSCRIPT in self._tracks and bool(case and case.parts))
            self.lines.show_spans(spans)
