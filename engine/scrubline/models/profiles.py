"""The optional packs of the full pass: fetching a profile of them, and installing a user's own."""

from __future__ import annotations

import json
import shutil
import tomllib
from collections.abc import Collection
from contextlib import suppress
from pathlib import Path

from scrubline.domain.errors import ModelError
from scrubline.jobs.progress import Progress, Report
from scrubline.models.fetch import source_folder, unpinned_folder, write_pack
from scrubline.models.packs import OPTIONAL, Manifest, ModelPack, Role, models_folder, open_pack, published
from scrubline_resources import ROOT

DATA_SUFFIXES = (".safetensors", ".json", ".txt", ".jinja", ".model")
"""All that is copied into a pack. None of it is a pickle or code."""


def installed() -> dict[Role, ModelPack]:
    """A pack that is there but damaged is an error, since going on without it would quietly give less."""
    return {role: open_pack(role) for role in OPTIONAL if (models_folder() / role).exists()}


def profiles() -> dict[str, dict[Role, Manifest]]:
    """A model without hashes is not pinned."""
    table = tomllib.loads((ROOT / "models" / "profiles.toml").read_text("utf-8"))
    return {
        name: {
            Role(role): Manifest(**fields, sha256={}) if fields else published(Role(role))
            for role, fields in own.items()
        }
        for name, own in table.items()
    }


def fetch_profile(name: str, report: Report, only: Collection[str] = ()) -> None:
    """It takes the place of another profile's packs, but leaves a user's own alone."""
    known = profiles()
    fetched = {wanted.source for own in known.values() for wanted in own.values()}
    if absent := set(only) - set(known[name]):
        raise ModelError(f"the {name} profile has no {min(absent)} model")
    for role, wanted in known[name].items():
        if only and role not in only:
            continue
        with suppress(ModelError):
            if (source := open_pack(role).source) not in fetched:
                report(Progress(f"Keeping your own {role} model"))
                continue
            if source == wanted.source and open_pack(role, verify=True):
                continue
        report(Progress(f"Fetching {wanted.source}" + ("" if wanted.sha256 else ", whose hashes are not pinned")))
        folder = source_folder(role, download=True) if wanted.sha256 else unpinned_folder(wanted, DATA_SUFFIXES)
        _copy(role, folder, wanted.model_copy(update={"revision": folder.name}))


def install_folder(role: Role, folder: Path, licence: str) -> ModelPack:
    """The pack is named after the folder, and holds the hashes of its files as they are now."""
    _copy(role, folder, Manifest(source=folder.resolve().name, licence=licence, sha256={}))
    return open_pack(role)


def _copy(role: Role, folder: Path, manifest: Manifest) -> None:
    if not (folder / "config.json").is_file():
        raise ModelError(f"{folder} is not a transformers model: it has no config.json")
    files = [one for one in folder.iterdir() if one.suffix in DATA_SUFFIXES and one.name != "manifest.json"]
    if not any(one.suffix == ".safetensors" for one in files):
        raise ModelError(f"{folder} has no .safetensors weights; other kinds are pickles, which can run code")
    for path in folder.glob("*config.json"):
        if "auto_map" in _settings(path):
            raise ModelError(f"{path} asks to run the model's own code; only models built into transformers are used")
    kind = _settings(folder / "config.json").get("model_type")
    if not isinstance(kind, str) or kind not in _kinds(role):
        raise ModelError(f"{folder} holds a model of type {kind}, which cannot be the {role} model")

    def build(out: Path) -> int:
        for path in files:
            shutil.copyfile(path, out / path.name)
        return 0

    write_pack(models_folder() / role, manifest, build)


def _settings(path: Path) -> dict[str, object]:
    with suppress(ValueError, RecursionError):
        if isinstance(settings := json.loads(path.read_bytes()), dict):
            return settings
    raise ModelError(f"{path} is not a JSON object")


def _kinds(role: Role) -> Collection[str]:
    if role == Role.MASKS:
        return ("sam2", "sam2_video")
    try:
        from transformers.models.auto import modeling_auto as auto
    except ImportError:
        raise ModelError("this build cannot run the large models; install Scrubline with pip for that") from None
    return {
        Role.VLM: [*auto.MODEL_FOR_IMAGE_TEXT_TO_TEXT_MAPPING_NAMES],
        Role.DEPTH: ["depth_anything"],
        Role.DETECTOR: ["sam3", "sam3_video", "owlv2", "owlvit", "grounding-dino", "mm-grounding-dino"],
    }[role]
