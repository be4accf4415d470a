"""The rows of the table in docs/performance.md, and ways to time what goes in them."""

import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import psutil

SCRUBLINE = str(Path(sys.executable).with_name("scrubline"))


class Row(NamedTuple):
    measure: str
    reached: str
    target: str = ""
    met: bool = True


def timed(work):
    started = time.monotonic()
    work()
    return time.monotonic() - started


def run(command):
    """Seconds, and the peak of the memory that the process and its children hold together, in GB."""
    started, peak = time.monotonic(), 0
    process = psutil.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    while process.poll() is None:
        with suppress(psutil.Error, psutil.TimeoutExpired):
            peak = max(peak, sum(own.memory_info().rss for own in [process, *process.children(recursive=True)]))
            process.wait(0.2)
    assert not process.wait(), command
    return time.monotonic() - started, peak / 1e9
