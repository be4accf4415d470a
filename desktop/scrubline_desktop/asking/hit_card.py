"""One result of a search, with its evidence."""

from __future__ import annotations

from PySide6.QtCore import QPointF, QRect, QRectF, QSize, Qt, Signal
from PySide6.QtGui import QColor, QFont, QImage, QKeyEvent, QMouseEvent, QPainter, QPainterPath, QPaintEvent
from PySide6.QtWidgets import QFrame, QToolButton, QWidget

from scrubline.domain.annotation import Relevance
from scrubline.domain.captions import describe, sentence_case
from scrubline.domain.case import Case
from scrubline.domain.intervals import SECOND, clock, clocks
from scrubline.domain.procedure import Procedure
from scrubline.search.answers import Hit
from scrubline_desktop import theme
from scrubline_desktop.commands.case import CaseCommand
from scrubline_desktop.commands.label import LabelCommand
from scrubline_desktop.commands.search import SearchCommand
from scrubline_desktop.playback.pictures import read_thumbnail
from scrubline_desktop.tasks import Lane, Task, Tasks
from scrubline_desktop.widgets.basics import (
    ENTER_KEYS,
    ERASE_KEYS,
    Line,
    OwnKeys,
    Text,
    button,
    column,
    icon_button,
    plain_tip,
    row,
)

THUMBNAIL_HEIGHT = 144
_THUMBS = {Relevance.RELEVANT: "thumb-up", Relevance.NOT_RELEVANT: "thumb-down"}
_THUMBNAIL_WITHIN_US = 10 * SECOND
_LONGEST_TITLE = 110
_LONGEST_HEADING = 60
"""A longer title is a passage of speech or a note, which would shout in bold."""


class Thumbnail(QWidget):
    def __init__(self, has_video: bool) -> None:
        super().__init__()
        self.image: QImage | None = None
        self._number, self._has_video = 0, has_video
        self.setFixedSize(96, 56)

    def set_image(self, image: QImage | None) -> None:
        self.image, self._has_video = image, image is not None
        self.update()

    def set_number(self, number: int) -> None:
        self._number = number
        self.update()

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            paint_thumbnail(painter, self.rect(), self.image, self._number, has_video=self._has_video)


def paint_thumbnail(painter: QPainter, box: QRect, image: QImage | None, number: int, *, has_video: bool) -> None:
    painter.save()
    painter.setRenderHints(QPainter.RenderHint.Antialiasing | QPainter.RenderHint.SmoothPixmapTransform)
    outline = QPainterPath()
    outline.addRoundedRect(QRectF(box), 6, 6)
    painter.setClipPath(outline, Qt.ClipOperation.IntersectClip)
    painter.fillRect(box, QColor(theme.colours().base))
    if image:
        filling = QRectF(QPointF(), image.size().scaled(box.size(), Qt.AspectRatioMode.KeepAspectRatioByExpanding))
        filling.moveCenter(QRectF(box).center())
        painter.drawImage(filling, image)
    elif not has_video:
        theme.icon("no-video", "faint").paint(painter, box.adjusted(39, 19, -39, -19))
    badge = QRectF(box.left() + 3, box.top() + 3, 10 + 7 * len(str(number)), 16)
    painter.setPen(Qt.PenStyle.NoPen)
    painter.setBrush(theme.faded(theme.STAGE, 0.8))
    painter.drawRoundedRect(badge, 4, 4)
    painter.setPen(QColor(theme.DARK.text))
    painter.setFont(theme.font(11, QFont.Weight.DemiBold))
    painter.drawText(badge, Qt.AlignmentFlag.AlignCenter, str(number))
    painter.restore()


class HitCard(QFrame):
    """It stands for one moment, whose rank and evidence `show_hit` may change."""

    chosen = Signal()
    clicked = Signal()
    moved = Signal(int)
    liked = Signal()
    rejected = Signal()
    collected = Signal()
    rated = Signal(object)
    """With a `Relevance`."""

    def __init__(self, hit: Hit, case: Case, tasks: Tasks, *, by_frame: bool = False) -> None:
        super().__init__()
        self.hit, self._by_frame = hit, by_frame
        self.setObjectName("hit")
        self.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.setCursor(Qt.CursorShape.PointingHandCursor)
        OwnKeys(self, Qt.Key.Key_Up, Qt.Key.Key_Down, *ERASE_KEYS, *ENTER_KEYS)
        self.thumbnail = Thumbnail(bool(case.parts))
        self._title, self._anchors = Text(wrap=True), Text("", "evidence", wrap=True)
        self._title.setObjectName("strong" if len(hit.title) <= _LONGEST_HEADING else "part")
        self._anchors.setContentsMargins(2, 2, 3, 0)
        self._times, self._case, self._origin = (Line(style="small") for _ in range(3))
        self._alternative = Text("Alternative", "warning")
        self.like = button(SearchCommand.MORE_LIKE.value.title, self.liked.emit, "quiet")
        self.reject = button(SearchCommand.REJECT.value.title, self.rejected.emit, "quiet")
        self.collect = icon_button("collect", CaseCommand.COLLECT.value.title, self._collect)
        self.collect.setFixedSize(22, 22)
        self.collect.setIconSize(QSize(16, 16))
        commands = (SearchCommand.MORE_LIKE, SearchCommand.REJECT, CaseCommand.COLLECT)
        for action, command in zip((self.like, self.reject, self.collect), commands, strict=True):
            action.setToolTip(f"{command.value.title}  ({command.value.keys})")
            action.setFocusPolicy(Qt.FocusPolicy.NoFocus)  # The card has the keys, so Tab goes from result to result.
        self.thumbs = {
            Relevance.RELEVANT: self._thumb(Relevance.RELEVANT, LabelCommand.YES),
            Relevance.NOT_RELEVANT: self._thumb(Relevance.NOT_RELEVANT, LabelCommand.NO),
        }
        case_row = row(self._case, None, *self.thumbs.values(), spacing=0)
        words = column(self._title, row(self._times, None, self._alternative), case_row, None, spacing=2)
        top = row(column(self.thumbnail, None, spacing=0), words, spacing=10, margins=(0, 0, 3, 0))
        foot = row(self._origin, None, self.like, self.reject, self.collect, spacing=0, margins=(2, 0, 0, 0))
        self.setLayout(column(top, self._anchors, foot, spacing=4, margins=(6, 6, 4, 3)))
        self._loading = self._load_thumbnail(case, tasks) if case.parts else None

    def show_hit(self, hit: Hit, number: int, procedure: Procedure) -> None:
        self.hit = hit
        title, times = sentence_case(hit.title), clocks(hit.start_us, hit.end_us)
        origin, anchors = hit.origin.wording, _anchor_lines(hit, procedure)
        is_long = len(title) > _LONGEST_TITLE
        self.thumbnail.set_number(number)
        self._title.setText(title[:_LONGEST_TITLE].rsplit(" ", 1)[0] + "\u2026" if is_long else title)
        self._title.setToolTip(plain_tip(title) if is_long else "")
        self._times.setText(times)
        self._case.setText(hit.case_name)
        self._origin.setText(origin)
        self._alternative.setVisible(hit.alternative)
        self._anchors.setText("\n".join(anchors))
        self._anchors.setVisible(bool(anchors))
        self.setAccessibleName(f"{title}, {hit.case_name}, {times}")
        self.setAccessibleDescription(". ".join([origin, *anchors]))

    def show_rating(self, offered: bool, rating: Relevance | None) -> None:
        for relevance, thumb in self.thumbs.items():
            thumb.setVisible(offered)
            thumb.setChecked(relevance == rating)
            thumb.setIcon(theme.icon(_THUMBS[relevance], "accent" if relevance == rating else "muted"))

    def stop_loading(self) -> None:
        if self._loading:
            self._loading.cancel()

    def mousePressEvent(self, event: QMouseEvent) -> None:
        if event.button() == Qt.MouseButton.LeftButton:
            self.chosen.emit()
            self.clicked.emit()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() in ENTER_KEYS:
            self.chosen.emit()
        elif event.key() in ERASE_KEYS:
            self.rejected.emit()
        elif event.key() in (Qt.Key.Key_Up, Qt.Key.Key_Down):
            self.moved.emit(1 if event.key() == Qt.Key.Key_Down else -1)
        else:
            super().keyPressEvent(event)

    def _thumb(self, relevance: Relevance, command: LabelCommand) -> QToolButton:
        def rate() -> None:
            thumb.toggle()  # Back again: it shows what is saved, and the person may yet decline to give a name.
            self.rated.emit(relevance)

        thumb = icon_button(_THUMBS[relevance], f"{relevance.capitalize()}  ({command.value.keys})", rate)
        thumb.setCheckable(True)
        thumb.setFixedSize(24, 20)
        thumb.setIconSize(QSize(15, 15))
        thumb.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        return thumb

    def _collect(self) -> None:
        self.setFocus()  # The command takes the card that has the focus.
        self.collected.emit()

    def _load_thumbnail(self, case: Case, tasks: Tasks) -> Task:
        # At a clip's very start the instrument has often not arrived yet.
        into_us = min(_THUMBNAIL_WITHIN_US, (self.hit.end_us - self.hit.start_us) // 2)
        time_us = self.hit.start_us + (0 if self._by_frame else into_us)
        return tasks.run(
            Lane.THUMBNAILS,
            lambda _: read_thumbnail(case, time_us, THUMBNAIL_HEIGHT),
            self.thumbnail.set_image,
            failed=lambda _: self.thumbnail.set_image(None),
        )


def _anchor_lines(hit: Hit, procedure: Procedure) -> list[str]:
    """An anchor's origin is told where it is not the hit's."""
    return [
        f"Related to: {describe(anchor.entry, procedure)}, at\u00a0{clock(anchor.start_us)}"
        + (f" ({anchor.origin.wording.lower()})" if anchor.origin != hit.origin else "")
        for anchor in hit.anchors
    ]
