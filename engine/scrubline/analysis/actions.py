"""From each frame's evidence to spans of instrument, action and target."""

from __future__ import annotations

import numpy as np
from numpy.typing import NDArray

from scrubline.analysis.observations import Observations
from scrubline.analysis.phases import NO_PHASE
from scrubline.domain.intervals import SECOND, merge, runs
from scrubline.domain.spans import Location, Origin, Span, Track
from scrubline.models.heads import Floats, Heads, softmax

PRESENT = 0.5
SURELY_PRESENT = 0.9
"""An instrument's appearance counts only if some frame of it reaches this."""
BLINK_US = 4 * SECOND
SHORTEST_US = 4 * SECOND
CHANGE_COST = 4.0
"""The evidence, in nats, that it takes for an instrument to change what it is doing."""


def triplet_probabilities(heads: Heads, seen: Observations, phases: NDArray[np.intp]) -> Floats:
    """(frames, triplets): what each instrument is doing, supposing that it is there."""
    logits = seen.triplet_logits + heads.triplet_prior[phases]
    probabilities = np.empty_like(logits)
    for instrument in heads.instruments:
        own = [entry.subject == instrument for entry in heads.entries]
        probabilities[:, own] = softmax(logits[:, own])
    return probabilities


def action_spans(
    heads: Heads, seen: Observations, phases: NDArray[np.intp], step_us: int, end_us: int, origin: Origin
) -> list[Span]:
    entries, doing = heads.entries, triplet_probabilities(heads, seen, phases)
    spans = []
    for number, instrument in enumerate(heads.instruments):
        own = [n for n, entry in enumerate(entries) if entry.subject == instrument]
        presence = seen.presence[:, number] * (seen.in_view & (phases != NO_PHASE))
        present = [steps for steps, there in runs((presence >= PRESENT).tolist(), 1, len(phases)) if there]
        for first, last in merge(present, BLINK_US // step_us):
            if presence[first:last].max() < SURELY_PRESENT or (last - first) * step_us < SHORTEST_US:
                continue
            choices = _steady(np.log(doing[first:last, own] + 1e-6) * presence[first:last, None])
            for (start, end), choice in runs(choices, 1, len(choices)):
                steps = slice(first + start, first + end)
                confidence = round(float((presence[steps] * doing[steps, own[choice]]).mean()), 2)
                x0, y0, x1, y1 = seen.boxes[steps, number][presence[steps].argmax()].round(3).tolist()
                times = (steps.start * step_us, min(steps.stop * step_us, end_us))
                place = Location((x0, y0, x1, y1))
                spans.append(Span(Track.ACTIONS, *times, entries[own[choice]], origin, confidence, place))
    return spans


def _steady(evidence: Floats) -> list[int]:
    """Viterbi over (steps, choices), with one cost for any change."""
    totals = [evidence[0]]
    for row in evidence[1:]:
        totals.append(row + np.maximum(totals[-1], totals[-1].max() - CHANGE_COST))
    path = [int(totals[-1].argmax())]
    for total in reversed(totals[:-1]):
        path.append(path[-1] if total[path[-1]] >= total.max() - CHANGE_COST else int(total.argmax()))
    return path[::-1]
