"""What this machine offers a model."""

from __future__ import annotations

import os
import shutil
from functools import cache
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import psutil


def cores() -> int:
    allowed = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    return min(allowed, psutil.cpu_count(logical=False) or allowed)


def give_way() -> None:
    """Lower this process's priority, so that playing and searching stay quick beside it."""
    process = psutil.Process()
    process.nice(getattr(psutil, "BELOW_NORMAL_PRIORITY_CLASS", max(10, process.nice())))


@cache
def has_cuda() -> bool:
    """Importing torch takes seconds and half a gigabyte, so it is asked only where NVIDIA's driver is installed."""
    if not (shutil.which("nvidia-smi") and find_spec("torch")):
        return False
    import torch

    return torch.cuda.is_available()


def has_bfloat16() -> bool:
    """In the hardware that torch computes on. Emulated, it is slower than float32."""
    import torch

    return bool(torch.cuda.is_bf16_supported(False) if has_cuda() else torch.cpu._is_avx512_bf16_supported())


def onnx_session(path: Path, threads: int) -> Any:
    import onnxruntime

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = threads
    options.add_session_config_entry("session.intra_op.allow_spinning", "0")  # The player shares these cores.
    options.add_session_config_entry("session.x64quantprecision", "1")  # Without VNNI, 8-bit sums would overflow.
    return onnxruntime.InferenceSession(path, options, providers=["CPUExecutionProvider"])
