"""A child process that runs functions for its parent, so that a model which crashes costs one job.

It is a plain subprocess speaking pickle over pipes. `multiprocessing` would run the main module again, which breaks
any script that uses the library without an `if __name__` guard.
"""

from __future__ import annotations

import gc
import os
import pickle
import pkgutil
import signal
import subprocess
import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from typing import Concatenate, ParamSpec, TypeVar, cast

import psutil

from scrubline.domain.errors import Cancelled, ModelError, ScrublineError
from scrubline.jobs.progress import Progress, Report

P = ParamSpec("P")
R = TypeVar("R")

FROZEN_FLAG = "--worker"
"""A frozen build has no interpreter to start, so it starts itself with this flag."""
_PARENT, _PREPARE = "SCRUBLINE_PARENT", "SCRUBLINE_PREPARE"
_started_ahead: list[subprocess.Popen[bytes]] = []


class Worker:
    """Starts on first use and stays, so a job's function may cache a model. Jobs take turns."""

    def __init__(self) -> None:
        self._process: subprocess.Popen[bytes] | None = None
        self._turn = threading.Lock()

    def run(
        self,
        job: Callable[Concatenate[Report, P], R],
        report: Report,
        cancel: threading.Event | None,
        /,
        *args: P.args,
        **kwargs: P.kwargs,
    ) -> R:
        """Call a module-level function in the child. Setting `cancel` kills the child and raises `Cancelled`."""
        with self._turn:
            if self._process and self._process.poll() is not None:
                self._stop()
            process = self._process = self._process or (_started_ahead.pop() if _started_ahead else _start())
            assert process.stdin and process.stdout
            finished = threading.Event()
            if cancel:
                threading.Thread(target=_kill_on, args=(cancel, finished, process), daemon=True).start()
            try:
                pickle.dump((job, args, kwargs), process.stdin)
                process.stdin.flush()
                while isinstance(message := pickle.load(process.stdout), Progress):
                    report(message)
            except (EOFError, OSError, pickle.UnpicklingError):
                with suppress(subprocess.TimeoutExpired):  # Killing it now would hide how it ended.
                    process.wait(2)
                code = self._stop()
                if cancel and cancel.is_set():
                    raise Cancelled("cancelled") from None
                raise ModelError(f"the model's process {_ending(code)}; it may be out of memory") from None
            except BaseException:
                self._stop()
                raise
            finally:
                finished.set()
        if isinstance(message, ScrublineError):
            raise message
        return cast(R, message)

    def close(self) -> None:
        if process := self._process:
            process.kill()
        with self._turn:
            self._stop()

    def _stop(self) -> int | None:
        process, self._process = self._process, None
        return _end(process) if process else None


def run_apart(
    job: Callable[Concatenate[Report, P], R],
    report: Report,
    cancel: threading.Event | None,
    /,
    *args: P.args,
    **kwargs: P.kwargs,
) -> R:
    """One job, in a process that ends with it."""
    with closing(Worker()) as worker:
        return worker.run(job, report, cancel, *args, **kwargs)


@contextmanager
def started_ahead(name: str) -> Iterator[None]:
    """For a command: the next worker's process imports a module, or calls a `module:function`, while it starts up."""
    _started_ahead.append(_start(name))
    try:
        yield
    finally:
        while _started_ahead:
            _end(_started_ahead.pop())


def _end(process: subprocess.Popen[bytes]) -> int:
    process.kill()
    with suppress(OSError):
        process.communicate()
    return process.wait()


def _start(prepare: str = "") -> subprocess.Popen[bytes]:
    if getattr(sys, "frozen", False):
        # On Windows the window's program has no standard streams, so the console program beside it serves.
        command = [str(Path(sys.executable).with_stem("scrubline")), FROZEN_FLAG]
    else:
        command = [sys.executable, "-P", "-c", f"from {__name__} import serve; serve()"]
    return subprocess.Popen(
        command,
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=None if sys.__stderr__ else subprocess.DEVNULL,
        env=os.environ
        | {_PARENT: str(os.getpid()), _PREPARE: prepare}
        | {"HF_HUB_OFFLINE": "1", "PYTHONPATH": os.pathsep.join(filter(None, sys.path))},
        creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),
    )


def _ending(code: int | None) -> str:
    if code is None or code >= 0:
        return f"stopped (exit code {code})"
    return f"was ended by the system ({signal.strsignal(-code)})"


def _end_with(parent_id: int) -> None:
    """A job can go for minutes without a report, and would not notice until then that nobody is waiting for it."""
    with suppress(psutil.NoSuchProcess):
        parent = psutil.Process(parent_id)
        while parent.is_running() and parent.status() != psutil.STATUS_ZOMBIE:
            time.sleep(0.2)
    os._exit(1)


def _kill_on(cancel: threading.Event, finished: threading.Event, process: subprocess.Popen[bytes]) -> None:
    while not finished.wait(0.05):
        if cancel.is_set():
            process.kill()


def serve() -> None:
    """The child's loop. It ends when the parent closes the pipe or dies."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C reaches the parent too, which decides.
    if parent_id := os.environ.get(_PARENT):
        threading.Thread(target=_end_with, args=(int(parent_id),), daemon=True).start()
    replies = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)  # Whatever native libraries print must stay out of the replies.

    def send(message: object) -> None:
        try:
            pickle.dump(message, replies)
            replies.flush()
        except BrokenPipeError:
            os._exit(1)

    gc.disable()  # Until the first job's modules are in, since it takes a quarter of the time of their imports.
    with suppress(Exception):  # The job meets the same fault, and reports it.
        if (name := os.environ.get(_PREPARE)) and callable(prepare := pkgutil.resolve_name(name)):
            prepare()
    with suppress(EOFError):
        while True:
            job, args, kwargs = pickle.load(sys.stdin.buffer)
            gc.enable()
            try:
                send(job(send, *args, **kwargs))
            except ScrublineError as error:
                send(error)
            except OSError as error:
                send(ModelError(f"the job could not use its files: {error}"))
            except MemoryError:
                send(ModelError("the model's process ran out of memory"))
            except Exception as error:
                send(ModelError(f"{type(error).__name__}: {error}"))
