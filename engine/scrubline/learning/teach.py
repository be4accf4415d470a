"""Teach: learn a procedure from its labelled cases, and keep what beats the present model. It runs in a worker."""

from __future__ import annotations

import time
from collections.abc import Mapping, Sequence
from dataclasses import replace
from importlib.util import find_spec

import numpy as np

from scrubline.analysis.phases import label_spans
from scrubline.domain.errors import LibraryError
from scrubline.domain.intervals import SECOND
from scrubline.domain.spans import Origin, OriginKind, Span, Track, spans_of
from scrubline.domain.teaching import LEAST_CASES, TAUGHT_TRACKS, Assignment, CaseResult, Lesson, Verdict, teachable
from scrubline.jobs.progress import Progress, Report
from scrubline.learning import phase_metrics
from scrubline.learning.adoption import judge
from scrubline.learning.course import Course
from scrubline.learning.examples import UNKNOWN, by_elapsed_time
from scrubline.learning.labels import label_grid, predicted_grid
from scrubline.learning.segmenting import Segmenting
from scrubline.learning.selection import Selection
from scrubline.models.heads import SEGMENTED, Heads


def teach(report: Report, assignment: Assignment) -> tuple[Lesson, bytes | None]:
    """The lesson, and the file of the model to use from now on if any of it was adopted."""
    course = Course(assignment, report)
    present, name = course.present, f"{assignment.procedure.name}, taught"
    deadline, tracks, notes = time.monotonic() + assignment.seconds, teachable(course.cases), course.notes
    if not tracks:
        raise LibraryError(
            f"fewer than {LEAST_CASES} labelled cases have a video of their own that can be read. {' '.join(notes)}"
        )
    for track in TAUGHT_TRACKS:
        if track not in tracks and any(spans_of(own.layers, track) for own in course.cases):
            notes.append(f"The {track} are not learned until {LEAST_CASES} cases have them from start to end.")
    recogniser = course.recogniser(course.cases)
    credited = present or course.base
    terms = (credited.credit, credited.licence) if credited else ()
    kept = (dict(present.segmenters), present.actions) if present else ({}, None)
    heads, verdicts = Heads(name, course.feature_keys, recogniser, *kept, *terms), {}

    # Actions come first, as they take what time they need, and the others use up what is left.
    if Track.ACTIONS in tracks and not find_spec("torch"):
        notes.append("This build has no torch, so it cannot learn actions.")
    elif Track.ACTIONS in tracks:
        from scrubline.learning.teach_actions import learn_actions

        actions, results = learn_actions(course, assignment.earlier.get(Track.ACTIONS), report)
        verdicts[Track.ACTIONS] = _verdict(Track.ACTIONS, results)
        heads = replace(heads, actions=actions) if verdicts[Track.ACTIONS].adopted else heads

    segmented = [track for track in SEGMENTED if track in tracks]
    old = _present_answers(report, course, segmented, assignment.earlier)
    segmenting = None
    for place, track in enumerate(segmented):
        share = (deadline - time.monotonic()) / (len(segmented) - place)
        cases = [own for own in course.cases if spans_of(own.layers, track)]
        if not segmenting or segmenting.cases != cases:
            segmenting = Segmenting(course, cases, recogniser, report)
        selection = segmenting.learn(track, time.monotonic() + share)
        verdicts[track] = _compare(course, track, selection, old.get(track))
        if verdicts[track].adopted:
            heads.segmenters[track] = selection.segmenter
            if (borrowed := segmenting.borrowed.get(track)) and not heads.licence:
                heads = replace(heads, credit=borrowed[0], licence=borrowed[1])
    in_order = tuple(verdicts[track] for track in TAUGHT_TRACKS if track in verdicts)
    lesson = Lesson(assignment.procedure.name, course.step_us, in_order, tuple(notes))
    return lesson, heads.to_bytes() if lesson.adopted else None


def _present_answers(
    report: Report, course: Course, tracks: Sequence[Track], earlier: Mapping[Track, Verdict]
) -> dict[Track, dict[str, Sequence[Span]]]:
    """A model would be right on the cases that it learned from, so for those its earlier held-out answer stands."""
    if not (present := course.present):
        return {}
    report(Progress("Running the present model"))
    answers: dict[Track, dict[str, Sequence[Span]]] = {
        track: {one.case_id: one.new_spans for one in earlier[track].cases} if track in earlier else {}
        for track in tracks
        if track in present.segmenters
    }
    for own in course.cases:
        if lacking := [track for track in answers if own.is_fair_test(track) and own.case.id not in answers[track]]:
            found = course.analyse(own, replace(present, actions=None))
            for track in lacking:
                answers[track][own.case.id] = found[track]
    return answers


def _compare(course: Course, track: Track, selection: Selection, old: Mapping[str, Sequence[Span]] | None) -> Verdict:
    labels, origin = selection.segmenter.labels, Origin(OriginKind.MODEL)
    tests = [own for own in course.cases if own.case.id in selection.held_out]
    truths = {own.case.id: label_grid(own, track, labels, course.times_us(own)) for own in tests}
    results, pairs = [], []
    for own in tests:
        case, times = own.case, course.times_us(own)
        truth, known = truths[case.id], truths[case.id] != UNKNOWN
        before = tuple(old[case.id]) if old else ()
        spans = label_spans(track, labels, selection.held_out[case.id], None, course.step_us, case.duration_us, origin)
        guess = by_elapsed_time([grid for key, grid in truths.items() if key != case.id], len(truth))
        grids = predicted_grid(before, labels, times), predicted_grid(spans, labels, times), guess
        was, new, elapsed = (float(np.mean(grid[known] == truth[known])) for grid in grids)
        shown = tuple(replace(span, origin=Origin(span.origin.kind)) for span in spans_of(own.layers, track))
        results.append(CaseResult(case.id, was if old else None, new, elapsed, shown, before, tuple(spans)))
        pairs.append((truth[known], grids[1][known]))
    seconds = phase_metrics.confusion(pairs, len(labels)) * course.step_us // SECOND
    return replace(
        _verdict(track, results),
        recipe=str(selection.segmenter.scorer.recipe),
        tried=selection.tried,
        labels=tuple(labels),
        confusion=tuple(map(tuple, seconds.tolist())),
    )


def _verdict(track: Track, results: Sequence[CaseResult]) -> Verdict:
    rivals = {
        "the present model": [one.old for one in results if one.old is not None],
        "a guess from elapsed time": [one.elapsed for one in results],
    }
    adopted, reason = judge([one.new for one in results], {name: own for name, own in rivals.items() if own})
    return Verdict(track, adopted, reason, tuple(results))
