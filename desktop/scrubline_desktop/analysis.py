"""Each case's way from a dropped video to a timeline: confirm the procedure, wait, analyse."""

from __future__ import annotations

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from enum import Enum, auto

from PySide6.QtCore import QObject, QTimer, Signal

from scrubline.domain.case import FIRST_LOOK, Analysis, Case
from scrubline.domain.errors import MediaError, ModelError, stop_if
from scrubline.jobs.progress import Progress
from scrubline_desktop.shell.memory import settings
from scrubline_desktop.tasks import Lane, Task
from scrubline_desktop.workspace import Workspace

WAITING = Progress("Waiting for its turn")
LOOK_AGAIN_MS = 3000
_QUEUE = "analysing"


class Stage(Enum):
    RESTING = auto()
    CHOOSING = auto()
    QUEUED = auto()
    RUNNING = auto()
    CANCELLED = auto()
    FAILED = auto()


@dataclass(frozen=True)
class Status:
    stage: Stage
    progress: Progress | None = None
    error: str = ""


class Analyses(QObject):
    changed = Signal()
    analysed = Signal(object)
    """With the case, when its analysis has ended well."""

    def __init__(self, workspace: Workspace) -> None:
        super().__init__(workspace)
        self._workspace = workspace
        self._statuses: dict[str, Status] = {}
        self._tasks: dict[str, Task] = {}
        self._next, self._cores = threading.Lock(), threading.Lock()
        self._suggesting: tuple[str, Task] | None = None
        self.suggestions: dict[str, str | None] = {}
        """By case: the likeliest procedure, empty if none fits, or None if looking failed."""
        workspace.state.library_changed.connect(self._forget_removed)
        workspace.state.case_changed.connect(self._suggest)
        self._kept = settings(workspace.library.folder)
        self._stranded: dict[str, Case] = {}
        """Those whose video went away while they were in the queue."""
        self._looking = QTimer(self, interval=LOOK_AGAIN_MS, singleShot=True)
        self._looking.timeout.connect(self._look_again)
        QTimer.singleShot(0, self, self._resume)
        self._suggest()

    @contextmanager
    def turn(self, task: Task) -> Iterator[None]:
        """Whatever runs models and stores features does so alone. Whoever waits goes before the next in a queue."""
        _acquire(self._next, task)
        try:
            _acquire(self._cores, task)
        finally:
            self._next.release()
        try:
            task.report(Progress("Starting"))
            yield
        finally:
            self._cores.release()

    def status(self, case: Case) -> Status:
        is_bare = case.parts and case.analysis == Analysis.NOT_RUN and not case.import_keys
        return self._statuses.get(case.id) or Status(Stage.CHOOSING if is_bare else Stage.RESTING)

    @property
    def is_busy(self) -> bool:
        return bool(self._tasks)

    @property
    def has_turn(self) -> bool:
        """Something is within `turn`."""
        return self._cores.locked()

    def is_active(self, case: Case) -> bool:
        return case.id in self._tasks

    def summary(self, case: Case) -> str:
        """The case's state in two or three words."""
        status = self.status(case)
        if status.progress:
            fraction = status.progress.fraction
            doing = FIRST_LOOK if status.progress.stage == FIRST_LOOK else "Analysing"
            return doing if fraction is None else f"{doing} {fraction:.0%}"
        if passing := {Stage.QUEUED: "Queued", Stage.CANCELLED: "Cancelled", Stage.FAILED: "Failed"}.get(status.stage):
            return passing
        if not case.parts:
            return "Labels only"
        if case.analysis == Analysis.FIRST_LOOK:
            return FIRST_LOOK
        if case.is_analysed:
            return "Unnamed scenes" if case.analysis_note else "Analysed"
        if status.stage == Stage.CHOOSING:
            return "Confirm procedure"
        return "Imported labels" if case.import_keys else "Not analysed"

    def others_waiting(self, case: Case) -> list[Case]:
        cases = (other for other in self._workspace.state.cases.values() if other.id != case.id and other.parts)
        return [other for other in cases if not other.procedure and self.status(other).stage == Stage.CHOOSING]

    def choose(self, case: Case) -> None:
        self._set(case.id, Status(Stage.CHOOSING))

    def dismiss(self, case: Case) -> None:
        self._set(case.id, Status(Stage.RESTING))

    def confirm(self, case: Case, procedure: str) -> None:
        """Set the procedure, and analyse the case if it has video."""
        library = self._workspace.library

        def work(_: Task) -> Case:
            now = library.case(case)
            return now if procedure == now.procedure else library.set_procedure(now, procedure)

        self._workspace.change(work, lambda case: self.start(case) if case.parts else self.dismiss(case))

    def start(self, case: Case) -> None:
        if self.is_active(case):
            return
        library, is_lost = self._workspace.library, threading.Event()

        def work(task: Task) -> None:
            with self.turn(task):
                try:
                    library.analyse(case, task.report, task.cancelled, first=lambda _: task.post(show_first_look))
                except (MediaError, ModelError):
                    if library.missing_videos(case):
                        is_lost.set()
                    raise

        def show_first_look() -> None:
            self._workspace.refresh(self.changed.emit)

        def settle(status: Status | None) -> None:
            if self._tasks.get(case.id) is task:
                del self._tasks[case.id]
                self._set(case.id, status)

        def failed(text: str) -> None:
            is_stranded = is_lost.is_set()
            settle(Status(Stage.FAILED, error=text + " It carries on when the video is back." * is_stranded))
            if is_stranded:
                self._stranded[case.id] = case
                self._keep_queue()
                self._looking.start()

        task = self._tasks[case.id] = self._workspace.tasks.run(
            Lane.ANALYSIS,
            work,
            lambda _: self.analysed.emit(case),
            failed=failed,
            progress=lambda progress: self._set(case.id, Status(Stage.RUNNING, progress)),
            # A cancel can come too late to stop the result being saved, so the library is read again in any event.
            ended=lambda: self._workspace.refresh(lambda: settle(None)),
        )
        self._set(case.id, Status(Stage.QUEUED))

    def cancel(self, case: Case) -> None:
        if task := self._tasks.pop(case.id, None):
            task.cancel()
            self._set(case.id, Status(Stage.CANCELLED))

    def _set(self, case_id: str, status: Status | None) -> None:
        if status:
            self._statuses[case_id] = status
        else:
            self._statuses.pop(case_id, None)
        self._stranded.pop(case_id, None)
        if not status or status.stage != Stage.RUNNING:
            self._keep_queue()
        self._suggest()
        self.changed.emit()

    def _forget_removed(self) -> None:
        for case_id in self._statuses.keys() - self._workspace.state.cases.keys():
            del self._statuses[case_id]
            self._stranded.pop(case_id, None)
            if task := self._tasks.pop(case_id, None):
                task.cancel()
            self._keep_queue()

    def _keep_queue(self) -> None:
        self._kept.setValue(_QUEUE, " ".join([*self._tasks, *self._stranded]))

    def _resume(self) -> None:
        """What was in the queue when the window last closed, or was killed."""
        for case in filter(None, map(self._workspace.state.cases.get, str(self._kept.value(_QUEUE, "")).split())):
            self.start(case)

    def _look_again(self) -> None:
        cases, library = list(self._stranded.values()), self._workspace.library

        def found(back: list[Case]) -> None:
            for case in back:
                if case.id in self._stranded:
                    self.start(case)

        self._workspace.tasks.run(
            Lane.ANALYSIS,
            lambda _: [case for case in cases if not library.missing_videos(case)],
            found,
            failed=lambda _: None,  # A case was removed meanwhile.
            ended=lambda: self._looking.start() if self._stranded else None,
        )

    def _suggest(self) -> None:
        """Only the open case is looked at, since each look loads a model."""
        case = self._workspace.state.case
        wanted = case and case.parts and not case.procedure and self.status(case).stage == Stage.CHOOSING
        if self._suggesting and not (case and wanted and self._suggesting[0] == case.id):
            self._suggesting[1].cancel()
            self._suggesting = None
        if not case or not wanted or self._suggesting or case.id in self.suggestions:
            return

        def keep(suggestion: str | None) -> None:
            self.suggestions[case.id] = suggestion
            self.changed.emit()

        task = self._workspace.tasks.run(
            Lane.SUGGESTION,
            lambda task: self._workspace.library.suggest_procedure(case, task.cancelled),
            keep,
            failed=lambda _: keep(None),  # Analysis meets the same fault, and reports it.
        )
        self._suggesting = case.id, task


def _acquire(lock: threading.Lock, task: Task) -> None:
    while not lock.acquire(timeout=0.1):
        stop_if(task.cancelled)
