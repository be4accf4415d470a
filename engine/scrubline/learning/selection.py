"""Choosing a segmenter by cross-validation over cases, within a time budget."""

from __future__ import annotations

import math
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from importlib.util import find_spec
from itertools import product

import numpy as np

from scrubline.analysis.phases import NO_LABEL, find_labels, stretch_scores
from scrubline.jobs.progress import Progress, Report, ignore_progress
from scrubline.learning.examples import PIECE_WEIGHTS, Example, folds
from scrubline.learning.phase_metrics import quality
from scrubline.learning.segmenter_parts import evening_weights, fit_calibration, fit_probe
from scrubline.models.algebra import Floats, Labels
from scrubline.models.segmenter import Decoding, Descriptor, Kind, Prior, Recipe, Scorer, Segmenter, View, Weights

PROBES = (Recipe(), Recipe(views=(View.MOVEMENT,)), Recipe(centred=False))
DECODINGS = tuple(product((True, False), (4.5, 2.5, 9.0)))
"""Whether to allow for the scorer's confusions, and how much evidence a stretch gives. The first of each is usual."""
CAUTION = 2.0
"""Among so many candidates one wins by luck. So it must beat the usual one by this many standard errors."""
TRIAL_STEPS = 500
LEAST_NETWORK_STEPS = 150
LEAST_NETWORK_SECONDS = 15

Fit = Callable[[Recipe, View, Sequence[Example], Report], Weights]


@dataclass(frozen=True)
class Problem:
    labels: list[str]
    step_us: int
    descriptor: Descriptor
    prior_from: Callable[[Sequence[Example]], Prior]


@dataclass(frozen=True)
class Selection:
    segmenter: Segmenter
    held_out: dict[str, Labels]
    """For each case that is a fair test, the answer of a model that was neither fitted on it nor chosen by it."""
    tried: dict[str, float | None]
    """Each recipe's best quality, or None where there was no time for it."""


class Trial:
    """One recipe, cross-validated and scored under each decoding. `watch` may stop that, but not a later fit."""

    def __init__(
        self, problem: Problem, examples: Sequence[Example], recipe: Recipe, fit: Fit, watch: Report = ignore_progress
    ) -> None:
        self._problem, self._examples, self.recipe, self._fit = problem, examples, recipe, fit
        self._probabilities: dict[str, list[Floats]] = {}
        self._priors: dict[str, Prior] = {}
        self._confusions: dict[str, Floats] = {}
        self.tests = [example for example in examples if example.is_fair_test and len(examples) > 1]
        for fold in folds(self.tests):
            others = [example for example in examples if example.key not in {one.key for one in fold}]
            scorer, prior = self.scorer(others, watch), problem.prior_from(others)
            for example in fold:
                own = [scorer.probabilities(piece.rows, piece.in_view) for piece in example.pieces()]
                self._probabilities[example.key], self._priors[example.key] = own, prior
                self._confusions[example.key] = _confusion(example, own[0])
        self.scores = np.array([[self._score(one, *setting) for one in self.tests] for setting in DECODINGS])
        """(decodings, tests)"""

    def scorer(self, examples: Sequence[Example], watch: Report = ignore_progress) -> Scorer:
        usual_steps = float(np.median([len(example.labels) for example in examples]))
        weights = {view: self._fit(self.recipe, view, examples, watch) for view in self.recipe.views}
        return Scorer(self.recipe, weights, max(1, round(0.3 * usual_steps)))

    def decoding(self, tempered: bool, evidence: float, left_out: str | None = None) -> Decoding:
        labels = len(self._problem.labels)
        counts = np.eye(labels) + 0.1 / labels
        if tempered:
            counts += sum(own for key, own in self._confusions.items() if key != left_out)
        prior = self._problem.prior_from(self._examples) if left_out is None else self._priors[left_out]
        return Decoding(prior, counts / counts.sum(1, keepdims=True), evidence)

    def answer(self, example: Example, tempered: bool, evidence: float) -> tuple[Labels, Floats]:
        """The held-out labels of a case, and their uncalibrated scores."""
        probabilities = self._probabilities[example.key][0]
        decoding = self.decoding(tempered, evidence, example.key)
        path = find_labels(decoding, probabilities, example.in_view, self._problem.step_us)
        return path, stretch_scores(path, probabilities)

    def _score(self, example: Example, tempered: bool, evidence: float) -> float:
        decoding, stride = self.decoding(tempered, evidence, example.key), len(example.labels) // TRIAL_STEPS + 1
        total = weights = 0.0
        for piece, own, weight in zip(example.pieces(), self._probabilities[example.key], PIECE_WEIGHTS, strict=True):
            if piece.known.any():
                path = find_labels(decoding, own, piece.in_view, self._problem.step_us, stride)
                total, weights = (
                    total + weight * quality(piece.labels[piece.known], path[piece.known]),
                    weights + weight,
                )
        return total / weights


def select(
    problem: Problem, examples: Sequence[Example], deadline: float, report: Report, kinds: Sequence[Kind] = tuple(Kind)
) -> Selection:
    """The first of `kinds` is always tried, and the others as time allows."""
    labels, trials = len(problem.labels), []
    probe_fit = _probe_fit(labels)
    for recipe in PROBES if Kind.PROBE in kinds else ():
        report(Progress(f"Trying the {recipe}"))
        trials.append(Trial(problem, examples, recipe, probe_fit))
    networks = [Recipe(kind, (View.MOVEMENT,)) for kind in kinds if kind != Kind.PROBE]
    for place, recipe in enumerate(networks):
        if fit := _network_fit(recipe, examples, labels, deadline, len(networks) - place, must=not trials):
            with suppress(TimeoutError):
                watch = _until(deadline if trials else math.inf, f"Trying {recipe.kind}", report)
                trials.append(Trial(problem, examples, recipe, fit, watch))

    report(Progress("Fitting the best"))
    candidates = list(product(trials, DECODINGS))
    scores, tests = np.vstack([trial.scores for trial in trials]), trials[0].tests
    held_out, sure, right = {}, [np.zeros(0)], [np.zeros(0, bool)]
    for number, example in enumerate(tests):
        trial, setting = candidates[_best(np.delete(scores, number, 1))]
        held_out[example.key] = trial.answer(example, *setting)[0]
    trial, setting = candidates[_best(scores)]
    for example in tests:
        path, own = trial.answer(example, *setting)
        said = example.known & (path != NO_LABEL)
        sure.append(own[said])
        right.append((path == example.labels)[said])
    stretches = sum(int((np.diff(example.labels) != 0).sum()) + 1 for example in tests)
    calibration = fit_calibration(np.concatenate(sure), np.concatenate(right), stretches)
    parts = trial.scorer(examples), trial.decoding(*setting), calibration
    tried: dict[str, float | None] = {str(one.recipe): float(one.scores.mean(1).max()) for one in trials if tests}
    tried |= {str(recipe): None for recipe in networks if str(recipe) not in tried}
    return Selection(Segmenter(problem.labels, problem.step_us, problem.descriptor, *parts), held_out, tried)


def _probe_fit(labels: int) -> Fit:
    """Recipes that differ only in which views they average have the same probe of each."""
    fitted: dict[object, Weights] = {}

    def fit(recipe: Recipe, view: View, examples: Sequence[Example], _: Report) -> Weights:
        key = replace(recipe, views=(view,)), *(example.key for example in examples)
        if key not in fitted:
            fitted[key] = fit_probe(recipe, view, examples, labels)
        return fitted[key]

    return fit


def _network_fit(
    recipe: Recipe, examples: Sequence[Example], labels: int, deadline: float, sharing: int, *, must: bool
) -> Fit | None:
    """The time left is shared among `sharing` networks, unless that leaves this one too little to learn anything."""
    if not must and (deadline - time.monotonic() < LEAST_NETWORK_SECONDS or not find_spec("torch")):
        return None
    from scrubline.learning.segmenter_networks import EPOCHS, fit_network, seconds_per_step

    fits = len(folds([example for example in examples if example.is_fair_test])) + 1
    affordable = (deadline - time.monotonic()) / fits / seconds_per_step(recipe, examples, labels)
    if affordable < LEAST_NETWORK_STEPS and not must:
        return None
    steps = max(LEAST_NETWORK_STEPS, min(int(affordable / sharing), EPOCHS * len(examples)))
    return lambda recipe, view, examples, watch: fit_network(recipe, view, examples, labels, steps, watch)


def _until(deadline: float, stage: str, report: Report) -> Report:
    """A machine that has become busy makes the estimate wrong, so training is stopped when its time is up."""
    started = time.monotonic()

    def watch(_: Progress) -> None:
        if (now := time.monotonic()) > deadline:
            raise TimeoutError
        report(Progress(stage, (now - started) / (deadline - started)))

    return watch


def _best(scores: Floats) -> int:
    """From (candidates, cases). The first candidate is the usual one."""
    gains, cases = scores - scores[0], scores.shape[1]
    return int((gains.mean(1) - CAUTION * gains.std(1, ddof=1) / cases**0.5).argmax()) if cases > 1 else 0


def _confusion(example: Example, probabilities: Floats) -> Floats:
    truth, counts = example.labels[example.known], np.zeros((probabilities.shape[1],) * 2)
    np.add.at(counts, truth, probabilities[example.known] * evening_weights(truth)[:, None])
    return counts
