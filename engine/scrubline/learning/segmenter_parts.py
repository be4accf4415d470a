"""Fitting each part of a segmenter but its networks."""

from __future__ import annotations

import warnings
from collections.abc import Sequence
from itertools import pairwise

import numpy as np
from sklearn.linear_model import LogisticRegression
from sklearn.utils.extmath import randomized_svd

from scrubline.domain.intervals import SECOND, runs
from scrubline.learning.examples import PIECE_WEIGHTS, UNKNOWN, Example
from scrubline.models.algebra import Floats, Labels, Mask, logit, unstandardised
from scrubline.models.frames import Features
from scrubline.models.segmenter import COMPONENTS, NEIGHBOURS, Descriptor, Prior, Recipe, Segmenter, View, Weights

CHANNELS = 32
MOST_PROBE_ROWS = 6000
PROBE_FREEDOM = 8
"""The inverse of the probe's weight decay."""
BASE_CASES = 5
"""A base model's prior counts as this many labelled cases."""
USUAL_DEVIATION = 0.8
"""Of the log of a phase's length, until enough have been seen."""


def appearances(samples: Sequence[Features]) -> Floats:
    """Each frame as a descriptor's `appearance` reads it."""
    return np.vstack([np.hstack([own.pooled, own.region_vectors().mean(1)]) for own in samples])


def fit_descriptor(samples: Sequence[Features], instrument: Floats | None, base: Segmenter | None = None) -> Descriptor:
    """The principal components of some frames of each recording. No label is used."""
    appearance = appearances(samples)
    mean, deviation = appearance.mean(0), appearance.std(0) * 2**0.5 + 1e-3
    width = appearance.shape[1] // 2

    # Layout is what changes within a recording, so each one's own still background is left out.
    changes = (own[::4].region_vectors() for own in samples)
    channels = _components(np.vstack([(own - own.mean(0)).reshape(-1, width) for own in changes]), CHANNELS)
    layouts = [np.tensordot(own.region_vectors(), channels, 1).reshape(len(own), -1) for own in samples]
    moves = np.vstack([own - own.mean(0) for own in layouts])
    layout = _components(moves, COMPONENTS)
    scale = np.full(len(layout), np.sqrt((moves @ layout).var(0).sum() / width) + 1e-3)
    return Descriptor(
        unstandardised(_components((appearance - mean) / deviation, COMPONENTS), 0, mean, deviation),
        channels,
        unstandardised(layout, 0, np.vstack(layouts).mean(0), scale),
        instrument,
        base,
    )


def fit_probe(recipe: Recipe, view: View, examples: Sequence[Example], labels: int) -> Weights:
    pieces = [pair for example in examples for pair in zip(example.pieces(), PIECE_WEIGHTS, strict=True)]
    stride = sum(int(piece.known.sum()) for piece, _ in pieces) // MOST_PROBE_ROWS + 1
    inputs, truths, weights = [], [], []
    for piece, share in pieces:
        steps = np.flatnonzero(piece.known)[::stride]
        inputs.append(recipe.inputs(view, piece.rows, piece.in_view)[steps])
        truths.append(truth := piece.labels[steps])
        weights.append(share * evening_weights(truth))
    rows, truth, weight = np.vstack(inputs), np.concatenate(truths), np.concatenate(weights)
    weight /= np.bincount(truth, weight)[truth]  # Every label weighs the same.

    probe = np.zeros((rows.shape[1] + 1, labels), np.float32)
    probe[-1] = np.where(np.isin(np.arange(labels), truth), 0, -30)
    if len(seen := np.unique(truth)) > 1:
        freedom = PROBE_FREEDOM / len(rows) / (1 + 2 * len(NEIGHBOURS) * (view == View.MOVEMENT))
        with warnings.catch_warnings(action="ignore"):  # That it stopped early, which does no harm.
            fitted = LogisticRegression(C=freedom, max_iter=100, tol=1e-3).fit(rows, truth, weight / weight.mean())
        probe[:, seen[-len(fitted.coef_) :]] = np.vstack([fitted.coef_.T, fitted.intercept_])
    return {"probe": probe}


def evening_weights(truth: Labels) -> Floats:
    """A recording's long phase counts for less than its length."""
    return np.asarray(np.bincount(truth)[truth] ** -0.5)


def fit_prior(grids: Sequence[Labels], step_us: int, labels: Sequence[str], base: Segmenter | None = None) -> Prior:
    """Nothing is impossible: a recording may start or stop anywhere, and any label may follow any other."""
    first, last = np.ones((2, len(labels)))
    # Labels are in their usual order. Going far back in it is rarer than skipping ahead or repeating the last.
    back = np.subtract.outer(np.arange(len(labels)), np.arange(len(labels)))
    transitions = 0.05 * 0.3 ** (back - 1).clip(0, 6)
    lengths: list[list[float]] = [[] for _ in labels]
    for grid in grids:
        stretches = runs(grid.tolist(), 1, len(grid))
        order = [label for _, label in stretches]
        first[order[0]] += order[0] != UNKNOWN
        last[order[-1]] += order[-1] != UNKNOWN
        for pair in pairwise(order):
            transitions[pair] += UNKNOWN not in pair
        for place, ((start, end), label) in enumerate(stretches):
            if UNKNOWN not in order[max(0, place - 1) : place + 2]:
                lengths[label].append(np.log((end - start) * step_us / SECOND))

    # Before any is seen, a label is taken to last as long as the others do, or as the base model says.
    mean = np.full(len(labels), np.mean([one for own in lengths for one in own] or np.log(step_us / SECOND)))
    deviation, trust = np.full(len(labels), USUAL_DEVIATION), np.full(len(labels), 0.1)
    if base:
        known = base.decoding.prior
        mine = [number for number, label in enumerate(labels) if label in base.labels]
        theirs = [base.labels.index(labels[number]) for number in mine]
        first[mine] += BASE_CASES * np.exp(known.first[theirs])
        last[mine] += BASE_CASES * np.exp(known.last[theirs])
        transitions[np.ix_(mine, mine)] += BASE_CASES * np.exp(known.transitions[np.ix_(theirs, theirs)])
        mean[mine], deviation[mine] = known.log_seconds_mean[theirs], known.log_seconds_deviation[theirs]
        trust[mine] = BASE_CASES
    for label, own in enumerate(lengths):
        mean[label] = (sum(own) + trust[label] * mean[label]) / (len(own) + trust[label])
        scatter = np.square(own - mean[label]).sum() + BASE_CASES * deviation[label] ** 2
        deviation[label] = np.sqrt(scatter / (len(own) + BASE_CASES))
    np.fill_diagonal(transitions, 1e-30)
    first, last, transitions = (np.log(own / own.sum(-1, keepdims=True)) for own in (first, last, transitions))
    return Prior(first, last, transitions, mean, deviation)


def fit_calibration(scores: Floats, right: Mask, worth: float) -> Floats:
    """From held-out answers that are `worth` so many independent ones. With few, the scores stay much as they are."""
    anchors = np.array([0.2, 0.8, 0.2, 0.8])
    weights = np.r_[np.full(len(scores), worth / max(1, len(scores))), anchors[:2], 1 - anchors[2:]]
    inputs, truth = logit(np.r_[scores, anchors])[:, None], np.r_[right, True, True, False, False]
    fitted = LogisticRegression(C=100).fit(inputs, truth, weights)
    return np.array([max(fitted.coef_[0, 0], 0.05), fitted.intercept_[0]])


def _components(rows: Floats, count: int) -> Floats:
    """(inputs, count), with columns of zeros where there are too few rows."""
    found = randomized_svd(rows, min(count, *rows.shape), n_iter=3, random_state=0)[2]
    return np.pad(found.T, ((0, 0), (0, count - len(found))))
