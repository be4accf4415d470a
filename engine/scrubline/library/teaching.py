"""Teaching a procedure from its labelled cases, and what helps to label them."""

from __future__ import annotations

import threading
from dataclasses import replace

from scrubline.analysis.guessing import guess_phases
from scrubline.domain.case import Analysis, Case
from scrubline.domain.checks import Check, rank_checks
from scrubline.domain.errors import LibraryError
from scrubline.domain.procedure import Procedure, find_procedure
from scrubline.domain.spans import Span, Track, resolve
from scrubline.domain.teaching import (
    LEAST_CASES,
    LEAST_COVERED,
    TAUGHT_TRACKS,
    Assignment,
    Lesson,
    teachable,
)
from scrubline.domain.video_language import Use
from scrubline.jobs.progress import Report, ignore_progress
from scrubline.jobs.worker import run_apart
from scrubline.learning import jobs
from scrubline.learning.phase_table import PhaseEvaluation
from scrubline.library import video_language_shelf
from scrubline.library.core import CaseRef
from scrubline.library.procedures import Procedures
from scrubline.library.shelf import Record

TEACHING_SECONDS = 60
MOST_CHECKED = 50


class Teaching(Procedures):
    def teach(
        self,
        procedure: str,
        report: Report = ignore_progress,
        cancel: threading.Event | None = None,
        *,
        seconds: float = TEACHING_SECONDS,
    ) -> Lesson:
        """Learn from the labelled cases, and adopt what is better. `seconds` limits how long networks are tried."""
        assignment = self._assignment(procedure, seconds)
        name = assignment.procedure.name
        before = self._shelf.own_heads(name)
        lesson, heads = run_apart(jobs.teach, report, cancel, assignment)
        with self._changing:
            if self._shelf.own_heads(name) != before:
                raise LibraryError("the procedure's model was changed meanwhile; teach it again")
            if heads:
                passed = {verdict.track: verdict for verdict in lesson.verdicts if verdict.adopted}
                self._put(
                    _listing(self.procedure(name), lesson), heads, Record("Teach", {**assignment.earlier, **passed})
                )
            self._shelf.keep_lesson(lesson)
        return lesson

    def last_lesson(self, procedure: str) -> Lesson | None:
        return self._shelf.lesson(self.procedure(procedure).name)

    def cases_to_reanalyse(self, procedure: str) -> list[Case]:
        """The analysed cases in which a better model would show."""
        analysed = (case for case in self.cases_of(procedure) if case.parts and case.analysis != Analysis.NOT_RUN)
        return [case for case in analysed if min(map(self._labelled(case).share, TAUGHT_TRACKS)) < 1]

    def suggest_checks(self, procedure: str) -> list[Check]:
        """Among the newest cases, what to label or confirm next, best first."""
        with self._changing:
            cases = [case for case in self.cases_of(procedure) if case.parts][:MOST_CHECKED]
            layers = [self._store.layers(case.id) for case in cases]
        return rank_checks([(case, resolve(own)) for case, own in zip(cases, layers, strict=True)])

    def guess_phases(
        self, case: CaseRef, report: Report = ignore_progress, cancel: threading.Event | None = None
    ) -> list[Span]:
        """From the phases' descriptions alone, as an aid to labelling. Nothing is stored, so search never sees it."""
        case = self._with_video(case)
        procedure = find_procedure(case.procedure, self.packs())
        if len(procedure.phases) < 2:
            raise LibraryError("guessing needs the case to have a procedure that lists two or more phases")
        trained = video_language_shelf.serving(self.folder).get((procedure.name, Use.PHASES))
        return run_apart(guess_phases, report, cancel, case, procedure, self._feature_cache, trained)

    def evaluate_phases(
        self, procedure: str, trial: jobs.PhaseTrial, report: Report = ignore_progress, *, seconds: float = 0
    ) -> PhaseEvaluation:
        """Teach on some labelled cases and test on the others, in turn. Nothing is adopted."""
        assignment = self._assignment(procedure, seconds)
        trial.groups(assignment.cases)  # Too few are refused before any video is read.
        return run_apart(jobs.evaluate_phases, report, None, assignment, trial)

    def _assignment(self, procedure: str, seconds: float) -> Assignment:
        pack, cases = self.procedure(procedure), self.labelled_cases(procedure)
        if not self.cases_of(procedure):
            raise LibraryError(f"no case in the library has the procedure {procedure!r}")
        if not teachable(cases):
            ready = max(sum(own.is_fair_test(track) for own in cases) for track in TAUGHT_TRACKS)
            raise LibraryError(
                f"teaching needs at least {LEAST_CASES} cases with video that are {LEAST_COVERED:.0%} or more labelled "
                f"or confirmed, and {pack.name} has {ready}"
            )
        record = self._shelf.record(pack.name) or Record("")
        shipped, trained = self._shelf.shipped(pack.name), video_language_shelf.for_teach(self.folder)
        return Assignment(pack, shipped, cases, record.verdicts, self._feature_cache, seconds, trained)


def _listing(procedure: Procedure, lesson: Lesson) -> Procedure:
    """A procedure that lists no phases or steps takes the learned ones, which gives them an order and their colours."""
    learned = {own.track: dict.fromkeys(filter(None, own.labels), ()) for own in lesson.verdicts if own.adopted}
    phases, steps = (learned.get(track, {}) for track in (Track.PHASES, Track.STEPS))
    return replace(procedure, phases=procedure.phases or phases, steps=procedure.steps or steps)
