"""hnswlib indices of embedded texts and pictures. Each is a cache: a missing or damaged file is simply built again.

hnswlib can only write a whole index. So new vectors are appended to a log beside it, until there are enough of them.
"""

from __future__ import annotations

import zlib
from collections.abc import Callable, Collection, Sequence, Set
from contextlib import suppress
from functools import lru_cache, partial, reduce
from pathlib import Path

import hnswlib
import numpy as np
from numpy.typing import NDArray

from scrubline.store.database import text_key

Vectors = NDArray[np.float32]

_FEW = 2000
"""Among this many keys, comparing with each is faster than a filtered walk of the graph."""
_KEPT = 8192
MOST_LOGGED = 500
"""Putting so many into the graph again, at each opening, takes about a third of a second."""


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
        self.width, self._path, self._log = width, path, path.with_suffix(".log")
        self._record = np.dtype([("key", "<u8"), ("vector", "<f4", width), ("checksum", "<u4")])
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
        # hnswlib hands a vector over number by number.
        self._vector = lru_cache(_KEPT)(partial(_vector_of, self._index))
        with suppress(OSError):
            self._read_log()

    def put(self, keys: Sequence[int], vectors: Vectors) -> None:
        self._insert(keys, vectors)
        records = np.zeros(len(keys), self._record)
        records["key"], records["vector"] = keys, vectors
        records["checksum"] = _checksums(records)
        with suppress(OSError):
            self._path.parent.mkdir(parents=True, exist_ok=True)
            with self._log.open("ab") as log:
                log.write(records.tobytes())

    def get(self, keys: Sequence[int]) -> Vectors:
        return np.array([*map(self._vector, keys)], np.float32).reshape(len(keys), self.width)

    def nearest(self, vector: Vectors, count: int, among: Set[int] | None = None) -> list[int]:
        """Keys, nearest first."""
        return list(self.fits(vector, count, among))

    def fits(self, vector: Vectors, count: int, among: Set[int] | None = None) -> dict[int, float]:
        """The same, each with its cosine."""
        allowed = self.keys if among is None else self.keys & among
        count = min(count, len(allowed))
        if count and (among is None or len(allowed) > _FEW):
            self._index.set_ef(4 * count)
            passes = None if len(allowed) == len(self.keys) else allowed.__contains__
            with suppress(RuntimeError):  # The graph may reach fewer than `count` vectors.
                (found,), (distances,) = self._index.knn_query(vector, count, 1, passes)
                return dict(zip(found.tolist(), (1 - distances).tolist(), strict=True))
        keys = list(allowed)
        cosines = self.get(keys) @ vector
        return {keys[n]: float(cosines[n]) for n in np.argsort(-cosines)[:count]}

    def save(self) -> None:
        """Write the whole index, if the log has grown long or there is none yet."""
        if len(self.keys) - self._saved_count < (MOST_LOGGED if self._saved_count else 1):
            return
        new = self._path.with_suffix(".partial")
        with suppress(OSError):
            self._index.save_index(str(new))
            if new.stat().st_size == self._index.index_file_size():  # A failed save raises nothing.
                self._path.with_suffix(".sum").write_bytes(_checksum(new))
                new.replace(self._path)
                self._saved_count = len(self.keys)
                self._log.unlink()

    def _insert(self, keys: Sequence[int], vectors: Vectors) -> None:
        if (needed := len(self.keys) + len(keys)) > self._index.get_max_elements():
            self._index.resize_index(needed + needed // 4)
        self._index.add_items(vectors, np.array(keys, np.uint64), num_threads=1)
        self.keys.update(keys)

    def _read_log(self) -> None:
        """Up to the first record that is damaged or cut short, where the next is then written."""
        with self._log.open("r+b") as log:
            written = log.read()
            records = np.frombuffer(written, self._record, len(written) // self._record.itemsize)
            records = records[np.logical_and.accumulate(records["checksum"] == _checksums(records))]
            log.truncate(records.nbytes)
        if len(records := records[[key not in self.keys for key in records["key"].tolist()]]):
            self._insert(records["key"].tolist(), records["vector"])


def _vector_of(index: hnswlib.Index, key: int) -> Vectors:
    return np.asarray(index.get_items(np.array([key], np.uint64))[0], np.float32)


def _checksums(records: NDArray[np.void]) -> list[int]:
    return [zlib.crc32(record.tobytes()[:-4]) for record in records]


class GroupIndex(VectorIndex):
    """Up to `size` vectors for each thing, which is known by a `text_key`."""

    def __init__(self, path: Path, width: int, size: int) -> None:
        super().__init__(path, width)
        self.size = size

    def has(self, group: int) -> bool:
        return self._keys_of(group)[0] in self.keys

    def add(self, group: int, vectors: Vectors) -> None:
        self.put(self._keys_of(group)[: len(vectors)], vectors)

    def nearest_groups(self, vector: Vectors, count: int, among: Collection[int]) -> list[int]:
        """Those that have the `count` nearest vectors, nearest first."""
        groups = {group // self.size: group for group in among}
        keys = self.nearest(vector, count, set[int]().union(*map(self._keys_of, among)))
        return list(dict.fromkeys(groups[key // self.size] for key in keys))

    def _keys_of(self, group: int) -> range:
        first = group - group % self.size
        return range(first, first + self.size)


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
