"""Running the models over a case."""

from __future__ import annotations

import threading
from collections.abc import Callable
from dataclasses import replace

from scrubline.analysis import ANALYSIS
from scrubline.analysis.pipeline import Depth, Interim, Result, analyse_case, suggest_procedure
from scrubline.domain.case import FIRST_LOOK, Analysis, Case
from scrubline.jobs.progress import Progress, Report, ignore_progress
from scrubline.jobs.worker import run_apart
from scrubline.library import intake
from scrubline.library.core import CaseRef, LibraryCore
from scrubline.store.cases import Edit


class Analysing(LibraryCore):
    def set_procedure(self, case: CaseRef, procedure: str) -> Case:
        """An empty name means none. Changing it drops the last analysis; the next reuses the stored features."""
        with self._changing:
            case = self.case(case)
            edit = intake.with_procedure(case, self._store.layers(case.id), procedure, self.packs())
            self._store.commit("Set procedure", [edit])
            return self.case(case)

    def suggest_procedure(self, case: CaseRef, cancel: threading.Event | None = None) -> str:
        """From a few frames, in a few seconds. Empty when no trained procedure fits."""
        return run_apart(suggest_procedure, ignore_progress, cancel, self._with_video(case), self.packs())

    def analyse(
        self,
        case: CaseRef,
        report: Report = ignore_progress,
        cancel: threading.Event | None = None,
        *,
        first: Callable[[Case], object] | None = None,
    ) -> Case:
        """Blocks until done. Setting `cancel` raises `Cancelled`, and the next run resumes from the stored features.

        With `first`, a first look is stored on the way where one is worth taking, and `first` is then called.
        """
        return self._analyse(case, Depth.BOTH if first else Depth.WHOLE, report, cancel, first)

    def first_look(
        self, case: CaseRef, report: Report = ignore_progress, cancel: threading.Event | None = None
    ) -> Case:
        """A searchable timeline, without actions, in a third of the time. A case that it does not suit is analysed."""
        return self._analyse(case, Depth.FIRST_LOOK, report, cancel, None)

    def _analyse(
        self,
        case: CaseRef,
        depth: Depth,
        report: Report,
        cancel: threading.Event | None,
        first: Callable[[Case], object] | None,
    ) -> Case:
        before = self._with_video(case)

        def follow(progress: Progress) -> None:
            if not isinstance(progress, Interim):
                report(progress)
            elif first and (stored := self._keep_analysis(before, progress.result)):
                first(stored)

        result = run_apart(analyse_case, follow, cancel, before, self.packs(), self._feature_cache, depth)
        return self._keep_analysis(before, result) or self._analyse(before, depth, report, cancel, first)

    def _keep_analysis(self, before: Case, result: Result) -> Case | None:
        """None if the case's procedure or video changed while it was analysed."""
        with self._changing:
            now, rough = self.case(before), result.outcome == Analysis.FIRST_LOOK
            if (now.procedure, now.parts) != (before.procedure, before.parts):
                return None
            if rough and now.is_analysed:
                return now
            layers = [layer for layer in self._store.layers(now.id) if layer.source != ANALYSIS]
            analysed = replace(now, analysis=result.outcome, suggested_procedure=result.suggestion)
            self._store.commit(FIRST_LOOK if rough else "Analyse", [Edit(analysed, [*layers, *result.layers])])
            return analysed
