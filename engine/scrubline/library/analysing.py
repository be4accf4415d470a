"""Running the models over a case."""

from __future__ import annotations

import threading
from contextlib import closing
from dataclasses import replace

from scrubline.analysis import ANALYSIS
from scrubline.analysis.pipeline import analyse_case, suggest_procedure
from scrubline.domain.case import Case
from scrubline.jobs.progress import Report, ignore_progress
from scrubline.jobs.worker import Worker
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
        with closing(Worker()) as worker:
            return worker.run(suggest_procedure, ignore_progress, cancel, self._with_video(case), self.packs())

    def analyse(self, case: CaseRef, report: Report = ignore_progress, cancel: threading.Event | None = None) -> Case:
        """Blocks until done. Setting `cancel` raises `Cancelled`, and the next run resumes from the stored features."""
        before = self._with_video(case)
        with closing(Worker()) as worker:
            result = worker.run(analyse_case, report, cancel, before, self.packs(), self._feature_cache)
        with self._changing:
            now = self.case(before)
            if (now.procedure, now.parts) == (before.procedure, before.parts):
                layers = [layer for layer in self._store.layers(now.id) if layer.source != ANALYSIS]
                analysed = replace(now, analysis=result.outcome, suggested_procedure=result.suggestion)
                self._store.commit("Analyse", [Edit(analysed, [*layers, *result.layers])])
                return analysed
        return self.analyse(now, report, cancel)
