"""How a question was understood, as a line of parts that can be removed or reworded."""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial

from PySide6.QtCore import QSize, Qt, Signal
from PySide6.QtGui import QFocusEvent, QKeyEvent, QMouseEvent
from PySide6.QtWidgets import QFrame, QLineEdit, QWidget

from scrubline.domain.plan import MOST_CHARACTERS
from scrubline.search.parts import Part, quoted
from scrubline_desktop.widgets.basics import (
    ENTER_KEYS,
    ERASE_KEYS,
    Flow,
    Line,
    OwnKeys,
    Text,
    column,
    discard,
    icon_button,
    plain_tip,
    restyle,
    row,
)

_STEPS = {Qt.Key.Key_Left: -1, Qt.Key.Key_Right: 1}


class Chip(QFrame):
    opened = Signal()
    removed = Signal()
    moved = Signal(int)
    left = Signal(bool)
    """The keyboard focus should move down, or if false, up."""

    def __init__(self, part: Part) -> None:
        super().__init__()
        self.part, self.changeable = part, False
        self.setObjectName("chip")
        self.setAccessibleName(part.text)
        self.remove = icon_button("close", "Remove  (Del)", self.removed.emit)
        self.remove.setFixedSize(18, 18)
        self.remove.setIconSize(QSize(14, 14))
        self.remove.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self._row = row(Line(part.text, "part"), self.remove, spacing=2)
        self.setLayout(self._row)
        self.setFixedHeight(24)
        OwnKeys(self, *_STEPS, *ERASE_KEYS, Qt.Key.Key_Up, Qt.Key.Key_Down)

    def set_changeable(self, changeable: bool) -> None:
        removable, rewordable = changeable and self.part.removable, changeable and bool(self.part.words)
        self.changeable = removable or rewordable
        self.remove.setVisible(removable)
        self._row.setContentsMargins(8, 0, 2 if removable else 7, 0)
        self.setFocusPolicy(Qt.FocusPolicy.TabFocus if self.changeable else Qt.FocusPolicy.NoFocus)
        self.setCursor(Qt.CursorShape.PointingHandCursor if rewordable else Qt.CursorShape.ArrowCursor)
        self.setToolTip(plain_tip(f"From {quoted(self.part.words)}", "Click to reword  (Enter)") if rewordable else "")
        restyle(self, "changeable", self.changeable)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        if event.button() == Qt.MouseButton.LeftButton and self.changeable and self.part.words:
            self.opened.emit()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        key = event.key()
        if key in ENTER_KEYS and self.changeable and self.part.words:
            self.opened.emit()
        elif key in ERASE_KEYS and self.changeable and self.part.removable:
            self.removed.emit()
        elif key in _STEPS:
            self.moved.emit(_STEPS[Qt.Key(key)])
        elif key in (Qt.Key.Key_Up, Qt.Key.Key_Down):
            self.left.emit(key == Qt.Key.Key_Down)
        else:
            super().keyPressEvent(event)


class _Rewording(QLineEdit):
    escaped = Signal()

    def __init__(self) -> None:
        super().__init__()
        self.setAccessibleName("Other words for this part")
        self.setPlaceholderText("Other words, then Enter")
        self.setMaxLength(MOST_CHARACTERS)
        self.setAcceptDrops(False)
        OwnKeys(self, Qt.Key.Key_Escape, Qt.Key.Key_Up, Qt.Key.Key_Down, Qt.Key.Key_PageUp, Qt.Key.Key_PageDown)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() == Qt.Key.Key_Escape:
            self.escaped.emit()
        else:
            super().keyPressEvent(event)

    def focusOutEvent(self, event: QFocusEvent) -> None:
        super().focusOutEvent(event)
        if event.reason() not in (Qt.FocusReason.PopupFocusReason, Qt.FocusReason.ActiveWindowFocusReason):
            self.hide()


class Understanding(QWidget):
    changed = Signal(Part, str)
    """A part and its new words, which are empty to remove it."""
    left = Signal(bool)

    def __init__(self) -> None:
        super().__init__()
        self.chips: list[Chip] = []
        self._changeable = False
        self._rewording: Part | None = None
        self._lead = Text("Understood as", "small")
        self._lead.setFixedHeight(24)
        self._lead.setContentsMargins(0, 0, 2, 0)
        self._flow = Flow()
        self.editor = _Rewording()
        self.editor.returnPressed.connect(self._reword)
        self.editor.escaped.connect(self._close_editor)
        self.setLayout(column(self._flow, self.editor, spacing=6))
        self.editor.hide()

    def show_parts(self, parts: Sequence[Part]) -> None:
        if list(parts) == [chip.part for chip in self.chips]:
            return
        before, self.chips = self.chips, [self._chip(part) for part in parts]
        self._flow.set_items([self._lead, *self.chips])
        self.set_changeable(self._changeable)
        for chip in before:
            if chip.hasFocus():
                self.focus_part(chip.part)
            discard(chip)

    def set_changeable(self, changeable: bool) -> None:
        self._changeable = changeable
        for chip in self.chips:
            chip.set_changeable(changeable)
        if not changeable:
            self.editor.hide()
        self._flow.arrange()

    def focus_part(self, part: Part | None = None) -> bool:
        """That part, or else the first that can be changed. False if none can."""
        chips = [chip for chip in self.chips if chip.changeable]
        if chips:
            next((chip for chip in chips if part and is_same_part(chip.part, part)), chips[0]).setFocus()
        return bool(chips)

    def _chip(self, part: Part) -> Chip:
        chip = Chip(part)
        chip.opened.connect(partial(self._open_editor, part))
        chip.removed.connect(lambda: self.changed.emit(part, ""))
        chip.moved.connect(lambda step: self._move(part, step))
        chip.left.connect(self.left)
        return chip

    def _move(self, part: Part, step: int) -> None:
        parts = [chip.part for chip in self.chips if chip.changeable]
        if part in parts:
            self.focus_part(parts[(parts.index(part) + step) % len(parts)])

    def _open_editor(self, part: Part) -> None:
        self._rewording = part
        self.editor.setText(part.words.strip())
        self.editor.show()
        self.editor.selectAll()
        self.editor.setFocus()

    def _close_editor(self) -> None:
        self.focus_part(self._rewording)
        self.editor.hide()

    def _reword(self) -> None:
        part, words = self._rewording, self.editor.text().strip()
        self._close_editor()
        if part and words != part.words.strip() and (words or part.removable):
            self.changed.emit(part, words)


def is_same_part(a: Part, b: Part) -> bool:
    """Refinement changes how a part reads, but not its place in the question or the words behind it."""
    return (a.kind, a.link, a.anchor, a.words) == (b.kind, b.link, b.anchor, b.words)
