import subprocess
import sys
import threading
import time
from contextlib import closing, suppress
from pathlib import Path

import psutil
import pytest

from scrubline.domain.errors import Cancelled, MediaError, ModelError
from scrubline.jobs.progress import Progress
from scrubline.jobs.worker import Worker, run_apart, started_ahead
from tests import worker_jobs


@pytest.mark.parametrize(
    ("job", "error", "cause"),
    [
        (worker_jobs.crash, ModelError, "exit code 9"),
        (worker_jobs.refuse, MediaError, "no video"),
        (worker_jobs.hang, Cancelled, "cancelled"),
    ],
)
def test_a_failure_costs_one_job(job, error, cause):
    cancel, reports = threading.Event(), []
    with closing(Worker()) as worker:
        with pytest.raises(error, match=cause):
            worker.run(job, lambda progress: cancel.set(), cancel)
        assert worker.run(worker_jobs.noisy_sum, reports.append, None, 1, b=2) == 3
    assert reports == [Progress("adding")]


HANGING = """
import os, sys
sys.path.append(os.getcwd())
from scrubline.jobs.worker import Worker
from tests.worker_jobs import hang
Worker().run(hang, lambda progress: print(flush=True), None)
"""


def test_a_silent_worker_ends_when_its_parent_is_killed():
    with subprocess.Popen(
        [sys.executable, "-c", HANGING], cwd=Path(__file__).parents[2], stdout=subprocess.PIPE
    ) as parent:
        parent.stdout.readline()
        worker = psutil.Process(parent.pid).children(recursive=True)[-1]
        parent.kill()
    deadline = time.monotonic() + 10
    with suppress(psutil.NoSuchProcess):
        while worker.status() != psutil.STATUS_ZOMBIE:
            assert time.monotonic() < deadline
            time.sleep(0.05)


def test_a_process_started_ahead_serves_the_next_worker_or_is_ended():
    with started_ahead("tests.worker_jobs:prepare"):
        assert len(run_apart(worker_jobs.preparations, print, None)) == 1
        assert run_apart(worker_jobs.preparations, print, None) == []
    with started_ahead("tests.worker_jobs:missing"):
        assert run_apart(worker_jobs.noisy_sum, print, None, 1, 2) == 3
    before = psutil.Process().children()
    with started_ahead("tests.worker_jobs"):
        assert psutil.Process().children() != before
    assert psutil.Process().children() == before
