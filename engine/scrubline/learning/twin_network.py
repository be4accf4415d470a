"""The text encoder as the twin recipe trains it: the top third learns, and what the rest gives is kept."""

from __future__ import annotations

import copy
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn.utils.rnn import pad_sequence

from scrubline.domain.errors import ModelError
from scrubline.domain.twin_reading import Reading
from scrubline.learning.loop import device, precision, tensor
from scrubline.models.fetch import WEIGHTS
from scrubline.models.networks import load_text_encoder, mean_direction
from scrubline.models.packs import ModelPack
from scrubline.models.text import TextTokenizer, Window, padded, shifts

BATCH = 64
MOST_KEPT = 50_000
"""Windows whose lower states are kept: about 10 kB each."""


class TwinNetwork(nn.Module):
    def __init__(self, base: ModelPack | Path) -> None:
        super().__init__()
        self.folder = base.folder if isinstance(base, ModelPack) else base
        self.grounds = isinstance(base, ModelPack)
        """The base already brings words close to the labels that they mean."""
        self.encoder = _load(self.folder, self.grounds).to(device()).requires_grad_(False)
        layers = self.encoder.encoder.layer
        split = len(layers) - max(1, len(layers) // 3)
        self._lower, self._top = list(layers[:split]), list(layers[split:])
        self._first_top = copy.deepcopy(self._top)
        for layer in self._top:
            layer.requires_grad_(True)
        self._tokenize = TextTokenizer(self.folder)
        self._shifts = tensor(shifts(self.encoder.config.hidden_size))
        self._kept: dict[Window, tuple[Tensor, Tensor]] = {}

    def train(self, mode: bool = True) -> TwinNetwork:
        """Always without dropout, or kept states would not be the states."""
        return super().train(False)

    def forget(self) -> None:
        """Back to the base's weights."""
        for layer, first in zip(self._top, self._first_top, strict=True):
            layer.load_state_dict(first.state_dict())

    def forward(self, readings: Sequence[Reading]) -> tuple[Tensor, Tensor]:
        """Unit vectors (readings, width): as they are now, and as the base gave them."""
        windows, mix = self._tokenize.pooling(readings)
        with precision(fast=True):
            self._keep(windows)
            now = []
            for batch, _, mask in _batches(windows):
                states = pad_sequence([self._kept[window][0] for window in batch], batch_first=True).float()
                now.append(mean_direction(_through(self._top, states, mask), mask))
        # Reorderings differ by less than bfloat16 can tell.
        with precision(fast=False):
            both = torch.cat(now).float(), torch.stack([self._kept[window][1] for window in windows])
            mixing = tensor(mix)
            trained, first = (nn.functional.normalize((mixing @ one @ self._shifts).sum(0), dim=-1) for one in both)
        return trained, first

    @torch.no_grad()
    def _keep(self, windows: Sequence[Window]) -> None:
        if len(self._kept) > MOST_KEPT:
            self._kept.clear()
        for batch, tokens, mask in _batches([window for window in windows if window not in self._kept]):
            states = _through(self._lower, self.encoder.embeddings(input_ids=tokens), mask).half()
            vectors = mean_direction(_through(self._first_top, states.float(), mask), mask).float()
            for window, own, vector in zip(batch, states, vectors, strict=True):
                self._kept[window] = own[: len(window)], vector


def _batches(windows: Sequence[Window]) -> Iterator[tuple[Sequence[Window], Tensor, Tensor]]:
    """Of one size: a CPU compiles a kernel for each new shape, which costs more than padding does."""
    for start in range(0, len(windows), BATCH):
        batch = windows[start : start + BATCH]
        tokens, mask = map(tensor, padded(batch).values())
        yield batch, tokens, mask


def _through(layers: Iterable[nn.Module], states: Tensor, mask: Tensor) -> Tensor:
    for layer in layers:
        states = layer(states, mask[:, None, None].bool())
    return states


def _load(folder: Path, is_pack: bool) -> Any:
    for name in ("config.json", WEIGHTS, "tokenizer.json"):
        if not (folder / name).is_file():
            advice = "; run `scrubline models fetch`, or name a base model" if is_pack else ""
            raise ModelError(f"the text model in {folder} cannot be trained, because it has no {name}{advice}")
    try:
        encoder = load_text_encoder(folder)
    except Exception as error:  # transformers raises from several unrelated families.
        raise ModelError(f"{folder} cannot be read as a BERT model: {str(error).splitlines()[0]}") from error
    if encoder.config.model_type != "bert":
        raise ModelError(f"{folder} holds a {encoder.config.model_type} model, and only BERT models can be trained")
    return encoder
