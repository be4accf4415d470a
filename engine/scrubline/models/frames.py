"""The frame encoder: 8-bit ONNX Runtime on a CPU, half-precision torch on CUDA."""

from __future__ import annotations

from collections.abc import Sequence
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
    """Loads its weights on first use, so that work on cached features never pays for them."""

    def __init__(self, pack: ModelPack, precision: Precision | None = None) -> None:
        self._folder = pack.folder
        self._model: Any = None
        self.precision = precision or (Precision.FLOAT if has_cuda() else Precision.INT8)
        keys = {precision: f"{pack.key}-l{REGION_LAYER}g{REGION_GRID}-{precision}" for precision in Precision}
        self.key = keys[self.precision]
        self.like_keys = list(keys.values())
        """The precisions' features are alike enough for heads trained on one to read the other (docs/models.md)."""

    def encode(self, pictures: Sequence[NDArray[np.uint8]]) -> Features:
        resized = np.stack([cv2.resize(picture, (SIDE, SIDE), interpolation=cv2.INTER_AREA) for picture in pictures])
        pixels = np.ascontiguousarray(resized.transpose(0, 3, 1, 2), np.float32) / 127.5 - 1
        pooled, regions = self._run_onnx(pixels) if self.precision == Precision.INT8 else self._run_torch(pixels)
        return Features(pooled.astype(np.float16), np.rint(regions * REGION_SCALE).clip(-127, 127).astype(np.int8))

    def _run_onnx(self, pixels: NDArray[Any]) -> list[NDArray[np.float32]]:
        # A frame on each core is faster than all cores on each frame.
        self._model = self._model or onnx_session(self._folder / "model.onnx", threads=1)
        with ThreadPoolExecutor(cores()) as pool:
            outputs = list(pool.map(lambda one: self._model.run(None, {"pixels": one[None]}), pixels))
        return [np.concatenate(output) for output in zip(*outputs, strict=True)]

    def _run_torch(self, pixels: NDArray[Any]) -> list[NDArray[np.float32]]:
        import torch

        from scrubline.models.networks import FrameNetwork

        device = "cuda" if has_cuda() else "cpu"
        self._model = self._model or FrameNetwork(self._folder).eval().to(device)
        with torch.inference_mode(), torch.autocast("cuda", torch.float16, enabled=has_cuda()):
            return [output.float().cpu().numpy() for output in self._model(torch.from_numpy(pixels).to(device))]
