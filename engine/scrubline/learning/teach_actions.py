"""Learning instruments and actions from spans, which say when but seldom where."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from scrubline.domain.errors import LibraryError
from scrubline.domain.procedure import MOST_ENTRIES
from scrubline.domain.spans import Entry, Span, Track, spans_of
from scrubline.domain.teaching import CaseResult, LabelledCase, Verdict
from scrubline.jobs.progress import Meter, Report
from scrubline.learning.action_heads import (
    ActionExample,
    Frame,
    Sighting,
    blank_heads,
    count_seconds,
    fit_actions,
    sightings,
    with_calibration,
)
from scrubline.learning.course import Course
from scrubline.learning.examples import UNKNOWN, folds
from scrubline.learning.labels import grid_of
from scrubline.models.algebra import Labels
from scrubline.models.instruments import ActionHeads, contexts

FRAMES = 3000
STEPS = 400
FOLDS = 3
NEAR = 0.05
"""The guess from elapsed time is whatever goes on in a third of the frames this near the same fraction."""


def learn_actions(course: Course, earlier: Verdict | None, report: Report) -> tuple[ActionHeads, list[CaseResult]]:
    """The heads fitted on every case, and how heads fitted on the others did on each fair test."""
    cases = {own.case.id: own for own in course.cases if spans_of(own.layers, Track.ACTIONS)}
    phases = sorted({span.entry.label for own in cases.values() for span in spans_of(own.layers, Track.PHASES)})
    base = course.base.actions if course.base else None
    phases += [phase for phase in (base.phases if base else ()) if phase not in phases]
    tests = [key for key, own in cases.items() if own.is_fair_test(Track.ACTIONS)]
    meter = Meter(report, "Learning the actions", len(folds(tests, FOLDS)) + 1)

    times, examples = {}, {}
    for key, own in cases.items():
        steps = _steps_to_read(own, course.times_us(own), FRAMES // len(cases) + 1)
        times[key] = course.times_us(own)[steps]
        examples[key] = ActionExample(key, course.features_at(own, steps), _frames(own, times[key], phases))

    def fit(keys: Sequence[str]) -> ActionHeads:
        labelled = [*(cases[key] for key in keys), *course.without_video]
        seconds = sum((count_seconds(spans_of(own.layers), phases) for own in labelled), Counter[tuple[int, Entry]]())
        entries = {entry for key in keys for frame in examples[key].frames for entry in frame.entries}
        if len(entries) > MOST_ENTRIES:
            raise LibraryError(
                f"the cases have {len(entries)} different actions; at most {MOST_ENTRIES} can be learned"
            )
        blank = blank_heads([*entries], phases, examples[keys[0]].features.pooled.shape[1], base)
        return fit_actions(blank, [examples[key] for key in keys], seconds, STEPS)

    held_out: dict[str, list[Sighting]] = {}
    for done, fold in enumerate(folds(tests, FOLDS), 1):
        heads = fit([key for key in cases if key not in fold])
        held_out |= {key: sightings(heads, examples[key]) for key in fold}
        meter.reach(done)

    results, old = [], course.present.actions if course.present else None
    before = {one.case_id: one.new for one in earlier.cases} if earlier else {}
    placed = {
        key: list(zip(times[key] / cases[key].case.duration_us, examples[key].frames, strict=True)) for key in tests
    }
    for key in tests:
        frames = examples[key].frames
        if old and key not in before:
            theirs = replace(examples[key], frames=_frames(cases[key], times[key], old.phases))
            before[key] = _f1({(one.frame, one.entry) for one in sightings(old, theirs)}, frames)
        new = _f1({(one.frame, one.entry) for one in held_out[key]}, frames)
        others = [pair for other in tests if other != key for pair in placed[other]]
        guess = {(n, entry) for n, (fraction, _) in enumerate(placed[key]) for entry in _usual(others, fraction)}
        results.append(CaseResult(key, before[key] if old else None, new, _f1(guess, frames)))
    return with_calibration(fit(list(cases)), [(held_out[key], examples[key]) for key in tests]), results


def _steps_to_read(own: LabelledCase, times_us: Labels, most: int) -> Labels:
    """An even spread of the steps that are spoken for, and some of each action however rare."""
    spans = spans_of(own.layers, Track.ACTIONS)
    by_entry: dict[Entry, list[Span]] = {}
    for span in spans:
        by_entry.setdefault(span.entry, []).append(span)
    spoken = [*own.covered(Track.ACTIONS), *(span.range for span in spans)]
    groups = [(spoken, most), *(([span.range for span in same], 3) for same in by_entry.values())]
    picked = [np.zeros(1, np.intp)]
    for ranges, count in groups:
        steps = np.flatnonzero(grid_of([(piece, "") for piece in ranges], [""], times_us) != UNKNOWN)
        picked.append(steps[len(steps) // (2 * count) :: len(steps) // count + 1])
    return np.unique(np.concatenate(picked))


def _frames(own: LabelledCase, times_us: Labels, phases: Sequence[str]) -> list[Frame]:
    entries: list[list[Entry]] = [[] for _ in times_us]
    for span in spans_of(own.layers, Track.ACTIONS):
        for frame in range(*np.searchsorted(times_us, span.range)):
            entries[frame].append(span.entry)
    complete = grid_of([(piece, "") for piece in own.covered(Track.ACTIONS)], [""], times_us) != UNKNOWN
    context = contexts(
        [(span.range, span.entry.label) for span in spans_of(own.layers, Track.PHASES)], phases, times_us
    )
    return [Frame(one, (), bool(whole), int(row)) for one, whole, row in zip(entries, complete, context, strict=True)]


def _usual(placed: Sequence[tuple[float, Frame]], fraction: float) -> list[Entry]:
    near = [frame for other, frame in placed if abs(other - fraction) <= NEAR]
    return [entry for entry, count in Counter(e for f in near for e in f.entries).items() if 3 * count >= len(near)]


def _f1(said: set[tuple[int, Entry]], frames: Sequence[Frame]) -> float:
    true = {(n, entry.folded()) for n, frame in enumerate(frames) if frame.is_complete for entry in frame.entries}
    said = {(number, entry.folded()) for number, entry in said if frames[number].is_complete}
    return 2 * len(said & true) / max(1, len(said) + len(true))
