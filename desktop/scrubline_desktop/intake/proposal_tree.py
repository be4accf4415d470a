"""The list of proposed cases and their files."""

from __future__ import annotations

from pathlib import Path

from PySide6.QtCore import QItemSelectionModel, QModelIndex, QSize, Qt, Signal
from PySide6.QtGui import QColor, QFont, QIcon, QImage, QPainter, QPaintEvent, QPixmap
from PySide6.QtWidgets import QHeaderView, QTreeWidget, QTreeWidgetItem

from scrubline.domain.case import Part
from scrubline.domain.intervals import SECOND, clock
from scrubline.library.proposals import Proposal, Recorded
from scrubline.media.recording import Recording
from scrubline_desktop import theme
from scrubline_desktop.intake.draft import Draft, Row
from scrubline_desktop.playback.pictures import as_picture
from scrubline_desktop.tasks import Lane, Task, Tasks
from scrubline_desktop.widgets.basics import plain_tip
from scrubline_desktop.widgets.painting import paint_picture

_THUMBNAIL = QSize(64, 36)
_ROW_HEIGHT = 44
_NAME, _WHY, _LENGTH = range(3)
_Check = Qt.CheckState


class ProposalTree(QTreeWidget):
    ticked = Signal(object)
    """The Row whose box was ticked or cleared."""
    renamed = Signal(int, str)

    def __init__(self, tasks: Tasks) -> None:
        super().__init__()
        self._tasks = tasks
        self._thumbnails: dict[Path, QIcon] = {}
        self._asked: dict[Path, Task] = {}
        self._blank = _framed(None)
        self._items: dict[Row, QTreeWidgetItem] = {}
        self._rows: dict[int, Row] = {}
        self.setObjectName("proposal")
        self.setAccessibleName("Proposed cases")
        self.setHeaderLabels(["Case and files", "Why", "Length"])
        self.headerItem().setTextAlignment(_LENGTH, Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter)
        self.setIconSize(_THUMBNAIL)
        self.setRootIsDecorated(False)
        self.setItemsExpandable(False)
        self.setIndentation(0)
        self.setWordWrap(True)
        self.setUniformRowHeights(True)
        self.setVerticalScrollMode(self.ScrollMode.ScrollPerPixel)
        self.setSelectionMode(self.SelectionMode.ExtendedSelection)
        self.setEditTriggers(self.EditTrigger.NoEditTriggers)
        header = self.header()
        header.setStretchLastSection(False)
        header.setSectionsMovable(False)
        header.setSectionResizeMode(_WHY, QHeaderView.ResizeMode.Stretch)
        header.resizeSection(_NAME, 360)
        header.resizeSection(_LENGTH, 84)
        self.model().dataChanged.connect(self._edited)
        self.itemDoubleClicked.connect(lambda item: None if item.parent() else self.rename())

    def show_draft(self, draft: Draft) -> None:
        scrolled = self.verticalScrollBar().value()
        self.blockSignals(True)
        self.clear()
        self._items.clear()
        for index, case in enumerate(draft.cases):
            top = self._items[Row(index)] = _case_item(case, draft.left_out)
            for file in case.files:
                item = self._items[Row(index, file)] = _file_item(case, file, file in draft.left_out)
                item.setIcon(_NAME, self._thumbnails.get(file.part.path, self._blank))
                top.addChild(item)
            self.addTopLevelItem(top)
        self._rows = {id(item): row for row, item in self._items.items()}
        self.expandAll()
        self.updateGeometries()
        self.verticalScrollBar().setValue(scrolled)
        self.setCurrentItem(self._items[draft.selected[0]], _NAME, QItemSelectionModel.SelectionFlag.NoUpdate)
        for row in draft.selected:
            self._items[row].setSelected(True)
        self.blockSignals(False)

    def selected_rows(self) -> tuple[Row, ...]:
        return tuple(row for row, item in self._items.items() if item.isSelected())

    def rename(self) -> None:
        if current := self.currentItem():
            item = current.parent() or current
            self.setCurrentItem(item, _NAME)
            self.editItem(item, _NAME)

    def stop(self) -> None:
        for task in self._asked.values():
            task.cancel()

    def paintEvent(self, event: QPaintEvent) -> None:
        """Only the files in sight are decoded."""
        for top in range(0, self.viewport().height() + _ROW_HEIGHT, _ROW_HEIGHT // 2):
            row = self._rows.get(id(self.itemAt(1, top)))
            if row and row.file and row.file.part.path not in self._asked:
                self._fetch(row.file.part)
        super().paintEvent(event)

    def _fetch(self, part: Part) -> None:
        def fetched(image: QImage) -> None:
            icon = self._thumbnails[part.path] = _framed(image)
            for row, item in self._items.items():
                if row.file and row.file.part == part:
                    item.setIcon(_NAME, icon)

        self._asked[part.path] = self._tasks.run(
            Lane.THUMBNAILS, lambda _: _read_thumbnail(part), fetched, failed=lambda _: None
        )

    def _edited(self, index: QModelIndex, _last: QModelIndex, roles: list[int]) -> None:
        item = self.itemFromIndex(index)
        if self.signalsBlocked() or (row := self._rows.get(id(item))) is None:
            return
        if Qt.ItemDataRole.CheckStateRole in roles:
            self.ticked.emit(row)
        elif Qt.ItemDataRole.DisplayRole in roles:
            self.renamed.emit(row.case, item.text(_NAME))


def _case_item(case: Proposal, left_out: frozenset[Recorded]) -> QTreeWidgetItem:
    kept = case.keeping(set(case.files) - left_out)
    state = _Check.Checked if kept.channels else _Check.Unchecked
    item = _item(case.name, case.reason, (kept if kept.channels else case).channels[0].duration_us, state)
    item.setFlags(item.flags() | Qt.ItemFlag.ItemIsEditable)
    item.setToolTip(_NAME, plain_tip(case.name, "Double-click to rename"))
    for column in (_NAME, _LENGTH):
        item.setFont(column, theme.font(14 if column == _NAME else 13, QFont.Weight.DemiBold, even_digits=True))
    return item


def _file_item(case: Proposal, file: Recorded, is_out: bool) -> QTreeWidgetItem:
    channel, start_us = case.channel_of(file), case.starts_us[file]
    role = [f"Part {channel.files.index(file) + 1}"] * (len(channel.files) > 1)
    if channel is not case.channels[0]:
        role.insert(0, f"Other view ({channel.name})" if channel.name else "Other view")
        role += [f"from {clock(start_us)}"] * (start_us >= SECOND)
    elif len(case.channels) > 1:
        role.insert(0, f"Main view ({channel.name})" if channel.name else "Main view")
    if made_at := file.name.stamp or file.info.made_at:
        role.append(f"{made_at:%Y-%m-%d %H:%M}")
    role += [f"{file.info.width} \u00d7 {file.info.height}", *["Incomplete"] * bool(file.info.warning)]
    words = "Left out" if is_out else " \u00b7 ".join(role)
    item = _item(file.part.path.name, words, file.part.duration_us, _Check.Unchecked if is_out else _Check.Checked)
    item.setToolTip(_NAME, plain_tip(str(file.part.path)))
    if file.info.warning and not is_out:
        item.setToolTip(_WHY, plain_tip(file.info.warning))
        item.setForeground(_WHY, QColor(theme.colours().warning))
    return item


def _item(name: str, why: str, duration_us: int, state: Qt.CheckState) -> QTreeWidgetItem:
    item, ink, is_out = QTreeWidgetItem([name, why, clock(duration_us)]), theme.colours(), state == _Check.Unchecked
    item.setCheckState(_NAME, state)
    item.setSizeHint(_NAME, QSize(0, _ROW_HEIGHT))
    item.setToolTip(_WHY, plain_tip(why))
    item.setFont(_WHY, theme.font(12))
    item.setTextAlignment(_LENGTH, Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter)
    for column, colour in ((_NAME, ink.text), (_WHY, ink.muted), (_LENGTH, ink.text)):
        item.setForeground(column, QColor(ink.faint if is_out else colour))
    return item


def _read_thumbnail(part: Part) -> QImage:
    """From the middle, as recordings tend to start on a blank picture."""
    with Recording([part.video]) as recording:
        return as_picture(recording.frame_at(part.duration_us // 2, 2 * _THUMBNAIL.height())).image


def _framed(image: QImage | None) -> QIcon:
    pixmap = QPixmap(_THUMBNAIL * 2)
    with QPainter(pixmap) as painter:
        paint_picture(painter, pixmap.rect(), image)
    icon = QIcon(pixmap)
    icon.addPixmap(pixmap, QIcon.Mode.Selected)
    return icon
