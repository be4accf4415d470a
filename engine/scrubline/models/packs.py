"""Where model packs live, and what their manifests say (docs/models.md)."""

from __future__ import annotations

import hashlib
import os
import sys
from collections.abc import Iterable
from dataclasses import dataclass
from enum import StrEnum
from functools import cache
from pathlib import Path

from platformdirs import user_data_path
from pydantic import BaseModel, ValidationError

from scrubline.domain.errors import ModelError
from scrubline.models.verified import is_intact
from scrubline.models.verified import sha256 as sha256
from scrubline_resources import ROOT

MANIFEST = "manifest.json"


class Role(StrEnum):
    FRAMES = "frames"
    TEXT = "text"
    PLANNER = "planner"
    LETTERING = "lettering"
    PEOPLE = "people"
    PROMPTS = "prompts"
    DETECTOR = "detector"
    MASKS = "masks"
    DEPTH = "depth"
    VLM = "vlm"
    SPEECH = "speech"

    @property
    def shipped(self) -> Path:
        """The folder that names the role's published model, and holds the adapter tuned for it, if any."""
        return ROOT / "models" / self


OPTIONAL = (Role.DETECTOR, Role.MASKS, Role.DEPTH, Role.VLM)
"""The full pass's large models. Each is a transformers folder as published, so no recipe can go out of date."""
STANDARD = tuple(role for role in Role if role not in OPTIONAL)


class Manifest(BaseModel):
    source: str
    package: str = ""
    """The Python package that carries the published files, for a model that does not come from Hugging Face."""
    revision: str = ""
    licence: str
    sha256: dict[str, str]
    recipe: str = ""
    """What `models fetch` built the pack from. Empty in a pack that a user supplied, which fetch leaves alone."""
    build: int = 0
    """Rises when the same weights are packed in a better way. An earlier build still works, and fetch replaces it."""
    width: int = 0
    """The length of an encoder's vectors."""


@dataclass(frozen=True)
class ModelPack:
    folder: Path
    source: str
    key: str
    """Changes whenever the weights do."""
    width: int
    built_here: bool
    build: int = 0


def models_folder() -> Path:
    if named := os.environ.get("SCRUBLINE_MODELS"):
        return Path(named)
    if getattr(sys, "frozen", False):
        return Path(sys.executable).parent / "models"
    return user_data_path("scrubline", appauthor=False) / "models"


def published(role: Role) -> Manifest:
    return Manifest.model_validate_json((role.shipped / "source.json").read_bytes())


@cache
def recipe(role: Role) -> str:
    adapters = map(sha256, role.shipped.glob("*.safetensors"))
    return _digest([*published(role).sha256.values(), *adapters])


def _digest(hashes: Iterable[str]) -> str:
    return hashlib.sha256("".join(sorted(hashes)).encode()).hexdigest()[:16]


def open_pack(role: Role, *, verify: bool = False) -> ModelPack:
    """Files that have changed since they were last hashed are hashed again; with `verify`, all are."""
    if role in OPTIONAL:
        return _read(models_folder() / role, role, None, "run `scrubline models fetch --full`", verify)
    return _read(models_folder() / role, role, ("", recipe(role)), "run `scrubline models fetch`", verify)


def read_pack(folder: Path, *, verify: bool = False) -> ModelPack:
    """A pack outside the models folder, such as one that a library has trained."""
    return _read(folder, folder.name, None, "train it again", verify)


def _read(folder: Path, role: str, recipes: tuple[str, ...] | None, advice: str, verify: bool) -> ModelPack:
    try:
        manifest = Manifest.model_validate_json((folder / MANIFEST).read_bytes())
    except OSError:
        raise ModelError(f"the {role} model is not installed in {folder.parent}; {advice}") from None
    except ValidationError as error:
        raise ModelError(f"the {role} model's manifest is damaged ({error.errors()[0]['msg']}); {advice}") from None
    if recipes and manifest.recipe not in recipes:
        raise ModelError(f"the {role} model was built for another version of Scrubline; {advice}")
    for name, digest in manifest.sha256.items():
        try:
            intact = (folder / name).is_file() and is_intact(folder / name, digest, afresh=verify)
        except OSError as error:
            raise ModelError(f"the {role} model's file {name} cannot be read: {error.strerror}") from None
        if not intact:
            raise ModelError(f"the {role} model's file {name} is missing or damaged; {advice}")
    key = manifest.recipe or _digest(manifest.sha256.values())
    return ModelPack(folder, manifest.source, key, manifest.width, bool(manifest.recipe), manifest.build)
