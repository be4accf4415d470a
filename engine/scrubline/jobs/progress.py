"""How long work reports on itself and is told to stop."""

from __future__ import annotations

import time
from collections.abc import Callable
from dataclasses import dataclass


@dataclass(frozen=True)
class Progress:
    stage: str
    fraction: float | None = None
    seconds_left: float | None = None

    @property
    def text(self) -> str:
        parts = [self.stage if self.fraction is None else f"{self.stage} {self.fraction:.0%}"]
        if self.seconds_left is not None:
            left = self.seconds_left
            parts.append(f"{round(left / 60)} min left" if left >= 90 else f"{round(left)} s left")
        return ", ".join(parts)


Report = Callable[[Progress], None]


def ignore_progress(progress: Progress) -> None:
    """The report for a caller that does not care."""


class Meter:
    """Reports one stage, with the time left judged from the pace since `done`, where a resumed job starts."""

    def __init__(self, report: Report, stage: str, total: float, done: float = 0) -> None:
        self._report, self._stage, self._total, self._first = report, stage, total, done
        self._started = self._reported = time.monotonic()
        report(Progress(stage, done / total if total else None))

    def reach(self, done: float) -> None:
        now = time.monotonic()
        if done > self._first and (now - self._reported >= 0.25 or done >= self._total):
            self._reported = now
            left = (now - self._started) * max(0, self._total - done) / (done - self._first)
            self._report(Progress(self._stage, min(1, done / self._total), left))
