"""A library of cases, and everything that can be done with it."""

from __future__ import annotations

import os
import threading
from collections.abc import Sequence
from contextlib import closing, suppress
from dataclasses import replace
from pathlib import Path
from typing import Self

from platformdirs import user_data_path

from scrubline.analysis import ANALYSIS
from scrubline.analysis.pipeline import analyse_case, suggest_procedure
from scrubline.domain.case import Case
from scrubline.domain.errors import FormatError, LibraryError, ModelError
from scrubline.domain.procedure import Procedure, find_procedure
from scrubline.domain.spans import fold
from scrubline.formats.case_file import read_case_file, write_case_file
from scrubline.formats.procedure_pack import shipped_packs
from scrubline.formats.queries import AnsweredQuery, read_queries
from scrubline.jobs.progress import Meter, Report, ignore_progress
from scrubline.jobs.worker import Worker
from scrubline.learning.search_eval import PRODUCT, SearchEvaluation, format_table
from scrubline.library import intake
from scrubline.library.intake import Intake, Outcome
from scrubline.library.stills import write_case_still
from scrubline.library.timeline import Timeline
from scrubline.search.conversation import Conversation
from scrubline.search.engine import SearchEngine
from scrubline.store.cases import CaseStore, Edit
from scrubline.store.conversations import ConversationStore
from scrubline.store.database import Database
from scrubline.store.derived import DerivedStore

AnyPath = str | os.PathLike[str]
CaseRef = Case | str
"""A case, its id, or its name."""


def default_folder() -> Path:
    return Path(os.environ.get("SCRUBLINE_LIBRARY") or user_data_path("scrubline", appauthor=False) / "library")


class Library:
    """One process at a time may open a library; any of its threads may call it. Failures are `ScrublineError`s."""

    def __init__(self, folder: AnyPath | None = None) -> None:
        self.folder = Path(folder or default_folder()).absolute()
        self._database = Database(self.folder)
        self._store = CaseStore(self._database)
        self._derived = DerivedStore(self._database)
        self._changing = threading.RLock()
        self._engine: SearchEngine | None = None

    def close(self) -> None:
        if self._engine:
            self._engine.close()
        with self._changing:
            self._database.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def cases(self) -> list[Case]:
        """Oldest first."""
        return list(self._store.cases.values())

    def case(self, case: CaseRef) -> Case:
        """The case as it is now."""
        key = case.id if isinstance(case, Case) else case
        named = self._named(key)
        if len(named) > 1:
            raise intake.ambiguous(key, named)
        if not named:
            raise LibraryError(f"there is no case {case.name if isinstance(case, Case) else case!r} in the library")
        return named[0]

    def timeline(self, case: CaseRef) -> Timeline:
        with self._changing:
            case = self.case(case)
            layers, twins = self._store.layers(case.id), self._derived.twins(case.id)
        return Timeline.build(case, find_procedure(case.procedure, shipped_packs()), layers, twins)

    def procedures(self) -> list[Procedure]:
        """Those with a pack, then any others that this library's cases name."""
        named = [find_procedure(name, shipped_packs()) for name in {case.procedure for case in self.cases()} if name]
        procedures = [*shipped_packs(), *sorted(named, key=lambda procedure: procedure.name)]
        return list({procedure.name: procedure for procedure in procedures}.values())

    def add_videos(
        self, paths: Sequence[AnyPath], name: str | None = None, procedure: str | None = None
    ) -> list[Outcome]:
        """With `name`, the files are the parts of that one case; else each is a case. Does not analyse."""
        files = intake.video_files([Path(path) for path in paths])
        groups = [files] if name is not None and files else [[file] for file in files]
        videos = [intake.read_video(group) for group in groups]
        with self._changing:
            changes = Intake(self._store)
            return self._commit("Add", changes, [changes.add_video(video, name, procedure) for video in videos])

    def import_files(
        self, paths: Sequence[AnyPath], case: CaseRef | None = None, report: Report = ignore_progress
    ) -> list[Outcome]:
        """Into `case` if given; a name that no case has makes a new one. One bad file stops them all."""
        meter, files = Meter(report, "Reading", len(paths)), []
        for done, path in enumerate(paths, 1):
            file = read_case_file(Path(path))
            files.append((file, intake.read_linked_video(file.videos)))
            meter.reach(done)
        with self._changing:
            into = case if case is None or (isinstance(case, str) and not self._named(case)) else self.case(case)
            changes, outcomes = Intake(self._store), []
            for file, video in files:
                outcomes.append(changes.import_file(file, video, into))
                into = into and outcomes[-1].case
            return self._commit("Import", changes, outcomes)

    def export_case(self, case: CaseRef, out: AnyPath) -> None:
        out = Path(out)
        if out.suffix.lower() != ".json":
            raise FormatError(f"{out.name}: a case is exported as .json")
        timeline = self.timeline(case)
        write_case_file(out, timeline.case, timeline.layers)

    def export_still(self, case: CaseRef, time_us: int, out: AnyPath, *, as_recorded: bool = False) -> None:
        write_case_still(self._with_video(case), time_us, Path(out), as_recorded=as_recorded)

    def rename(self, case: CaseRef, name: str) -> Case:
        with self._changing:
            case = self.case(case)
            self._store.commit("Rename", [Edit(replace(case, name=intake.checked_name(name)))])
            return self.case(case)

    def set_procedure(self, case: CaseRef, procedure: str) -> Case:
        """An empty name means none. Changing it drops the last analysis; the next reuses the stored features."""
        with self._changing:
            case = self.case(case)
            self._store.commit("Set procedure", [intake.with_procedure(case, self._store.layers(case.id), procedure)])
            return self.case(case)

    def remove(self, case: CaseRef) -> None:
        """The video files are never touched."""
        with self._changing:
            self._store.commit("Remove", removed_ids=[self.case(case).id])

    def last_change(self) -> str | None:
        """What `undo` would take back, such as "Import"."""
        return self._store.last_change()

    def undo(self) -> str:
        with self._changing:
            title = self._store.last_change()
            if title is None:
                raise LibraryError("there is nothing to undo")
            self._store.undo()
            return title

    def suggest_procedure(self, case: CaseRef, cancel: threading.Event | None = None) -> str:
        """From a few frames, in a few seconds. Empty when no trained procedure fits."""
        with closing(Worker()) as worker:
            return worker.run(suggest_procedure, ignore_progress, cancel, self._with_video(case), shipped_packs())

    def analyse(self, case: CaseRef, report: Report = ignore_progress, cancel: threading.Event | None = None) -> Case:
        """Blocks until done. Setting `cancel` raises `Cancelled`, and the next run resumes from the stored features."""
        before = self._with_video(case)
        with closing(Worker()) as worker:
            result = worker.run(
                analyse_case, report, cancel, before, shipped_packs(), self.folder / "cache" / "features"
            )
        with self._changing:
            now = self.case(before)
            if (now.procedure, now.parts) == (before.procedure, before.parts):
                layers = [layer for layer in self._store.layers(now.id) if layer.source != ANALYSIS]
                analysed = replace(now, analysis=result.outcome, suggested_procedure=result.suggestion)
                self._store.commit("Analyse", [Edit(analysed, [*layers, *result.layers])])
                return analysed
        return self.analyse(now, report, cancel)

    def conversation(self, cases: CaseRef | Sequence[CaseRef] | None = None, *, kept: bool = False) -> Conversation:
        """About one case, several, or with None the whole library. A `kept` one carries on where it last stopped."""
        chosen = [cases] if isinstance(cases, Case | str) else cases
        scope = tuple(dict.fromkeys(self.case(case).id for case in chosen)) if chosen else None
        return Conversation(self._search_engine(), scope, ConversationStore(self._database) if kept else None)

    def evaluate_search(self, queries: AnyPath, report: Report = ignore_progress, *, ablations: bool = True) -> str:
        """A table of recall and rank on a file of queries with answers."""
        answered = read_queries(Path(queries), AnsweredQuery)
        if not answered:
            raise FormatError(f"{queries} holds no query")
        evaluation = SearchEvaluation(self._search_engine(), lambda name: self.case(name).id)
        return format_table(
            answered, evaluation.ranks(answered, [*evaluation.methods] if ablations else [PRODUCT], report)
        )

    def prepare_search(self, cancel: threading.Event | None = None) -> None:
        """Load the models and index the library ahead of the first question, which reports any missing model."""
        with suppress(ModelError):
            self._search_engine().warm_up(cancel)

    def _search_engine(self) -> SearchEngine:
        with self._changing:
            self._engine = self._engine or SearchEngine(self._store, self._derived, self.folder / "cache")
            return self._engine

    def _named(self, key: str) -> list[Case]:
        cases = self._store.cases
        if key in cases:
            return [cases[key]]
        exact = [case for case in cases.values() if case.name == key]
        return exact or [case for case in cases.values() if fold(case.name) == fold(key)]

    def _with_video(self, case: CaseRef) -> Case:
        case = self.case(case)
        if not case.parts:
            raise LibraryError(f"the case {case.name!r} has no video")
        return case

    def _commit(self, title: str, changes: Intake, outcomes: list[Outcome]) -> list[Outcome]:
        if changes.edits:
            self._store.commit(title, list(changes.edits.values()))
        return outcomes
