"""The one training loop for networks: warm-up, linear decay, checkpoints and resume."""

from __future__ import annotations

import random
import time
from collections.abc import Callable
from pathlib import Path

import torch

from scrubline.jobs.progress import Meter, Report
from scrubline.jobs.writing import whole_file
from scrubline.models.runtime import has_cuda

CHECKPOINT_SECONDS = 60


def device() -> str:
    return "cuda" if has_cuda() else "cpu"


def fast_dtype() -> torch.dtype:
    """bfloat16 where the hardware has it; emulated, it is slower than float32."""
    native = torch.cuda.is_bf16_supported() if has_cuda() else torch.cpu._is_avx512_bf16_supported()
    return torch.bfloat16 if native else torch.float32


def train(
    model: torch.nn.Module,
    loss_at: Callable[[int, random.Random], torch.Tensor],
    steps: int,
    learning_rate: float,
    checkpoint: Path | None,
    report: Report,
) -> None:
    """`loss_at` gets the step and a generator seeded by it, so a resumed run sees the same batches."""
    trained = {name: parameter for name, parameter in model.named_parameters() if parameter.requires_grad}
    optimiser = torch.optim.AdamW(trained.values(), learning_rate, weight_decay=0.01, fused=True)
    first = 0
    if checkpoint and checkpoint.exists():
        saved = torch.load(checkpoint, device(), weights_only=True)
        model.load_state_dict(saved["weights"], strict=False)
        optimiser.load_state_dict(saved["optimiser"])
        first = saved["step"]

    model.train()
    meter, saved_at = Meter(report, "Training", steps, first), time.monotonic()
    for step in range(first, steps):
        optimiser.param_groups[0]["lr"] = learning_rate * min((step + 1) / (0.04 * steps), 1 - step / steps)
        with torch.autocast(device(), torch.bfloat16, enabled=fast_dtype() == torch.bfloat16):
            loss = loss_at(step, random.Random(step))
        loss.backward()  # type: ignore[no-untyped-call]
        torch.nn.utils.clip_grad_norm_(trained.values(), 1)
        optimiser.step()
        optimiser.zero_grad()
        meter.reach(step + 1)
        if checkpoint and time.monotonic() - saved_at > CHECKPOINT_SECONDS:
            with whole_file(checkpoint) as partial:
                torch.save({"weights": trained, "optimiser": optimiser.state_dict(), "step": step + 1}, partial)
            saved_at = time.monotonic()
    model.eval()
    if checkpoint:
        checkpoint.unlink(missing_ok=True)
