"""Finding writing in a picture, with PaddleOCR's detector and reader. What is read is never kept."""

from __future__ import annotations

from collections.abc import Sequence

import cv2
import numpy as np
from numpy.typing import NDArray

from scrubline.models.packs import ModelPack
from scrubline.models.runtime import onnx_session

FINDER, READER = "finder.onnx", "reader.onnx"
_TRACE, _INK = 0.02, 0.25
_LIKELY, _CLEAR = 0.45, 0.8
_CERTAIN = 0.88
"""A long, straight line found this surely is writing even if the reader does not know its script."""
_LEGIBLE, _PLAIN = 0.6, 0.85
_LINE_HEIGHT = 48

_Corners = tuple[int, int, int, int]


class LetteringDetector:
    """Any number of threads at a time."""

    def __init__(self, pack: ModelPack) -> None:
        self._finder, self._reader = (onnx_session(pack.folder / name, threads=1) for name in (FINDER, READER))
        characters = self._reader.get_modelmeta().custom_metadata_map["character"].split("\n")
        self._is_letter = np.array([False, *(character.isalnum() for character in characters), False])

    def find(self, pixels: NDArray[np.uint8], scale: float) -> list[_Corners]:
        """x0, y0, x1, y1 in pixels around each line of writing, looked for in the picture enlarged by `scale`."""
        height, width = pixels.shape[:2]
        size = [32 * max(1, round(side * scale / 32)) for side in (width, height)]
        ink = self._finder.run(None, {"x": network_input(pixels, *size)})[0][0, 0]
        count, patches, places, _ = cv2.connectedComponentsWithStats((ink > _INK).astype(np.uint8))
        limits = np.array([width, height] * 2)

        def in_picture(corners: Sequence[int], grown: float) -> _Corners:
            scaled = (corners + grown * np.array([-1, -1, 1, 1])) * limits / (size * 2)
            x0, y0, x1, y1 = np.rint(scaled).clip(0, limits).astype(int).tolist()
            return x0, y0, x1, y1

        found = []
        for patch in range(1, count):
            x, y, across, down, area = places[patch].tolist()
            within = np.s_[y : y + down, x : x + across]
            score = ink[within][patches[within] == patch].mean()
            # The network marks a line's core, shrunk by about its area over its perimeter.
            grown = 0.9 * area / (across + down) + 1
            x0, y0, x1, y1 = in_picture((x, y, x + across, y + down), grown)
            if score < _LIKELY or min(across, down, x1 - x0, y1 - y0) < 2:
                continue
            length, solidity = max(across, down) ** 2 / area, area / (across * down)
            is_line = (length >= 9 and solidity >= 0.65) or (length >= 4 and solidity >= 0.9)
            if (score >= _CERTAIN and is_line) or self._reads(pixels[y0:y1, x0:x1], 2 if score >= _CLEAR else 3):
                left, right = _whole_line(ink[y : y + down], x, x + across) if across > down else (x, x + across)
                found.append(in_picture((left, y, right, y + down), grown))
        return found

    def _reads(self, line: NDArray[np.uint8], fewest: int) -> bool:
        """Highlights on wet tissue often look like writing to the finder, but do not read as letters."""
        for turns in (1, 3, 0) if line.shape[0] > 1.3 * line.shape[1] else (0, 2):
            turned = np.ascontiguousarray(np.rot90(line, turns))
            width = int(np.clip(_LINE_HEIGHT * turned.shape[1] / turned.shape[0], _LINE_HEIGHT, 1600))
            chances = self._reader.run(None, {"x": network_input(turned, width, _LINE_HEIGHT)})[0][0]
            best = chances.argmax(axis=1)
            letters = self._is_letter[best] & (np.diff(best, prepend=0) != 0)
            sureness = chances.max(axis=1)[letters]
            if (sureness >= _PLAIN).sum() >= fewest or (sureness >= _LEGIBLE).sum() >= 6:
                return True
        return False


def _whole_line(rows: NDArray[np.float32], left: int, right: int) -> tuple[int, int]:
    """Where a line crosses bright tissue the finder leaves only a trace of it, which is followed both ways."""
    traced = np.flatnonzero(rows.max(axis=0) > _TRACE)
    runs = np.split(traced, np.flatnonzero(np.diff(traced) > 6 * len(rows)) + 1)
    run = next(run for run in runs if run[-1] >= left)
    return min(left, int(run[0])), max(right, int(run[-1]) + 1)


def network_input(pixels: NDArray[np.uint8], width: int, height: int) -> NDArray[np.float32]:
    method = cv2.INTER_AREA if height < pixels.shape[0] else cv2.INTER_CUBIC
    resized = cv2.resize(pixels, (width, height), interpolation=method)
    return np.asarray(cv2.dnn.blobFromImage(resized, 1 / 127.5, mean=(127.5,) * 3, swapRB=True), np.float32)
