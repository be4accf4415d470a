"""The one way in which the window does anything slow."""

from __future__ import annotations

import logging
import re
import threading
import traceback
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from enum import Enum, auto
from typing import TypeVar

from PySide6.QtCore import QObject, Qt, Signal

from scrubline.domain.errors import Cancelled, ScrublineError
from scrubline.jobs.progress import Progress, Report, ignore_progress

T = TypeVar("T")

_log = logging.getLogger(__name__)


class Lane(Enum):
    """Each lane is one thread, so its tasks run in order and never hold up another lane's."""

    CHANGES = auto()
    READS = auto()
    ANALYSIS = auto()
    NARRATION = auto()
    DEEPENING = auto()
    SUGGESTION = auto()
    SEARCH = auto()
    INDEXING = auto()
    THUMBNAILS = auto()
    FRAMES = auto()
    SOUND = auto()
    EXPORT = auto()
    COMPARE = auto()
    SECOND_FRAMES = auto()
    PREVIEWS = auto()
    STRIPS = auto()
    TEACHING = auto()
    LABELS = auto()
    POOLING = auto()
    EVALUATION = auto()
    IMPROVING = auto()


class Task:
    """The work passes `report` and `cancelled` on to the library."""

    def __init__(self) -> None:
        self.cancelled = threading.Event()
        self.report: Report = ignore_progress
        self.post: Callable[[Callable[[], object]], None] = lambda call: None
        """Makes a call on the GUI thread, for what the work has to show before it is done."""

    def cancel(self) -> None:
        """From now on the task delivers no progress, result or failure."""
        self.cancelled.set()


class Tasks(QObject):
    """Call from the GUI thread. Only `work` runs elsewhere; every callback comes back to the GUI thread."""

    failed = Signal(str)
    """A failure that the caller did not ask to handle."""

    _posted = Signal(object)

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self._lanes = {lane: ThreadPoolExecutor(1, f"scrubline-{lane.name.lower()}") for lane in Lane}
        self._live: set[Task] = set()
        self._closed = False
        self._posted.connect(self._deliver, Qt.ConnectionType.QueuedConnection)

    def run(
        self,
        lane: Lane,
        work: Callable[[Task], T],
        done: Callable[[T], object] | None = None,
        *,
        failed: Callable[[str], object] | None = None,
        progress: Callable[[Progress], object] | None = None,
        ended: Callable[[], object] | None = None,
        saves: bool = False,
    ) -> Task:
        """`ended` is called last whatever happened, even to a cancelled task.

        Work that `saves` is done even if the window closes first, unless it is long enough to report progress.
        """
        task = Task()

        def post(callback: Callable[..., object] | None, value: object) -> None:
            if callback:
                self._posted.emit(lambda: task.cancelled.is_set() or callback(value))

        def report(now: Progress) -> None:
            if task.cancelled.is_set() or self._closed:
                raise Cancelled("cancelled")  # This stops even work that takes no cancel event.
            post(progress, now)

        def finish() -> None:
            self._live.discard(task)
            if ended:
                ended()

        def attempt() -> None:
            try:
                if not task.cancelled.is_set():
                    post(done, work(task))
            except Cancelled:
                pass
            except Exception as error:
                post(failed or self.failed.emit, explain(error))
            finally:
                self._posted.emit(finish)

        task.report = report
        task.post = lambda call: post(lambda _: call(), None)
        if not self._closed:
            if not saves:
                self._live.add(task)
            self._lanes[lane].submit(attempt)
        return task

    def close(self) -> None:
        """Cancel all but what saves, and wait for the threads to end."""
        self._closed = True
        for task in self._live:
            task.cancel()
        for lane in self._lanes.values():
            lane.shutdown()

    def _deliver(self, call: Callable[[], object]) -> None:
        if not self._closed:
            call()


def explain(error: BaseException) -> str:
    """A sentence for the user. A bug is also logged, without its message, which may hold a name or a question."""
    if isinstance(error, ScrublineError):
        text = re.sub("`(scrubline [^`]*)`", "\u201c\\1\u201d", str(error))
        # A message may begin with a file's name, whose case must stay.
        first = text.split(" ", 1)[0]
        return (text[:1].upper() + text[1:] if first.isalpha() else text).removesuffix(".") + "."
    _log.error("%s\n%s", type(error).__name__, "".join(traceback.format_tb(error.__traceback__)))
    return f"Something went wrong ({type(error).__name__}: {error})."
