"""DATR, the dialogue-aware two-stage retriever. Numbers are the paper's equations.

The network is written once, over named weights: search runs it in NumPy, and training in torch.
"""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from enum import StrEnum
from typing import Any, NamedTuple

import numpy as np
from pydantic import BaseModel, Field, ValidationError
from safetensors import SafetensorError
from safetensors.numpy import load_file

from scrubline.domain.errors import ModelError
from scrubline.models.algebra import softmax
from scrubline.models.packs import ModelPack

CONFIG, WEIGHTS = "config.json", "model.safetensors"

FRAMES = 32
AROUND = 4
"""This many of the frames lie before a moment, and as many after it."""
SLOTS = 6
"""The texts of a frame: its phase, its step, what is said, and three actions."""
PLACES = 20
"""The numbers that say what kind of moment it is and where in its case it lies."""
EARLIER = 0.7
"""How much a turn counts against the one after it."""

Array = Any
"""NumPy's or torch's."""


class Fusion(StrEnum):
    FULL = "full"
    SUM = "sum"
    PRODUCT = "product"


class Config(BaseModel, frozen=True):
    text_key: str
    text_width: int
    frames_key: str = ""
    """Empty if it was trained without pictures, and so reads none."""
    frames_width: int = 0
    width: int = 64
    """The paper's is 512."""
    layers: int = 6
    heads: int = 8
    fusion: Fusion = Fusion.FULL
    weight: float = Field(default=0.05, ge=0, le=1)
    """What stage II's certainty adds to a hit's score in search (docs/search-models.md)."""

    def shapes(self) -> dict[str, tuple[int, ...]]:
        """A matrix is (outputs, inputs)."""
        d, text = self.width, self.text_width
        matrices = {"words": (d, text), "places": (d, PLACES)}
        matrices |= dict.fromkeys(("before", "within", "after"), (d, 4 * d))
        for n in range(self.layers):
            matrices |= {f"qkv{n}": (3 * d, d), f"mix{n}": (d, d), f"conv{n}": (d, 3 * d)}
            matrices |= {f"ffn{n}_in": (2 * d, d), f"ffn{n}_out": (d, 2 * d)}
        for adapter in ("adapter", "turn"):
            matrices |= {f"{adapter}_in": (2 * d, text), f"{adapter}_out": (d, 2 * d)}
        matrices |= {"fusion_in": (4 * d, 4 * d if self.fusion == Fusion.FULL else d), "fusion_out": (d, 4 * d)}
        matrices |= {"cross_in": (2 * d, 3 * d), "cross_out": (1, 2 * d)}
        biases = {f"{name}_bias": shape[:1] for name, shape in matrices.items()}
        rest = {"looks": (d, self.frames_width or 1), "positions": (FRAMES, d), "sharpness": (1,), "trust": (2,)}
        return {**matrices, **biases, **rest}


class Frames(NamedTuple):
    """Some moments, as rows of two tables whose first row is zero and stands for nothing."""

    texts: Array
    """(texts, text width)"""
    looks: Array
    """(looks, frames width)"""
    titles: Array
    """(moments,) rows of `texts`"""
    words: Array
    """(moments, FRAMES, SLOTS) rows of `texts`"""
    seen: Array
    """(moments, FRAMES) rows of `looks`"""
    places: Array
    """(moments, PLACES)"""


class Operations(NamedTuple):
    """Those that NumPy and torch spell differently."""

    linear: Callable[[Array, Array, Array], Array]
    take: Callable[[Array, Array], Array]
    join: Callable[[Sequence[Array], int], Array]
    norm: Callable[[Array], Array]
    relu: Callable[[Array], Array]
    softmax: Callable[[Array], Array]


NUMPY = Operations(
    lambda x, matrix, bias: (x.reshape(-1, x.shape[-1]) @ matrix.T + bias).reshape(*x.shape[:-1], len(bias)),
    lambda table, rows: table[rows],
    np.concatenate,
    lambda x: (x - x.mean(-1, keepdims=True)) / np.sqrt(x.var(-1, keepdims=True) + 1e-5),
    lambda x: np.maximum(x, 0),
    lambda x: softmax(x.reshape(-1, x.shape[-1])).reshape(x.shape),
)


class Reranker:
    def __init__(self, config: Config, weights: Mapping[str, Array], operations: Operations = NUMPY) -> None:
        self.config, self.weights, self._ops = config, weights, operations

    def question(self, z: Array, adapter: str = "adapter") -> Array:
        """Unit vectors from the text encoder's. The path around the adapter is the one that labels take."""
        return self._unit(self._linear("words", z) + self._mlp(adapter, z))  # (8)

    def moments(self, frames: Frames) -> Array:
        """Unit vectors, (moments, width)."""
        ops, h = self._ops, self._frames(frames)  # (9)
        for n in range(self.config.layers):
            h = h + self._attention(n, ops.norm(h))  # (10)
            h = h + self._mlp(f"ffn{n}", ops.norm(h))  # (11)
            length, padded = h.shape[1], ops.join([0 * h[:, :1], h, 0 * h[:, :1]], 1)
            h = self._linear(f"conv{n}", ops.join([padded[:, k : k + length : 2] for k in range(3)], -1))  # (12)
        return self._unit(h.mean(1))  # (13)

    def fuse(self, turns: Array, shares: Array) -> Array:
        """`turns` is (conversations, turns, text width) with the latest last, and `shares` is from `shares_of`."""
        z, scale = self.question(turns, "turn"), self.config.width**0.5
        a, b = scale * self._unit((z * shares[..., None]).sum(1)), scale * z[:, -1]
        terms = {Fusion.FULL: [a, b, a + b, a * b], Fusion.SUM: [a + b], Fusion.PRODUCT: [a * b]}
        return self._mlp("fusion", self._ops.join(terms[self.config.fusion], -1))  # (17)

    def score(self, fused: Array, moments: Array, cosines: Array) -> Array:
        """Logits (conversations, candidates), from stage I's vectors of the candidates and its cosines with them."""
        z_v = self.config.width**0.5 * moments
        z_f = fused[:, None] + 0 * z_v
        crossed = self._mlp("cross", self._ops.join([z_f, z_v, z_f * z_v], -1))[..., 0]  # (18)
        return crossed + self.weights["trust"][0] * cosines + self.weights["trust"][1] * (z_f * z_v).mean(-1)

    def _frames(self, frames: Frames) -> Array:
        ops, texts = self._ops, self._linear("words", frames.texts)
        words = ops.take(texts, frames.words)  # (moments, FRAMES, SLOTS, width)
        said = ops.join([words[:, :, :3], words[:, :, 3:].mean(2)[:, :, None]], 2).reshape(len(words), FRAMES, -1)
        sides = {"before": said[:, :AROUND], "within": said[:, AROUND:-AROUND], "after": said[:, -AROUND:]}
        x = ops.join([self._linear(name, side) for name, side in sides.items()], 1) + self.weights["positions"]
        if self.config.frames_key and len(frames.looks) > 1:
            x = x + ops.take(frames.looks @ self.weights["looks"].T, frames.seen)
        return x + (ops.take(texts, frames.titles) + self._linear("places", frames.places))[:, None]

    def _attention(self, n: int, h: Array) -> Array:
        count, length, width = h.shape
        qkv = self._linear(f"qkv{n}", h).reshape(count, length, 3, self.config.heads, -1).swapaxes(1, 3)
        q, k, v = (qkv[:, :, part] for part in range(3))  # (moments, heads, length, width / heads)
        mixed = self._ops.softmax((q * q.shape[-1] ** -0.5) @ k.swapaxes(2, 3)) @ v
        return self._linear(f"mix{n}", mixed.swapaxes(1, 2).reshape(count, length, width))

    def _mlp(self, name: str, x: Array) -> Array:
        return self._linear(f"{name}_out", self._ops.relu(self._linear(f"{name}_in", x)))

    def _linear(self, name: str, x: Array) -> Array:
        return self._ops.linear(x, self.weights[name], self.weights[f"{name}_bias"])

    def _unit(self, x: Array) -> Array:
        return self._ops.norm(x) * self.config.width**-0.5


def shares_of(turns: int, padded: int = 0) -> list[float]:
    """Each turn's part in what came before the latest, after zeros up to `padded`. A lone turn follows itself."""
    shares = [EARLIER ** (turns - 2 - n) for n in range(turns - 1)]
    return [0.0] * (padded - turns) + ([*shares, 0.0] if shares else [1.0])


def load_reranker(pack: ModelPack, text: ModelPack) -> Reranker:
    try:
        config = Config.model_validate_json((pack.folder / CONFIG).read_bytes())
        weights = {name: own.astype(np.float32) for name, own in load_file(pack.folder / WEIGHTS).items()}
    except (OSError, ValidationError, SafetensorError, TypeError):
        raise ModelError("the reranker's files are missing or damaged; train it again") from None
    finite = all(np.isfinite(own).all() for own in weights.values())
    if not finite or {name: own.shape for name, own in weights.items()} != config.shapes():
        raise ModelError("the reranker's weights are damaged; train it again")
    if config.text_key != text.key:
        raise ModelError("the reranker was trained on another text encoder; train it again")
    return Reranker(config, weights)
