"""Which seconds of a teaching video show the operation, by the rules of Watch and Learn, section 2.3.1."""

from __future__ import annotations

from collections.abc import Callable, Container, Sequence
from enum import StrEnum
from functools import cached_property
from itertools import combinations
from typing import NamedTuple

import cv2
import numpy as np

from scrubline.analysis.privacy.inspector import Inspector, Question
from scrubline.analysis.privacy.screening import Cut, Found
from scrubline.domain.case import Case, Part
from scrubline.domain.intervals import SECOND
from scrubline.media.decoder import Frame
from scrubline.media.picture import Box, Pixels
from scrubline.media.recording import Recording

SMALLEST_SIDE = 224
LOOK_SECONDS = 4
"""The models take about a second a frame, so they look this seldom, and when the shot changes."""

_NOISE = 2
"""Compression alone moves a slide's pixels by up to this many levels."""
_BLACK = 20
_NEW_SHOT = 0.35
"""The Bhattacharyya distance between two frames' colours."""
_COMPARED_HEIGHT = 360
_GRID = 64


class Rule(StrEnum):
    """In the order in which they are applied."""

    TITLE = "title"
    UNREADABLE = "unreadable"
    NO_SPEECH = "no speech"
    SHORT = "under 2 s"
    STATIC = "static slide"
    FACE = "face"
    TEXT = "crop under 224 px"


class Second(NamedTuple):
    broken: Rule | None
    text: tuple[Box, ...] = ()


class Watcher:
    """Loads the models when it first needs them."""

    def seconds(
        self, part: Part, size: tuple[int, int], wanted: Container[int], reach: Callable[[int], None]
    ) -> dict[int, Second]:
        """Of each wanted second, from the frame at its middle."""
        found: dict[int, Second] = {}
        cut = Cut(Case("", "", part.duration_us), (0, part.duration_us), size)
        looked: tuple[int, Pixels] | None = None
        passed: list[tuple[int, Frame]] = []
        last: tuple[int, Pixels] | None = None
        with Recording([part.video]) as recording:

            def frame(second: int) -> Frame:
                return recording.frame_at(min(max(0, second * SECOND + SECOND // 2), part.duration_us - 1))

            for second in filter(wanted.__contains__, range(-(-part.duration_us // SECOND))):
                before = last[1] if last and last[0] == second - 1 else _small(frame(second - 1).pixels)
                now = frame(second)
                last = second, (small := _small(now.pixels))
                if is_static(before, small):
                    found[second] = Second(Rule.STATIC)
                elif looked and second - looked[0] < LOOK_SECONDS and not _is_new_shot(looked[1], small):
                    found[second] = found[looked[0]]
                    passed.append((second, now))
                else:
                    found[second] = self._look(cut, now)
                    if looked and passed and not _is_new_shot(looked[1], small):
                        found |= self._between(cut, found[looked[0]], passed, found[second])
                    looked, passed = (second, small), []
                reach(second * SECOND)
        return found

    def _between(self, cut: Cut, first: Second, passed: list[tuple[int, Frame]], last: Second) -> dict[int, Second]:
        """Where two looks in one shot disagree, as when a title fades in, the change is found by halving."""
        if not passed or (first.broken == last.broken and bool(first.text) == bool(last.text)):
            return {second: Second(first.broken, first.text + last.text) for second, _ in passed}
        middle = len(passed) // 2
        seen = self._look(cut, passed[middle][1])
        before = self._between(cut, first, passed[:middle], seen)
        return before | {passed[middle][0]: seen} | self._between(cut, seen, passed[middle + 1 :], last)

    def _look(self, cut: Cut, frame: Frame) -> Second:
        boxes = self._inspector.look(cut, frame, Question(setting=False)).boxes
        if any(kind == Found.PERSON for kind, _ in boxes):
            return Second(Rule.FACE)
        text = tuple(box for kind, box in boxes if kind == Found.TEXT)
        return Second(None, text) if clear_crop(text, cut.size) else Second(Rule.TEXT)

    @cached_property
    def _inspector(self) -> Inspector:
        return Inspector()


def is_static(before: Pixels, now: Pixels) -> bool:
    """Fewer than half the pixels differ. Black ones do not count: a scope's border can fill half a frame."""
    if before.shape != now.shape:
        return False
    lit = np.maximum(before, now).max(axis=2) > _BLACK
    differing = cv2.absdiff(before, now).max(axis=2) > _NOISE
    return bool(2 * (differing & lit).sum() < max(1, lit.sum()))


def median_filtered(seconds: dict[int, Second]) -> dict[int, Rule | None]:
    """Over three seconds: a second is valid or not as most of itself and its neighbours are."""
    filtered = {}
    for at, second in seconds.items():
        broken = [rule for near in (at, at - 1, at + 1) if (rule := seconds.get(near, second).broken)]
        filtered[at] = broken[0] if len(broken) >= 2 else None
    return filtered


def clear_crop(text: Sequence[Box], size: tuple[int, int]) -> Box | None:
    """The largest box without text that is at least 224 pixels each way. The paper searches at random for it."""
    width, height = size
    # Snapping outwards to a grid bounds the search, however many lines of text there are.
    snapped = {
        (
            *(np.floor(np.array(box[:2]) * _GRID) / _GRID).tolist(),
            *(np.ceil(np.array(box[2:]) * _GRID) / _GRID).tolist(),
        )
        for box in text
    }
    boxes = sorted(snapped, key=lambda box: box[1])
    best, largest = None, 0.0
    for left, right in combinations(sorted({0.0, 1.0, *(x for box in boxes for x in box[::2])}), 2):
        if (right - left) * width >= SMALLEST_SIDE:
            top = 0.0
            for _, y0, _, y1 in [*(box for box in boxes if box[0] < right and box[2] > left), (0, 1.0, 1, 1.0)]:
                if (y0 - top) * height >= SMALLEST_SIDE and (right - left) * (y0 - top) > largest:
                    best, largest = (left, top, right, y0), (right - left) * (y0 - top)
                top = max(top, y1)
    return best


def _small(pixels: Pixels) -> Pixels:
    """Pixels are picked, not averaged, which would smooth away the camera's noise that the rule relies on."""
    step = max(1, len(pixels) // _COMPARED_HEIGHT)
    return np.ascontiguousarray(pixels[::step, ::step])


def _is_new_shot(before: Pixels, now: Pixels) -> bool:
    first, second = (cv2.calcHist([one], [0, 1, 2], None, [6] * 3, [0, 256] * 3) for one in (before, now))
    return cv2.compareHist(first, second, cv2.HISTCMP_BHATTACHARYYA) > _NEW_SHOT
