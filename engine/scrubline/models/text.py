"""The one text encoder, for users' words, labels, twins and transcripts alike.

Nothing is cut: text is read in windows, whose vectors are pooled with their places (docs/search-models.md).
"""

from __future__ import annotations

from collections.abc import Sequence
from functools import cache
from itertools import accumulate
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from tokenizers import Tokenizer

from scrubline.domain.spans import Entry
from scrubline.domain.twin_reading import Piece, Reading
from scrubline.models.packs import ModelPack
from scrubline.models.runtime import cores, onnx_session

WINDOW_TOKENS = 256
WAVES = 4
"""Order is kept as the first terms of a cosine transform along the text. The first term is the plain sum."""
ORDER_WEIGHT = 1.0
_BATCH = 16
_POOLED_AT_ONCE = 512

Window = tuple[int, ...]


class TextTokenizer:
    def __init__(self, folder: Path) -> None:
        self._tokenizer = Tokenizer.from_file(str(folder / "tokenizer.json"))
        self._tokenizer.enable_truncation(WINDOW_TOKENS)
        self._tokenizer.no_padding()

    def __call__(self, texts: Sequence[str]) -> list[list[Window]]:
        """All the windows of each text."""
        encoded = self._tokenizer.encode_batch(list(texts))
        return [[tuple(window.ids) for window in (first, *first.overflowing)] for first in encoded]

    def pooling(self, readings: Sequence[Reading]) -> tuple[list[Window], NDArray[np.float32]]:
        """The distinct windows, shortest first, and a mix (waves, readings, windows).

        With the windows' vectors, `(mix @ vectors @ shifts(width)).sum(0)` is in the direction of each reading's.
        """
        texts = list(dict.fromkeys(piece.text for reading in readings for piece in reading))
        windows_of = dict(zip(texts, self(texts), strict=True))
        windows = sorted(dict.fromkeys(window for own in windows_of.values() for window in own), key=len)
        column = {window: n for n, window in enumerate(windows)}
        parts = {text: _parts(own, column) for text, own in windows_of.items()}
        cells = [
            (row, n, piece.weight * (end - start), *piece.place, start, end)
            for row, reading in enumerate(readings)
            for piece in reading
            for n, start, end in parts[piece.text]
        ]
        rows, columns, weights, first, last, starts, ends = map(np.array, zip(*cells, strict=True))
        middles, lengths = first + (last - first) * (starts + ends) / 2, (last - first) * (ends - starts)
        mix = np.zeros((WAVES, len(readings), len(windows)), np.float32)
        for wave, layer in enumerate(mix):
            # The mean of cos(wave * pi * x) over the place, which is 0 for what goes on throughout.
            mean = np.cos(wave * np.pi * middles) * np.sinc(wave * lengths / 2)
            np.add.at(layer, (rows, columns), weights * mean * (ORDER_WEIGHT if wave else 1))
        return windows, mix


def _parts(windows: Sequence[Window], column: dict[Window, int]) -> list[tuple[int, float, float]]:
    """Each window of one text, and from where to where in it."""
    ends = list(accumulate(map(len, windows)))
    return [(column[one], (end - len(one)) / ends[-1], end / ends[-1]) for one, end in zip(windows, ends, strict=True)]


@cache
def shifts(width: int) -> NDArray[np.float32]:
    """(waves, width, width). A vector shifted round is all but unrelated to itself, so each wave is matched apart."""
    return np.stack([np.roll(np.eye(width, dtype=np.float32), wave * width // WAVES, 1) for wave in range(WAVES)])


def padded(windows: Sequence[Window]) -> dict[str, NDArray[np.int64]]:
    lengths = np.array([len(window) for window in windows])
    mask = np.arange(lengths.max()) < lengths[:, None]
    tokens = np.zeros(mask.shape, np.int64)
    tokens[mask] = np.concatenate(windows)
    return {"tokens": tokens, "mask": mask.astype(np.int64)}


def plain(text: str) -> Reading:
    return (Piece(Entry(text)),)


class TextEncoder:
    def __init__(self, pack: ModelPack) -> None:
        self._tokenize = TextTokenizer(pack.folder)
        self._session = onnx_session(pack.folder / "model.onnx", cores())
        self._width = pack.width

    def embed(self, texts: Sequence[str]) -> NDArray[np.float32]:
        """Unit vectors, (texts, width)."""
        return self.read([plain(text) for text in texts])

    def read(self, readings: Sequence[Reading]) -> NDArray[np.float32]:
        """Unit vectors, (readings, width). Each has at least one piece."""
        vectors = np.empty((len(readings), self._width), np.float32)
        for start in range(0, len(readings), _POOLED_AT_ONCE):
            windows, mix = self._tokenize.pooling(readings[start : start + _POOLED_AT_ONCE])
            batches = (padded(windows[n : n + _BATCH]) for n in range(0, len(windows), _BATCH))
            own = np.vstack([self._session.run(None, batch)[0] for batch in batches])
            pooled = (mix @ own @ shifts(self._width)).sum(0)
            vectors[start : start + len(pooled)] = pooled / np.linalg.norm(pooled, axis=1, keepdims=True)
        return vectors
