"""The one text encoder, for users' words, labels, twins and transcripts alike."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from tokenizers import Tokenizer

from scrubline.models.packs import ModelPack
from scrubline.models.runtime import cores, onnx_session

MOST_TOKENS = 256
_BATCH = 16


class TextTokenizer:
    def __init__(self, folder: Path) -> None:
        self._tokenizer = Tokenizer.from_file(str(folder / "tokenizer.json"))
        self._tokenizer.enable_truncation(MOST_TOKENS)
        self._tokenizer.enable_padding()

    def __call__(self, texts: Sequence[str]) -> dict[str, NDArray[np.int64]]:
        encoded = self._tokenizer.encode_batch(list(texts))
        return {
            "tokens": np.array([text.ids for text in encoded], np.int64),
            "mask": np.array([text.attention_mask for text in encoded], np.int64),
        }


class TextEncoder:
    def __init__(self, pack: ModelPack) -> None:
        self._tokenize = TextTokenizer(pack.folder)
        self._session = onnx_session(pack.folder / "model.onnx", cores())
        self._width = pack.width

    def embed(self, texts: Sequence[str]) -> NDArray[np.float32]:
        """Unit vectors, (texts, width)."""
        vectors = np.empty((len(texts), self._width), np.float32)
        by_length = sorted(range(len(texts)), key=lambda row: len(texts[row]))
        for start in range(0, len(texts), _BATCH):
            rows = by_length[start : start + _BATCH]
            vectors[rows] = self._session.run(None, self._tokenize([texts[row] for row in rows]))[0]
        return vectors
