"""Jobs for the worker's tests, in a module that the child can import by name."""

import os
import time

from scrubline.domain.errors import MediaError
from scrubline.jobs.progress import Progress


def noisy_sum(report, a, b):
    os.write(1, b"a native library prints this")
    report(Progress("adding"))
    return a + b


prepared = []


def prepare():
    prepared.append(os.getpid())


def preparations(report):
    return prepared


def crash(report):
    os._exit(9)


def refuse(report):
    raise MediaError("no video")


def hang(report):
    report(Progress("hanging"))
    time.sleep(600)
