"""One collection on the library page: its clips in order, and what can be done with them."""

from __future__ import annotations

from PySide6.QtCore import QPoint, QRect, QSize, Qt, Signal
from PySide6.QtGui import QColor, QDropEvent, QFont, QImage, QKeyEvent, QPainter
from PySide6.QtWidgets import (
    QListWidget,
    QMenu,
    QStackedWidget,
    QStyle,
    QStyledItemDelegate,
    QStyleOptionViewItem,
    QWidget,
)

from scrubline.domain.captions import counted
from scrubline.domain.case import Case
from scrubline.domain.collection import Excerpt
from scrubline.domain.intervals import clock, clocks
from scrubline_desktop import theme
from scrubline_desktop.asking.hit_card import THUMBNAIL_HEIGHT, paint_thumbnail
from scrubline_desktop.browsing.operations import Organising
from scrubline_desktop.commands.case import CaseCommand
from scrubline_desktop.playback.pictures import read_thumbnail
from scrubline_desktop.tasks import Lane
from scrubline_desktop.widgets.basics import (
    DOT,
    ENTER_KEYS,
    Line,
    OwnKeys,
    Text,
    action_button,
    column,
    frame,
    row,
)
from scrubline_desktop.widgets.controls import command_button, empty_state, menu_button
from scrubline_desktop.widgets.menus import Actions
from scrubline_desktop.widgets.painting import RIGHT, write
from scrubline_desktop.widgets.selection import Index
from scrubline_desktop.workspace import Workspace

_HOW_TO_ADD = "Open a case, mark a stretch with I and O or choose a search result, and press Ctrl+K."
_ARROWS = {Qt.Key.Key_Up: -1, Qt.Key.Key_Down: 1}


class CollectionPane(QWidget):
    def __init__(self, workspace: Workspace, organising: Organising, actions: Actions) -> None:
        super().__init__()
        self._organising = organising
        self.name, self.summary = Line(style="title"), Line(style="small")
        self.clips = _Clips(workspace)
        self.play = command_button(actions[CaseCommand.PLAY_COLLECTION], "Play all", "primary", "play")
        self.reel = command_button(actions[CaseCommand.EXPORT_REEL], "Export as one reel…", icon="export")
        self.search = command_button(actions[CaseCommand.SEARCH_THESE], "Search its cases", icon="search")
        more = menu_button("more", "More for this collection", menu := QMenu(self))
        menu.addActions([actions[CaseCommand.RENAME_COLLECTION], actions[CaseCommand.DELETE_COLLECTION]])
        head = row(column(self.name, self.summary, spacing=2), self.search, self.reel, self.play, more)
        head.setContentsMargins(20, 12, 14, 12)
        head.setStretch(0, 1)
        self._nothing = empty_state("collection", "No clips yet", _HOW_TO_ADD)
        self._body = QStackedWidget()
        self._body.addWidget(self.clips)
        self._body.addWidget(self._nothing)
        self.earlier = action_button("move-up", actions[CaseCommand.CLIP_EARLIER])
        self.later = action_button("move-down", actions[CaseCommand.CLIP_LATER])
        retitle = command_button(actions[CaseCommand.RENAME], "Retitle…")
        remove = command_button(actions[CaseCommand.REMOVE], "Remove")
        hint = Text("Drag a clip to move it, or press Alt+Up and Alt+Down. Double-click to play from there.", "small")
        foot = row(hint, None, self.earlier, self.later, retitle, remove, spacing=6, margins=(20, 8, 20, 8))
        self._foot = frame(foot, "strip")
        self.setLayout(column(head, self._body, self._foot, spacing=0))
        self.setFocusProxy(self.clips)

        self._menu = QMenu(self)
        self._menu.addAction("Play from here", self._play_from_clip)
        self._menu.addActions(
            [actions[CaseCommand[name]] for name in ("CLIP_EARLIER", "CLIP_LATER", "RENAME", "REMOVE")]
        )
        self.clips.setContextMenuPolicy(Qt.ContextMenuPolicy.CustomContextMenu)
        self.clips.customContextMenuRequested.connect(self._show_menu)
        self.clips.currentRowChanged.connect(self._take_choice)
        self.clips.opened.connect(self._play_from_clip)
        self.clips.moved.connect(organising.move_clip)

    def refresh(self) -> None:
        if not (collection := self._organising.collection):
            return
        clips, chosen = collection.excerpts, self._organising.clip
        self.name.setText(collection.name)
        sizes = (counted(len(clips), "clip"), counted(len(collection.case_ids), "case"), clock(collection.duration_us))
        self.summary.setText(DOT.join(sizes) if clips else "Empty")
        position = collection.position(chosen) if chosen else 0
        self.clips.show_clips(clips, min(self.clips.currentRow(), len(clips) - 1) if position is None else position)
        self._body.setCurrentWidget(self.clips if clips else self._nothing)
        self._foot.setVisible(bool(clips))
        self._take_choice()

    def _take_choice(self) -> None:
        position = self.clips.currentRow()
        self._organising.choose_clip(self.clips.excerpts[position] if position >= 0 else None)

    def _play_from_clip(self) -> None:
        if (collection := self._organising.collection) and self._organising.clip:
            self._organising.playthrough.start(collection, self.clips.currentRow())

    def _show_menu(self, at: QPoint) -> None:
        if self._organising.clip:
            self._menu.popup(self.clips.viewport().mapToGlobal(at))


class _Clips(QListWidget):
    opened = Signal()
    moved = Signal(int)

    def __init__(self, workspace: Workspace) -> None:
        super().__init__()
        self.setObjectName("clips")
        self.setAccessibleName("Clips")
        self.excerpts: tuple[Excerpt, ...] = ()
        self.setItemDelegate(_ClipRow(self, workspace))
        self.setUniformItemSizes(True)
        self.setMouseTracking(True)
        self.setDragDropMode(QListWidget.DragDropMode.InternalMove)
        self.setVerticalScrollMode(QListWidget.ScrollMode.ScrollPerPixel)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        OwnKeys(self, *_ARROWS, *ENTER_KEYS, Qt.Key.Key_Home, Qt.Key.Key_End, Qt.Key.Key_PageUp, Qt.Key.Key_PageDown)
        self.doubleClicked.connect(self.opened)

    def show_clips(self, excerpts: tuple[Excerpt, ...], current: int) -> None:
        scrolled = self.verticalScrollBar().value()
        self.blockSignals(True)
        self.clear()
        self.excerpts = excerpts
        self.addItems([f"{clip.title} {clocks(clip.start_us, clip.end_us)}" for clip in excerpts])
        self.doItemsLayout()
        self.verticalScrollBar().setValue(scrolled)
        self.setCurrentRow(current)
        self.blockSignals(False)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() in ENTER_KEYS:
            self.opened.emit()
        elif event.key() in _ARROWS and event.modifiers() & Qt.KeyboardModifier.AltModifier:
            self.moved.emit(_ARROWS[Qt.Key(event.key())])
        else:
            super().keyPressEvent(event)

    def dropEvent(self, event: QDropEvent) -> None:
        """The library makes the move, and the list follows it."""
        at, start = event.position().toPoint(), self.currentRow()
        index = self.indexAt(at)
        gap = index.row() + (at.y() > self.visualRect(index).center().y()) if index.isValid() else self.count()
        event.setDropAction(Qt.DropAction.IgnoreAction)
        event.accept()
        self.stopAutoScroll()
        self.setState(QListWidget.State.NoState)
        self.viewport().update()
        self.moved.emit(gap - (gap > start) - start)


class _ClipRow(QStyledItemDelegate):
    def __init__(self, view: _Clips, workspace: Workspace) -> None:
        super().__init__(view)
        self._view, self._workspace = view, workspace
        self._images: dict[tuple[str, int, int], QImage | None] = {}

    def sizeHint(self, option: QStyleOptionViewItem, index: Index) -> QSize:
        return QSize(300, 76)

    def paint(self, painter: QPainter, option: QStyleOptionViewItem, index: Index) -> None:
        clip, ink = self._view.excerpts[index.row()], theme.colours()
        if not (case := self._workspace.state.cases.get(clip.case_id)):
            return
        card, flags = option.rect.adjusted(20, 3, -20, -3), QStyle.StateFlag
        selected = option.state & flags.State_Selected
        painter.save()
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        painter.setPen(QColor(ink.accent if option.state & flags.State_HasFocus else "transparent"))
        hovered = option.state & flags.State_MouseOver
        painter.setBrush(QColor(ink.accent_wash if selected else ink.raised if hovered else ink.panel))
        painter.drawRoundedRect(card, 9, 9)
        picture = QRect(card.left() + 7, card.top() + 7, 96, 56)
        paint_thumbnail(painter, picture, self._image(clip, case), index.row() + 1, has_video=bool(case.parts))
        first = QRect(picture.right() + 14, card.top() + 16, card.width() - 196, 18)
        about = (case.name, clocks(clip.start_us, clip.end_us), "" if case.parts else "No video, so it is passed over")
        write(painter, first, clip.title or "Untitled clip", ink.text, font=theme.font(13, QFont.Weight.DemiBold))
        write(painter, first.translated(0, 20), DOT.join(filter(None, about)), ink.muted, font=theme.font(12))
        length, digits = clock(clip.end_us - clip.start_us), theme.font(13, even_digits=True)
        write(painter, card.adjusted(0, 0, -16, 0), length, ink.muted, RIGHT, digits)
        painter.restore()

    def _image(self, clip: Excerpt, case: Case) -> QImage | None:
        def show(image: QImage) -> None:
            self._images[clip.place] = image
            self._view.viewport().update()

        if case.parts and clip.place not in self._images:
            self._images[clip.place] = None
            self._workspace.tasks.run(
                Lane.THUMBNAILS,
                lambda _: read_thumbnail(case, (clip.start_us + clip.end_us) // 2, THUMBNAIL_HEIGHT),
                show,
                failed=lambda _: None,  # The player says why, when the clip is played.
            )
        return self._images.get(clip.place)
