"""One question and its answer in the chat panel."""

from __future__ import annotations

from PySide6.QtCore import QRectF, Qt, Signal
from PySide6.QtGui import QColor, QFont, QImage, QKeyEvent, QMouseEvent, QPainter, QPainterPath, QPaintEvent
from PySide6.QtWidgets import QFrame, QWidget

from scrubline.domain.captions import sentence_case
from scrubline.domain.intervals import SECOND, clock
from scrubline.search.answers import Answer, Hit
from scrubline_desktop import theme
from scrubline_desktop.playback.pictures import read_thumbnail
from scrubline_desktop.tasks import Lane, Task
from scrubline_desktop.widgets.basics import (
    DOT,
    Line,
    OwnKeys,
    ProgressLine,
    Text,
    button,
    column,
    plain_tip,
    restyle,
    row,
)
from scrubline_desktop.workspace import Workspace

FIRST_HITS = 4
MORE_HITS = 10
_THUMBNAIL_HEIGHT = 144
_THUMBNAIL_WITHIN_US = 10 * SECOND


class Thumbnail(QWidget):
    def __init__(self, number: int, has_video: bool) -> None:
        super().__init__()
        self.image: QImage | None = None
        self._number, self._has_video = number, has_video
        self.setFixedSize(96, 56)

    def set_image(self, image: QImage | None) -> None:
        self.image, self._has_video = image, image is not None
        self.update()

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            painter.setRenderHints(QPainter.RenderHint.Antialiasing | QPainter.RenderHint.SmoothPixmapTransform)
            outline = QPainterPath()
            outline.addRoundedRect(QRectF(self.rect()), 6, 6)
            painter.setClipPath(outline)
            painter.fillRect(self.rect(), QColor(theme.BASE))
            if self.image:
                size = self.image.size().scaled(self.size(), Qt.AspectRatioMode.KeepAspectRatioByExpanding)
                left, top = (self.width() - size.width()) / 2, (self.height() - size.height()) / 2
                painter.drawImage(QRectF(left, top, size.width(), size.height()), self.image)
            elif not self._has_video:
                theme.icon("no-video", theme.FAINT).paint(painter, self.rect().adjusted(39, 19, -39, -19))
            badge = QRectF(3, 3, 10 + 7 * len(str(self._number)), 16)
            painter.setPen(Qt.PenStyle.NoPen)
            painter.setBrush(theme.faded(theme.STAGE, 0.8))
            painter.drawRoundedRect(badge, 4, 4)
            painter.setPen(QColor(theme.TEXT))
            painter.setFont(theme.font(11, QFont.Weight.DemiBold))
            painter.drawText(badge, Qt.AlignmentFlag.AlignCenter, str(self._number))


class HitCard(QFrame):
    chosen = Signal()
    clicked = Signal()
    moved = Signal(int)

    def __init__(self, hit: Hit, number: int, has_video: bool) -> None:
        super().__init__()
        self.hit = hit
        self.thumbnail = Thumbnail(number, has_video)
        self.setObjectName("hit")
        self.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.setCursor(Qt.CursorShape.PointingHandCursor)
        OwnKeys(self, Qt.Key.Key_Up, Qt.Key.Key_Down)
        title, times = sentence_case(hit.title), f"{clock(hit.start_us)} \u2013 {clock(hit.end_us)}"
        origin = theme.ORIGIN_NAMES[hit.origin]
        anchors = [f"Related to {anchor.entry.text} at {clock(anchor.start_us)}" for anchor in hit.anchors]
        self.setToolTip(plain_tip(title, hit.case_name, times + DOT + origin, *anchors))
        self.setAccessibleName(f"{title}, {hit.case_name}, {times}")
        place = row(Line(hit.case_name, "small"), None, spacing=6)
        if hit.alternative:
            place.addWidget(Text("Alternative", "warning"))
        words = column(None, Line(title, "strong"), Line(times + DOT + origin, "small"), place, None, spacing=2)
        self.setLayout(row(self.thumbnail, words, spacing=10, margins=(6, 6, 8, 6)))

    def mousePressEvent(self, event: QMouseEvent) -> None:
        if event.button() == Qt.MouseButton.LeftButton:
            self.chosen.emit()
            self.clicked.emit()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter):
            self.chosen.emit()
        elif event.key() in (Qt.Key.Key_Up, Qt.Key.Key_Down):
            self.moved.emit(1 if event.key() == Qt.Key.Key_Down else -1)
        else:
            super().keyPressEvent(event)


class Exchange(QWidget):
    clicked = Signal()
    left = Signal()
    """The keyboard focus moved up from the first hit."""
    reached = Signal(QWidget)

    def __init__(self, workspace: Workspace, question: str) -> None:
        super().__init__()
        self._workspace = workspace
        self.answer: Answer | None = None
        self.cards: list[HitCard] = []
        self._loading: list[Task] = []
        asked = Text(question, "question", wrap=True)
        asked.ensurePolished()
        asked.setMinimumWidth(min(250, asked.fontMetrics().horizontalAdvance(question) + 32))
        self.status = Text("Searching…", "small", wrap=True)
        self.note = Text("", "warning", wrap=True)
        self._progress = ProgressLine()
        self._cards = column(spacing=6)
        self.more = button("", lambda: self._show_hits(MORE_HITS), "link")
        self.setLayout(column(row(None, asked), self.status, self._progress, self.note, self._cards, self.more))
        self.note.hide()
        self.more.hide()
        workspace.state.hits_changed.connect(self._mark_chosen)

    def show_answer(self, answer: Answer) -> None:
        self.answer = answer
        self.end(f"Understood as: {answer.understood}", answer.note)
        self._show_hits(FIRST_HITS)

    def end(self, status: str, note: str = "") -> None:
        self._progress.hide()
        for label, text in ((self.status, status), (self.note, note)):
            label.setText(text)
            label.setVisible(bool(text))

    def stop_loading(self) -> None:
        for task in self._loading:
            task.cancel()

    def focus_hit(self, index: int) -> None:
        if index < 0:
            self.left.emit()
            return
        if index >= len(self.cards):
            self._show_hits(MORE_HITS)
        if index < len(self.cards):
            self.cards[index].setFocus()
            self.reached.emit(self.cards[index])

    def _show_hits(self, count: int) -> None:
        hits = self.answer.hits if self.answer else ()
        for hit in hits[len(self.cards) :][:count]:
            self._add_card(hit, hits)
        self.more.setText(f"Show more ({len(hits) - len(self.cards)})")
        self.more.setVisible(len(hits) > len(self.cards))

    def _add_card(self, hit: Hit, hits: tuple[Hit, ...]) -> None:
        state, index = self._workspace.state, len(self.cards)
        case = state.cases.get(hit.case_id)
        card = HitCard(hit, index + 1, bool(case and case.parts))
        card.chosen.connect(lambda: state.go_to_hit(hit, hits))
        card.clicked.connect(self.clicked)
        card.moved.connect(lambda step: self.focus_hit(index + step))
        self.cards.append(card)
        self._cards.addWidget(card)
        card.show()
        if case and case.parts:
            # At a clip's very start the instrument has often not arrived yet.
            time_us = hit.start_us + min(_THUMBNAIL_WITHIN_US, (hit.end_us - hit.start_us) // 2)
            task = self._workspace.tasks.run(
                Lane.THUMBNAILS,
                lambda _: read_thumbnail(case, time_us, _THUMBNAIL_HEIGHT),
                card.thumbnail.set_image,
                failed=lambda _: card.thumbnail.set_image(None),
            )
            self._loading.append(task)

    def _mark_chosen(self) -> None:
        for card in self.cards:
            restyle(card, "selected", card.hit is self._workspace.state.selected_hit)
