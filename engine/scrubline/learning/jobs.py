"""The learning jobs as the library starts them. Only the worker imports what they need, which takes seconds."""

from __future__ import annotations

import os
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

from scrubline.domain.errors import LibraryError
from scrubline.domain.material import Example, Material
from scrubline.domain.spans import Track, fold
from scrubline.domain.teaching import LEAST_CASES, Assignment, LabelledCase, Lesson
from scrubline.domain.video_language import Outcome
from scrubline.jobs.progress import Report
from scrubline.learning.phase_table import PhaseEvaluation
from scrubline.models.packs import ModelPack
from scrubline.models.runtime import cores, give_way
from scrubline.models.segmenter import Kind


@dataclass(frozen=True)
class PhaseTrial:
    track: Track = Track.PHASES
    kinds: tuple[Kind, ...] = tuple(Kind)
    by_surgeon: bool = False
    """Each surgeon's cases are left out together."""
    curve: bool = False
    """Also teach on fewer and fewer of the cases."""

    def group_of(self, own: LabelledCase) -> str:
        return fold(own.case.surgeon) if self.by_surgeon else own.case.id

    def groups(self, cases: Sequence[LabelledCase]) -> dict[str, list[LabelledCase]]:
        """The fair tests, in the groups that are left out together."""
        groups = defaultdict(list)
        for own in cases:
            if own.is_fair_test(self.track):
                groups[self.group_of(own)].append(own)
        if len(groups) < LEAST_CASES:
            who = "surgeons" if self.by_surgeon else "cases"
            raise LibraryError(f"this needs labelled {self.track} from {LEAST_CASES} or more {who}")
        return groups


@dataclass(frozen=True)
class Ablation:
    seeds: int = 3
    folds: int = 3
    steps: int | None = None
    whole_only: bool = False
    """The twin recipe is measured without its ablations."""


class Models(NamedTuple):
    """Those of search that a library can train."""

    text: ModelPack
    reranker: ModelPack | None = None


def teach(report: Report, assignment: Assignment) -> tuple[Lesson, bytes | None]:
    _use_half_the_cores()
    from scrubline.learning import teach

    return teach.teach(report, assignment)


def evaluate_phases(report: Report, assignment: Assignment, trial: PhaseTrial) -> PhaseEvaluation:
    _use_half_the_cores()
    from scrubline.learning import phase_eval

    return phase_eval.evaluate(report, assignment, trial)


def train_twin_encoder(
    report: Report, material: Material, base: ModelPack | Path, out: Path, steps: int | None
) -> None:
    _stay_in_the_background()
    from scrubline.learning import twin_encoder

    twin_encoder.train_twin_encoder(report, material, base, out, steps)


def train_reranker(
    report: Report, material: Material, text: ModelPack, features: Path, out: Path, steps: int | None
) -> None:
    _stay_in_the_background()
    from scrubline.learning import reranker

    reranker.train_reranker(report, material, text, features, out, steps)


def train_video_language(report: Report, *given: Any) -> Outcome:
    _stay_in_the_background()
    from scrubline.learning.video_language_trial import train_and_test

    return train_and_test(report, *given)


def ablate_twin_encoder(
    report: Report, material: Material, tests: Sequence[Example], base: ModelPack | Path, how: Ablation
) -> str:
    _use_half_the_cores()
    from scrubline.learning import twin_eval

    return twin_eval.ablate(report, material, tests, base, how.seeds, how.folds, how.steps, how.whole_only)


def ablate_reranker(
    report: Report, material: Material, tests: Sequence[Example], text: ModelPack, features: Path, how: Ablation
) -> str:
    _use_half_the_cores()
    from scrubline.learning import reranker_eval

    return reranker_eval.ablate(report, material, tests, text, features, how.seeds, how.folds, how.steps)


def _stay_in_the_background() -> None:
    give_way()
    _use_half_the_cores()


def _use_half_the_cores() -> None:
    """The numerical libraries' threads spin while they wait for each other, which is ruinous beside a playing video."""
    from threadpoolctl import threadpool_limits

    threads = max(1, cores() // 2)
    os.environ["OMP_NUM_THREADS"] = str(threads)  # For those that have yet to be loaded.
    threadpool_limits(threads)
