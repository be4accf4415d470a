"""Erasing, backups, the integrity check and the administrator's policy, in the window."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING

from PySide6.QtCore import QTimer
from PySide6.QtWidgets import QCheckBox

from scrubline.domain.captions import counted, sentence_case
from scrubline.domain.case import Case
from scrubline.library.checking import Checked
from scrubline.library.erasing import VIDEOS_STAY, WHAT_GOES, Erasure
from scrubline.library.policy import read_policy
from scrubline.library.retention import Expiry
from scrubline_desktop.state import Tone
from scrubline_desktop.tasks import Lane
from scrubline_desktop.widgets.basics import Item, ProgressLine, Text, plain_tip
from scrubline_desktop.widgets.dialogs import CANCEL, Choice, Dialog

if TYPE_CHECKING:
    from scrubline_desktop.window import Window

FORBIDDEN = " (forbidden by policy)"
_CLOSE = Choice("Close", style="primary")
_MOST_NAMED = 8
_LOOK_MS = 15 * 60_000


def obey_policy(box: QCheckBox) -> None:
    """For a tick that makes an export identified."""
    if refusal := read_policy().refusal(identified=True):
        box.setEnabled(False)
        box.setText(box.text().partition(":")[0].partition(" (")[0] + FORBIDDEN)
        box.setToolTip(plain_tip(f"{sentence_case(refusal)}."))


class Safekeeping:
    def __init__(self, window: Window) -> None:
        self._window, self._workspace, self._state = window, window.workspace, window.state
        self._library, self._tasks = window.workspace.library, window.workspace.tasks
        self.policy = read_policy()
        self._told: set[str] = set()
        QTimer.singleShot(0, window, lambda: self._announce(self._library.expiry))
        timer = QTimer(window, interval=_LOOK_MS)
        timer.timeout.connect(self.look_again)
        timer.start()

    def look_again(self) -> None:
        """A window may stay open for weeks."""

        def looked(expiry: Expiry) -> None:
            if expiry.erased:
                self._forget()
            self._announce(expiry)

        self.policy, idle = read_policy(), not self._is_busy()
        self._state.commands_changed.emit()
        if self.policy.retention_days:
            self._workspace.change(lambda _: self._library.apply_retention(erase=idle), looked)
        else:
            self._announce(Expiry())

    def erase(self, cases: Sequence[Case]) -> None:
        def ask(plan: Erasure) -> None:
            title = "Erase this case for good?" if len(cases) == 1 else f"Erase {counted(len(cases), 'case')} for good?"
            self._confirm(title, _named(cases), plan, lambda: self._library.erase(cases))

        self._tasks.run(Lane.CHANGES, lambda _: self._library.plan_erasure(cases), ask)

    def erase_removed(self) -> None:
        def plan() -> tuple[list[Case], Erasure]:
            return (cases := self._library.removed_cases()), self._library.plan_erasure(cases)

        def ask(found: tuple[list[Case], Erasure]) -> None:
            which = _named(found[0]) or "Undo can bring no case back, but backups may still hold cases removed earlier."
            self._confirm("Erase every removed case for good?", which, found[1], self._library.erase_removed)

        self._tasks.run(Lane.CHANGES, lambda _: plan(), ask)

    def back_up(self) -> None:
        def done(_: object) -> None:
            where = self._library.folder / "backups"
            self._state.notify(f"Backed up the library, without its videos, on the same disk: {where}")

        self._workspace.change(lambda _: self._library.back_up(), done, "Backing up")

    def check(self) -> None:
        def show(checked: Checked) -> None:
            advice = "To go back to a backup, close this window and run: scrubline restore"
            status.setText("\n".join([*checked.lines, *[advice] * bool(checked.problems)]))
            dialog.refit()

        def ended() -> None:
            if not task.cancelled.is_set():
                bar.hide()
            self._forget()

        status, bar = Text("Reading every case and cache…", "muted", wrap=True), ProgressLine()
        dialog = Dialog(self._window, "Check the library", [status, bar], _CLOSE)
        task = self._tasks.run(
            Lane.EVALUATION,
            lambda task: self._library.check(task.report, task.cancelled),
            show,
            failed=status.setText,
            progress=lambda now: bar.set_fraction(now.fraction),
            ended=ended,
        )
        dialog.finished.connect(lambda: task.cancel())
        dialog.open()

    def show_policy(self) -> None:
        self.policy = read_policy()
        lines = ["\n".join(self.policy.lines), *self._expiring(self._library.expiry)]
        Dialog(self._window, "Your administrator\u2019s policy", lines, _CLOSE).open()

    def _confirm(self, title: str, which: str, plan: Erasure, erase: Callable[[], Erasure]) -> None:
        def go() -> None:
            if self._is_busy():  # It would write about the cases again afterwards.
                self._state.notify("Nothing was erased. Stop the analysis or teaching first.", Tone.WARNING)
                return
            self._window.chat.cancel()
            self._workspace.change(lambda _: erase(), lambda done: self._state.notify(" ".join(done.lines)), "Erasing")
            self._workspace.refresh(self._forget)  # Even an erase that fails may have got part of the way.

        goes = f"This erases {'its' if len(plan.case_ids) == 1 else 'their'} {WHAT_GOES}. It cannot be undone."
        body: list[str | Item] = [Text(which, wrap=True), goes, VIDEOS_STAY, *filter(None, [plan.models_note])]
        Dialog(self._window, title, body, CANCEL, Choice("Erase", go, "danger")).open()

    def _is_busy(self) -> bool:
        window = self._window
        return window.analyses.is_busy or window.analyses.has_turn or window.narrations.is_busy

    def _forget(self) -> None:
        self._window.chat.forget()
        self._window.labelling.changed.emit()

    def _announce(self, expiry: Expiry) -> None:
        library = self._library
        for problem in filter(None, (library.erase_problem, library.backup_problem)):
            self._state.notify(f"{sentence_case(problem)}.", Tone.WARNING)
        if expiry.erased or expiry.coming.keys() - self._told:
            self._told = set(expiry.coming)
            title = "Some cases will be erased" if expiry.coming else "Some cases have been erased"
            Dialog(self._window, title, self._expiring(expiry), _CLOSE).open()

    def _expiring(self, expiry: Expiry) -> list[str]:
        soonest = sorted(expiry.coming, key=expiry.coming.__getitem__)
        cases = [self._state.cases[key] for key in soonest if key in self._state.cases]
        return list(filter(None, (expiry.notice, _named(cases))))


def _named(cases: Sequence[Case]) -> str:
    names = ", ".join(f"\u201c{case.name[:60]}\u201d" for case in cases[:_MOST_NAMED])
    return names + (f" and {len(cases) - _MOST_NAMED:,} more" if len(cases) > _MOST_NAMED else "")
