"""Videos opened before they are asked for, each at its first picture."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

from scrubline.domain.case import Case, View
from scrubline_desktop.playback.pictures import Footage, Picture
from scrubline_desktop.tasks import Lane, Task, Tasks


class Ready(NamedTuple):
    footage: Footage
    picture: Picture
    height: int


class Ahead:
    """Footage is used on this lane's thread until `take` hands it over."""

    def __init__(self, tasks: Tasks) -> None:
        self._tasks = tasks
        self._opened: dict[Case, tuple[Footage, Task]] = {}
        self._ready: dict[Case, Ready] = {}

    def expect(self, starts: Sequence[tuple[Case, int]], height: int) -> None:
        for case in self._opened.keys() - {case for case, _ in starts}:
            self._drop(case)
        for case, time_us in starts:
            if case.parts and case not in self._opened:
                self._open(case, time_us, height)

    def take(self, case: Case | None) -> Ready | None:
        if case and case in self._ready:
            del self._opened[case]
            return self._ready.pop(case)
        return None

    def close(self) -> None:
        """Call once the tasks have ended."""
        for footage, _ in self._opened.values():
            footage.close()

    def _open(self, case: Case, time_us: int, height: int) -> None:
        def opened(picture: Picture) -> None:
            self._ready[case] = Ready(footage, picture, height)

        footage = Footage(View("", case.parts))
        task = self._tasks.run(
            Lane.SECOND_FRAMES,
            lambda _: footage.read([time_us], height)[0],
            opened,
            failed=lambda _: None,  # The player meets the same fault, and tells it in its turn.
        )
        self._opened[case] = footage, task

    def _drop(self, case: Case) -> None:
        footage, task = self._opened.pop(case)
        task.cancel()
        self._ready.pop(case, None)
        self._tasks.run(Lane.SECOND_FRAMES, lambda _: footage.close())
