"""The vectors of the twins' summaries, each made from those of its labels, so that a new clip needs no encoder."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import chain

import numpy as np
from numpy.typing import NDArray

from scrubline.domain.twin import SUMMARY_SEPARATOR
from scrubline.search.scoring import Embed
from scrubline.store.text_index import Vectors

_MOST_LABELS = 12
"""A phase, a step and eight actions make ten. Only labels with the separator in them can make more."""
_AT_ONCE = 64


class Summaries:
    """A summary's likeness to anything is a sum of its labels' likenesses, so all are compared, exactly and quickly."""

    def __init__(self, embed_labels: Embed, width: int) -> None:
        self._embed = embed_labels
        self._row_of = {"": 0}
        self._labels: Vectors = np.zeros((1, width), np.float32)
        self._column_of: dict[str, int] = {}
        self._texts: list[str] = []
        self._rows = np.empty((_MOST_LABELS, 0), np.intp)
        self._lengths: Vectors = np.empty(0, np.float32)

    def fits(self, texts: Sequence[str], vector: Vectors) -> list[float]:
        """The cosine of each with `vector`."""
        self.add(texts)
        return list(map(float, self._fits(vector, [self._column_of[text] for text in texts])))

    def add(self, texts: Sequence[str]) -> None:
        if new := [text for text in dict.fromkeys(texts) if text not in self._column_of]:
            rows = self._rows_of(new)
            sums = (self._labels[rows[:, start : start + _AT_ONCE]].sum(0) for start in range(0, len(new), _AT_ONCE))
            self._lengths = np.concatenate([self._lengths, *(np.sqrt(np.einsum("ij,ij->i", own, own)) for own in sums)])
            self._rows = np.hstack([self._rows, rows])
            self._column_of.update((text, column) for column, text in enumerate(new, len(self._texts)))
            self._texts += new

    def nearest(self, vector: Vectors, count: int) -> list[tuple[str, float]]:
        """In no order."""
        fits = self._fits(vector, slice(None))
        best = np.argpartition(-fits, count)[:count] if count < len(fits) else range(len(fits))
        return [(self._texts[column], float(fits[column])) for column in best]

    def _fits(self, vector: Vectors, columns: list[int] | slice) -> Vectors:
        return np.asarray((self._labels @ vector)[self._rows[:, columns]].sum(0) / self._lengths[columns])

    def _rows_of(self, texts: Sequence[str]) -> NDArray[np.intp]:
        """(labels, texts), filled up with the row of zeros."""
        split = [text.split(SUMMARY_SEPARATOR)[:_MOST_LABELS] for text in texts]
        labels = list(chain.from_iterable(split))
        if new := [label for label in dict.fromkeys(labels) if label not in self._row_of]:
            # The encoder pools words, so a longer label says more of what it would make of the whole text.
            weights = np.array([len(label.split()) + 1 for label in new], np.float32)
            self._labels = np.vstack([self._labels, self._embed(new) * weights[:, None]])
            self._row_of.update((label, row) for row, label in enumerate(new, len(self._row_of)))
        rows = np.zeros((len(texts), _MOST_LABELS), np.intp)
        filled = np.arange(_MOST_LABELS) < np.array([*map(len, split)])[:, None]
        rows[filled] = [self._row_of[label] for label in labels]
        return rows.T
