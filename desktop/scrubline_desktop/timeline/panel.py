"""The timeline with its tools, legend and overview."""

from __future__ import annotations

from PySide6.QtCore import QEvent, QPoint, QRectF, QSize, Qt
from PySide6.QtGui import QColor, QPainter, QPaintEvent, QResizeEvent
from PySide6.QtWidgets import QFrame, QMenu, QSizePolicy, QToolButton, QWidget

from scrubline.domain.spans import Span
from scrubline.library.corrections import NOUNS
from scrubline_desktop import theme
from scrubline_desktop.commands.edit import EditCommand as Edit
from scrubline_desktop.editing.operations import Editing
from scrubline_desktop.timeline.overview import Overview
from scrubline_desktop.timeline.painting import fill
from scrubline_desktop.timeline.rows import Look, Row, guess_rows, hit_rows, label_rows
from scrubline_desktop.timeline.tracks import Tracks
from scrubline_desktop.timeline.zoom import Zoom
from scrubline_desktop.widgets.basics import Text, action_button, column, frame, row
from scrubline_desktop.widgets.menus import Actions
from scrubline_desktop.workspace import Workspace

_LEGEND = {
    Look.LABELLED: ("Labelled", "Imported, or by a person if it has a tick"),
    Look.GUESSED: ("Model\u2019s guess", "Nobody has confirmed it"),
    Look.UNSURE: ("Unsure", "Its confidence is under a half"),
    Look.NOT_ANALYSED: ("Not analysed", "No model, import or person has looked here"),
    Look.HIT: ("Result", "An answer to the search"),
    Look.ALTERNATIVE: ("Alternative", "An answer to another reading of the search"),
}
_ADDING = {Edit.PHASE: "phase", Edit.ACTION: "action", Edit.EVENT: "event", Edit.NOTE: "note", Edit.DRAW: "draw"}
_CHANGING = {
    Edit.CONFIRM: "confirm-span",
    Edit.RENAME: "rename-span",
    Edit.SPLIT: "split-span",
    Edit.MERGE_NEXT: "merge-spans",
    Edit.DELETE: "delete-span",
}
_SPAN_MENU = (
    (Edit.CONFIRM, Edit.CONFIRM_TRACK, Edit.RENAME),
    (Edit.SPLIT, Edit.BRING_BOUNDARY, Edit.MERGE_PREVIOUS, Edit.MERGE_NEXT, Edit.DELETE),
)
_ADDING_MENU = (Edit.PHASE, Edit.STEP, Edit.ACTION, Edit.EVENT, Edit.NOTE, Edit.DRAW)
_WORDY_WIDTH = 640
"""In a narrower panel, the tools have no words."""


class TimelinePanel(QFrame):
    zoom: Zoom

    def __init__(self, workspace: Workspace, editing: Editing, actions: Actions) -> None:
        super().__init__()
        self.setObjectName("panel")
        self._workspace, self._editing, self._actions = workspace, editing, actions
        state = self._state = workspace.state
        self._labels: list[Row] = []
        self._made_with: object = None
        self._colours = theme.colours()
        self.tracks = Tracks(workspace, editing)
        self.zoom = self.tracks.zoom
        self.overview = Overview(state, self.zoom)
        self.tools: dict[Edit, QToolButton] = {}
        self._keys = {look: _key(look, *words) for look, words in _LEGEND.items()}

        adding = [self._tool(command, f"add-{name}", name.capitalize()) for command, name in _ADDING.items()]
        changing = [self._tool(command, icon) for command, icon in _CHANGING.items()]
        history = self._tool(Edit.UNDO, "edit-undo"), self._tool(Edit.REDO, "edit-redo")
        tools = row(*adding, _rule(), *changing, None, *history, spacing=2, margins=(10, 0, 10, 2))
        zooms = {Edit.ZOOM_OUT: "timeline-out", Edit.ZOOM_IN: "timeline-in", Edit.ZOOM_FIT: "timeline-fit"}
        zooming = row(*(self._tool(command, icon) for command, icon in zooms.items()), spacing=0)
        foot = row(*self._keys.values(), self.overview, zooming, spacing=12, margins=(16, 0, 10, 2))
        bars = frame(tools), frame(foot)
        for bar in bars:
            bar.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
        self.setLayout(column(bars[0], self.tracks, bars[1], spacing=0))

        for command in (Edit.RENAME, Edit.DELETE):
            # Everywhere else, Enter and Backspace belong to whatever has the focus.
            actions[command].setShortcutContext(Qt.ShortcutContext.WidgetShortcut)
            self.tracks.addAction(actions[command])
        editing.attached.connect(lambda video: video.addActions(self.tracks.actions()))
        self.tracks.menu_wanted.connect(self._show_menu)
        editing.changed.connect(self._reveal)
        state.timeline_changed.connect(self._read)
        state.hits_changed.connect(self._arrange)
        state.guesses_changed.connect(self._arrange)
        state.library_changed.connect(self._name_redo)
        self._read()
        self._name_redo()

    def select_along(self, step: int) -> None:
        """The next or previous span in the row. With none selected, the one at the playhead."""
        if (selected := self._editing.selected) and (found := self.tracks.place_of(selected)):
            self._go_to(found[0], max(0, min(len(found[0].items) - 1, found[2] + step)))
        else:
            self.select_across(step)

    def select_across(self, step: int) -> None:
        """The span nearest the playhead in the row above or below."""
        rows = [one for one in self._labels if one.items and getattr(one.items[0], "track", None) in NOUNS]
        found = self.tracks.place_of(self._editing.selected) if self._editing.selected else None
        if rows:
            chosen = rows[max(0, min(len(rows) - 1, rows.index(found[0]) + step)) if found else 0]
            self._go_to(chosen, chosen.nearest(self._state.playhead_us), stay=True)

    def resizeEvent(self, event: QResizeEvent) -> None:
        style = Qt.ToolButtonStyle
        for command in _ADDING:
            wordy = self.width() >= _WORDY_WIDTH
            self.tools[command].setToolButtonStyle(
                style.ToolButtonTextBesideIcon if wordy else style.ToolButtonIconOnly
            )

    def changeEvent(self, event: QEvent) -> None:
        if event.type() in (QEvent.Type.PaletteChange, QEvent.Type.StyleChange) and self.layout():
            self._recolour()
        super().changeEvent(event)

    def _recolour(self) -> None:
        if self._colours is not theme.colours():
            self._colours = theme.colours()
            self._read()

    def _go_to(self, chosen: Row, index: int, *, stay: bool = False) -> None:
        if isinstance(span := chosen.items[index], Span):
            self._editing.select(span)
            self.tracks.setFocus()
            if not (stay and span.start_us <= self._state.playhead_us < span.end_us):
                self._state.seek(span.start_us)

    def _tool(self, command: Edit, icon: str, text: str = "") -> QToolButton:
        tool = self.tools[command] = action_button(icon, self._actions[command])
        tool.setIconSize(QSize(16, 16))
        tool.setFixedSize(28, 26)
        if text:
            tool.setObjectName("worded")
            tool.setText(text)
            tool.setMaximumWidth(120)
        return tool

    def _show_menu(self, at: QPoint) -> None:
        menu = QMenu(self)
        menu.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        for group in (*(_SPAN_MENU if self._editing.selected else ()), _ADDING_MENU):
            menu.addSeparator()
            menu.addActions([self._actions[command] for command in group])
        menu.popup(at)

    def _reveal(self) -> None:
        selected = self._editing.selected
        self.tracks.setAccessibleDescription(selected.entry.text if selected else "")
        self._actions[Edit.CONFIRM_TRACK].setText(f"Confirm all {selected.track if selected else 'phases'}")
        if selected:
            self.tracks.reveal(selected)

    def _name_redo(self) -> None:
        self._actions[Edit.REDO].setText(f"Redo {(self._workspace.next_change or '').lower()}".strip())

    def _read(self) -> None:
        timeline = self._state.timeline
        made_with, self._made_with = self._made_with, (timeline and timeline.procedure, theme.colours())
        self._labels = label_rows(timeline, self._labels if made_with == self._made_with else ()) if timeline else []
        self.overview.set_row(self._labels[0] if self._labels else None)
        self._arrange()

    def _arrange(self) -> None:
        state = self._state
        rows = hit_rows(state.hits, state.selected_hit, state.timeline.case.id) if state.timeline else []
        rows += guess_rows(state.open_guesses(), state.timeline.procedure) if state.timeline else []
        rows += self._labels
        self.tracks.set_rows(rows)
        looks = {Look.HIT if style.look == Look.CHOSEN_HIT else style.look for one in rows for style in one.styles}
        looks |= {Look.NOT_ANALYSED for one in rows if one.uncovered}
        for look, key in self._keys.items():
            key.setVisible(look in looks)


def _key(look: Look, text: str, tip: str) -> QFrame:
    key = frame(row(_Swatch(look), Text(text, "small"), spacing=5))
    key.setToolTip(tip)
    return key


def _rule() -> QFrame:
    line = QFrame()
    line.setObjectName("toolRule")
    line.setFixedSize(1, 16)
    return frame(row(line, margins=(5, 0, 5, 0)))


class _Swatch(QWidget):
    def __init__(self, look: Look) -> None:
        super().__init__()
        self._look = look
        self.setFixedSize(18, 11)

    def paintEvent(self, event: QPaintEvent) -> None:
        colour = theme.colours().accent if self._look in (Look.HIT, Look.ALTERNATIVE) else theme.colours().muted
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            fill(painter, QRectF(self.rect()), QColor(colour), self._look)
