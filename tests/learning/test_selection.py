import time
from dataclasses import replace

import numpy as np
import pytest

from scrubline.analysis.phases import segment
from scrubline.domain.intervals import SECOND
from scrubline.domain.spans import Track
from scrubline.jobs.progress import ignore_progress
from scrubline.learning.adoption import judge
from scrubline.learning.examples import UNKNOWN, Example
from scrubline.learning.segmenter_networks import fit_network
from scrubline.learning.segmenter_parts import fit_calibration, fit_prior
from scrubline.learning.selection import Problem, select
from scrubline.models.algebra import calibrated
from scrubline.models.heads import Heads, Recogniser
from scrubline.models.segmenter import COMPONENTS, Descriptor, Kind, Recipe, Scorer, View

LABELS = ["a", "b", "c"]
LOOKS = np.random.default_rng(0).normal(size=(3, 2 * COMPONENTS))
PROBLEM = Problem(
    LABELS,
    SECOND,
    Descriptor(*np.zeros((3, 1, 1))),
    lambda examples: fit_prior([one.labels for one in examples], SECOND, LABELS),
)


def example(seed, signal=1.0):
    """Three labels in any order, under noise and the case's own look."""
    rng = np.random.default_rng(seed)
    labels = np.repeat(rng.permutation(3), rng.integers(12, 24, 3))
    rows = signal * LOOKS[labels] + rng.normal(size=(len(labels), 2 * COMPONENTS)) + rng.normal(size=2 * COMPONENTS)
    return Example(str(seed), rows.astype(np.float32), np.ones(len(labels), bool), labels)


def held_out_accuracy(examples):
    chosen = select(PROBLEM, examples, time.monotonic(), ignore_progress)
    return np.mean([(chosen.held_out[one.key] == one.labels).mean() for one in examples]), chosen


def test_held_out_answers_are_good_with_signal_and_at_chance_without():
    accuracy, chosen = held_out_accuracy([example(seed) for seed in range(5)])
    assert accuracy > 0.95
    assert chosen.tried["ASMamba"] is None
    assert held_out_accuracy([example(seed, signal=0) for seed in range(8)])[0] < 0.55


def test_a_partly_labelled_case_teaches_but_never_tests():
    partly = replace(example(9), is_fair_test=False)
    partly.labels[5:] = UNKNOWN
    assert set(select(PROBLEM, [example(0), partly, example(1)], 0, ignore_progress).held_out) == {"0", "1"}


@pytest.mark.parametrize("kind", [kind for kind in Kind if kind != Kind.PROBE])
def test_a_network_learns_and_gives_the_same_from_its_file(kind, tmp_path, monkeypatch):
    monkeypatch.setattr("scrubline.models.temporal.asformer.LAYERS", 4)  # Wider windows outgrow these recordings.
    recipe, examples, unseen = Recipe(kind, (View.MOVEMENT,)), [example(seed, 2) for seed in range(12)], example(99, 2)
    scorer = Scorer(recipe, {View.MOVEMENT: fit_network(recipe, View.MOVEMENT, examples, 3, 60)}, 1)
    segmenter = replace(select(PROBLEM, examples[:2], 0, ignore_progress).segmenter, scorer=scorer)
    (tmp_path / "h").write_bytes(Heads("", [], Recogniser(LOOKS, 0), {Track.STEPS: segmenter}).to_bytes())
    path, _ = segment(Heads.load(tmp_path / "h").segmenters[Track.STEPS], unseen.rows, unseen.in_view, SECOND)
    assert (path == unseen.labels).mean() > 0.8
    assert path.tolist() == segment(segmenter, unseen.rows, unseen.in_view, SECOND)[0].tolist()


def test_calibration_brings_an_overconfident_score_down_to_how_often_it_is_right():
    scores, right = np.repeat([0.99, 0.8], 100), np.r_[np.arange(100) < 70, np.arange(100) < 40]
    assert calibrated(fit_calibration(scores, right, 200), np.array([0.99, 0.8])) == pytest.approx((0.7, 0.4), abs=0.03)


@pytest.mark.parametrize(
    ("old", "elapsed", "cause"),
    [
        ([0.7, 0.7, 0.6], [0.5, 0.4, 0.5], "better than old and than elapsed"),
        ([0.8, 0.8, 0.79], [0.5, 0.4, 0.5], "no better than old"),
        ([0.2, 0.2, 0.2], [0.9, 0.8, 0.9], "no better than elapsed"),
        ([0.3, 0.9, 0.9], [0.5, 0.4, 0.5], "luck"),
    ],
)
def test_a_model_is_adopted_only_if_it_beats_every_rival(old, elapsed, cause):
    adopted, reason = judge([0.8, 0.8, 0.8], {"old": old, "elapsed": elapsed})
    assert cause in reason
    assert adopted == cause.startswith("better")


def test_a_network_that_outruns_its_time_is_dropped(monkeypatch):
    monkeypatch.setattr("scrubline.learning.selection.LEAST_NETWORK_SECONDS", 0)
    monkeypatch.setattr("scrubline.learning.segmenter_networks.seconds_per_step", lambda *_: 1e-6)
    started = time.monotonic()
    chosen = select(PROBLEM, [example(0), example(1)], started + 2, ignore_progress, (Kind.PROBE, Kind.ASMAMBA))
    assert (chosen.tried["ASMamba"], chosen.segmenter.scorer.recipe.kind) == (None, Kind.PROBE)
    assert time.monotonic() - started < 15
