"""Finding pictures and panels laid over the view, by their edges: nothing in the body is an upright rectangle."""

from __future__ import annotations

from functools import reduce
from itertools import combinations
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from scrubline.media.picture import Box, Pixels, area, common, hull

_SIZE = (640, 360)
_STEP = 8
"""In grey levels."""
_DARK = 16
_RUN = 21
_LINES = 8
_SHORTEST = 28
_TRACED = 0.5
"""How much of each side must show. The rest may be as bright as what lies beside it."""
_LARGEST = 0.7
_SAME = 0.6
_MOST = 4


def find_insets(picture: Pixels) -> list[Box]:
    """The best traced first, with a little room around each. The picture's own edges may be up to three sides."""
    small = np.asarray(cv2.resize(picture, _SIZE, interpolation=cv2.INTER_AREA), np.uint8)
    rows, columns = _Lines(small), _Lines(np.asarray(cv2.transpose(small), np.uint8))
    traced = []
    for top, bottom in rows.pairs():
        for left, right in columns.pairs():
            sides = [rows.along(top, left, right), rows.along(bottom, left, right)]
            sides += [columns.along(left, top, bottom), columns.along(right, top, bottom)]
            is_whole = all(edge >= _TRACED * lit for edge, lit in sides)
            evidence = sum(2 * edge - lit for edge, lit in sides)
            is_plain = sum(edge for edge, _ in sides) >= 0.7 * min(right - left + bottom - top, _SIZE[1])
            if is_whole and is_plain and (right - left) * (bottom - top) < _LARGEST * _SIZE[0] * _SIZE[1]:
                traced.append((evidence, np.array([left - 3, top - 3, right + 4, bottom + 4]) / (_SIZE * 2)))
    boxes: list[Box] = [tuple(corners.clip(0, 1).tolist()) for _, corners in sorted(traced, key=lambda one: -one[0])]
    found: list[Box] = []
    while boxes and len(found) < _MOST:
        # An inset is traced many ways, by lines within it and beside it. Together they cover it.
        best = boxes[0]
        found.append(reduce(hull, (box for box in boxes if area(common(box, best)) > _SAME * area(box))))
        boxes = [box for box in boxes if area(common(box, best)) <= _SAME * min(area(box), area(best))]
    return found


class _Lines:
    """The rows of a picture along which it steps sharply."""

    def __init__(self, pixels: Pixels) -> None:
        step = _brightest(cv2.absdiff(np.roll(pixels, 1, axis=0), np.roll(pixels, -1, axis=0)))
        step[[0, -1]] = 0
        # Tissue and the shafts of instruments shade off on both sides. A pasted edge is flat on at least one.
        beside = np.minimum(np.roll(step, 3, axis=0), np.roll(step, -3, axis=0))
        edge = (step > _STEP) & (step // 3 > beside)
        lit = cv2.dilate(_brightest(pixels), np.ones((5, 1), np.uint8)) > _DARK
        lit[[0, -1]] = False
        runs = cv2.blur(edge.astype(np.float32), (_RUN, 1)) > 0.8
        strength = (runs * np.minimum(step, 4 * _STEP)).sum(axis=1).astype(np.float32)
        peaks = (strength > 0) & (strength == cv2.dilate(strength[None], np.ones((1, 5), np.uint8))[0])
        best = sorted(np.flatnonzero(peaks).tolist(), key=lambda row: -strength[row])[:_LINES]
        self._places = sorted({0, len(pixels) - 1, *best})
        self._sums = {row: np.cumsum([edge[row] & lit[row], lit[row]], axis=1).T.tolist() for row in self._places}

    def pairs(self) -> list[tuple[int, int]]:
        return [(first, last) for first, last in combinations(self._places, 2) if last - first >= _SHORTEST]

    def along(self, row: int, start: int, end: int) -> tuple[int, int]:
        """How many pixels of a stretch are an edge, and how many are lit enough to show one."""
        before, after = self._sums[row][start], self._sums[row][end]
        return after[0] - before[0], after[1] - before[1]


def _brightest(pixels: NDArray[Any]) -> NDArray[Any]:
    red, green, blue = cv2.split(pixels)
    return np.asarray(cv2.max(cv2.max(red, green), blue))
