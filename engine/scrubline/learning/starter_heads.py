"""Fitting each of the starter heads."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from itertools import pairwise

import numpy as np
import torch
from numpy.typing import NDArray
from sklearn.cluster import KMeans
from sklearn.decomposition import PCA
from sklearn.linear_model import LogisticRegression
from torch.nn.functional import binary_cross_entropy_with_logits, cross_entropy

from scrubline.analysis.decoding import PhasePrior
from scrubline.domain.intervals import SECOND, overlap
from scrubline.domain.spans import Entry, Track, spans_of
from scrubline.formats.case_file import CaseFile
from scrubline.learning.starter_data import Video
from scrubline.models.frames import REGION_GRID, REGION_SCALE
from scrubline.models.heads import TOP_REGIONS, Floats, Sightings, linear, phase_inputs, softmax, unit

PROTOTYPES = 32
INSTRUMENT_STEPS = 600
INSIDE_BOX = 0.4
"""A region is the instrument's if the box covers this much of it, relative to the region that it covers most."""
COMPONENTS = 96
PHASE_C = 0.002
LEAST_TRIPLET_SECONDS = 20
TRIPLET_DECAY = 0.1


def fit_prototypes(videos: Sequence[Video]) -> Floats:
    """From the frames that show an instrument, which are surely inside the body."""
    pooled = np.vstack([video.features.pooled[[n for n, own in video.boxes.items() if own]] for video in videos])
    return unit(KMeans(PROTOTYPES, n_init=1, random_state=0).fit(unit(pooled.astype(np.float32))).cluster_centers_)


def fit_instruments(videos: Sequence[Video], instruments: Sequence[str]) -> Floats:
    """One linear classifier for all regions, taught by the boxes and by presence in the whole frame."""
    regions = torch.from_numpy(np.concatenate([video.features.regions[list(video.boxes)] for video in videos]))
    covered = torch.from_numpy(np.concatenate([_coverage(video, instruments) for video in videos]))
    sample = regions[::7].float() / REGION_SCALE
    mean, deviation = sample.mean((0, 1)), sample.std((0, 1))
    present = (covered.amax(1) > 0).float()
    kinds = torch.hstack([present, (present.sum(1, keepdim=True) == 0).float()])
    chances = (kinds / kinds.sum(0).clamp(min=1)).sum(1) + 3 / len(
        kinds
    )  # Rare instruments, and none, come more often.

    torch.manual_seed(0)
    head = torch.nn.Linear(len(mean), len(instruments))
    torch.nn.init.constant_(head.bias, -4)
    optimiser = torch.optim.AdamW([head.weight], weight_decay=0.05)
    optimiser.add_param_group({"params": head.bias, "weight_decay": 0})
    for step in range(INSTRUMENT_STEPS):
        for group in optimiser.param_groups:
            group["lr"] = 3e-3 * (1 - step / INSTRUMENT_STEPS)
        rows = torch.multinomial(chances, 32, replacement=True)
        heat = head((regions[rows].float() / REGION_SCALE - mean) / deviation)
        inside = covered[rows] > INSIDE_BOX
        by_region = binary_cross_entropy_with_logits(heat, inside.float(), (inside | (covered[rows] == 0)).float())
        by_frame = binary_cross_entropy_with_logits(heat.topk(TOP_REGIONS, 1).values.mean(1), present[rows])
        optimiser.zero_grad()
        (8 * by_region + by_frame).backward()  # type: ignore[no-untyped-call]
        optimiser.step()
    return _unstandardised(head.weight.detach().numpy().T, head.bias.detach().numpy(), mean.numpy(), deviation.numpy())


def fit_phases(seen: Sequence[Sightings], truths: Sequence[NDArray[np.intp]]) -> tuple[Floats, Floats, Floats]:
    """The plain head, the centred head, and the centred head's confusion on each video when that is left out."""
    appearance = np.vstack([own.appearance for own in seen])
    mean, deviation = appearance.mean(0), appearance.std(0) * 2**0.5
    basis = PCA(COMPONENTS, random_state=0).fit((appearance - mean) / deviation).components_.T / deviation[:, None]
    reduced = [own.appearance @ basis for own in seen]

    def fit(numbers: Sequence[int], centred: bool) -> Floats:
        centres = [reduced[n].mean(0) if centred else mean @ basis for n in numbers]
        inputs = [phase_inputs(reduced[n] - c, seen[n].presence) for n, c in zip(numbers, centres, strict=True)]
        labels = np.concatenate([truths[n] for n in numbers])
        # Every phase weighs the same, and a video's long phase counts for less than its length.
        weights = np.concatenate([np.bincount(truths[n])[truths[n]] ** -0.5 for n in numbers])
        weights /= np.bincount(labels, weights)[labels]
        probe = LogisticRegression(C=PHASE_C, max_iter=500).fit(np.vstack(inputs), labels, weights / weights.mean())
        looks = basis @ probe.coef_.T[:COMPONENTS]
        return np.vstack([looks, probe.coef_.T[COMPONENTS:], probe.intercept_ - (0 if centred else mean @ looks)])

    everyone = range(len(seen))
    plain = fit(everyone, centred=False)
    confusion = np.zeros((plain.shape[1],) * 2)
    for left_out, (own, truth) in enumerate(zip(seen, truths, strict=True)):
        head = fit([n for n in everyone if n != left_out], centred=True)
        predicted = softmax(linear(head, phase_inputs(own.appearance - own.appearance.mean(0), own.presence)))
        np.add.at(confusion, truth, predicted * np.bincount(truth)[truth, None] ** -0.5)
    return plain, fit(everyone, centred=True), confusion / confusion.sum(1, keepdims=True)


def fit_phase_prior(timelines: Sequence[CaseFile], phases: Sequence[str]) -> PhasePrior:
    """Nothing is impossible: a recording may start or stop anywhere, and any phase may follow any other."""
    first, last = np.ones(len(phases)), np.ones(len(phases))
    transitions = np.where(np.eye(len(phases)), 1e-30, 0.05)
    log_seconds: list[list[float]] = [[] for _ in phases]
    for timeline in timelines:
        spans = spans_of(timeline.layers, Track.PHASES)
        order = [phases.index(span.entry.label) for span in spans]
        first[order[0]] += 1
        last[order[-1]] += 1
        for before, after in pairwise(order):
            transitions[before, after] += 1
        for phase, span in zip(order, spans, strict=True):
            log_seconds[phase].append(np.log((span.end_us - span.start_us) / SECOND))
    return PhasePrior(
        *(np.log(counts / counts.sum(-1, keepdims=True)) for counts in (first, last, transitions)),
        *(np.array([measure(own) for own in log_seconds]) for measure in (np.mean, np.std)),
    )


def fit_triplet_prior(
    timelines: Sequence[CaseFile], videos: Sequence[Video], phases: Sequence[str]
) -> tuple[list[Entry], Floats]:
    """The triplets that are seen enough to be named, and how likely each is given its instrument and the phase."""
    seconds: Counter[tuple[int, Entry]] = Counter()
    for timeline in timelines:
        for phase in spans_of(timeline.layers, Track.PHASES):
            for action in spans_of(timeline.layers, Track.ACTIONS):
                seconds[phases.index(phase.entry.label), action.entry] += overlap(phase.range, action.range) // SECOND
    for video in videos:
        assert video.phases is not None
        seconds.update((int(video.phases[frame]), entry) for frame, own in video.triplets.items() for entry in own)

    entries = sorted({entry for _, entry in seconds})
    counts = np.array([[seconds[phase, entry] for entry in entries] for phase in range(len(phases))], float)
    common = counts.sum(0) >= LEAST_TRIPLET_SECONDS
    entries, counts = [entry for entry, kept in zip(entries, common, strict=True) if kept], counts[:, common]
    same = np.array([[a.subject == b.subject for a in entries] for b in entries])
    counts += 10 * counts.sum(0) / (counts.sum(0) @ same)  # A little of what the instrument does in any phase.
    return entries, np.log(counts / (counts @ same))


def fit_triplets(
    videos: Sequence[Video], seen: Sequence[Sightings], instruments: Sequence[str], entries: list[Entry], prior: Floats
) -> Floats:
    """What the regions around an instrument add to the prior. Triplets share weights by action and by target."""
    rows = [
        (own.close_ups[frame, instruments.index(entry.subject)], video.phases[frame], entries.index(entry))
        for video, own in zip(videos, seen, strict=True)
        for frame, triplets in video.triplets.items()
        for entry in triplets
        if entry in entries and video.phases is not None
    ]
    close_ups, phases, truths = (np.array(column) for column in zip(*rows, strict=True))
    subjects = np.array([entry.subject for entry in entries])
    offsets = torch.tensor(np.where(subjects[truths, None] == subjects, prior[phases], -1e4), dtype=torch.float32)
    parts = [(entry.action, "") for entry in entries] + [("", entry.object) for entry in entries]
    sharing = torch.tensor([[part in ((e.action, ""), ("", e.object)) for e in entries] for part in sorted(set(parts))])

    mean, deviation = close_ups.mean(0), close_ups.std(0)
    inputs = torch.from_numpy((close_ups - mean) / deviation)
    weights = torch.zeros(len(mean), len(sharing), requires_grad=True)
    optimiser = torch.optim.LBFGS([weights], max_iter=60, line_search_fn="strong_wolfe")

    def loss() -> torch.Tensor:
        optimiser.zero_grad()
        logits = inputs @ weights @ sharing.float() + offsets
        total = cross_entropy(logits, torch.from_numpy(truths)) + TRIPLET_DECAY * weights.square().sum()
        total.backward()  # type: ignore[no-untyped-call]
        return total

    optimiser.step(loss)  # type: ignore[no-untyped-call]
    return _unstandardised((weights.detach() @ sharing.float()).numpy(), np.zeros(len(entries)), mean, deviation)


def _coverage(video: Video, instruments: Sequence[str]) -> NDArray[np.float32]:
    """(boxed frames, regions, instruments): how much of each region an instrument's box covers."""
    x0, y0, x1, y1 = video.picture
    xs, ys = np.linspace(x0, x1, REGION_GRID + 1), np.linspace(y0, y1, REGION_GRID + 1)
    covered = np.zeros((len(video.boxes), REGION_GRID**2, len(instruments)), np.float32)
    for frame, boxes in zip(covered, video.boxes.values(), strict=True):
        for name, box in boxes:
            if name in instruments:
                area = np.outer(np.diff(ys.clip(box[1], box[3])), np.diff(xs.clip(box[0], box[2]))).ravel()
                column = instruments.index(name)
                frame[:, column] = np.maximum(frame[:, column], area / max(area.max(), 1e-9))
    return covered


def _unstandardised(weights: Floats, bias: Floats, mean: Floats, deviation: Floats) -> Floats:
    scaled = weights / deviation[:, None]
    return np.vstack([scaled, bias - mean @ scaled]).astype(np.float32)
