"""MS-TCN++ (Li et al.): dilated convolutions that predict, then stages that refine the prediction."""

from __future__ import annotations

import torch
from torch import Tensor, nn

LAYERS = 11
REFINEMENTS = 3
DROPOUT = 0.5


def dilated(width: int, level: int) -> nn.Conv1d:
    return nn.Conv1d(width, width, 3, padding=2**level, dilation=2**level)


class DualLayer(nn.Module):
    """Looks near and far at once: one dilation grows with depth as the other shrinks."""

    def __init__(self, width: int, level: int) -> None:
        super().__init__()
        self.near, self.far = dilated(width, level), dilated(width, LAYERS - 1 - level)
        self.fuse = nn.Sequential(nn.Conv1d(2 * width, width, 1), nn.ReLU(), nn.Dropout(DROPOUT))

    def forward(self, states: Tensor) -> Tensor:
        change: Tensor = self.fuse(torch.cat([self.near(states), self.far(states)], 1))
        return states + change


class RefiningLayer(nn.Module):
    def __init__(self, width: int, level: int) -> None:
        super().__init__()
        self.change = nn.Sequential(dilated(width, level), nn.ReLU(), nn.Conv1d(width, width, 1), nn.Dropout(DROPOUT))

    def forward(self, states: Tensor) -> Tensor:
        change: Tensor = self.change(states)
        return states + change


class MSTCN(nn.Module):
    def __init__(self, width: int, labels: int) -> None:
        super().__init__()
        self.predict = nn.Sequential(*(DualLayer(width, level) for level in range(LAYERS)), nn.Conv1d(width, labels, 1))
        self.refinements = nn.ModuleList(
            nn.Sequential(
                nn.Conv1d(labels, width, 1),
                *(RefiningLayer(width, level) for level in range(LAYERS - 1)),
                nn.Conv1d(width, labels, 1),
            )
            for _ in range(REFINEMENTS)
        )

    def forward(self, states: Tensor) -> Tensor:
        """(batch, width, steps) -> logits (stages, batch, labels, steps)"""
        stages = [self.predict(states)]
        for refine in self.refinements:
            stages.append(refine(stages[-1].softmax(1)))
        return torch.stack(stages)
