"""An hnswlib index of embedded texts. It is a cache: a missing or damaged file is simply built again."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path

import hnswlib
import numpy as np
from numpy.typing import NDArray

from scrubline.store.database import text_key

Vectors = NDArray[np.float32]


class TextIndex:
    """`path` must name the encoder, because hnswlib loads another encoder's vectors without complaint."""

    def __init__(self, path: Path, width: int, embed: Callable[[Sequence[str]], Vectors]) -> None:
        self._path = path
        self._embed = embed
        self._index = hnswlib.Index("ip", width)
        try:
            self._index.load_index(str(path))
        except RuntimeError:
            self._index = hnswlib.Index("ip", width)
            self._index.init_index(1024, M=16, ef_construction=200)
        self.keys: set[int] = set(self._index.get_ids_list())
        self._saved_count = len(self.keys)

    def add(self, texts: Sequence[str]) -> None:
        new = {key: text for text in texts if (key := text_key(text)) not in self.keys}
        if not new:
            return
        vectors = self._embed(list(new.values()))
        if (needed := len(self.keys) + len(new)) > self._index.get_max_elements():
            self._index.resize_index(2 * needed)
        self._index.add_items(vectors, np.array(list(new), np.uint64), num_threads=1)
        self.keys |= new.keys()

    def vectors(self, texts: Sequence[str]) -> Vectors:
        self.add(texts)
        found = self._index.get_items(np.array([text_key(text) for text in texts], np.uint64)) if texts else []
        return np.asarray(found, np.float32).reshape(len(texts), self._index.dim)

    def nearest(self, vector: Vectors, count: int) -> list[int]:
        """Keys, nearest first."""
        count = min(count, len(self.keys))
        if not count:
            return []
        self._index.set_ef(4 * count)
        try:
            return [int(key) for key in self._index.knn_query(vector, count)[0][0]]
        except RuntimeError:  # The graph reaches fewer than `count` of a tiny index's vectors.
            return list(self.keys)

    def save(self) -> None:
        if len(self.keys) == self._saved_count:
            return
        partial = self._path.with_suffix(".partial")
        with suppress(OSError):
            self._path.parent.mkdir(parents=True, exist_ok=True)
            self._index.save_index(str(partial))
            if partial.stat().st_size == self._index.index_file_size():  # A failed save raises nothing.
                partial.replace(self._path)
                self._saved_count = len(self.keys)
