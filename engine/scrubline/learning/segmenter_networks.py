"""Training a temporal network, as in "Watch and Learn", appendix A.1, for as many steps as there is time for."""

from __future__ import annotations

import random
import time
from collections.abc import Sequence

import torch
from torch import Tensor
from torch.nn.functional import cross_entropy, one_hot

from scrubline.jobs.progress import Report, ignore_progress
from scrubline.learning.examples import UNKNOWN, Example
from scrubline.learning.loop import device, precision, tensor, train
from scrubline.models.segmenter import Kind, Recipe, View, Weights
from scrubline.models.temporal.network import TemporalNetwork

EPOCHS = 150
LEARNING_RATE = 1e-3
LONGEST_STEPS = 2048
TIMED_STEPS = 4


def fit_network(
    recipe: Recipe, view: View, examples: Sequence[Example], labels: int, steps: int, report: Report = ignore_progress
) -> Weights:
    """A batch is one recording, and every other time only a part of it, so that late starts are no surprise."""
    torch.manual_seed(0)
    inputs = [tensor(recipe.inputs(view, one.rows, one.in_view), torch.float32) for one in examples]
    truths = [tensor(one.labels) for one in examples]
    network = TemporalNetwork(recipe.kind, inputs[0].shape[1], labels).to(device())

    def loss_at(step: int, rng: random.Random) -> Tensor:
        number = rng.randrange(len(examples))
        whole = len(truths[number])
        length = min(LONGEST_STEPS, rng.randint(whole // 3 + 1, whole) if step % 2 else whole)
        start = rng.randint(0, whole - length)
        with precision(fast=False):  # Layers this narrow gain nothing from half precision.
            logits = network(inputs[number][start : start + length])
            return _loss(logits, truths[number][start : start + length], dice=recipe.kind != Kind.MS_TCN)

    train(network, loss_at, steps, LEARNING_RATE, None, report)
    return {name: weight.cpu().numpy() for name, weight in network.state_dict().items()}


def seconds_per_step(recipe: Recipe, examples: Sequence[Example], labels: int) -> float:
    fit_network(recipe, View.MOVEMENT, examples, labels, 1)  # The first step pays for setting up.
    started = time.monotonic()
    fit_network(recipe, View.MOVEMENT, examples, labels, TIMED_STEPS)
    return (time.monotonic() - started) / TIMED_STEPS


def _loss(logits: Tensor, truth: Tensor, *, dice: bool) -> Tensor:
    """`logits` is (stages, steps, labels). Every stage is taught, on the steps whose label is known."""
    known = truth != UNKNOWN
    summed = cross_entropy(logits.mT, truth.expand(len(logits), -1), ignore_index=UNKNOWN, reduction="sum")
    loss = summed / len(logits) / known.sum().clamp(min=1)
    if not dice:
        return loss
    said, true = (own * known[:, None] for own in (logits.softmax(2), one_hot(truth.clamp(min=0), logits.shape[2])))
    return loss + 1 - ((2 * (said * true).sum(1) + 1) / (said.sum(1) + true.sum(0) + 1)).mean()
