"""Fitting the box head, in the manner of CenterNet: the regions near a box's centre say so, and each draws the box."""

from __future__ import annotations

import random
from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.functional import binary_cross_entropy_with_logits, dropout, dropout2d

from scrubline.jobs.progress import ignore_progress
from scrubline.learning.action_heads import region_spread
from scrubline.learning.box_metrics import Labelled
from scrubline.learning.loop import device, train
from scrubline.models.algebra import Floats, unstandardised
from scrubline.models.boxes import CENTRES, USUAL_SIZE, BoxHead
from scrubline.models.frames import REGION_GRID, REGION_SCALE, Features

CHANNELS = 96
CONVOLUTIONS = 3
BATCH = 32
LEARNING_RATE = 3e-3
DROPOUT = 0.2
NEAR = 0.15
"""A region learns to draw a box if its nearness to the centre is at least this."""


class BoxNetwork(nn.Module):
    """`BoxHead`, for training. All instruments share one drawing of the box, and each learns what to add to it."""

    def __init__(self, width: int, instruments: int) -> None:
        super().__init__()
        self.projection = nn.Linear(width, CHANNELS)
        self.places = nn.Parameter(torch.zeros(REGION_GRID**2, CHANNELS))
        self.convolutions = nn.ModuleList(nn.Conv2d(CHANNELS, CHANNELS, 3, padding=1) for _ in range(CONVOLUTIONS))
        self.shared = nn.Parameter(torch.zeros(CHANNELS + 1, 1, 5))
        self.own = nn.Parameter(torch.zeros(CHANNELS + 1, instruments, 5))
        self.shared.data[-1, 0, 0] = -4

    def answers(self) -> Tensor:
        return (self.shared + self.own).flatten(1)

    def forward(self, regions: Tensor) -> Tensor:
        """Standardised (frames, regions, width) -> (frames, regions, instruments, 5)"""
        hidden = self.projection(regions)
        hidden = hidden + self.places.to(hidden.dtype)
        grid = hidden.unflatten(1, (REGION_GRID, REGION_GRID)).permute(0, 3, 1, 2)
        for convolution in self.convolutions:
            grid = grid + convolution(dropout2d(grid.relu(), DROPOUT / 2, self.training))
        answers = self.answers()
        flat: Tensor = (grid.relu().flatten(2).mT @ answers[:-1]).float() + answers[-1]
        return flat.reshape(*regions.shape[:2], -1, 5)

    def head(self, instruments: list[str], mean: Floats, deviation: Floats) -> BoxHead:
        def array(tensor: Tensor) -> Floats:
            return tensor.detach().cpu().numpy()

        weight, bias = map(array, self.projection.parameters())
        kernels = (map(array, convolution.parameters()) for convolution in self.convolutions)
        convolutions: list[Floats] = [np.vstack([kernel.reshape(CHANNELS, -1).T, own]) for kernel, own in kernels]
        projection = unstandardised(weight.T, bias, mean, deviation)
        return BoxHead(instruments, projection, array(self.places), convolutions, array(self.answers()))


def fit_boxes(features: Features, labelled: Sequence[Labelled], instruments: list[str], steps: int) -> BoxHead:
    """`labelled` has every box of each frame. Those of other things than `instruments` are passed over."""
    mean, deviation = region_spread(features)
    targets = np.array([_targets(frame, instruments) for frame in labelled])
    regions, truths, centre, scale = (
        torch.as_tensor(own, device=device()) for own in (features.regions, targets, mean, deviation)
    )
    torch.manual_seed(0)
    network = BoxNetwork(len(mean), len(instruments)).to(device())

    def loss_at(step: int, rng: random.Random) -> Tensor:
        rows = rng.choices(range(len(labelled)), k=BATCH)
        kept = dropout(1 / scale.expand(BATCH, 1, -1), DROPOUT)
        inputs, truth = torch.addcmul(-centre * kept, regions[rows].float(), kept / REGION_SCALE), truths[rows]
        return _loss(network(inputs), truth)

    train(network, loss_at, steps, LEARNING_RATE, None, ignore_progress)
    return network.head(instruments, mean, deviation)


def _targets(frame: Labelled, instruments: list[str]) -> Floats:
    """(regions, instruments, 5): how near the region is to the centre of the nearest such box, and that box."""
    targets = np.zeros((REGION_GRID**2, len(instruments), 5), np.float32)
    for name, box in frame:
        low, high = np.clip(box, 0, 1).reshape(2, 2)
        if name in instruments and (low < high).all():
            distance = (((CENTRES - (low + high) / 2) / np.maximum((high - low) / 4, 0.5 / REGION_GRID)) ** 2).sum(1)
            nearness, own = np.exp((distance.min() - distance) / 2), targets[:, instruments.index(name)]
            nearer = nearness > own[:, 0]
            own[nearer, 0], own[nearer, 1:] = nearness[nearer], [*low, *high]
    return targets


def _loss(answers: Tensor, truth: Tensor) -> Tensor:
    nearness = truth[..., 0]
    near = nearness >= NEAR
    drawn, true = answers[near][:, 1:], truth[near][:, 1:]
    centres = torch.as_tensor(CENTRES, device=drawn.device)[near.nonzero()[:, 1]] + drawn[:, :2] / REGION_GRID
    sizes = USUAL_SIZE * drawn[:, 2:].exp()
    low, high = centres - sizes / 2, centres + sizes / 2
    shared = (high.minimum(true[:, 2:]) - low.maximum(true[:, :2])).clamp(0).prod(1)
    union = sizes.prod(1) + (true[:, 2:] - true[:, :2]).prod(1) - shared
    hull = (high.maximum(true[:, 2:]) - low.minimum(true[:, :2])).prod(1)
    generalised_iou = shared / union - (hull - union) / hull
    placing = binary_cross_entropy_with_logits(answers[..., 0], nearness, reduction="sum")
    return (placing + 4 * ((1 - generalised_iou) * nearness[near]).sum()) / nearness.sum().clamp(1)
