"""The one training loop for networks: warm-up, linear decay, checkpoints and resume."""

from __future__ import annotations

import hashlib
import random
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import torch

from scrubline.jobs.progress import Meter, Report
from scrubline.jobs.writing import whole_file
from scrubline.models.runtime import has_bfloat16, has_cuda

CHECKPOINT_SECONDS = 60


def device() -> str:
    return "cuda" if has_cuda() else "cpu"


def fast_dtype() -> torch.dtype:
    return torch.bfloat16 if has_bfloat16() else torch.float32


def precision(*, fast: bool) -> torch.autocast:
    """A block that computes in `fast_dtype`, or else in float32."""
    return torch.autocast(device(), torch.bfloat16, enabled=fast and has_bfloat16())


def tensor(values: object, dtype: torch.dtype | None = None) -> torch.Tensor:
    """A copy, on the device."""
    return torch.from_numpy(np.array(values)).to(device(), dtype)


def fingerprint(*parts: object) -> str:
    """Each part must have the same `repr` in every process, which a set has not."""
    digest = hashlib.sha256()
    for part in parts:
        digest.update(repr(part).encode())
    return digest.hexdigest()


def train(
    model: torch.nn.Module,
    loss_at: Callable[[int, random.Random], torch.Tensor],
    steps: int,
    learning_rate: float,
    checkpoint: Path | None,
    report: Report,
    *,
    seed: int = 0,
    made_from: str = "",
) -> None:
    """`loss_at` gets the step and a generator seeded by it and by `seed`, so a resumed run sees the same batches.

    `made_from` is a `fingerprint` of the data, the starting weights and the recipe's settings. A checkpoint is resumed
    only if that, the steps, the learning rate, the seed and the network's shape are all the same.
    """
    trained = {name: parameter for name, parameter in model.named_parameters() if parameter.requires_grad}
    optimiser = torch.optim.AdamW(trained.values(), learning_rate, weight_decay=0.01, fused=True)
    run = fingerprint(made_from, steps, learning_rate, seed, {name: one.shape for name, one in trained.items()})
    first = 0
    if checkpoint and (saved := _saved(checkpoint, run)):
        torch.set_rng_state(saved["random"])
        model.load_state_dict(saved["weights"], strict=False)
        optimiser.load_state_dict(saved["optimiser"])
        first = saved["step"]

    model.train()
    meter, saved_at = Meter(report, "Training", steps, first), time.monotonic()
    for step in range(first, steps):
        optimiser.param_groups[0]["lr"] = learning_rate * min((step + 1) / (0.04 * steps), 1 - step / steps)
        with precision(fast=True):
            loss = loss_at(step, random.Random((seed << 32) + step))
        loss.backward()  # type: ignore[no-untyped-call]
        torch.nn.utils.clip_grad_norm_(trained.values(), 1)
        optimiser.step()
        optimiser.zero_grad()
        meter.reach(step + 1)
        if checkpoint and time.monotonic() - saved_at > CHECKPOINT_SECONDS:
            state = {"weights": trained, "optimiser": optimiser.state_dict(), "random": torch.get_rng_state()}
            with whole_file(checkpoint) as partial:
                torch.save({**state, "step": step + 1, "run": run}, partial)
            saved_at = time.monotonic()
    model.eval()
    if checkpoint:
        checkpoint.unlink(missing_ok=True)


def _saved(checkpoint: Path, run: str) -> dict[str, Any] | None:
    try:
        saved: dict[str, Any] = torch.load(checkpoint, "cpu", weights_only=True)
    except Exception:  # A damaged file fails in many ways, and starting again answers all of them.
        return None
    return saved if saved.get("run") == run else None
