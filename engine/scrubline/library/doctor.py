"""Checking an installation (docs/install.md). It opens no library.

The report is meant to be sent to others, so it is made of fixed words and numbers. An error's own message may hold a
path or a user's name, and is never passed on.
"""

from __future__ import annotations

import os
import platform
import shutil
import sys
import tempfile
import threading
from collections.abc import Callable, Iterator
from contextlib import closing, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import psutil

from scrubline import __version__
from scrubline.domain.errors import ModelError
from scrubline.domain.intervals import SECOND
from scrubline.jobs.progress import Progress, Report, ignore_progress
from scrubline.jobs.worker import Worker
from scrubline.media.decoder import Frame
from scrubline.media.export import write_video
from scrubline.media.probe import probe
from scrubline.media.recording import Recording
from scrubline.models.packs import STANDARD, Role, models_folder, open_pack, sha256
from scrubline.models.runtime import cores, has_cuda

SUMS = "SHA256SUMS"
_MENDING = "install Scrubline again, or run `scrubline models fetch`"


@dataclass(frozen=True)
class Finding:
    subject: str
    passed: bool
    detail: str

    @property
    def text(self) -> str:
        return f"{'ok' if self.passed else 'FAILED':<7}{self.subject:<17}{self.detail}"


Verdict = tuple[bool, str]


def examine(report: Report = ignore_progress, cancel: threading.Event | None = None) -> Iterator[Finding]:
    """Each check runs in a child process, so that a crash is one more finding."""
    yield Finding("Scrubline", True, f"{__version__}, on {platform.system()} {platform.release()} {platform.machine()}")
    checks: dict[str, tuple[Any, ...]] = {"Processor": (_processor,), "Memory": (_memory,), "Graphics": (_graphics,)}
    if getattr(sys, "frozen", False):
        checks["Program files"] = (check_files, Path(sys.executable).parent)
    checks["Video"] = (_video,)
    for role in Role:
        if role in STANDARD or os.path.lexists(models_folder() / role):
            checks[f"Model {role}"] = (_model, role)
    with closing(Worker()) as worker:
        for number, (subject, check) in enumerate(checks.items()):
            report(Progress(subject, number / len(checks)))
            try:
                verdict = worker.run(_quietly, ignore_progress, cancel, *check)
            except ModelError:
                verdict = False, "its process stopped; it may be out of memory, or need a newer processor"
            yield Finding(subject, *verdict)


def _quietly(report: Report, check: Callable[..., Verdict], *arguments: object) -> Verdict:
    with Path(os.devnull).open("wb") as nowhere:  # Native libraries print paths when they fail.
        os.dup2(nowhere.fileno(), 1)
        os.dup2(nowhere.fileno(), 2)
    try:
        return check(*arguments)
    except ImportError as error:
        return False, f"a part of the program is missing or cannot load ({error.name or 'unnamed'})"
    except Exception as error:
        return False, f"it did not run ({type(error).__name__})"


def _processor() -> Verdict:
    from numpy._core._multiarray_umath import __cpu_features__ as features  # type: ignore[import-not-found]

    name = platform.processor() or platform.machine()
    with suppress(OSError, StopIteration):
        lines = Path("/proc/cpuinfo").read_text("utf-8").splitlines()
        name = next(line.partition(":")[2].strip() for line in lines if line.startswith("model name"))
    if features.get("SSE2") and not features.get("AVX2"):
        return False, f"{name} has no AVX2, which Scrubline needs"
    return True, ", ".join([name, f"{cores()} cores", *filter(features.get, ("AVX2", "AVX512F"))])


def _memory() -> Verdict:
    memory, disk = psutil.virtual_memory(), shutil.disk_usage(tempfile.gettempdir())
    sizes = memory.total / 1e9, memory.available / 1e9, disk.free / 1e9
    return True, "{:.0f} GB, {:.0f} GB available; {:.0f} GB of disk for temporary files".format(*sizes)


def _graphics() -> Verdict:
    if not has_cuda():
        return True, "no CUDA card in use; models run on the processor"
    import torch

    return True, f"{torch.cuda.get_device_name()}, {torch.cuda.mem_get_info()[1] / 1e9:.0f} GB"


def check_files(bundle: Path) -> Verdict:
    """Model packs may be replaced after installing, so each is held to its own manifest instead."""
    try:
        lines = (bundle / SUMS).read_text("utf-8").splitlines()
    except (OSError, ValueError):
        lines = []
    listed = {name: digest for digest, _, name in (line.partition("  ") for line in lines)}
    own = {bundle / name: digest for name, digest in listed.items() if not name.startswith("models/")}
    if not own:
        return False, "the list of hashes is missing or damaged; install Scrubline again"
    if wrong := sum(not path.is_file() or sha256(path) != digest for path, digest in own.items()):
        return False, f"{wrong} of {len(own)} are missing or changed; install Scrubline again"
    return True, f"{len(own)} match their hashes"


def _video() -> Verdict:
    greys, step_us = range(20, 240, 20), SECOND // 10
    frames = [
        Frame(n * step_us, (n + 1) * step_us, np.full((96, 128, 3), grey, np.uint8)) for n, grey in enumerate(greys)
    ]
    with tempfile.TemporaryDirectory() as folder:
        write_video(frames, (128, 96), path := Path(folder) / "card.mp4")
        with Recording([(path, probe(path).duration_us)]) as recording:
            seen = [recording.frame_at(frame.start_us + step_us // 2).pixels.mean() for frame in reversed(frames)]
    if not np.allclose(seen[::-1], greys, atol=5):
        return False, "the frames that were decoded are not those that were encoded"
    return True, f"{len(frames)} frames of H.264 encoded, sought and decoded"


def _model(role: Role) -> Verdict:
    from scrubline.models.rehearsal import rehearse

    if not (models_folder() / role).is_dir():
        return False, f"not installed; {_MENDING}"
    try:
        pack = open_pack(role, verify=True)
    except ModelError:
        return False, f"damaged, or made for another version; {_MENDING}"
    return (True, "hashes match, and it ran") if rehearse(role, pack) else (False, "it ran, and its answer was wrong")
