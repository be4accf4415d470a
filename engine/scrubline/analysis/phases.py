"""From each frame's probabilities to a run of phases, or of steps."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from scrubline.analysis.decoding import decode
from scrubline.domain.intervals import SECOND, runs
from scrubline.domain.spans import Entry, Origin, Span, Track
from scrubline.models.algebra import Floats, Labels, Mask, calibrated, window_mean
from scrubline.models.segmenter import Decoding, Segmenter

NO_LABEL = -1

LONGEST_ABSENCE_US = 90 * SECOND
"""When the operation is out of view for longer, that stretch has no phase."""
CLEAR, CLARITY = 0.4, 4.0
"""A stretch gains or loses `CLARITY` times the log of how its best moment's probability compares with `CLEAR`."""
LEAST_SUPPORT = 0.2
"""No prior can buy a label that never, in all its stretch, comes within this ratio of the likeliest one."""


def find_labels(decoding: Decoding, probabilities: Floats, in_view: Mask, step_us: int, stride: int = 1) -> Labels:
    """Each step's label or `NO_LABEL`. Boundaries fall on every `stride`th step."""
    present = np.ones(len(in_view), bool)
    for (start, end), seen in runs(in_view.tolist(), 1, len(present)):
        present[start:end] = seen or (end - start) * step_us <= LONGEST_ABSENCE_US
    path = np.full(len(present), NO_LABEL, np.intp)
    if not present.any():
        return path
    probabilities, in_view, confusion = probabilities[present], in_view[present, None], decoding.confusion
    likelihoods = (probabilities / confusion.mean(0)) @ confusion.T
    usual_us = np.exp(np.median(decoding.prior.log_seconds_mean)) * SECOND
    evidence = np.log(likelihoods) * in_view * decoding.evidence * step_us / usual_us

    steady = window_mean(probabilities, -stride, stride) + 1e-6
    support = CLARITY * np.log(steady / CLEAR) - 1e6 * (steady < LEAST_SUPPORT * steady.max(1, keepdims=True))
    cells = np.arange(0, len(evidence), stride)
    coarse = np.add.reduceat(evidence, cells), np.maximum.reduceat(support, cells)
    path[present] = decode(*coarse, stride * step_us / SECOND, decoding.prior).repeat(stride)[: len(evidence)]
    return path


def segment(segmenter: Segmenter, rows: Floats, in_view: Mask, step_us: int) -> tuple[Labels, Floats]:
    """From described rows: each step's label, and the chance that it is right."""
    probabilities = segmenter.probabilities(rows, in_view, step_us)
    path = find_labels(segmenter.decoding, probabilities, in_view, step_us, max(1, segmenter.step_us // step_us))
    # Calibration is learned on whole cases, whose order of phases vouches for each. An excerpt has no such support.
    scores = stretch_scores(path, probabilities)
    whole = min(1, len(path) * step_us / (segmenter.scorer.centring_steps * segmenter.step_us))
    sure = calibrated(segmenter.calibration, scores)
    return path, np.minimum(sure, whole * sure + (1 - whole) * scores)


def stretch_scores(path: Labels, probabilities: Floats) -> Floats:
    """At each step, the mean probability of its label over the stretch that it belongs to."""
    scores = np.zeros(len(path))
    for (start, end), label in runs(path.tolist(), 1, len(path)):
        scores[start:end] = probabilities[start:end, label].mean() * (label != NO_LABEL)
    return scores


def label_spans(
    track: Track, labels: Sequence[str], path: Labels, sure: Floats | None, step_us: int, end_us: int, origin: Origin
) -> list[Span]:
    spans = []
    for (start, end), label in runs(path.tolist(), step_us, end_us):
        if label != NO_LABEL and labels[label]:
            confidence = None if sure is None else round(float(sure[start // step_us]), 2)
            spans.append(Span(track, start, end, Entry(labels[label]), origin, confidence))
    return spans
