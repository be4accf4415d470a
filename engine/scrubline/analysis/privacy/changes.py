"""A cheap look at every frame, to tell the models where to look. It decides nothing itself."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from scrubline.media.picture import Box, Pixels, bounding_box

FINE = (768, 432)
"""The width and height of the pictures that the watcher is shown."""
_FLOW, _CELLS, _COARSE = (384, 216), (96, 108), (32, 18)
# In grey levels.
_DRIFT = 20
_CUT = 8
_PATCH = 22
_STROKES = 6
_CALMING = 0.8
"""How much recent motion is still expected a frame later. Recorders repeat frames, so one calm frame is no guide."""
_UNEXPLAINED = 0.6
"""The share of a change that is left once movement is allowed for: about 0.3 for an instrument, and 1 for an inset."""


@dataclass(frozen=True)
class Change:
    drifted: bool = False
    """The picture is no longer like the one last judged."""
    cut: bool = False
    patch: Box | None = None
    """An area that changed at once, as when an inset appears."""
    has_moved: bool = False
    """The patch shows only what was beside it a frame earlier, as when an instrument starts to move."""
    strokes: tuple[Box, ...] = ()
    """Where fine lines appeared."""


class ChangeWatcher:
    def __init__(self) -> None:
        self._coarse: NDArray[Any] | None = None
        self._judged: NDArray[Any] | None = None
        self._fine: Pixels = np.zeros((*FINE[::-1], 3), np.uint8)
        self._edges: NDArray[Any] = np.zeros(FINE[::-1], np.uint8)
        self._motion: NDArray[Any] = np.zeros(_COARSE[::-1], np.float32)
        self._flicker: NDArray[Any] = np.zeros(_CELLS[::-1], np.float32)

    def judged(self) -> None:
        """The latest frame is the one that later frames drift from."""
        self._judged = self._coarse

    def see(self, fine: Pixels) -> Change:
        coarse = cv2.resize(fine, _COARSE, interpolation=cv2.INTER_AREA).astype(np.float32)
        red, green, _ = cv2.split(cv2.morphologyEx(fine, cv2.MORPH_GRADIENT, np.ones((2, 2), np.uint8)))
        edges = cv2.max(red, green)
        before, self._coarse = self._coarse, coarse
        fine_before, self._fine = self._fine, fine
        new_edges, self._edges = cv2.subtract(edges, self._edges), cv2.dilate(edges, np.ones((3, 3), np.uint8))
        if before is None or self._judged is None:
            return Change(cut=True)

        motion = cv2.blur(np.abs(coarse - before).max(axis=2), (3, 3))
        cut = motion.mean() - 1.5 * self._motion.mean() > _CUT
        sudden = motion - 1.5 * cv2.dilate(self._motion, np.ones((3, 3), np.uint8))
        patch = bounding_box(sudden > _PATCH / 2) if sudden.max() > _PATCH else None
        has_moved = patch is not None and _unexplained(fine_before, fine)[sudden > _PATCH].max() < _UNEXPLAINED
        flicker = cv2.blur(cv2.resize(new_edges, _CELLS, interpolation=cv2.INTER_AREA).astype(np.float32), (5, 2))
        strokes = _around(flicker - cv2.dilate(self._flicker, np.ones((5, 3), np.uint8)) > _STROKES)
        # What set the models off is not expected again, or it would hide whatever follows it closely.
        self._motion = np.maximum(_CALMING * self._motion, np.minimum(motion, self._motion + _PATCH / 2))
        self._flicker = np.maximum(_CALMING * self._flicker, np.minimum(flicker, self._flicker + _STROKES / 2))
        return Change(bool(np.abs(coarse - self._judged).mean() > _DRIFT), bool(cut), patch, bool(has_moved), strokes)


def _unexplained(*pictures: Pixels) -> NDArray[Any]:
    """For each coarse cell, the share of the change from one picture to the next that optical flow cannot undo."""
    before, now = (cv2.resize(picture, _FLOW, interpolation=cv2.INTER_AREA) for picture in pictures)
    greys = (cv2.cvtColor(picture, cv2.COLOR_RGB2GRAY) for picture in (now, before))
    finder: Any = cv2.DISOpticalFlow.create(cv2.DISOPTICAL_FLOW_PRESET_ULTRAFAST)  # Its annotations want a first guess.
    origins = finder.calc(*greys, None) + np.indices(_FLOW, np.float32).T
    moved = cv2.remap(before, origins[..., 0], origins[..., 1], cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)

    def change(since: NDArray[Any]) -> NDArray[Any]:
        cells = cv2.resize(cv2.absdiff(since, now), _COARSE, interpolation=cv2.INTER_AREA)
        return np.asarray(cv2.blur(cells.max(axis=2).astype(np.float32), (3, 3)))

    return np.asarray(change(moved) / np.maximum(change(before), 1))


def _around(cells: NDArray[np.bool_]) -> tuple[Box, ...]:
    """Boxes with room for a word around each group of cells."""
    places = cv2.connectedComponentsWithStats(cv2.dilate(cells.astype(np.uint8), np.ones((9, 11), np.uint8)))[2]
    across, down = _CELLS
    return tuple((x / across, y / down, (x + w) / across, (y + h) / down) for x, y, w, h, _ in places[1:].tolist())
