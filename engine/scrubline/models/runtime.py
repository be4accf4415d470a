"""What this machine offers a model."""

from __future__ import annotations

import os
import shutil
import time
from functools import cache
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import psutil


def cores() -> int:
    allowed = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    return min(allowed, psutil.cpu_count(logical=False) or allowed)


class SpareCores:
    """How many cores other processes have lately left alone."""

    _LEAST_SECONDS = 0.08  # The system counts idle time in ticks of 10 to 16 ms.

    def __init__(self) -> None:
        self._count, self._since, self._spared = cores(), time.monotonic(), self._spare_seconds()

    def count(self) -> int:
        if (now := time.monotonic()) - self._since >= self._LEAST_SECONDS:
            spared = self._spare_seconds()
            self._count = max(1, round((spared - self._spared) / (now - self._since)))
            self._since, self._spared = now, spared
        return self._count

    def resume(self) -> None:
        """What went on in a short pause was probably the caller's own work, which is over."""
        if time.monotonic() - self._since < 1:
            self._since, self._spared = time.monotonic(), self._spare_seconds()

    @staticmethod
    def _spare_seconds() -> float:
        return float(psutil.cpu_times().idle) + time.process_time()


def give_way() -> None:
    """Lower this process's priority, so that playing and searching stay quick beside it."""
    process = psutil.Process()
    process.nice(getattr(psutil, "BELOW_NORMAL_PRIORITY_CLASS", max(10, process.nice())))


def may_have_cuda() -> bool:
    """Known at once, and without loading anything."""
    return bool(shutil.which("nvidia-smi") and find_spec("torch"))


@cache
def has_cuda() -> bool:
    """Importing torch takes seconds and half a gigabyte, so it is asked only where NVIDIA's driver is installed."""
    if not may_have_cuda():
        return False
    import torch

    return torch.cuda.is_available()


def has_bfloat16() -> bool:
    """In the hardware that torch computes on. Emulated, it is slower than float32."""
    import torch

    return bool(torch.cuda.is_bf16_supported(False) if has_cuda() else torch.cpu._is_avx512_bf16_supported())


def _has_vnni() -> bool:
    import cv2

    features = (number for number in range(256) if cv2.checkHardwareSupport(number))
    return not {"AVX512VNNI", "AVX_VNNI"}.isdisjoint(map(cv2.getHardwareFeatureName, features))


def onnx_session(path: Path, threads: int, *, full_range: bool = False) -> Any:
    """`full_range` is for weights that use all of their 8 bits."""
    import onnxruntime

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = threads
    options.add_session_config_entry("session.intra_op.allow_spinning", "0")  # The player shares these cores.
    if full_range and not _has_vnni():  # Without it the sums would overflow. With it, this would halve the speed.
        options.add_session_config_entry("session.x64quantprecision", "1")
    return onnxruntime.InferenceSession(path, options, providers=["CPUExecutionProvider"])
