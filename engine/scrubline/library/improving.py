"""Improving search with the library's labelled queries (docs/improving.md)."""

from __future__ import annotations

import shutil
import threading
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from typing import TYPE_CHECKING

from scrubline.annotation.book import timestamp
from scrubline.domain.annotation import Split
from scrubline.domain.case import Case
from scrubline.domain.errors import FormatError, LibraryError, ModelError, stop_if
from scrubline.domain.improvement import Improvement, Outlook, Recipe, Run, Score, SearchModels, Share
from scrubline.domain.material import Example
from scrubline.jobs.progress import Report, ignore_progress
from scrubline.learning.jobs import Models
from scrubline.library.annotating import SetRef
from scrubline.library.core import AnyPath
from scrubline.library.holding_out import Division, Labelled, divide, share_among, share_of
from scrubline.library.search_shelf import RERANKER, TEXT, Edition
from scrubline.library.search_training import Training
from scrubline.library.settling import Settling
from scrubline.library.studying import MOST_CASES, Studying, base_encoder, drafts_for
from scrubline.library.versions import write_json
from scrubline.models.packs import ModelPack

if TYPE_CHECKING:
    from scrubline.learning.search_trial import ByCase, Trial

STAND_INS = 50
TRAINED_ON = "trained-on.json"
_INDICES = ("labels-", "passages-", "moments-")


class Improving(Studying, Settling):
    def __init__(self, folder: AnyPath | None = None) -> None:
        super().__init__(folder)
        self._improving = threading.Lock()

    def search_models(self) -> SearchModels:
        """Which models search uses and why, the last result, and any run that was stopped."""
        if self._search_shelf.latest():
            with suppress(ModelError):
                self._present()
        with self._switching:
            return self._search_shelf.state()

    def search_outlook(self, query_set: SetRef | None = None) -> Outlook:
        """What `improve_search` would learn from, and be tested on."""
        division = divide(self._labelled_queries(query_set, None), self._splits_so_far())
        cases = len(self._training_cases(division.training, division.held_out))
        held_out = share_of(division.validation), share_of(division.test)
        drafts = Share(cases * drafts_for(cases), cases)
        return Outlook(share_among(division.training), *held_out, drafts, division.lacking)

    def improve_search(
        self,
        query_set: SetRef | None = None,
        report: Report = ignore_progress,
        cancel: threading.Event | None = None,
        *,
        recipe: Recipe = Recipe.BOTH,
        queries: AnyPath | None = None,
        base: AnyPath | None = None,
        steps: int | None = None,
    ) -> Improvement:
        """Learn from one set's labelled queries, a file's, or every set's, and adopt what wins on held-out cases.

        Call it again to resume. Search keeps its present models meanwhile; `prepare_search` then indexes for new ones.
        """
        from scrubline.learning.search_trial import Trial

        with self._one_at_a_time():
            division = divide(self._labelled_queries(query_set, queries), self._splits_so_far())
            if division.lacking:
                raise LibraryError(division.lacking)
            present = self._present()
            old, cases = present.models, self._training_cases(division.training, division.held_out)
            training = self._begin(query_set, cases, division.training, base, steps, report, cancel)
            everyone = tuple(self._store.cases)
            stand_ins = everyone[-STAND_INS:] if len(everyone) > MOST_CASES else None
            try:
                with closing(self._new_engine(old)) as engine:
                    trial = Trial(engine, stand_ins, report, cancel)
                    candidate, new, tried = _choose(recipe, old, training, trial, division.validation)
                    tested = trial.test(old, new, division.test)
                stop_if(cancel)
                result = Improvement(timestamp(), candidate, *tested, share_of(division.test), *training.shares, tried)
                if result.adopted:
                    inherited = present.record.trained_on if new.text == present.packs.get(TEXT) else ()
                    self._adopt(new, result.at, sorted({*training.material.cases, *inherited}), division)
                self._search_shelf.keep_result(result)
                self._search_shelf.end()
            finally:
                self._clear_indices()
            return result

    def train_search(
        self,
        out: AnyPath,
        query_set: SetRef | None = None,
        report: Report = ignore_progress,
        cancel: threading.Event | None = None,
        *,
        recipe: Recipe = Recipe.BOTH,
        queries: AnyPath | None = None,
        base: AnyPath | None = None,
        steps: int | None = None,
    ) -> None:
        """Train on all but frozen versions' test cases, and write the pack, or a folder of the two. None is adopted."""
        out = Path(out)
        if out.exists() and (not out.is_dir() or any(out.iterdir())):
            raise FormatError(f"{out} must be a new or empty folder")
        self._permit_export([], identified=False)
        with self._one_at_a_time():
            barred = {case_id for case_id, split in self._frozen_splits().items() if split == Split.TEST}
            labelled = [one.example for one in self._labelled_queries(query_set, queries)]
            examples = [one for one in labelled if not one.case_ids & barred]
            present = self._present()
            out.mkdir(parents=True, exist_ok=True)
            cases = self._training_cases(examples, barred)
            training = self._begin(query_set, cases, examples, base, steps, report, cancel)
            packs: dict[str, ModelPack] = {} if recipe == Recipe.RERANKER else {TEXT: training.encoder()}
            if recipe != Recipe.ENCODER:
                packs[RERANKER] = training.reranker(packs.get(TEXT) or present.models.text)
            for name, pack in packs.items():
                shutil.copytree(pack.folder, out / name if len(packs) > 1 else out, dirs_exist_ok=True)
            write_json(out / TRAINED_ON, sorted(training.material.cases))
            self._search_shelf.end()

    def go_back_search(self) -> SearchModels:
        """Remove the latest version, for good."""
        with self._one_at_a_time():
            if not self._search_shelf.latest():
                raise LibraryError("search has not been improved in this library")
            with self._switching:
                self._search_shelf.go_back(self._use if self._engine else None)
            self._clear_indices()
        return self.search_models()

    @contextmanager
    def _one_at_a_time(self) -> Iterator[None]:
        if not self._improving.acquire(blocking=False):
            raise LibraryError("search is being improved; stop that first")
        try:
            yield
        except OSError as error:
            raise LibraryError(f"search's models could not be written: {error.strerror or error}") from error
        finally:
            self._improving.release()

    def _present(self) -> Edition:
        self._search_engine()  # It may refuse the newest version.
        with self._switching:
            return self._search_shelf.in_use()

    def _labelled_queries(self, query_set: SetRef | None, queries: AnyPath | None) -> list[Labelled]:
        """Each once, and none that touches a case which is not here."""
        if query_set and queries:
            raise LibraryError("give either a query set or a query file")
        if queries:
            found = [Labelled(one, not one.drafted) for one in self._examples_in(queries)]
        else:
            found = []
            for chosen in [query_set] if query_set else self.query_sets():
                for one in self.version_so_far(chosen).queries:
                    query = one.query
                    example = Example(query.turns, query.kind, query.case_id, one.answers, one.not_relevant)
                    found.append(Labelled(example, not query.draft or query.draft.turns != query.turns))
        usable = (one for one in found if one.example.case_ids and one.example.case_ids <= self._store.cases.keys())
        return list({(one.example.turns, one.example.case_id): one for one in usable}.values())

    def _training_cases(self, examples: Sequence[Example], held_out: set[str]) -> list[Case]:
        return self._cases_to_study((case_id for one in examples for case_id in one.case_ids), held_out)

    def _begin(
        self,
        query_set: SetRef | None,
        cases: Sequence[Case],
        examples: Sequence[Example],
        base: AnyPath | None,
        steps: int | None,
        report: Report,
        cancel: threading.Event | None,
    ) -> Training:
        if len(cases) < 2:
            raise LibraryError(
                f"training needs 2 analysed or labelled cases that are not held out, and has {len(cases)}"
            )
        start, material = base_encoder(base), self._material(cases, drafts_for(len(cases)), examples, report, cancel)
        material, folder = material.only(material.cases), self._search_shelf.work
        training = Training(material, start, steps, self._feature_cache, folder, report, cancel)
        self._search_shelf.begin(Run(training.digest, self.query_set(query_set).id if query_set else None))
        return training

    def _adopt(self, models: Models, at: str, trained_on: Sequence[str], division: Division) -> None:
        with self._switching:
            self._search_shelf.put(models, at, trained_on, division.splits)
            if self._engine:
                self._search_shelf.load(self._use)

    def _use(self, models: Models) -> None:
        self._search_engine().use(*models)

    def _clear_indices(self) -> None:
        """Those of any model that is not in use. Each is named after its model."""
        with self._switching, suppress(ModelError, OSError):
            keys = [pack.key for pack in self._search_shelf.in_use().models if pack]
            for index in (self.folder / "cache").glob("*.*"):
                if index.name.startswith(_INDICES) and not any(key in index.name for key in keys):
                    index.unlink()


def _choose(
    recipe: Recipe, old: Models, training: Training, trial: Trial, validation: ByCase
) -> tuple[Recipe, Models, dict[Recipe, Score]]:
    """One candidate. The best of several on the test itself would win by luck too often."""
    if recipe == Recipe.RERANKER:
        return recipe, Models(old.text, training.reranker(old.text)), {}
    encoder = Models(training.encoder())
    if recipe == Recipe.ENCODER:
        return recipe, encoder, {}
    if not validation:
        return recipe, Models(encoder.text, training.reranker(encoder.text)), {}
    # A reranker fits one encoder, so the better of the two is found first, and only one is trained.
    plain = trial.score(Models(old.text), validation, "Trying the present encoder")
    tried = {Recipe.ENCODER: trial.score(encoder, validation, "Trying the new encoder")}
    wins = tried[Recipe.ENCODER].reciprocal_rank > plain.reciprocal_rank
    text, name = (encoder.text, Recipe.BOTH) if wins else (old.text, Recipe.RERANKER)
    reranked = Models(text, training.reranker(text))
    tried[name] = trial.score(reranked, validation, "Trying the reranker")
    if wins and tried[Recipe.ENCODER].reciprocal_rank >= tried[name].reciprocal_rank:
        return Recipe.ENCODER, encoder, tried
    return name, reranked, tried
