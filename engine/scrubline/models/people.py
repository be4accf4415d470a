"""Finding people, from any side: a capped, masked head seen from behind has no face to find."""

from __future__ import annotations

import cv2
import numpy as np
from numpy.typing import NDArray

from scrubline.models.packs import ModelPack
from scrubline.models.runtime import onnx_session

WIDTH, HEIGHT = 512, 384
EXACT, QUICK = "model.onnx", "model-8bit.onnx"
_LIKELY = 0.08
_THING = 0.25
_SAME = 0.6
_LYING = 0.7
"""Heads and standing people are upright, and folds of tissue mostly are not, so a flat box must be surer."""


class PeopleDetector:
    """Any number of threads at a time."""

    def __init__(self, pack: ModelPack, *, quick: bool = False) -> None:
        """The `quick` network finds the same people, but its chances are rougher. An older pack has none."""
        name = QUICK if quick and (pack.folder / QUICK).exists() else EXACT
        self._model = onnx_session(pack.folder / name, threads=1)

    def surely(self, pixels: NDArray[np.uint8], least: float) -> list[tuple[tuple[float, float, float, float], float]]:
        """x0, y0, x1, y1 as fractions around each person who is likelier than `least`, with that chance."""
        chances, _, places = self._look(pixels)
        starts, sizes = places[:, :2] - places[:, 2:] / 2, places[:, 2:]
        kept = cv2.dnn.NMSBoxes(np.hstack([starts, sizes]).tolist(), chances.tolist(), least, _SAME)
        corners = np.hstack([starts, starts + sizes]).clip(0, 1).tolist()
        return [(tuple(corners[number]), float(chances[number])) for number in kept]

    def _look(self, pixels: NDArray[np.uint8]) -> list[NDArray[np.float32]]:
        return list(self._model.run(None, {"pixels": network_input(pixels)}))

    def find(self, pixels: NDArray[np.uint8], *, anything: bool = False) -> list[tuple[int, int, int, int]]:
        """x0, y0, x1, y1 in pixels around all that may be a person.

        With `anything`, around other things too: a head in a cap and mask can be taken for a ball or a vase.
        """
        chances, things, places = self._look(pixels)
        limits = np.array(pixels.shape[1::-1] * 2)
        starts, sizes = places[:, :2] - places[:, 2:] / 2, places[:, 2:]
        chances = np.maximum(chances, things * (anything & (things > _THING) & (sizes.prod(axis=1) < 0.5)))
        widths, heights = (sizes * limits[:2]).T
        chances = chances * ((widths < 1.6 * heights) | (chances > _LYING))
        kept = cv2.dnn.NMSBoxes(np.hstack([starts, sizes]).tolist(), chances.tolist(), _LIKELY, _SAME)
        corners = np.rint(np.hstack([starts, starts + sizes]).clip(0, 1) * limits).astype(int)
        return [(x0, y0, x1, y1) for x0, y0, x1, y1 in corners[list(kept)].tolist() if x0 < x1 and y0 < y1]


def network_input(pixels: NDArray[np.uint8]) -> NDArray[np.float32]:
    resized = cv2.resize(pixels, (WIDTH, HEIGHT), interpolation=cv2.INTER_AREA)
    return np.asarray(cv2.dnn.blobFromImage(resized, 1 / 255), np.float32)
