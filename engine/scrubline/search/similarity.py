"""Finding passages by the similarity of their text: hnswlib across the library, exact within a case."""

from __future__ import annotations

from collections.abc import Collection, Sequence

from scrubline.domain.passages import Passage
from scrubline.store.derived import DerivedStore
from scrubline.store.text_index import TextIndex, Vectors

NEAREST = 200
CASES_READ_WHOLE = 8
_BATCH = 64

Scored = tuple[Passage, float]


class PassageSearch:
    def __init__(self, store: DerivedStore, index: TextIndex) -> None:
        self._store, self._index = store, index

    def unindexed(self) -> list[list[str]]:
        """In batches of like length, which embed fastest."""
        texts = sorted(self._store.passage_texts(self._store.passage_keys() - self._index.keys), key=len)
        return [texts[start : start + _BATCH] for start in range(0, len(texts), _BATCH)]

    def index(self, texts: Sequence[str]) -> None:
        self._index.add(texts)

    def in_cases(self, vector: Vectors, case_ids: Collection[str]) -> list[Scored]:
        """Every passage of these cases, in time order."""
        passages = self._store.passages_of(case_ids)
        similarities = self._index.vectors([passage.text for passage in passages]) @ vector
        return list(zip(passages, map(float, similarities), strict=True))

    def in_library(self, vector: Vectors) -> list[Scored]:
        """Every passage of the few cases that hold the nearest ones. Sees only what is indexed."""
        return self.in_cases(vector, self._store.cases_with(self._index.nearest(vector, NEAREST), CASES_READ_WHOLE))
