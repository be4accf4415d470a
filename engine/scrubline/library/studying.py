"""Gathering what search learns from, and measuring the recipes on it."""

from __future__ import annotations

import threading
from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from pathlib import Path

from scrubline.domain.annotation import Moment
from scrubline.domain.case import Case
from scrubline.domain.errors import FormatError, LibraryError, ModelError
from scrubline.domain.material import Example, Material, Studied
from scrubline.domain.procedure import find_procedure
from scrubline.formats.queries import AnsweredQuery, read_queries
from scrubline.jobs.progress import Meter, Report, ignore_progress
from scrubline.jobs.worker import run_apart
from scrubline.learning import jobs
from scrubline.library.core import AnyPath
from scrubline.library.drafting import Drafting
from scrubline.models.packs import ModelPack, Role, open_pack

MOST_CASES = 200
DRAFTS_PER_CASE = 60
MOST_DRAFTS = 6000


class Studying(Drafting):
    def evaluate_twin_encoder(
        self, queries: AnyPath, how: jobs.Ablation, report: Report = ignore_progress, *, base: AnyPath | None = None
    ) -> str:
        """The recipe and its ablations, trained on drafts and tested on the file's queries about other cases."""
        start = base_encoder(base)
        material, tests = self._ablation(queries, how, report)
        return run_apart(jobs.ablate_twin_encoder, report, None, material, tests, start, how)

    def evaluate_reranker(self, queries: AnyPath, how: jobs.Ablation, report: Report = ignore_progress) -> str:
        """Likewise, on the installed text encoder, which has seen none of the library's cases."""
        text = open_pack(Role.TEXT)
        material, tests = self._ablation(queries, how, report)
        return run_apart(jobs.ablate_reranker, report, None, material, tests, text, self._feature_cache, how)

    def _ablation(self, queries: AnyPath, how: jobs.Ablation, report: Report) -> tuple[Material, list[Example]]:
        tests = self._examples_in(queries)
        cases = self._cases_to_study(case_id for one in tests for case_id in one.case_ids)
        if not 2 <= how.folds <= len(cases):
            raise LibraryError(f"there must be at least 2 folds, and no more than the {len(cases)} labelled cases")
        material = self._material(cases, drafts_for(len(cases)), report=report)
        return material, [one for one in tests if one.case_ids <= material.cases.keys()]

    def _cases_to_study(self, asked_about: Iterable[str], barred: Collection[str] = ()) -> list[Case]:
        """Those most asked about, then the newest of each procedure in turn. A case that says nothing is left out."""
        asked, places = Counter(asked_about), {}
        taken: Counter[str] = Counter()
        for case in reversed(self.cases()):
            if case.id not in barred:
                taken[case.procedure] += 1
                places[case.id] = -asked[case.id], taken[case.procedure]
        chosen: set[str] = set()
        waiting = sorted(places, key=places.__getitem__)
        while waiting and (room := MOST_CASES - len(chosen)):
            chosen |= {passage.case_id for passage in self._derived.passages_of(waiting[:room])}
            del waiting[:room]
        return [case for case in self.cases() if case.id in chosen]

    def _material(
        self,
        cases: Sequence[Case],
        drafts_per_case: int,
        labelled: Sequence[Example] = (),
        report: Report = ignore_progress,
        cancel: threading.Event | None = None,
    ) -> Material:
        studied, examples, meter = {}, list(labelled), Meter(report, "Drafting queries", len(cases))
        for done, case in enumerate(cases, 1):
            studied[case.id] = self._studied(case)
            drafts = self._drafts(case, None, drafts_per_case, 0, cancel) if drafts_per_case else []
            examples += [Example(one.turns, one.kind, one.case_id, one.answers, drafted=True) for one in drafts]
            meter.reach(done)
        return Material(studied, tuple(examples))

    def _studied(self, case: Case) -> Studied:
        twins, passages = self._derived.twins(case.id), self._derived.passages_of([case.id])
        return Studied(case, find_procedure(case.procedure, self.packs()).name, tuple(twins), tuple(passages))

    def _examples_in(self, path: AnyPath) -> list[Example]:
        if not (queries := read_queries(Path(path), AnsweredQuery)):
            raise FormatError(f"{Path(path).name} holds no query")
        return [self._example(query) for query in queries]

    def _example(self, query: AnsweredQuery) -> Example:
        answers, others = (
            tuple(Moment(self.case(one.case).id, one.start, one.end) for one in own)
            for own in (query.answers, query.not_relevant)
        )
        case_id = self.case(query.case).id if query.case else None
        return Example(tuple(query.turns), query.kind, case_id, answers, others, bool(query.drafted_by))


def drafts_for(cases: int) -> int:
    """For each of that many cases."""
    return min(DRAFTS_PER_CASE, MOST_DRAFTS // max(1, cases))


def base_encoder(folder: AnyPath | None) -> ModelPack | Path:
    """What a twin encoder starts from: the installed one, or a Hugging Face checkpoint."""
    if folder is None:
        return open_pack(Role.TEXT)
    if not (Path(folder) / "config.json").is_file():
        raise ModelError(f"{folder} is not a Hugging Face model's folder: it has no config.json")
    return Path(folder).absolute()
