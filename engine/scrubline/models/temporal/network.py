"""A temporal network with the layers that fit a recording's rows to it."""

from __future__ import annotations

from collections.abc import Callable, Mapping

import numpy as np
import torch
from torch import Tensor, nn

from scrubline.models.algebra import Floats
from scrubline.models.segmenter import Kind
from scrubline.models.temporal.asformer import ASFormer
from scrubline.models.temporal.asmamba import ASMamba
from scrubline.models.temporal.mstcn import MSTCN

WIDTH = 64
INPUT_SCALE = 0.5
"""Brings a descriptor's rows near unit variance."""

_BODIES: dict[Kind, Callable[[int, int], nn.Module]] = {
    Kind.MS_TCN: MSTCN,
    Kind.ASFORMER: ASFormer,
    Kind.ASMAMBA: ASMamba,
}


class TemporalNetwork(nn.Module):
    def __init__(self, kind: Kind, inputs: int, labels: int) -> None:
        super().__init__()
        # Section 2.2.1: a pooling convolution and a 1x1 convolution, with ReLU.
        self.enter = nn.Sequential(
            nn.Dropout1d(0.3), nn.Conv1d(inputs, WIDTH, 3, padding=1), nn.ReLU(), nn.Conv1d(WIDTH, WIDTH, 1), nn.ReLU()
        )
        self.body = _BODIES[kind](WIDTH, labels)
        self.bias = nn.Parameter(torch.zeros(labels))

    def forward(self, rows: Tensor) -> Tensor:
        """(steps, inputs) -> logits (stages, steps, labels)"""
        # Instance normalisation needs two steps.
        padded = rows.expand(2, -1) if len(rows) == 1 else rows
        logits: Tensor = self.body(self.enter(INPUT_SCALE * padded.T[None]))[:, 0].mT
        return logits[:, : len(rows)] + self.bias


def run_network(kind: Kind, weights: Mapping[str, Floats], inputs: Floats) -> Floats:
    """The last stage's logits. One pass is quicker on any CPU than starting CUDA."""
    network = TemporalNetwork(kind, inputs.shape[1], len(weights["bias"])).eval()
    network.load_state_dict({name: torch.tensor(weight) for name, weight in weights.items()})
    with torch.inference_mode():
        return np.asarray(network(torch.tensor(inputs, dtype=torch.float32))[-1])
