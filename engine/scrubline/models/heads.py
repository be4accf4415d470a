"""All that has been learned of one procedure, on the frame encoder's features, and its file."""

from __future__ import annotations

import hashlib
import json
from collections.abc import Mapping
from dataclasses import asdict, dataclass
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
from pydantic import ConfigDict, TypeAdapter, with_config
from safetensors import SafetensorError, safe_open
from safetensors.numpy import save

from scrubline.domain.errors import ModelError
from scrubline.domain.spans import Track
from scrubline.models.algebra import Floats, Mask, unit
from scrubline.models.frames import Features
from scrubline.models.instruments import ActionHeads
from scrubline.models.segmenter import Segmenter

SEGMENTED = (Track.PHASES, Track.STEPS)
_SEAL = "sha256"
"""An array that holds the hash of all the rest. Files from earlier versions lack it."""


@dataclass(frozen=True)
class Recogniser:
    prototypes: Floats
    """(prototypes, width) unit vectors: what the procedure's frames look like."""
    least: float
    """The least cosine between a frame of the procedure and the nearest prototype."""
    like: Floats | None = None
    unlike: Floats | None = None
    """(prompts, width) unit vectors from the encoder's text tower."""

    def recognise(self, features: Features) -> tuple[Mask, Floats]:
        """Whether each frame could be of the procedure, and its cosine if it is also typical of it, else 0."""
        pooled = unit(features.pooled)
        likeness = (pooled @ self.prototypes.T).max(1)
        in_view = typical = likeness >= self.least
        if self.like is not None and self.unlike is not None:
            typical = in_view & ((pooled @ self.like.T).max(1) > (pooled @ self.unlike.T).max(1))
        return in_view, likeness * typical


@with_config(ConfigDict(arbitrary_types_allowed=True, allow_inf_nan=False))
@dataclass(frozen=True)
class Heads:
    name: str
    feature_keys: list[str]
    recogniser: Recogniser
    segmenters: dict[Track, Segmenter]
    actions: ActionHeads | None = None
    credit: str = ""
    licence: str = ""

    def require(self, feature_key: str) -> None:
        if feature_key not in self.feature_keys:
            raise ModelError(f"the {self.name} model was trained on other frame features than {feature_key}")

    def to_bytes(self) -> bytes:
        """A safetensors file. Its manifest is this object as JSON, with each array replaced by its name."""
        arrays: dict[str, Floats] = {}

        def named(array: Floats) -> dict[str, str]:
            arrays[name := str(len(arrays))] = np.ascontiguousarray(array, np.float32)
            return {"array": name}

        manifest = json.dumps(asdict(self), default=named)
        return save(arrays | {_SEAL: _seal(manifest, arrays)}, {"manifest": manifest})

    @staticmethod
    def load(path: Path) -> Heads:
        file: Any
        try:
            with safe_open(path, "numpy") as file:
                manifest = file.metadata()["manifest"]
                arrays = {name: file.get_tensor(name) for name in file.keys()}  # noqa: SIM118  (it is no dict)
            if _SEAL in arrays and not np.array_equal(arrays.pop(_SEAL), _seal(manifest, arrays)):
                raise ValueError("its hash is wrong")
            fields = json.loads(manifest, object_hook=lambda o: arrays[o["array"]] if "array" in o else o)
            return _adapter().validate_python(fields)
        except (OSError, SafetensorError, ValueError, KeyError, TypeError, RecursionError) as error:
            raise ModelError(f"the model in {path.name} is damaged, or from another version of Scrubline") from error


def _seal(manifest: str, arrays: Mapping[str, Floats]) -> Any:
    digest = hashlib.sha256(manifest.encode())
    for _, array in sorted(arrays.items()):
        digest.update(f"{array.dtype}{array.shape}".encode() + array.tobytes())
    return np.frombuffer(digest.digest(), np.uint8)


@cache
def _adapter() -> TypeAdapter[Heads]:
    return TypeAdapter(Heads)
