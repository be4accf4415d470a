"""The learning jobs as the library starts them. Only the worker imports what they need, which takes seconds."""

from __future__ import annotations

from dataclasses import dataclass

from scrubline.domain.spans import Track
from scrubline.domain.teaching import Assignment, Lesson
from scrubline.jobs.progress import Report
from scrubline.learning.phase_table import PhaseEvaluation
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
    from scrubline.learning import teach

    return teach.teach(report, assignment)


def evaluate_phases(report: Report, assignment: Assignment, trial: PhaseTrial) -> PhaseEvaluation:
    from scrubline.learning import phase_eval

    return phase_eval.evaluate(report, assignment, trial.track, trial.kinds, trial.by_surgeon, trial.curve)
