"""Waiting inside Qt's event loop."""

import time

from PySide6.QtCore import QEventLoop, Qt, QTimer


def every_millisecond(call):
    timer = QTimer(interval=1, timerType=Qt.TimerType.PreciseTimer)
    timer.timeout.connect(call)
    timer.start()
    return timer


class Waiter:
    """Stands in for pytest-qt's, which looks only every 10 ms."""

    def waitUntil(self, condition, timeout=60_000):
        loop, deadline = QEventLoop(), time.monotonic() + timeout / 1000
        timer = every_millisecond(lambda: (condition() or time.monotonic() > deadline) and loop.quit())
        loop.exec()
        timer.stop()
        assert condition(), "timed out"


until = Waiter().waitUntil


def rest(seconds):
    end = time.monotonic() + seconds
    until(lambda: time.monotonic() > end)
