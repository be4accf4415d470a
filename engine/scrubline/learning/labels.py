"""From people's and imported spans to what a model is fitted on."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from scrubline.domain.errors import LibraryError
from scrubline.domain.intervals import SECOND, Range
from scrubline.domain.procedure import MOST_LABELS, Procedure, Synonyms
from scrubline.domain.spans import Entry, Span, Track, fold, spans_of
from scrubline.domain.teaching import LabelledCase
from scrubline.learning.examples import UNKNOWN
from scrubline.models.algebra import Labels
from scrubline.models.heads import SEGMENTED

STEPS_US = (2 * SECOND, SECOND, SECOND // 2)
FRAMES_IN_SHORT_SPAN = 10
LEAST_GAPS = 0.02
"""When this much of what is covered has no label, having none is learned as well."""


def in_one_spelling(cases: Sequence[LabelledCase], procedure: Procedure) -> list[LabelledCase]:
    """A label is learned under its name in the pack, whichever synonym or letter case it was written in."""
    phases, steps, entities, actions = map(
        _names, (procedure.phases, procedure.steps, procedure.entities, procedure.actions)
    )

    def name(names: dict[str, str], text: str) -> str:
        return names.setdefault(fold(text), text)

    def respelled(span: Span) -> Span:
        label, subject, action, target = span.entry
        if span.track == Track.ACTIONS:
            return replace(
                span, entry=Entry("", name(entities, subject), name(actions, action), name(entities, target))
            )
        return replace(span, entry=Entry(name(phases if span.track == Track.PHASES else steps, label)))

    return [
        replace(own, layers=tuple(replace(one, spans=tuple(map(respelled, one.spans))) for one in own.layers))
        for own in cases
    ]


def sampling_step_us(cases: Sequence[LabelledCase]) -> int:
    """The longest step that still gives a short phase or step a good few frames."""
    lengths = [[s.end_us - s.start_us for own in cases for s in spans_of(own.layers, track)] for track in SEGMENTED]
    short_us = min((np.quantile(own, 0.25) for own in lengths if own), default=np.inf)
    return next((step for step in STEPS_US if short_us >= FRAMES_IN_SHORT_SPAN * step), STEPS_US[-1])


def vocabulary(cases: Sequence[LabelledCase], track: Track) -> list[str]:
    """The labels in the order in which they usually first come, then an empty one if gaps are common."""
    starts: dict[str, list[float]] = defaultdict(list)
    covered_us = labelled_us = 0
    for own in cases:
        spans = spans_of(own.layers, track)
        for label, start_us in {span.entry.label: span.start_us for span in reversed(spans)}.items():
            starts[label].append(start_us / own.case.duration_us)
        labelled_us += sum(span.end_us - span.start_us for span in spans)
        covered_us += sum(end - start for start, end in own.covered(track)) if spans else 0
    if len(starts) > MOST_LABELS:
        raise LibraryError(f"the cases have {len(starts)} different {track}, and at most {MOST_LABELS} can be learned")
    gaps = [""] * (labelled_us < (1 - LEAST_GAPS) * covered_us)
    return sorted(starts, key=lambda label: float(np.median(starts[label]))) + gaps


def label_grid(own: LabelledCase, track: Track, labels: Sequence[str], times_us: Labels) -> Labels:
    """The number of the label at each time, or `UNKNOWN`."""
    spans = spans_of(own.layers, track)
    gaps = [(piece, "") for piece in own.covered(track) if spans]
    return grid_of([*gaps, *((span.range, span.entry.label) for span in spans)], labels, times_us)


def grid_of(stretches: Sequence[tuple[Range, str]], labels: Sequence[str], times_us: Labels) -> Labels:
    """Later stretches overwrite earlier ones. Where there is none, or its label is not listed, `UNKNOWN`."""
    numbers, grid = {label: number for number, label in enumerate(labels)}, np.full(len(times_us), UNKNOWN)
    for times, label in stretches:
        grid[slice(*np.searchsorted(times_us, times))] = numbers.get(label, UNKNOWN)
    return grid


def predicted_grid(spans: Sequence[Span], labels: Sequence[str], times_us: Labels) -> Labels:
    """A model speaks for the whole recording, so where it has no span it says the empty label."""
    everywhere = (0, int(times_us[-1]) + 1), ""
    spelled = {fold(label): label for label in labels}
    stretches = ((span.range, spelled.get(fold(span.entry.label), span.entry.label)) for span in spans)
    return grid_of([everywhere, *stretches], labels, times_us)


def _names(terms: Synonyms) -> dict[str, str]:
    """A synonym that two labels share stands for neither."""
    owners = defaultdict(set)
    for label, synonyms in terms.items():
        for synonym in synonyms:
            owners[fold(synonym)].add(label)
    return {word: own.pop() for word, own in owners.items() if len(own) == 1} | {fold(one): one for one in terms}
