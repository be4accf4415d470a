"""The frame encoder: 8-bit ONNX Runtime on a CPU, half-precision torch on CUDA."""

from __future__ import annotations

import threading
from collections.abc import Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from enum import StrEnum
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from scrubline.models.packs import ModelPack
from scrubline.models.runtime import cores, has_cuda, onnx_session

SIDE = 224
REGION_LAYER = 8
REGION_GRID = 7
REGION_SCALE = 24
"""Region vectors have unit variance, and are kept as bytes in steps of 1 / REGION_SCALE."""


class Precision(StrEnum):
    INT8 = "int8"
    FLOAT = "float"


@dataclass(frozen=True)
class Features:
    pooled: NDArray[np.float16]
    """(frames, width)"""
    regions: NDArray[np.int8]
    """(frames, grid * grid, width), row by row"""

    def __len__(self) -> int:
        return len(self.pooled)

    def __getitem__(self, rows: Any) -> Features:
        return Features(self.pooled[rows], self.regions[rows])

    def region_vectors(self) -> NDArray[np.float32]:
        return np.multiply(self.regions, 1 / REGION_SCALE, dtype=np.float32)

    @staticmethod
    def join(batches: Sequence[Features]) -> Features:
        return Features(np.concatenate([b.pooled for b in batches]), np.concatenate([b.regions for b in batches]))


class FrameEncoder:
    """Loads its weights on first use, so that work on cached features never pays for them. Any number of threads."""

    def __init__(self, pack: ModelPack, precision: Precision | None = None) -> None:
        self._folder = pack.folder
        self._model: Any = None
        self._loading = threading.Lock()
        # A frame on each core is faster than all cores on each frame.
        self._pool = ThreadPoolExecutor(cores())
        self.precision = precision or (Precision.FLOAT if has_cuda() else Precision.INT8)
        keys = {precision: f"{pack.key}-l{REGION_LAYER}g{REGION_GRID}-{precision}" for precision in Precision}
        self.key = keys[self.precision]
        self.like_keys = list(keys.values())
        """The precisions' features are alike enough for heads trained on one to read the other (docs/models.md)."""

    def encode(self, pictures: Iterable[NDArray[np.uint8]]) -> Features:
        """On a CPU, each picture is started on as soon as it comes."""
        resized = (cv2.resize(picture, (SIDE, SIDE), interpolation=cv2.INTER_AREA) for picture in pictures)
        if self.precision == Precision.INT8:
            pooled, regions = map(np.concatenate, zip(*self._pool.map(self._run_onnx, resized), strict=True))
        else:
            pooled, regions = self._run_torch(np.stack(list(resized)))
        return Features(pooled.astype(np.float16), np.rint(regions * REGION_SCALE).clip(-127, 127).astype(np.int8))

    def _run_onnx(self, picture: NDArray[Any]) -> list[NDArray[np.float32]]:
        with self._loading:
            self._model = self._model or onnx_session(self._folder / "model.onnx", threads=1, full_range=True)
        return list(self._model.run(None, {"pixels": network_input(picture)}))

    def _run_torch(self, pictures: NDArray[Any]) -> list[NDArray[np.float32]]:
        import torch

        with self._loading:
            from scrubline.models.networks import FrameNetwork

            self._model = self._model or FrameNetwork(self._folder).eval().to("cuda" if has_cuda() else "cpu")
        batch = torch.from_numpy(pictures)
        if has_cuda():  # As bytes, it is a quarter of the size.
            batch = batch.pin_memory().cuda(non_blocking=True)
        with torch.inference_mode(), torch.autocast("cuda", torch.float16, enabled=has_cuda()):
            return [output.float().cpu().numpy() for output in self._model(batch.permute(0, 3, 1, 2) / 127.5 - 1)]


def network_input(picture: NDArray[Any]) -> NDArray[np.float32]:
    return np.ascontiguousarray(picture.transpose(2, 0, 1)[None], np.float32) / 127.5 - 1
