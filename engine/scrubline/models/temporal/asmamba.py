"""ASMamba (Chen et al.): ASFormer with decomposed bidirectional Mamba (DBM) layers in its encoder.

The state space is Mamba-2's, with one decay a head, whose scan is matrix products and so needs no CUDA kernel.
"""

from __future__ import annotations

import torch
from torch import Tensor, nn
from torch.nn.functional import pad, silu, softplus

from scrubline.models.temporal.asformer import ASFormer

STATE = 16
HEADS = 4
CHUNK = 32
KERNEL = 4


def selective_scan(inputs: Tensor, log_decay: Tensor, write: Tensor, read: Tensor) -> Tensor:
    """state[t] = exp(log_decay[t]) * state[t - 1] + write[t] (x) inputs[t], and output[t] = read[t] . state[t].

    `inputs` is (batch, heads, steps, channels), `log_decay` (batch, heads, steps, 1), and `write` and `read` are
    (batch, 1, steps, state).
    """
    steps = inputs.shape[2]
    inputs, log_decay, write, read = (
        torch.unflatten(pad(own, (0, 0, 0, -steps % CHUNK)), 2, (-1, CHUNK)) for own in (inputs, log_decay, write, read)
    )
    so_far = log_decay.cumsum(3)
    within = (read @ write.mT * _decays(so_far)) @ inputs
    whole = so_far[:, :, :, -1:]
    left = write.mT @ ((whole - so_far).exp() * inputs)  # (batch, heads, chunks, state, channels)
    after = (_decays(whole[:, :, :, 0].cumsum(2)) @ left.flatten(3)).view_as(left)
    before = pad(after, (0, 0, 0, 0, 1, -1))
    return (within + so_far.exp() * (read @ before)).flatten(2, 3)[:, :, :steps]


def _decays(so_far: Tensor) -> Tensor:
    """(..., n, 1) summed log decays -> (..., n, n): what is left in each row's step of each earlier column's."""
    return (so_far - so_far.mT).clamp(max=0).exp().tril()


class BidirectionalMamba(nn.Module):
    """Each direction has its own input and gate. The convolution and the state space are shared."""

    def __init__(self, width: int, level: int) -> None:
        super().__init__()
        self.enter, self.leave = nn.Conv1d(width, 4 * width, 1), nn.Conv1d(2 * width, width, 1)
        self.local = nn.Conv1d(width, width, KERNEL, groups=width)
        self.select = nn.Linear(width, 2 * STATE + HEADS, bias=False)
        self.pace = nn.Parameter(torch.logspace(-3, -1, HEADS).expm1().log()[:, None, None])
        self.log_rate = nn.Parameter(torch.linspace(1, 8, HEADS).log()[:, None, None])
        self.skip = nn.Parameter(torch.ones(width, 1))

    def forward(self, states: Tensor, values: Tensor) -> Tensor:
        onward, backward = self.enter(states).chunk(2, 1)
        inputs, gate = torch.cat([onward, backward.flip(2)]).chunk(2, 1)
        inputs = silu(self.local(pad(inputs, (KERNEL - 1, 0))))
        write, read, pace = self.select(inputs.mT)[:, None].split([STATE, STATE, HEADS], 3)
        pace = softplus(pace.transpose(1, 3) + self.pace)
        by_head = torch.unflatten(inputs, 1, (HEADS, -1)).mT
        scanned = selective_scan(by_head * pace, -pace * self.log_rate.exp(), write, read).mT.flatten(1, 2)
        onward, backward = ((scanned + self.skip * inputs) * silu(gate)).chunk(2)
        change: Tensor = self.leave(torch.cat([onward, backward.flip(2)], 1))
        return change


class ASMamba(ASFormer):
    def __init__(self, width: int, labels: int) -> None:
        super().__init__(width, labels, BidirectionalMamba)
