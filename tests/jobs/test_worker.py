import threading
from contextlib import closing

import pytest

from scrubline.domain.errors import Cancelled, MediaError, ModelError
from scrubline.jobs.progress import Progress
from scrubline.jobs.worker import Worker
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
