"""From each frame's evidence to a run of phases."""

from __future__ import annotations

import numpy as np
from numpy.typing import NDArray

from scrubline.analysis.decoding import PhasePrior, decode
from scrubline.analysis.observations import Observations
from scrubline.domain.intervals import SECOND, runs
from scrubline.domain.spans import Entry, Origin, Span, Track
from scrubline.models.heads import Floats, Heads, softmax

NO_PHASE = -1

DECODING_STEP_US = 4 * SECOND
EVIDENCE_PER_SECOND = 0.3 / 4
"""Neighbouring frames say much the same, so a second of video is a small part of one independent observation."""
CENTRING_US = 600 * SECOND
"""A recording's own mean tells its look from its content once it is this long."""
LEAST_SUPPORT = 0.1
LONGEST_ABSENCE_US = 90 * SECOND
"""When the operation is out of view for longer, that stretch has no phase."""


def find_phases(heads: Heads, seen: Observations, step_us: int) -> tuple[NDArray[np.intp], Floats]:
    """Each step's phase or `NO_PHASE`, and each phase's probability at each step, from that frame alone."""
    present = np.ones(len(seen.in_view), bool)
    for (start, end), in_view in runs(seen.in_view.tolist(), 1, len(present)):
        present[start:end] = in_view or (end - start) * step_us <= LONGEST_ABSENCE_US

    # The frames in view must not be none, which recognition has already ensured.
    centred = seen.centred_logits - seen.appearance_logits[seen.in_view].mean(0)
    trust = min(1, int(seen.in_view.sum()) * step_us / CENTRING_US)
    probabilities = trust * softmax(centred) + (1 - trust) * softmax(seen.phase_logits)
    # Phases that the head confuses in left-out videos say little against each other, however sure it is here.
    likelihoods = (probabilities / heads.confusion.mean(0)) @ heads.confusion.T
    evidence = (np.log(likelihoods) * seen.in_view[:, None])[present] * EVIDENCE_PER_SECOND * step_us / SECOND

    stride = max(1, DECODING_STEP_US // step_us)
    coarse = np.add.reduceat(evidence, np.arange(0, len(evidence), stride))
    prior = PhasePrior(heads.first, heads.last, heads.transitions, heads.log_seconds_mean, heads.log_seconds_deviation)
    path = np.full(len(present), NO_PHASE, np.intp)
    decoded = decode(coarse, stride * step_us / SECOND, prior).repeat(stride)[: len(evidence)]
    _trim_unsupported_start(decoded, probabilities[present])
    _trim_unsupported_start(decoded[::-1], probabilities[present][::-1])
    path[present] = decoded
    return path, probabilities


def _trim_unsupported_start(path: NDArray[np.intp], probabilities: Floats) -> None:
    """The prior likes a recording to open and close with the usual phases, and buys that with a sliver of them."""
    while length := int((path != path[0]).argmax()):
        if probabilities[:length, path[0]].mean() >= LEAST_SUPPORT:
            return
        path[:length] = path[length]


def phase_spans(
    heads: Heads, path: NDArray[np.intp], probabilities: Floats, step_us: int, end_us: int, origin: Origin
) -> list[Span]:
    spans = []
    for (start, end), phase in runs(path.tolist(), step_us, end_us):
        if phase != NO_PHASE:
            confidence = float(probabilities[start // step_us : -(-end // step_us), phase].mean())
            spans.append(Span(Track.PHASES, start, end, Entry(heads.phases[phase]), origin, round(confidence, 2)))
    return spans
