"""Whether a picture was taken inside the body, from the frame encoder's pooled vector."""

from __future__ import annotations

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from safetensors import safe_open
from safetensors.numpy import save_file

from scrubline.domain.errors import ModelError
from scrubline.models.packs import ModelPack
from scrubline_resources import ROOT

SHIPPED = ROOT / "privacy" / "setting.safetensors"
_ARRAYS = ("probe", "inside", "outside")
_SHARPNESS = 100


@dataclass(frozen=True)
class SettingHead:
    probe: NDArray[np.float32]
    """(width + 1): a linear probe, then its bias. Above zero is outside."""
    inside: NDArray[np.float32]
    """(descriptions, width): the text tower's vectors."""
    outside: NDArray[np.float32]

    def is_outside(self, pooled: NDArray[Any]) -> NDArray[np.bool_]:
        """The probe knows what an endoscope sees of a theatre, and the descriptions know the rest of the world."""
        return np.asarray((unit(pooled) @ self.probe[:-1] + self.probe[-1] > 0) | (self.worldliness(pooled) > 0))

    def worldliness(self, pooled: NDArray[Any]) -> NDArray[np.float32]:
        """The log odds that an outside description fits better than an inside one."""
        outside, inside = (
            np.logaddexp.reduce(_SHARPNESS * unit(pooled) @ texts.T, axis=1) for texts in (self.outside, self.inside)
        )
        return np.asarray(outside - inside, np.float32)

    def save(self, path: Path, pack: ModelPack, credit: str) -> None:
        save_file({name: getattr(self, name) for name in _ARRAYS}, path, {"encoder": pack.key, "credit": credit})

    @staticmethod
    def shipped(pack: ModelPack) -> SettingHead:
        with safe_open(SHIPPED, "np") as file:
            if file.metadata()["encoder"] != pack.key:
                raise ModelError(f"pictures cannot be checked with {pack.source} as the frames model")
            return SettingHead(*map(file.get_tensor, _ARRAYS))


def unit(pooled: NDArray[Any]) -> NDArray[np.float32]:
    vectors = pooled.astype(np.float32)
    return np.asarray(vectors / np.linalg.norm(vectors, axis=1, keepdims=True), np.float32)
