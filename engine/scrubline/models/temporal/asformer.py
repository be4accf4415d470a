"""ASFormer (Yi et al.): an encoder and decoders of dilated convolution and attention in ever wider windows."""

from __future__ import annotations

import math
from collections.abc import Callable

import torch
from torch import Tensor, nn
from torch.nn.functional import group_norm, pad, scaled_dot_product_attention

from scrubline.models.temporal.mstcn import dilated

LAYERS = 9
DECODERS = 3
DROPOUT = 0.3

Mixer = Callable[[int, int], nn.Module]
"""From width and level, a module that maps states and values, both (batch, width, steps), to a change of state."""


class WindowAttention(nn.Module):
    """Each block of 2 ** level steps attends to itself and to half a block on either side."""

    def __init__(self, width: int, level: int) -> None:
        super().__init__()
        self.block = 2**level
        self.query, self.key, self.value = (nn.Conv1d(width, width // 2, 1) for _ in range(3))
        self.out = nn.Sequential(nn.ReLU(), nn.Conv1d(width // 2, width, 1))

    def forward(self, states: Tensor, values: Tensor) -> Tensor:
        steps, margin = states.shape[-1], self.block // 2
        spare = -steps % self.block

        def windows(sequence: Tensor, margin: int) -> Tensor:
            """(batch, channels, steps) -> (batch, blocks, block + 2 * margin, channels)"""
            padded = pad(sequence, (margin, margin + spare))
            return padded.unfold(2, self.block + 2 * margin, self.block).permute(0, 2, 3, 1)

        real = windows(states.new_ones(1, 1, steps), margin).transpose(2, 3) > 0
        attended = scaled_dot_product_attention(
            windows(self.query(states), 0), windows(self.key(states), margin), windows(self.value(values), margin), real
        )
        change: Tensor = self.out(attended.flatten(1, 2).transpose(1, 2)[..., :steps])
        return change


class Block(nn.Module):
    def __init__(self, width: int, level: int, mixer: Mixer, weight: float) -> None:
        super().__init__()
        self.feed, self.mix, self.weight = dilated(width, level), mixer(width, level), weight
        self.out = nn.Sequential(nn.Conv1d(width, width, 1), nn.Dropout(DROPOUT))

    def forward(self, states: Tensor, earlier: Tensor | None) -> Tensor:
        """A decoder's attention takes its values from the `earlier` stage."""
        fed = self.feed(states).relu()
        normed = group_norm(fed, fed.shape[1])  # Instance normalisation.
        change: Tensor = self.out(fed + self.weight * self.mix(normed, normed if earlier is None else earlier))
        return states + change


class Stage(nn.Module):
    def __init__(self, inputs: int, width: int, labels: int, mixer: Mixer, weight: float) -> None:
        super().__init__()
        self.enter, self.leave = nn.Conv1d(inputs, width, 1), nn.Conv1d(width, labels, 1)
        self.blocks = nn.ModuleList(Block(width, level, mixer, weight) for level in range(LAYERS))

    def forward(self, inputs: Tensor, earlier: Tensor | None) -> tuple[Tensor, Tensor]:
        states = self.enter(inputs)
        for block in self.blocks:
            states = block(states, earlier)
        return self.leave(states), states


class ASFormer(nn.Module):
    def __init__(self, width: int, labels: int, encoder_mixer: Mixer = WindowAttention) -> None:
        super().__init__()
        self.encoder = Stage(width, width, labels, encoder_mixer, 1)
        # Each decoder leans less on the stage before it, so that errors do not pile up.
        self.decoders = nn.ModuleList(
            Stage(labels, width, labels, WindowAttention, math.exp(-3 * number)) for number in range(DECODERS)
        )

    def forward(self, inputs: Tensor) -> Tensor:
        """(batch, width, steps) -> logits (stages, batch, labels, steps)"""
        logits, states = self.encoder(inputs, None)
        stages = [logits]
        for decoder in self.decoders:
            logits, states = decoder(logits.softmax(1), states)
            stages.append(logits)
        return torch.stack(stages)
