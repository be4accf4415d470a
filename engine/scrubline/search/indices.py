"""What search keeps of a library for one choice of models, and the work of bringing it up to date."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import compress
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from scrubline.domain.spans import LABEL_TRACKS
from scrubline.jobs.progress import Report, ignore_progress
from scrubline.models.packs import ModelPack
from scrubline.search.catalogue import Catalogue, Packs
from scrubline.search.scoring import Embed
from scrubline.search.similarity import PassageSearch
from scrubline.store.cases import CaseStore
from scrubline.store.database import text_key
from scrubline.store.lookup import DerivedStore
from scrubline.store.text_index import TextIndex, Vectors

if TYPE_CHECKING:  # Only a library that has a reranker pays for importing it.
    from scrubline.search.reranking import Reranking

_CASES_READ_AHEAD = 1000


class Indices:
    """Calls must take turns. Long work is a generator, which pauses wherever a question may come in between."""

    def __init__(
        self,
        cases: CaseStore,
        store: DerivedStore,
        packs: Packs,
        cache: Path,
        text: ModelPack,
        reranker: ModelPack | None,
        embed: Embed,
    ) -> None:
        self.models = text, reranker
        self._cases, self._store, self._remembered = cases, store, lru_cache(256)(embed)
        self._labels = TextIndex(cache / f"labels-{text.key}.hnsw", text.width, embed)
        self._passages = TextIndex(cache / f"passages-{text.key}.hnsw", text.width, embed)
        self.catalogue = Catalogue(cases, store, packs, self._labels.vectors, self.embed)
        self.passages = PassageSearch(cases, store, self._labels, self._passages)
        self.reranking: Reranking | None = None
        if reranker:
            from scrubline.search.reranking import Reranking

            self.reranking = Reranking(reranker, text, cases, store, cache, self._embed_kept)

    def embed(self, texts: Sequence[str]) -> Vectors:
        """For the words of questions, which no index keeps."""
        return self._remembered(tuple(texts))

    def build(self, report: Report) -> Iterator[None]:
        """All that is kept on disk. What is done stays done, even if the process is killed."""
        for group in self.catalogue.groups(None, ""):
            self.catalogue.grounder(group)
            yield
        yield from self.passages.catch_up(report)
        if self.reranking:
            for case in self.reranking.unindexed():
                self.reranking.add(case)
                yield
        self.save()

    def warm_up(self) -> Iterator[None]:
        """That, and all that is kept in memory."""
        case_ids = list(self._cases.cases)
        for track in LABEL_TRACKS:
            for start in range(0, len(case_ids), _CASES_READ_AHEAD):
                self._store.read_ahead(track, case_ids[start : start + _CASES_READ_AHEAD])
                yield
        yield from self.build(ignore_progress)

    def save(self) -> None:
        for index in (self._labels, self._passages, *([self.reranking.index] if self.reranking else [])):
            index.save()

    def _embed_kept(self, texts: Sequence[str]) -> Vectors:
        """Labels and passages, each from the index that holds its like."""
        known = np.array([text_key(text) in self._passages.keys for text in texts], bool)
        indices = ((self._labels, ~known), (self._passages, known))
        found = [index.vectors([*compress(texts, own)]) for index, own in indices]
        return np.vstack(found)[np.argsort(np.argsort(known, kind="stable"))]
