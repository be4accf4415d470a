"""What a user does to a procedure: edit it, teach it, go back, and move it to another library."""

from __future__ import annotations

import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from pathlib import Path

from PySide6.QtCore import QObject, Signal
from PySide6.QtWidgets import QWidget

from scrubline.domain.captions import sentence_case
from scrubline.domain.case import Case
from scrubline.domain.procedure import Procedure, find_procedure
from scrubline.domain.teaching import Lesson
from scrubline.formats.procedure_pack import SUFFIX
from scrubline.jobs.progress import Progress
from scrubline.library.teaching import TEACHING_SECONDS
from scrubline_desktop.analysis import WAITING, Analyses
from scrubline_desktop.state import Page, Tone
from scrubline_desktop.tasks import Lane, Task
from scrubline_desktop.teaching.editor import ProcedureEditor
from scrubline_desktop.widgets.dialogs import CANCEL, Choice, Dialog, pick_destination, pick_files
from scrubline_desktop.workspace import Workspace

_PACKS = f"Procedure packs (*{SUFFIX})"
_CONTENTS = (
    "A pack holds the procedure\u2019s vocabulary and descriptions as they stand in its editor, and its model if it "
    "has one. It holds no frames, and no case\u2019s name, surgeon or date."
)


class Teaching(QObject):
    changed = Signal()
    """Anything but the progress."""
    progressed = Signal()
    taught = Signal(str)
    _replaced = Signal(str, object)

    def __init__(self, workspace: Workspace, analyses: Analyses, window: QWidget) -> None:
        super().__init__(workspace)
        self._workspace, self._analyses, self._window = workspace, analyses, window
        self._library, self._state = workspace.library, workspace.state
        self._task: Task | None = None
        self._looking_at: Case | None = None
        self.chosen = self._of_open_case() or next(iter(self._state.procedures), "")
        """The procedure that the page shows."""
        self.seconds: float = TEACHING_SECONDS
        self.running = ""
        """The procedure that is being taught."""
        self.progress = WAITING
        self.started = 0.0
        """By `time.monotonic`."""
        self.outdated: dict[str, list[Case]] = {}
        """By procedure, the cases whose timelines come from a model that has since been replaced."""
        self._state.page_changed.connect(self._follow_case)
        self._replaced.connect(self._offer_analysis)
        self.changed.connect(self._state.commands_changed)

    @property
    def subject(self) -> str:
        """The procedure that a command acts on."""
        return self.chosen if self._state.page == Page.TEACH else self._of_open_case()

    def has_pack(self) -> bool:
        return any(pack.name == self.subject for pack in self._library.packs())

    def choose(self, name: str) -> None:
        self.chosen = name
        self.changed.emit()

    def new(self) -> None:
        self._open_editor(Procedure(""))

    def edit(self) -> None:
        name = self.subject
        self._workspace.tasks.run(Lane.READS, lambda _: self._library.draft_procedure(name), self._open_editor)

    def teach(self) -> None:
        name, seconds = self.subject, self.seconds
        if not name:
            self._state.notify("Teach learns the open case\u2019s procedure, and none is set.", Tone.WARNING)
            return

        def work(task: Task) -> Lesson:
            with self._analyses.turn(task), self._watching_models():
                return self._library.teach(name, task.report, task.cancelled, seconds=seconds)

        def done(lesson: Lesson) -> None:
            outcome = "the new model is in use" if lesson.adopted else "nothing was changed"
            where = "" if self._state.page == Page.TEACH else " The Teach page has the result."
            self._state.notify(f"Teaching {name} has finished, and {outcome}.{where}")
            self.taught.emit(name)

        def progressed(progress: Progress) -> None:
            self.progress = progress
            self.progressed.emit()

        def ended() -> None:
            if self._task is task:
                self.cancel()
            # A cancel can come too late to stop the model being adopted, so the library is read again in any event.
            self._workspace.refresh(lambda: None)

        task = self._task = self._workspace.tasks.run(Lane.TEACHING, work, done, progress=progressed, ended=ended)
        self.running, self.progress, self.started = name, WAITING, time.monotonic()
        self._show(name)

    def cancel(self) -> None:
        if self._task:
            self._task.cancel()
        self._task, self.running = None, ""
        self.changed.emit()

    def go_back(self) -> None:
        name = self.chosen

        def work(_: Task) -> str:
            with self._watching_models():
                return self._library.go_back(name)

        self._workspace.change(work, lambda change: self._state.notify(f"Undone: {change}."), "Going back")

    def reanalyse(self) -> None:
        for case in self.outdated.get(self.chosen, ()):
            if case.id in self._state.cases:
                self._analyses.start(self._state.cases[case.id])
        self.leave_outdated()

    def leave_outdated(self) -> None:
        self.outdated.pop(self.chosen, None)
        self.changed.emit()

    def export(self) -> None:
        name = self.subject

        def save(out: Path) -> None:
            self._workspace.change(
                lambda _: self._library.export_procedure(name, out),
                lambda _: self._state.notify(f"Saved {out.name}."),
                "Exporting",
            )

        file = "".join(letter if letter.isalnum() else "-" for letter in name[:60]) + SUFFIX
        pick = partial(pick_destination, self._window, "Export a pack", _PACKS, file, save)
        Dialog(self._window, f"Export {name}", [_CONTENTS], CANCEL, Choice("Export…", pick, "primary")).open()

    def pick_packs(self) -> None:
        pick_files(self._window, "Import a pack", _PACKS, self.import_packs)

    def import_packs(self, paths: Sequence[Path]) -> None:
        def work(path: Path, _: Task) -> Procedure:
            with self._watching_models():
                return self._library.import_procedure(path)

        def done(pack: Procedure) -> None:
            self._state.notify(f"Imported {pack.name}. \u201cUndo import\u201d takes it back.")
            self._show(pack.name)

        for path in paths:
            self._workspace.change(partial(work, path), done, "Importing")

    def open_case(self, case_id: str, time_us: int = 0) -> None:
        if case_id in self._state.cases:
            self._state.open_case(case_id, time_us)
            self._state.seek(time_us)
            self._state.show_page(Page.REVIEW)

    def _open_editor(self, procedure: Procedure) -> None:
        def save(edited: Procedure, answer: Callable[[str], object]) -> None:
            def done(now: Procedure) -> None:
                answer("")
                self._state.notify(f"{sentence_case(now.name)} is saved.")
                self._workspace.refresh(lambda: self.choose(now.name) if procedure.name else self._show(now.name))

            tasks = self._workspace.tasks
            tasks.run(Lane.CHANGES, lambda _: self._library.save_procedure(edited), done, failed=answer, saves=True)

        others = [pack for pack in self._library.packs() if pack.name != procedure.name]
        ProcedureEditor(self._window, procedure, others, save).open()

    @contextmanager
    def _watching_models(self) -> Iterator[None]:
        """Around work in the background that may replace one."""
        before = self._library.model_digests()
        yield
        for name in dict(before.items() ^ self._library.model_digests().items()):
            self._replaced.emit(name, self._library.cases_to_reanalyse(name))

    def _offer_analysis(self, name: str, cases: list[Case]) -> None:
        self.outdated[name] = cases
        self.changed.emit()

    def _show(self, name: str) -> None:
        self._state.show_page(Page.TEACH)
        self.choose(name)

    def _of_open_case(self) -> str:
        case = self._state.case
        return find_procedure(case.procedure, self._library.packs()).name if case and case.procedure else ""

    def _follow_case(self) -> None:
        """The page opens on the procedure of a case that was opened since it was last shown."""
        if self._state.page == Page.TEACH and self._state.case != self._looking_at:
            self._looking_at = self._state.case
            self.choose(self.running or self._of_open_case() or self.chosen)
