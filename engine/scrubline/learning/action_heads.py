"""Fitting the heads for instruments and actions, from boxes where there are any and else from presence alone."""

from __future__ import annotations

import random
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import binary_cross_entropy_with_logits, cross_entropy

from scrubline.analysis.actions import PRESENT
from scrubline.domain.intervals import SECOND
from scrubline.domain.spans import Entry, Span, Track
from scrubline.jobs.progress import ignore_progress
from scrubline.learning.loop import device, precision, tensor, train
from scrubline.learning.segmenter_parts import fit_calibration
from scrubline.media.picture import Box
from scrubline.models.algebra import Floats, Labels, linear, unstandardised
from scrubline.models.frames import REGION_GRID, REGION_SCALE, Features
from scrubline.models.instruments import ANY_PHASE, STAGES, TOP_REGIONS, ActionHeads, close_ups, contexts, presence

INSIDE_BOX = 0.4
"""A region is the instrument's if the box covers this much of it, relative to the region that it covers most."""
TRIPLET_DECAY = 0.3
BASE_SECONDS = 30
"""A base model's prior counts as this much of each instrument in each stage of a phase."""
ABSENT = -4.0


@dataclass(frozen=True)
class Frame:
    """What is known of one frame."""

    entries: Sequence[Entry] = ()
    boxes: Sequence[tuple[str, Box]] = ()
    """Instruments and where they are, in fractions of the encoded picture."""
    is_complete: bool = True
    """An instrument that is not named is not there."""
    context: int = ANY_PHASE

    @property
    def instruments(self) -> set[str]:
        return {entry.subject for entry in self.entries} | {name for name, _ in self.boxes}


@dataclass(frozen=True)
class ActionExample:
    key: str
    features: Features
    frames: Sequence[Frame]


@dataclass(frozen=True)
class Sighting:
    frame: int
    entry: Entry
    score: float


def count_seconds(spans: Sequence[Span], phases: Sequence[str]) -> Counter[tuple[int, Entry]]:
    """How long each action of one case lasts in each context."""
    stretches = [(span.range, span.entry.label) for span in spans if span.track == Track.PHASES]
    context = contexts(stretches, phases, np.arange(0, max((span.end_us for span in spans), default=0), SECOND))
    return Counter(
        (row, span.entry)
        for span in spans
        if span.track == Track.ACTIONS
        for row in context[span.start_us // SECOND : -(-span.end_us // SECOND)].tolist()
    )


def blank_heads(entries: Sequence[Entry], phases: Sequence[str], width: int, base: ActionHeads | None) -> ActionHeads:
    """Heads that know what `base` does, and nothing more. Their prior holds counts."""
    entries = sorted({*entries, *(base.entries if base else ())})
    instruments = len({entry.subject for entry in entries})
    shapes = (width + 1, instruments), (width + 1, len(entries)), (len(phases) * STAGES + 1, len(entries))
    instrument, triplet, counts = (np.zeros(shape, np.float32) for shape in shapes)
    instrument[-1] = ABSENT
    boxes = base.boxes if base else None
    heads = ActionHeads(entries, list(phases), instrument, triplet, counts, np.array([1.0, 0.0]), boxes)
    if base:
        columns = [entries.index(entry) for entry in base.entries]
        instrument[:, [heads.instruments.index(name) for name in base.instruments]] = base.instrument
        triplet[:, columns] = base.triplet
        for row in range(len(counts) - 1):
            phase, stage = phases[row // STAGES], row % STAGES
            theirs = base.phases.index(phase) * STAGES + stage if phase in base.phases else ANY_PHASE
            counts[row, columns] = BASE_SECONDS * np.exp(base.prior[theirs])
        counts[ANY_PHASE, columns] = BASE_SECONDS * np.exp(base.prior[ANY_PHASE])
    return heads


def fit_actions(
    blank: ActionHeads, examples: Sequence[ActionExample], seconds: Counter[tuple[int, Entry]], steps: int
) -> ActionHeads:
    """What is learned is added to `blank`, and decays towards it."""
    features = Features.join([example.features for example in examples])
    frames = [frame for example in examples for frame in example.frames]
    heads = replace(blank, instrument=_fit_instruments(blank, features, frames, steps), prior=_prior(blank, seconds))
    return replace(heads, triplet=_fit_triplets(heads, features, frames))


def sightings(heads: ActionHeads, example: ActionExample) -> list[Sighting]:
    """What the heads make of each frame on its own."""
    heat, logits = heads.look(example.features.region_vectors())
    there, doing = presence(heat), heads.doing(logits, np.array([frame.context for frame in example.frames]))
    return [
        Sighting(frame, heads.entries[doing[frame, one].argmax()], float(there[frame, one] * doing[frame, one].max()))
        for frame, one in np.argwhere(there >= PRESENT).tolist()
    ]


def with_calibration(heads: ActionHeads, held_out: Sequence[tuple[Sequence[Sighting], ActionExample]]) -> ActionHeads:
    pairs = [(one, example.frames[one.frame]) for own, example in held_out for one in own]
    scores = np.array([one.score for one, frame in pairs if frame.is_complete])
    right = np.array([one.entry in frame.entries for one, frame in pairs if frame.is_complete], bool)
    return replace(heads, calibration=fit_calibration(scores, right, len(scores) / 10))


def region_spread(features: Features) -> tuple[Floats, Floats]:
    """The mean and deviation of each channel, from a few hundred frames."""
    sample = features[:: len(features) // 300 + 1].region_vectors()
    return sample.mean((0, 1)), sample.std((0, 1)) + 1e-3


def _prior(heads: ActionHeads, seconds: Counter[tuple[int, Entry]]) -> Floats:
    counts = heads.prior + 1e-3
    for (row, entry), count in seconds.items():
        if entry in heads.entries:
            counts[row, heads.entries.index(entry)] += count
    same = heads.own.T @ heads.own
    counts[ANY_PHASE] = counts.sum(0)
    # Each stage gets a little of what the instrument does in the whole phase, and each phase of what it does in any.
    by_stage = counts[:-1].reshape(-1, STAGES, len(same))
    by_phase = by_stage.sum(1, keepdims=True) + 10 * counts[ANY_PHASE] / (counts[ANY_PHASE] @ same)
    by_stage += 20 * by_phase / (by_phase @ same)
    return np.asarray(np.log(counts / (counts @ same)))


def _fit_instruments(blank: ActionHeads, features: Features, frames: Sequence[Frame], steps: int) -> Floats:
    """One linear classifier for all regions, taught by the boxes and by presence in the whole frame."""
    names = blank.instruments
    mean, deviation = region_spread(features)
    there = np.array([[name in frame.instruments for name in names] for frame in frames])
    known = there | np.array([frame.is_complete for frame in frames])[:, None]
    covered = np.array([_coverage(frame, names) for frame in frames])
    inside = covered > INSIDE_BOX
    placed = inside | (covered == 0) & ((known & ~there) | covered.any(1))[:, None] & inside.any((0, 1))
    kinds = np.column_stack([there, ~there.any(1)])
    chances = (kinds / kinds.sum(0).clip(1)).sum(1) + 3 / len(kinds)  # Rare instruments, and none, come more often.
    shares, boxed, floats = chances.cumsum().tolist(), inside.any(), partial(tensor, dtype=torch.float32)

    head = torch.nn.Linear(len(mean), len(names)).to(device())
    for parameter in head.parameters():
        torch.nn.init.zeros_(parameter)
    start, centre, scale = floats(blank.instrument), floats(mean), floats(deviation)

    def loss_at(step: int, rng: random.Random) -> Tensor:
        rows = rng.choices(range(len(frames)), cum_weights=shares, k=32)
        regions = floats(features.regions[rows]).div_(REGION_SCALE)
        with precision(fast=False):
            weights = head.weight.T / scale[:, None]
            heat = regions @ (start[:-1] + weights) + start[-1] + head.bias - centre @ weights
        by_region = binary_cross_entropy_with_logits(heat, floats(inside[rows]), floats(placed[rows]))
        # Without boxes it is not known at first which regions matter, so all of them count, then ever fewer.
        wide = 0 if boxed else round(REGION_GRID**2 * max(0, 1 - 2 * step / steps) ** 2)
        best = heat.topk(max(TOP_REGIONS, wide), 1).values.mean(1)
        return 8 * by_region + binary_cross_entropy_with_logits(best, floats(there[rows]), floats(known[rows]))

    train(head, loss_at, steps, 3e-3, None, ignore_progress)
    weight, bias = (parameter.detach().cpu().numpy() for parameter in head.parameters())
    return blank.instrument + unstandardised(weight.T, bias, mean, deviation)


def _fit_triplets(heads: ActionHeads, features: Features, frames: Sequence[Frame]) -> Floats:
    """What the regions around an instrument add to the prior. Triplets share weights by action and by target."""
    entries, subjects = heads.entries, heads.own.argmax(0)
    named = [(row, entries.index(one)) for row, frame in enumerate(frames) for one in frame.entries if one in entries]
    if not named:
        return heads.triplet
    rows, truths = np.array(named).T
    views = np.array([_close_up(heads, features[row : row + 1], subjects[truth]) for row, truth in named])
    context: Labels = np.array([frames[row].context for row in rows])
    known = np.where(heads.own[subjects[truths]], heads.prior[context] + linear(heads.triplet, views), -1e4)
    parts = sorted({(entry.action, "") for entry in entries} | {("", entry.object) for entry in entries})
    sharing = torch.tensor([[part in ((e.action, ""), ("", e.object)) for e in entries] for part in parts]).float()

    mean, deviation = views.mean(0), views.std(0) + 1e-3
    inputs, offsets = (torch.tensor(own, dtype=torch.float32) for own in ((views - mean) / deviation, known))
    weights = torch.zeros(len(mean), len(sharing), requires_grad=True)
    optimiser = torch.optim.LBFGS([weights], max_iter=40, line_search_fn="strong_wolfe")

    def loss() -> Tensor:
        optimiser.zero_grad()
        total = cross_entropy(inputs @ weights @ sharing + offsets, torch.from_numpy(truths))
        total = total + TRIPLET_DECAY * weights.square().sum()
        total.backward()  # type: ignore[no-untyped-call]
        return total

    optimiser.step(loss)  # type: ignore[no-untyped-call]
    return heads.triplet + unstandardised((weights.detach() @ sharing).numpy(), 0, mean, deviation)


def _close_up(heads: ActionHeads, frame: Features, instrument: int) -> Floats:
    regions = frame.region_vectors()
    return np.asarray(close_ups(linear(heads.instrument, regions), regions)[0, instrument])


def _coverage(frame: Frame, instruments: Sequence[str]) -> Floats:
    """(regions, instruments): how much of each region an instrument's box covers."""
    edges = np.linspace(0, 1, REGION_GRID + 1)
    covered = np.zeros((REGION_GRID**2, len(instruments)), np.float32)
    for name, box in frame.boxes:
        if name in instruments:
            area = np.outer(np.diff(edges.clip(box[1], box[3])), np.diff(edges.clip(box[0], box[2]))).ravel()
            column = instruments.index(name)
            covered[:, column] = np.maximum(covered[:, column], area / max(area.max(), 1e-9))
    return covered
