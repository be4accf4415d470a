"""hnswlib indices of embedded texts and pictures. Each is a cache: a missing or damaged file is simply built again."""

from __future__ import annotations

import zlib
from collections.abc import Callable, Sequence, Set
from contextlib import suppress
from functools import reduce
from pathlib import Path

import hnswlib
import numpy as np
from numpy.typing import NDArray

from scrubline.store.database import text_key

Vectors = NDArray[np.float32]

_FEW = 2000
"""Among this many keys, comparing with each is faster than a filtered walk of the graph."""


def is_whole(path: Path) -> bool:
    try:
        return path.with_suffix(".sum").read_bytes() == _checksum(path)
    except OSError:
        return False


def _checksum(path: Path) -> bytes:
    with path.open("rb") as file:
        return b"%08x" % reduce(
            lambda so_far, block: zlib.crc32(block, so_far), iter(lambda: file.read(1 << 20), b""), 0
        )


class VectorIndex:
    """`path` must name the encoder, because hnswlib loads another encoder's vectors without complaint."""

    def __init__(self, path: Path, width: int) -> None:
        self._path = path
        self._index = hnswlib.Index("ip", width)
        try:
            if not is_whole(path):  # hnswlib follows a damaged file's links wherever they lead.
                path.unlink(missing_ok=True)
            self._index.load_index(str(path))
        except (RuntimeError, OSError):
            self._index = hnswlib.Index("ip", width)
            self._index.init_index(1024, M=16, ef_construction=200)
        self.keys: set[int] = set(self._index.get_ids_list())
        self._saved_count = len(self.keys)

    def put(self, keys: Sequence[int], vectors: Vectors) -> None:
        if (needed := len(self.keys) + len(keys)) > self._index.get_max_elements():
            self._index.resize_index(2 * needed)
        self._index.add_items(vectors, np.array(keys, np.uint64), num_threads=1)
        self.keys.update(keys)

    def get(self, keys: Sequence[int]) -> Vectors:
        found = self._index.get_items(np.array(keys, np.uint64)) if keys else []
        return np.asarray(found, np.float32).reshape(len(keys), self._index.dim)

    def nearest(self, vector: Vectors, count: int, among: Set[int] | None = None) -> list[int]:
        """Keys, nearest first."""
        allowed = self.keys if among is None else self.keys & among
        count = min(count, len(allowed))
        if count and (among is None or len(allowed) > _FEW):
            self._index.set_ef(4 * count)
            passes = None if len(allowed) == len(self.keys) else allowed.__contains__
            with suppress(RuntimeError):  # The graph may reach fewer than `count` vectors.
                return [int(key) for key in self._index.knn_query(vector, count, 1, passes)[0][0]]
        keys = list(allowed)
        return [keys[n] for n in np.argsort(-(self.get(keys) @ vector))[:count]]

    def save(self) -> None:
        if len(self.keys) == self._saved_count:
            return
        partial = self._path.with_suffix(".partial")
        with suppress(OSError):
            self._path.parent.mkdir(parents=True, exist_ok=True)
            self._index.save_index(str(partial))
            if partial.stat().st_size == self._index.index_file_size():  # A failed save raises nothing.
                self._path.with_suffix(".sum").write_bytes(_checksum(partial))
                partial.replace(self._path)
                self._saved_count = len(self.keys)


class TextIndex(VectorIndex):
    """Embeds each text once."""

    def __init__(self, path: Path, width: int, embed: Callable[[Sequence[str]], Vectors]) -> None:
        super().__init__(path, width)
        self._embed = embed

    def add(self, texts: Sequence[str]) -> None:
        if new := {key: text for text in texts if (key := text_key(text)) not in self.keys}:
            self.put(list(new), self._embed(list(new.values())))

    def vectors(self, texts: Sequence[str]) -> Vectors:
        self.add(texts)
        return self.get([text_key(text) for text in texts])
