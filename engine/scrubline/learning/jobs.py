"""The learning jobs as the library starts them. Only the worker imports what they need, which takes seconds."""

from __future__ import annotations

import os
from dataclasses import dataclass

from scrubline.domain.spans import Track
from scrubline.domain.teaching import Assignment, Lesson
from scrubline.jobs.progress import Report
from scrubline.learning.phase_table import PhaseEvaluation
from scrubline.models.runtime import cores
from scrubline.models.segmenter import Kind


@dataclass(frozen=True)
class PhaseTrial:
    track: Track = Track.PHASES
    kinds: tuple[Kind, ...] = tuple(Kind)
    by_surgeon: bool = False
    """Each surgeon's cases are left out together."""
    curve: bool = False
    """Also teach on fewer and fewer of the cases."""


def teach(report: Report, assignment: Assignment) -> tuple[Lesson, bytes | None]:
    _use_half_the_cores()
    from scrubline.learning import teach

    return teach.teach(report, assignment)


def evaluate_phases(report: Report, assignment: Assignment, trial: PhaseTrial) -> PhaseEvaluation:
    _use_half_the_cores()
    from scrubline.learning import phase_eval

    return phase_eval.evaluate(report, assignment, trial.track, trial.kinds, trial.by_surgeon, trial.curve)


def _use_half_the_cores() -> None:
    """The numerical libraries' threads spin while they wait for each other, which is ruinous beside a playing video."""
    from threadpoolctl import threadpool_limits

    threads = max(1, cores() // 2)
    os.environ["OMP_NUM_THREADS"] = str(threads)  # For those that have yet to be loaded.
    threadpool_limits(threads)
