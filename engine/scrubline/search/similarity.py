"""Finding passages by the similarity of their text. Across the library, hnswlib finds what is said or written."""

from __future__ import annotations

from collections.abc import Collection, Iterator

from scrubline.domain.passages import Passage, PassageKind
from scrubline.jobs.progress import Meter, Report, ignore_progress
from scrubline.search.summaries import Summaries
from scrubline.store.cases import CaseStore
from scrubline.store.database import text_key
from scrubline.store.lookup import DerivedStore
from scrubline.store.text_index import TextIndex, Vectors

NEAREST = 200
CASES_READ_WHOLE = 8
_BATCH = 16
_SUMMARIES_AT_ONCE = 5000

Scored = tuple[Passage, float]


class PassageSearch:
    def __init__(self, cases: CaseStore, store: DerivedStore, labels: TextIndex, index: TextIndex) -> None:
        self._cases, self._store, self._index = cases, store, index
        self._summaries = Summaries(labels.vectors, labels.width)
        self._indexed_at: int | None = None

    def catch_up(self, report: Report) -> Iterator[None]:
        """Take in the cases that have changed, a little at a time."""
        revision, changed = self._cases.changed_since(self._indexed_at)
        if changed is not None and not changed:
            return
        summaries = self._store.summaries(changed)
        for start in range(0, len(summaries), _SUMMARIES_AT_ONCE):
            self._summaries.add(summaries[start : start + _SUMMARIES_AT_ONCE])
            yield
        # Texts of like length embed fastest together.
        texts = sorted(self._store.passage_texts(self._store.passage_keys(changed) - self._index.keys), key=len)
        meter, done = Meter(report if len(texts) > _BATCH else ignore_progress, "Indexing", sum(map(len, texts))), 0
        for start in range(0, len(texts), _BATCH):
            self._index.add(batch := texts[start : start + _BATCH])
            meter.reach(done := done + sum(map(len, batch)))
            yield
        self._indexed_at = revision

    def in_cases(self, vector: Vectors, case_ids: Collection[str]) -> list[Scored]:
        """Every passage of these cases, in time order."""
        passages = self._store.passages_of(case_ids)
        twins = [passage.text for passage in passages if passage.kind == PassageKind.TWIN]
        others = [passage.text for passage in passages if passage.kind != PassageKind.TWIN]
        of_twins = dict(zip(twins, self._summaries.fits(twins, vector), strict=True))
        of_others = dict(zip(others, (self._index.vectors(others) @ vector).tolist(), strict=True))
        return [(one, (of_twins if one.kind == PassageKind.TWIN else of_others)[one.text]) for one in passages]

    def in_library(self, vector: Vectors, report: Report) -> list[Scored]:
        """Every passage of the few cases that hold the nearest ones."""
        for _ in self.catch_up(report):
            pass
        keys = self._index.nearest(vector, NEAREST)
        fits = dict(zip(keys, (self._index.get(keys) @ vector).tolist(), strict=True))
        fits |= {text_key(text): fit for text, fit in self._summaries.nearest(vector, NEAREST)}
        nearest = sorted(fits, key=lambda key: (-fits[key], key))[:NEAREST]
        return self.in_cases(vector, self._store.cases_with(nearest, CASES_READ_WHOLE))
