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
from scrubline.models.algebra import unit
from scrubline.models.packs import ModelPack
from scrubline_resources import ROOT

SHIPPED = ROOT / "privacy" / "setting.safetensors"
_ARRAYS = ("probe", "inside", "people", "outside")
_SHARPNESS = 100


@dataclass(frozen=True)
class SettingHead:
    probe: NDArray[np.float32]
    """(width + 1): a linear probe, then its bias. Above zero is outside."""
    inside: NDArray[np.float32]
    """(descriptions, width): the text tower's vectors."""
    people: NDArray[np.float32]
    outside: NDArray[np.float32]

    def is_outside(self, pooled: NDArray[Any]) -> NDArray[np.bool_]:
        """The probe knows what an endoscope sees of a theatre, and the descriptions know the rest of the world."""
        worldly = _fit(pooled, self.people, self.outside) > _fit(pooled, self.inside)
        return np.asarray(worldly | (unit(pooled) @ self.probe[:-1] + self.probe[-1] > 0))

    def is_person(self, pooled: NDArray[Any]) -> NDArray[np.bool_]:
        return _fit(pooled, self.people) > _fit(pooled, self.inside, self.outside)

    def save(self, path: Path, pack: ModelPack, credit: str) -> None:
        save_file({name: getattr(self, name) for name in _ARRAYS}, path, {"encoder": pack.key, "credit": credit})

    @staticmethod
    def shipped(pack: ModelPack) -> SettingHead:
        with safe_open(SHIPPED, "np") as file:
            if file.metadata()["encoder"] != pack.key:
                raise ModelError(f"pictures cannot be checked with {pack.source} as the frames model")
            return SettingHead(*map(file.get_tensor, _ARRAYS))


def _fit(pooled: NDArray[Any], *descriptions: NDArray[np.float32]) -> NDArray[np.float32]:
    return np.asarray(np.logaddexp.reduce(_SHARPNESS * unit(pooled) @ np.vstack(descriptions).T, axis=1), np.float32)
