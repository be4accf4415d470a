"""Asking for a name: who is labelling, or what to call something."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import partial

from PySide6.QtWidgets import QLineEdit, QWidget

from scrubline.library.intake import LONGEST_NAME
from scrubline_desktop.widgets.basics import Flow, Item, button
from scrubline_desktop.widgets.dialogs import CANCEL, Choice, Dialog

_MOST_OFFERED = 8


def ask_name(
    parent: QWidget,
    title: str,
    verb: str,
    named: Callable[[str], object],
    *,
    text: str = "",
    why: str = "",
    offered: Sequence[str] = (),
    optional: bool = False,
) -> None:
    """`named` is called once the dialog has gone, so it may open another."""
    field, earlier = QLineEdit(text, maxLength=LONGEST_NAME), Flow()
    field.setAccessibleName(title)
    body: list[str | Item] = [*([why] if why else []), field, *([earlier] if offered else [])]
    chosen: list[str] = []
    take = Choice(verb, lambda: chosen.append(" ".join(field.text().split())), "primary")
    dialog = Dialog(parent, title, body, CANCEL, take)
    confirm = dialog.buttons[verb]

    def choose(name: str) -> None:
        field.setText(name)
        confirm.click()

    names = [button(name, partial(choose, name)) for name in offered[:_MOST_OFFERED]]
    earlier.set_items(names)
    for before, after in zip([field, *names], [*names, confirm], strict=True):
        QWidget.setTabOrder(before, after)
    dialog.accepted.connect(lambda: chosen and named(chosen[-1]))
    field.textChanged.connect(lambda typed: confirm.setEnabled(optional or bool(typed.strip())))
    confirm.setEnabled(optional or bool(text))
    dialog.open_on(field)
