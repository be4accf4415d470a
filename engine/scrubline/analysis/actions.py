"""From each frame's evidence to spans of instrument, action and target."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from scrubline.analysis.observations import Observations
from scrubline.domain.intervals import merge, runs
from scrubline.domain.spans import Location, Origin, Sighting, Span, Track
from scrubline.models.algebra import Floats, calibrated
from scrubline.models.boxes import overlaps
from scrubline.models.instruments import ActionHeads, contexts

PRESENT = 0.5
SURELY_PRESENT = 0.8
"""An instrument's appearance counts only if some frame of it reaches this."""
BLINK_STEPS = 2
SHORTEST_STEPS = 2
CHANGE_COST = 4.0
"""The evidence, in nats, that it takes for an instrument to change what it is doing."""
COMPARED_BOXES = 200


def action_spans(
    heads: ActionHeads, seen: Observations, phases: Sequence[Span], step_us: int, end_us: int, origin: Origin
) -> list[Span]:
    times = np.arange(len(seen.in_view)) * step_us
    context = contexts([(span.range, span.entry.label) for span in phases], heads.phases, times)
    spans = []
    for number, (presence, own) in enumerate(zip(seen.presence.T * seen.in_view, heads.own, strict=True)):
        present = [steps for steps, there in runs((presence >= PRESENT).tolist(), 1, len(times)) if there]
        for first, last in merge(present, BLINK_STEPS):
            if presence[first:last].max() < SURELY_PRESENT or last - first < SHORTEST_STEPS:
                continue
            doing = heads.doing(seen.triplet_logits[first:last], context[first:last])[:, number]
            choices = _steady(np.where(own, np.log(doing + 1e-6) * presence[first:last, None], -np.inf))
            for (start, end), choice in runs(choices, 1, len(choices)):
                steps = slice(first + start, first + end)
                score = (presence[steps] * doing[start:end, choice]).mean()
                confidence = round(float(calibrated(heads.calibration, score)), 2)
                entry, place = (
                    heads.entries[choice],
                    _typical(seen.boxes[steps, number], seen.box_scores[steps, number]),
                )
                trail = tuple(
                    Sighting(n * step_us, min((n + 1) * step_us, end_us), entry.subject, _location(box))
                    for n, box in enumerate(seen.boxes[steps, number], steps.start)
                )
                when = trail[0].start_us, trail[-1].end_us
                spans.append(Span(Track.ACTIONS, *when, entry, origin, confidence, place, sightings=trail))
    return spans


def _location(box: Floats) -> Location:
    x0, y0, x1, y1 = (round(edge, 3) for edge in box.tolist())
    return Location((x0, y0, x1, y1))


def _typical(boxes: Floats, scores: Floats) -> Location:
    """The twin has one box for a span, so it gets the one that agrees best with the others."""
    every = len(boxes) // COMPARED_BOXES + 1
    boxes, scores = boxes[::every], scores[::every]
    return _location(boxes[(overlaps(boxes[:, None], boxes) @ scores).argmax()])


def _steady(evidence: Floats) -> list[int]:
    """Viterbi over (steps, choices), with one cost for any change."""
    totals = [evidence[0]]
    for row in evidence[1:]:
        totals.append(row + np.maximum(totals[-1], totals[-1].max() - CHANGE_COST))
    path = [int(totals[-1].argmax())]
    for total in reversed(totals[:-1]):
        path.append(path[-1] if total[path[-1]] >= total.max() - CHANGE_COST else int(total.argmax()))
    return path[::-1]
