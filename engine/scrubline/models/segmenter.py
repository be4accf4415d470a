"""The model of one track on which one label follows another: phases, or steps."""

from __future__ import annotations

from dataclasses import dataclass
from enum import StrEnum

import numpy as np

from scrubline.models.algebra import Floats, Mask, linear, softmax, window_mean
from scrubline.models.frames import Features
from scrubline.models.instruments import presence

COMPONENTS = 96
"""Of appearance, and again of layout."""
MOVING_COMPONENTS = 48
NEIGHBOURS = ((-6, -2), (-1, -1), (1, 1), (2, 6))
"""The windows, in steps, that a probe of movement reads beside the frame itself."""
INSTRUMENT_WEIGHT = 20
BASE_WEIGHT = 10
"""How much louder than one standardised feature an instrument's presence speaks, and the base model's opinion."""

Weights = dict[str, Floats]


class Kind(StrEnum):
    PROBE = "probe"
    MS_TCN = "MS-TCN++"
    ASFORMER = "ASFormer"
    ASMAMBA = "ASMamba"


class View(StrEnum):
    LOOK = "look"
    """What is in one frame."""
    MOVEMENT = "movement"
    """Also where things are, how they move, and what the frames around hold."""


@dataclass(frozen=True)
class Recipe:
    kind: Kind = Kind.PROBE
    views: tuple[View, ...] = tuple(View)
    """A model is fitted on each, and their probabilities are averaged."""
    centred: bool = True
    """A case's own mean look is taken away: its patient, light and camera."""

    def __str__(self) -> str:
        views = f" of {' and '.join(self.views)}" if self.kind == Kind.PROBE else ""
        return f"{self.kind}{views}{'' if self.centred else ', not centred'}"

    def inputs(self, view: View, rows: Floats, in_view: Mask, trust: float = 1) -> Floats:
        """(steps, inputs) from a `Descriptor`'s finished rows."""
        looks, hints = np.hsplit(rows, [2 * COMPONENTS])
        if self.centred and in_view.any():
            looks = looks - trust * looks[in_view].mean(0)
        if view == View.LOOK:
            return np.hstack([looks[:, :COMPONENTS], hints])
        layout = looks[:, COMPONENTS : COMPONENTS + MOVING_COMPONENTS]
        motion = 2 * np.sqrt(np.abs(layout - window_mean(layout, -1, -1)))
        own = np.hstack([looks, motion - motion.mean(0), hints])
        if self.kind != Kind.PROBE:
            return own
        return np.hstack([own, *(window_mean(own, *window) for window in NEIGHBOURS)])


@dataclass(frozen=True)
class Scorer:
    """Gives each label's probability at each step."""

    recipe: Recipe
    weights: dict[View, Weights]
    centring_steps: int
    """A recording's own mean tells its look from its content once it is this long."""

    def probabilities(self, rows: Floats, in_view: Mask) -> Floats:
        trust = min(1, int(in_view.sum()) / self.centring_steps)
        logits = (self._logits(self.weights[v], self.recipe.inputs(v, rows, in_view, trust)) for v in self.recipe.views)
        return np.asarray(np.mean([softmax(own) for own in logits], 0))

    def _logits(self, weights: Weights, inputs: Floats) -> Floats:
        if self.recipe.kind == Kind.PROBE:
            return linear(weights["probe"], inputs)
        from scrubline.models.temporal.network import run_network

        return run_network(self.recipe.kind, weights, inputs)


@dataclass(frozen=True)
class Prior:
    """The labels' usual order and length."""

    first: Floats
    """(labels,) log-probability of a recording starting in each."""
    last: Floats
    transitions: Floats
    """(from, to) log-probabilities."""
    log_seconds_mean: Floats
    log_seconds_deviation: Floats


@dataclass(frozen=True)
class Decoding:
    prior: Prior
    confusion: Floats
    """(true, predicted) shares. Labels that the scorer confuses say little against each other, however sure it is."""
    evidence: float
    """Neighbouring frames say much the same: a label of the usual length counts as this many independent looks."""


@dataclass(frozen=True)
class Descriptor:
    """Brings a frame's features down to a few hundred numbers, so that a day of video fits in memory."""

    appearance: Floats
    """(2 * width + 1, COMPONENTS), on the pooled vector and the mean region."""
    channels: Floats
    """(width, channels), on each region."""
    layout: Floats
    """(regions * channels + 1, COMPONENTS)"""
    instrument: Floats | None = None
    """An instrument head, whose sightings are hints."""
    base: Segmenter | None = None
    """A model trained elsewhere, whose opinion is a hint. With it, a few cases improve on that model."""

    def describe(self, features: Features) -> Floats:
        regions = features.region_vectors()
        parts = [
            linear(self.appearance, np.hstack([features.pooled, regions.mean(1)])),
            linear(self.layout, np.tensordot(regions, self.channels, 1).reshape(len(regions), -1)),
        ]
        if self.instrument is not None:
            parts.append(INSTRUMENT_WEIGHT * presence(linear(self.instrument, regions)))
        if self.base:
            parts.append(self.base.descriptor.describe(features))
        return np.hstack(parts)

    def finish(self, rows: Floats, in_view: Mask, step_us: int) -> Floats:
        """Given a whole recording's rows, put the base model's opinion in the place of its inputs."""
        if not self.base:
            return rows
        own, theirs = np.hsplit(rows, [2 * COMPONENTS + (0 if self.instrument is None else self.instrument.shape[1])])
        opinion = np.log(self.base.probabilities(theirs, in_view, step_us) + 0.02)
        return np.hstack([own, BASE_WEIGHT * (opinion - opinion.mean(1, keepdims=True))])


@dataclass(frozen=True)
class Segmenter:
    labels: list[str]
    """An empty one stands for the stretches that people left without a label."""
    step_us: int
    descriptor: Descriptor
    scorer: Scorer
    decoding: Decoding
    calibration: Floats

    def probabilities(self, rows: Floats, in_view: Mask, step_us: int) -> Floats:
        """(steps, labels) from described rows. A grid finer than the model's is read as several of its own."""
        rows = self.descriptor.finish(rows, in_view, step_us)
        stride = max(1, self.step_us // step_us)
        probabilities = np.empty((len(rows), len(self.labels)), np.float32)
        for start in range(min(stride, len(rows))):
            probabilities[start::stride] = self.scorer.probabilities(rows[start::stride], in_view[start::stride])
        return probabilities
