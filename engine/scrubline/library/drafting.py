"""Drafting queries for people to accept, edit or reject (docs/drafts.md)."""

from __future__ import annotations

import threading

from scrubline.annotation.drafting import draft_case
from scrubline.domain.annotation import Query
from scrubline.domain.intervals import Range
from scrubline.jobs.progress import Report, ignore_progress
from scrubline.library.annotating import Annotating, SetRef
from scrubline.library.core import CaseRef


class Drafting(Annotating):
    def draft_queries(
        self,
        query_set: SetRef,
        case: CaseRef,
        times: Range | None = None,
        *,
        most: int = 20,
        seed: int = 0,
        report: Report = ignore_progress,
        cancel: threading.Event | None = None,
    ) -> list[Query]:
        """Drafts for the clip at `times`, or spread over the whole case. Returns those that are new to the set."""
        timeline = self.timeline(case)
        return self.add_drafts(query_set, draft_case(timeline.case.id, timeline.layers, times)[:most])
