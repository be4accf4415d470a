"""The second case's picture. It has no clock or sound of its own."""

from __future__ import annotations

from PySide6.QtCore import QObject, Signal

from scrubline.domain.case import View
from scrubline_desktop.comparing.pairing import Pairing
from scrubline_desktop.playback.pictures import Footage, Picture
from scrubline_desktop.tasks import Lane, Tasks

_HEIGHT = 720


class Follower(QObject):
    """One frame is decoded at a time, for wherever the pairing is by then."""

    changed = Signal()

    def __init__(self, pairing: Pairing, tasks: Tasks) -> None:
        super().__init__(pairing)
        self._pairing, self._tasks = pairing, tasks
        self.picture: Picture | None = None
        self.failure = ""
        self._view = View("", ())
        self._footage = Footage(self._view)
        self._decoding = False
        pairing.changed.connect(self._open)
        pairing.moved.connect(self._fetch)

    def _open(self) -> None:
        pair, previous = self._pairing.pair, self._footage
        view = View("", pair.second.case.parts if pair and pair.second else ())
        if view != self._view:
            self._tasks.run(Lane.SECOND_FRAMES, lambda _: previous.close())
            self._view, self._footage = view, Footage(view)
            self._show(self._footage, None)

    def _fetch(self) -> None:
        footage, time_us = self._footage, self._pairing.second_us
        if self._decoding or time_us is None or time_us >= footage.end_us:
            return
        if self.picture and self.picture.covers(time_us):
            return

        def ended() -> None:
            self._decoding = False
            if footage is not self._footage or time_us != self._pairing.second_us:
                self._fetch()

        self._decoding = True
        self._tasks.run(
            Lane.SECOND_FRAMES,
            lambda _: footage.read([time_us], _HEIGHT)[0],
            lambda picture: self._show(footage, picture),
            failed=lambda text: self._show(footage, None, text),
            ended=ended,
        )

    def _show(self, footage: Footage, picture: Picture | None, failure: str = "") -> None:
        if footage is self._footage:
            self.picture, self.failure = picture, failure
            self.changed.emit()
