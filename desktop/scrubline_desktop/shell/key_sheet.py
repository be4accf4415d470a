"""The sheet of every key, from the list of commands."""

from __future__ import annotations

from itertools import pairwise

from PySide6.QtCore import QSize
from PySide6.QtGui import QKeySequence
from PySide6.QtWidgets import QHBoxLayout, QWidget

from scrubline_desktop.commands.spec import Menu
from scrubline_desktop.widgets.basics import Line, Text, column, frame, row, scrolling
from scrubline_desktop.widgets.dialogs import Choice, Dialog
from scrubline_desktop.widgets.menus import Actions

_ORDER = (Menu.PLAY, Menu.VIEW, Menu.EDIT, Menu.SEARCH)
"""These come first."""
_COLUMNS, _COLUMN_WIDTH, _GAP = 4, 280, 28
_LINE_HEIGHT = 21
_AROUND = QSize(80, 160)
"""The room for the dialog's margins, title and button."""


def key_sheet(parent: QWidget, actions: Actions) -> Dialog:
    lines: list[QHBoxLayout] = []
    headings = []
    for menu in dict.fromkeys((*_ORDER, *Menu)):
        keyed = [(command.value, action) for command, action in actions.items() if action.shortcuts()]
        if own := [(spec, action) for spec, action in keyed if spec.menu == menu]:
            headings.append(len(lines))
            lines.append(row(Text(menu.name.capitalize(), "section")))
        for spec, action in own:
            keys = (Text(key.toString(QKeySequence.SequenceFormat.NativeText), "key") for key in action.shortcuts())
            lines.append(row(Line(spec.title.removesuffix("…"), "muted"), None, *keys, spacing=4, margins=(0, 1, 0, 0)))
    for line in lines:
        line.addStrut(_LINE_HEIGHT - 1)
    even = [-(-len(lines) * number // _COLUMNS) for number in range(_COLUMNS + 1)]
    cuts = [cut - (cut - 1 in headings) for cut in even]  # No column ends on a heading.
    columns = [frame(column(*lines[start:end], None, spacing=0)) for start, end in pairwise(cuts)]
    for one in columns:
        one.setFixedWidth(_COLUMN_WIDTH)
    sheet = frame(row(*columns, spacing=_GAP))
    area = scrolling(sheet)
    dialog = Dialog(parent, "Keyboard shortcuts", [area], Choice("Close"))
    sheet.ensurePolished()
    area.setFixedSize((sheet.sizeHint() + QSize(12, 0)).boundedTo(parent.size() - _AROUND))
    return dialog
