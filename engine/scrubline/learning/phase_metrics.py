"""How well predicted phases match the truth: the measures of "Watch and Learn", section 3.3, in per cent."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from rapidfuzz.distance import Levenshtein

from scrubline.domain.intervals import Range, overlap, runs
from scrubline.models.algebra import Floats, Labels, Mask

Pair = tuple[Labels, Labels]
"""One video's true and predicted phase numbers, a frame a second. Phases are numbered in their usual order."""

OVERLAPS = (0.1, 0.25, 0.5)
RELAXED_FRAMES = 10


@dataclass(frozen=True)
class Spread:
    mean: float
    deviation: float

    @staticmethod
    def of(fractions: Sequence[float] | Floats) -> Spread:
        return Spread(100 * float(np.mean(fractions)), 100 * float(np.std(fractions, ddof=len(fractions) > 1)))

    def __str__(self) -> str:
        return f"{self.mean:.2f} ± {self.deviation:.2f}"


@dataclass(frozen=True)
class Strict:
    """Spreads are over videos, each of which averages the phases that it truly has."""

    accuracy: Spread
    precision: Spread
    recall: Spread
    jaccard: Spread
    f1: Spread
    micro_accuracy: float
    edit: float
    overlap_f1: tuple[float, ...]
    """At each of `OVERLAPS`."""


@dataclass(frozen=True)
class Relaxed:
    """Accuracy is spread over videos. The others average each phase over the videos, and are spread over phases."""

    accuracy: Spread
    precision: Spread
    recall: Spread
    jaccard: Spread


def strict(videos: Sequence[Pair]) -> Strict:
    segments = [(_segments(truth), _segments(predicted)) for truth, predicted in videos]
    orders = [[[phase for _, phase in own] for own in pair] for pair in segments]
    precision, recall, jaccard, f1 = (Spread.of(own) for own in np.array([_by_phase(*pair) for pair in videos]).T)
    segment_count = sum(len(own) for pair in segments for own in pair)
    return Strict(
        Spread.of([np.mean(truth == predicted) for truth, predicted in videos]),
        precision,
        recall,
        jaccard,
        f1,
        micro_accuracy=100 * float(np.concatenate([truth == predicted for truth, predicted in videos]).mean()),
        edit=100 * float(np.mean([Levenshtein.normalized_similarity(*pair) for pair in orders])),
        overlap_f1=tuple(200 * sum(_found(*pair, least) for pair in segments) / segment_count for least in OVERLAPS),
    )


def relaxed(videos: Sequence[Pair], phases: int) -> Relaxed:
    """As the script behind the published Cholec80 figures (TMRNet's) computes them, with its two quirks.

    It leaves out each video's first frame, and forgives an early change of phase at the start of the phase, in
    the place that the frame has among the phase's last ten.
    """
    accuracies = []
    scores = np.full((len(videos), phases, 3), np.nan)
    for own, (truth, predicted) in zip(scores, ((truth[1:], guess[1:]) for truth, guess in videos), strict=True):
        right = truth == predicted
        for (start, end), phase in _segments(truth):
            # The last four phases often swap places, so a neighbour two away is forgiven too.
            behind, ahead = 1 + (phase >= phases - 2), 1 + (phase >= phases - 4)
            errors = predicted[start:end] - phase
            first, last = errors[:RELAXED_FRAMES], errors[-RELAXED_FRAMES:]
            right[start : start + len(first)] |= (-behind <= first) & (first < 0) | (last > 0) & (last <= ahead)
        accuracies.append(right.mean())
        for phase in np.unique(truth):
            said, true = predicted == phase, truth == phase
            with np.errstate(divide="ignore", invalid="ignore"):
                own[phase] = right[said | true].sum() / np.array([said.sum(), true.sum(), (said | true).sum()])
    by_phase = np.ma.masked_invalid(scores.clip(max=1)).mean(0)
    return Relaxed(Spread.of(accuracies), *(Spread.of(column.compressed()) for column in by_phase.T))


def quality(truth: Labels, predicted: Labels) -> float:
    """What models are chosen by, as a fraction: the mean of accuracy and Jaccard, so that short phases count."""
    return float(np.mean(truth == predicted) + _by_phase(truth, predicted)[2]) / 2


def confusion(videos: Sequence[Pair], phases: int) -> Labels:
    """(true, predicted) counts, with a last column for frames that were given no phase."""
    counts = np.zeros((phases, phases + 1), np.intp)
    for truth, predicted in videos:
        np.add.at(counts, (truth, predicted), 1)
    return counts


def calibration_error(confidences: Floats, right: Mask, bins: int = 10) -> float:
    """How far the stated confidence is from the share that is right, averaged over equal bands of confidence."""
    bands = np.minimum(confidences * bins, bins - 1).astype(int)
    return 100 * float(np.abs(np.bincount(bands, confidences - right)).sum() / len(right))


def _segments(labels: Labels) -> list[tuple[Range, int]]:
    return runs(labels.tolist(), 1, len(labels))


def _by_phase(truth: Labels, predicted: Labels) -> Floats:
    phases = np.unique(truth)[:, None]
    true, said = (truth == phases).sum(1), (predicted == phases).sum(1)
    both = ((truth == phases) & (predicted == phases)).sum(1)
    wholes = np.array([np.maximum(said, 1), true, true + said - both, (true + said) / 2])
    return np.asarray((both / wholes).mean(1))


def _found(truth: Sequence[tuple[Range, int]], predicted: Sequence[tuple[Range, int]], least: float) -> int:
    """How many true segments are the best match of a predicted one, with at least this intersection over union."""
    found = set()
    for said, phase in predicted:
        shares = [
            overlap(said, true) / (max(said[1], true[1]) - min(said[0], true[0])) * (phase == own)
            for true, own in truth
        ]
        if max(shares) >= least:
            found.add(int(np.argmax(shares)))
    return len(found)
