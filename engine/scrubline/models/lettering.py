"""Finding writing in a picture, with PaddleOCR's detector and reader. What is read is never kept."""

from __future__ import annotations

import cv2
import numpy as np
from numpy.typing import NDArray

from scrubline.models.packs import ModelPack
from scrubline.models.runtime import onnx_session

_INK = 0.25
_LIKELY = 0.45
_CERTAIN = 0.85
"""A long line found this surely is writing even if the reader does not know its script."""
_LEGIBLE, _PLAIN = 0.6, 0.95
_LINE_HEIGHT = 48


class LetteringDetector:
    """Any number of threads at a time."""

    def __init__(self, pack: ModelPack) -> None:
        self._finder = onnx_session(pack.folder / "finder.onnx", threads=1)
        self._reader = onnx_session(pack.folder / "reader.onnx", threads=1)
        characters = self._reader.get_modelmeta().custom_metadata_map["character"].split("\n")
        self._is_letter = np.array([False, *(character.isalnum() for character in characters), False])

    def find(self, pixels: NDArray[np.uint8], scale: float) -> list[tuple[int, int, int, int]]:
        """x0, y0, x1, y1 in pixels around each line of writing, looked for in the picture enlarged by `scale`."""
        height, width = pixels.shape[:2]
        size = [32 * max(1, round(side * scale / 32)) for side in (width, height)]
        ink = self._finder.run(None, {"x": _input(pixels, *size)})[0][0, 0]
        count, patches, places, _ = cv2.connectedComponentsWithStats((ink > _INK).astype(np.uint8))
        found = []
        for patch in range(1, count):
            x, y, across, down, area = places[patch].tolist()
            within = np.s_[y : y + down, x : x + across]
            score = ink[within][patches[within] == patch].mean()
            if score < _LIKELY or min(across, down) < 2:
                continue
            # The network marks a line's core, shrunk by about its area over its perimeter.
            grown = 0.9 * area / (across + down) + 1
            corners = np.array([x - grown, y - grown, x + across + grown, y + down + grown])
            limits = np.array([width, height] * 2)
            x0, y0, x1, y1 = np.rint(corners * limits / (size * 2)).clip(0, limits).astype(int).tolist()
            is_long = max(across, down) ** 2 >= 6 * area
            if x0 < x1 and y0 < y1 and ((score >= _CERTAIN and is_long) or self._reads(pixels[y0:y1, x0:x1])):
                found.append((x0, y0, x1, y1))
        return found

    def _reads(self, line: NDArray[np.uint8]) -> bool:
        """Highlights on wet tissue often look like writing to the finder, but do not read as letters."""
        for turns in (1, 3, 0) if line.shape[0] > 1.3 * line.shape[1] else (0, 2):
            turned = np.ascontiguousarray(np.rot90(line, turns))
            width = int(np.clip(_LINE_HEIGHT * turned.shape[1] / turned.shape[0], _LINE_HEIGHT, 1600))
            chances = self._reader.run(None, {"x": _input(turned, width, _LINE_HEIGHT)})[0][0]
            best = chances.argmax(axis=1)
            letters = self._is_letter[best] & (np.diff(best, prepend=0) != 0)
            sureness = chances.max(axis=1)[letters]
            if (sureness >= _LEGIBLE).sum() >= 3 or (sureness >= _PLAIN).sum() >= 2:
                return True
        return False


def _input(pixels: NDArray[np.uint8], width: int, height: int) -> NDArray[np.float32]:
    method = cv2.INTER_AREA if height < pixels.shape[0] else cv2.INTER_CUBIC
    resized = cv2.resize(pixels, (width, height), interpolation=method)
    return np.asarray(cv2.dnn.blobFromImage(resized, 1 / 127.5, mean=(127.5,) * 3, swapRB=True), np.float32)
