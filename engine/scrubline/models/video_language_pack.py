"""What a video-language model pack says of itself. None of this needs torch (docs/video-language.md)."""

from __future__ import annotations

import re
import tomllib
from functools import cache
from pathlib import Path
from typing import Self

import numpy as np
from pydantic import BaseModel, ValidationError
from safetensors import safe_open
from tokenizers.normalizers import BertNormalizer

from scrubline.domain.errors import ModelError
from scrubline.models.algebra import Floats
from scrubline.models.fetch import WEIGHTS
from scrubline.models.frames import Features
from scrubline.models.packs import read_pack
from scrubline.models.segmenter import COMPONENTS
from scrubline_resources import ROOT

CONFIG = "config.json"
TOKENIZER = "tokenizer.json"


class Config(BaseModel, frozen=True):
    side: int
    """Of the pictures that Video Swin reads, or 0 for a model that reads the stored frame features."""
    frames: int
    width: int
    layers: int
    heads: int
    common: int
    """The width of the space in which words and video are compared."""
    batch: int
    steps: int
    learning_rate: float
    vocabulary: int = 30522
    feature_width: int = 0
    feature_keys: tuple[str, ...] = ()
    words: tuple[int, ...] = ()
    """The tokens of its training sentences, which are all that it can write."""
    spellings: tuple[str, ...] = ()
    """The whole words that those made up."""
    seen: tuple[str, ...] = ()
    """The content ids of the videos that it has learned from."""
    credit: str = ""
    licence: str = ""

    @classmethod
    def of(cls, folder: Path) -> Self:
        read_pack(folder)
        try:
            return cls.model_validate_json((folder / CONFIG).read_bytes())
        except (OSError, ValidationError):
            raise ModelError("the video-language model's settings are damaged; train it again") from None


SIZES = {
    "small": Config(
        side=0, frames=4, width=COMPONENTS, layers=2, heads=4, common=64, batch=32, steps=400, learning_rate=3e-3
    ),
    "paper": Config(
        side=224, frames=8, width=768, layers=12, heads=12, common=512, batch=6, steps=20_000, learning_rate=1e-4
    ),
}


def summarise(features: Features) -> Floats:
    """(frames, 3 * width), as the small size reads a frame: its pooled vector, mean region and strongest regions."""
    regions = features.region_vectors()
    return np.hstack([features.pooled, regions.mean(1), regions.max(1)]).astype(np.float16)


def frame_projection(folder: Path) -> Floats:
    """(2 * width, COMPONENTS): what the small video encoder makes of a frame's pooled vector and mean region."""
    read_pack(folder, verify=True)
    with safe_open(folder / WEIGHTS, "numpy") as file:
        weight, deviation = file.get_tensor("video.look.weight").T, file.get_tensor("video.deviation")
    return np.asarray(weight / deviation[: len(weight), None])


def whole_words(text: str) -> set[str]:
    """In lower case and without accents, as BERT reads them."""
    return set(re.findall(r"\w+", BertNormalizer(lowercase=True).normalize_str(text)))


def sentence(template: str, **labels: str) -> str:
    return _templates()[template].format(**labels)


@cache
def _templates() -> dict[str, str]:
    return tomllib.loads((ROOT / "training" / "sentences.toml").read_text("utf-8"))
