"""Teach, measured on cases that had no part in fitting or choosing anything. It runs in a worker."""

from __future__ import annotations

import random
import time
from collections import Counter, defaultdict
from collections.abc import Sequence

import numpy as np

from scrubline.domain.intervals import SECOND
from scrubline.domain.spans import spans_of
from scrubline.domain.teaching import Assignment, LabelledCase
from scrubline.jobs.progress import Meter, Report, ignore_progress
from scrubline.learning.course import Course
from scrubline.learning.examples import UNKNOWN, by_elapsed_time, folds
from scrubline.learning.jobs import PhaseTrial
from scrubline.learning.labels import label_grid, predicted_grid, vocabulary
from scrubline.learning.phase_metrics import Pair, strict
from scrubline.learning.phase_table import PhaseEvaluation
from scrubline.learning.segmenting import Segmenting
from scrubline.models.heads import Heads

OUTER_FOLDS = 10
CURVE = (0.01, 0.1, 0.5, 0.9)
"""The shares of the training cases in table 4 of "Watch and Learn"."""


def evaluate(report: Report, assignment: Assignment, trial: PhaseTrial) -> PhaseEvaluation:
    course, track = Course(assignment, report), trial.track
    cases = [own for own in course.cases if spans_of(own.layers, track)]
    groups = trial.groups(cases)
    labels = [label for label in vocabulary(cases, track) if label]

    def pair(own: LabelledCase, heads: Heads) -> Pair:
        """A frame a second, of those that have a label."""
        times = np.arange(0, max(SECOND, own.case.duration_us), SECOND)
        truth, said = (
            label_grid(own, track, labels, times),
            predicted_grid(course.analyse(own, heads)[track], labels, times),
        )
        return truth[truth != UNKNOWN], said[truth != UNKNOWN]

    def taught(training: Sequence[LabelledCase]) -> Heads:
        recogniser = course.recogniser(training)
        segmenting = Segmenting(course, training, recogniser, ignore_progress)
        chosen = segmenting.learn(track, time.monotonic() + assignment.seconds, trial.kinds)
        return Heads("", [], recogniser, {track: chosen.segmenter})

    names: list[str] = []
    videos: list[Pair] = []
    guesses: list[Pair] = []
    recipes: Counter[str] = Counter()
    amounts: dict[str, list[Pair]] = defaultdict(list)
    outer = folds(list(groups), OUTER_FOLDS)
    meter = Meter(report, "Teaching and testing", len(outer))
    for done, keys in enumerate(outer, 1):
        tests = [own for key in keys for own in groups[key]]
        training = [own for own in cases if trial.group_of(own) not in keys]
        heads = taught(training)
        recipes[str(heads.segmenters[track].scorer.recipe)] += 1
        found = [pair(own, heads) for own in tests]
        grids = [label_grid(own, track, labels, course.times_us(own)) for own in training]
        guesses += [(truth, by_elapsed_time(grids, len(truth))) for truth, _ in found]
        names, videos = names + [own.case.name for own in tests], videos + found
        if trial.curve:
            if course.base and track in course.base.segmenters:
                amounts["0 % (as shipped)"] += [pair(own, course.base) for own in tests]
            random.Random(done).shuffle(training)
            counts = {share: max(1, round(share * len(training))) for share in CURVE}
            by_count = {}  # Of a few cases, several shares are the same number.
            for count in set(counts.values()):
                fewer = taught(training[:count])
                by_count[count] = [pair(own, fewer) for own in tests]
            for share, count in counts.items():
                amounts[f"{100 * share:g} % of the cases"] += by_count[count]
            amounts["100 % of the cases"] += found
        meter.reach(done)
    notes = [
        f"Accuracy of a guess from elapsed time: {strict(guesses).accuracy}",
        f"A frame every {course.step_us / SECOND:g} s. Chosen inside the folds: "
        + "; ".join(f"{recipe} ({count})" for recipe, count in recipes.items()),
    ]
    return PhaseEvaluation(labels, names, videos, amounts, notes + course.notes)
