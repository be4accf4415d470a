"""Confirming or regrouping the cases that a recorder's files seem to make."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple

from PySide6.QtCore import Qt
from PySide6.QtGui import QAction, QKeySequence
from PySide6.QtWidgets import QPushButton, QWidget

from scrubline.domain.captions import counted
from scrubline.library import Proposal, Survey
from scrubline_desktop.intake.draft import Draft
from scrubline_desktop.intake.proposal_tree import ProposalTree
from scrubline_desktop.tasks import Tasks
from scrubline_desktop.widgets.basics import Item, Line, button, column, row
from scrubline_desktop.widgets.dialogs import CANCEL, Choice, Dialog

ADD = "Add"
_MOST_PROBLEMS = 3


class _Tool(NamedTuple):
    title: str
    keys: str
    tip: str
    change: Callable[[Draft], Draft | None]


_VIEW = _Tool("Make a view", "V", "It was recorded at the same time, on another channel", Draft.make_view)
_LEAVE = _Tool("Leave out", "Del", "Whether to add it", lambda draft: draft.leave_out(*draft.selected))
_TOOLS = (
    _Tool("Join", "J", "Join the selected cases, or this one to the case above", Draft.join),
    _Tool("Split", "S", "Start a new case at this file, or take this case apart", Draft.split),
    _Tool("Move up", "Alt+Up", "Play it earlier", lambda draft: draft.move(-1)),
    _Tool("Move down", "Alt+Down", "Play it later", lambda draft: draft.move(1)),
    _VIEW,
    _Tool("Make main view", "M", "Analysis and exports use the main view", Draft.make_main),
    _LEAVE,
)


class ProposalDialog(Dialog):
    def __init__(self, window: QWidget, tasks: Tasks, survey: Survey, add: Callable[[list[Proposal]], object]) -> None:
        tree = ProposalTree(tasks)
        toolbar = row(spacing=6)
        super().__init__(
            window,
            "Are these the right cases?",
            [
                "Parts play end to end, and views are other channels of the same time. Files are kept apart when in "
                "doubt. The videos stay where they are.",
                toolbar,
                tree,
                *_remarks(survey),
            ],
            CANCEL,
            Choice(ADD, lambda: add(self.draft.confirmed()), "primary"),
        )
        self.tree, self.draft = tree, Draft(survey.proposals)
        self._earlier: list[Draft] = []
        for tool in _TOOLS:
            toolbar.addWidget(self._tool(tool.title, tool.keys, tool.tip, self._applying(tool)))
        toolbar.addWidget(self._tool("Rename", "F2", "Rename the case", tree.rename))
        toolbar.addStretch(1)
        toolbar.addWidget(self._tool("Undo", "Ctrl+Z", "Take back the last change here", self._undo))
        tree.setContextMenuPolicy(Qt.ContextMenuPolicy.ActionsContextMenu)
        # These are queued, since the tree cannot be rebuilt while it is still changing an item.
        queued = Qt.ConnectionType.QueuedConnection
        tree.ticked.connect(lambda at: self._change(self.draft.leave_out(at)), queued)
        tree.renamed.connect(lambda index, name: self._change(self.draft.rename(index, name)), queued)
        tree.itemSelectionChanged.connect(self._select)
        self.finished.connect(lambda _: tree.stop())
        self._show()
        rows = sum(1 + len(case.files) for case in survey.proposals)
        self.resize(900, min(window.height() - 60, max(480, 280 + 44 * rows)))
        tree.setFocus()

    def _tool(self, title: str, keys: str, tip: str, run: Callable[[], object]) -> QPushButton:
        action = QAction(title, self.tree)
        action.setShortcuts([QKeySequence(keys), *[QKeySequence("Backspace")] * (keys == "Del")])
        action.triggered.connect(lambda: run())
        self.tree.addAction(action)
        made = self.buttons[title] = button(title, action.trigger)
        made.setAutoDefault(False)
        made.setToolTip(f"{tip}  ({action.shortcut().toString(QKeySequence.SequenceFormat.NativeText)})")

        def follow() -> None:
            made.setEnabled(action.isEnabled())
            made.setText(action.text())

        action.changed.connect(follow)
        return made

    def _applying(self, tool: _Tool) -> Callable[[], None]:
        return lambda: self._change(tool.change(self.draft))

    def _change(self, draft: Draft | None) -> None:
        if draft:
            self._earlier.append(self.draft)
            self.draft = draft
            self._show()

    def _undo(self) -> None:
        self.draft = self._earlier.pop()
        self._show()

    def _select(self) -> None:
        self.draft = replace(self.draft, selected=self.tree.selected_rows() or self.draft.selected)
        self._enable()

    def _show(self) -> None:
        self.tree.show_draft(self.draft)
        count = len(self.draft.confirmed())
        self.buttons[ADD].setText(f"Add {counted(count, 'case')}")
        self.buttons[ADD].setEnabled(count > 0)
        self._enable()

    def _enable(self) -> None:
        draft, actions = self.draft, self.tree.actions()
        is_out = draft.left_out.issuperset(draft.files(*draft.selected))
        titles = {_VIEW: "Make a part" if draft.on_view else "", _LEAVE: "Put back" if is_out else ""}
        for tool, action in zip(_TOOLS, actions, strict=False):
            action.setEnabled(tool.change(draft) is not None)
            action.setText(titles.get(tool) or tool.title)
        actions[-1].setEnabled(bool(self._earlier))


def _remarks(survey: Survey) -> list[Item]:
    lines = [Line(problem, "warning") for problem in survey.unreadable[:_MOST_PROBLEMS]]
    if more := survey.unreadable[_MOST_PROBLEMS:]:
        lines.append(Line(f"{len(more)} more cannot be read: {' '.join(more[:20])}", "warning"))
    if survey.known:
        lines.append(Line(already_there([case.name for case in survey.known]), "small"))
    return [column(*lines, spacing=4)] if lines else []


def already_there(names: list[str]) -> str:
    more = f" and {len(names) - 6} more" if len(names) > 6 else ""
    return f"Already in the library: {', '.join(names[:6])}{more}."
