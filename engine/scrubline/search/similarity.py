"""Finding passages by the similarity of their text: hnswlib across the library, exact within a case."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from itertools import groupby

import numpy as np

from scrubline.domain.intervals import SECOND
from scrubline.domain.passages import Passage, PassageKind
from scrubline.jobs.progress import Meter, Report
from scrubline.store.derived import DerivedStore
from scrubline.store.text_index import TextIndex, Vectors

NEAREST = 200
CASES_READ_WHOLE = 8
_BATCH = 128

FADE = 0.75
"""Speech belongs to an answer while it stays this similar, as a share of the most similar window."""
LULL_US = 20 * SECOND

Scored = tuple[Passage, float]


class PassageSearch:
    def __init__(self, store: DerivedStore, index: TextIndex) -> None:
        self._store, self._index = store, index

    def index_all(self, report: Report) -> None:
        """Embed the passages that are new since the last call."""
        texts = self._store.passage_texts(self._store.passage_keys() - self._index.keys)
        if len(texts) > _BATCH:
            meter = Meter(report, "Indexing", len(texts))
            for start in range(0, len(texts), _BATCH):
                self._index.add(texts[start : start + _BATCH])
                meter.reach(start + _BATCH)
        self._index.add(texts)

    def in_cases(self, vector: Vectors, case_ids: Collection[str]) -> list[Scored]:
        """Every passage of these cases, in time order."""
        return self._scored(vector, self._store.passages_of(case_ids))

    def in_library(self, vector: Vectors) -> list[Scored]:
        """Every passage of the few cases that hold the nearest ones. Needs `index_all`."""
        nearest = self._scored(
            vector, self._store.passages_with(self._index.nearest(vector, NEAREST), CASES_READ_WHOLE)
        )
        nearest.sort(key=lambda scored: -scored[1])
        return self.in_cases(vector, list(dict.fromkeys(passage.case_id for passage, _ in nearest))[:CASES_READ_WHOLE])

    def _scored(self, vector: Vectors, passages: Sequence[Passage]) -> list[Scored]:
        similarities = self._index.vectors([passage.text for passage in passages]) @ vector
        return list(zip(passages, map(float, similarities), strict=True))


def whole_passages(scored: Sequence[Scored]) -> list[Scored]:
    """Written passages as they are, and windows of speech grown into the whole stretch that stays on the topic."""
    found = [pair for pair in scored if pair[0].kind == PassageKind.WRITING]
    speech = [pair for pair in scored if pair[0].kind == PassageKind.SPEECH]
    for _, own in groupby(speech, lambda pair: pair[0].case_id):
        windows, similarities = zip(*own, strict=True)
        free = np.array(similarities)
        while free.max() > 0:
            first = last = peak = int(free.argmax())
            for n in range(peak + 1, len(free)):
                if free[n] >= FADE * free[peak] and windows[n].start_us - windows[last].end_us <= LULL_US:
                    last = n
            for n in reversed(range(peak)):
                if free[n] >= FADE * free[peak] and windows[first].start_us - windows[n].end_us <= LULL_US:
                    first = n
            best = windows[peak]
            whole = Passage(
                best.case_id, best.kind, windows[first].start_us, windows[last].end_us, best.text, best.origin
            )
            found.append((whole, float(free[peak])))
            free[max(0, first - 1) : last + 2] = 0
    return found
