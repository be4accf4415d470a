"""Model packs as one file, for a PC that has no network (docs/workstation.md)."""

from __future__ import annotations

import json
import re
import shutil
from collections.abc import Collection, Iterator, Sequence
from contextlib import ExitStack, suppress
from pathlib import Path

from filelock import FileLock, Timeout

from scrubline.domain.errors import ModelError
from scrubline.formats.archive import Archive, Kind, Refused, open_archive, write_archive
from scrubline.jobs.progress import Progress, Report
from scrubline.models.packs import MANIFEST, STANDARD, Manifest, Role, models_folder, open_pack, recipe
from scrubline.models.profiles import DATA_SUFFIXES

MODELS = Kind("a usable file of models", ".scrubline-models", 200 * 10**9, 2000, hashed=True)
_LARGEST_SETTINGS_BYTES = 10**7
_SPEECH_WEIGHTS = "model.bin"
"""CTranslate2's own format. Under any other name or role, a .bin is one of torch's pickles."""
_PICKLE_STARTS = (b"\x80", b"PK")
_CODE_KEYS = re.compile(r"auto_map|custom_pipelines|transformers_weights")


def installed_roles() -> list[Role]:
    return [role for role in Role if (models_folder() / role).exists()]


def write_models(out: Path, roles: Sequence[Role], report: Report) -> None:
    def members() -> Iterator[tuple[str, Path]]:
        for role in roles:
            report(Progress(f"Packing the {role} model"))
            folder = open_pack(role, verify=True).folder
            for name in (MANIFEST, *_installed(role).sha256):
                yield f"{role}/{name}", folder / name

    write_archive(out, MODELS, members())


def install_models(path: Path, report: Report) -> list[Role]:
    """Every pack is unpacked and checked beside the installed ones before any of those is replaced."""
    home = models_folder()
    staging = home / ".incoming"
    with open_archive(path, MODELS) as archive:
        manifests = {role: _manifest(archive, role) for role in _roles(archive)}
        try:
            home.mkdir(parents=True, exist_ok=True)
            with FileLock(home / ".importing", blocking=False), ExitStack() as tidy:
                shutil.rmtree(staging, ignore_errors=True)
                tidy.callback(shutil.rmtree, staging, ignore_errors=True)
                if (needed := sum(archive.sizes.values())) > shutil.disk_usage(home).free:
                    raise ModelError(f"the models need {needed // 10**6 + 1:,} MB, which {home} does not have free")
                for role, manifest in manifests.items():
                    _keep_own(role, manifest)
                    report(Progress(f"Checking the {role} model"))
                    _unpack(archive, role, manifest, staging / role)
                _swap(manifests, staging, home)
        except Timeout:
            raise ModelError("another import of models is under way; wait for it to end") from None
        except OSError as error:
            raise ModelError(f"the models in {home} were left as they were: {error.strerror}") from error
    return list(manifests)


def _installed(role: Role) -> Manifest:
    return Manifest.model_validate_json((models_folder() / role / MANIFEST).read_bytes())


def _roles(archive: Archive) -> list[Role]:
    folders = {name.rpartition("/")[0] for name in archive.sizes}
    if not folders or folders - {*Role}:
        raise Refused("it holds something other than the model packs that this version knows")
    return [role for role in Role if role in folders]


def _manifest(archive: Archive, role: Role) -> Manifest:
    manifest = Manifest.model_validate_json(archive.read(f"{role}/{MANIFEST}", _LARGEST_SETTINGS_BYTES))
    held = {name.partition("/")[2]: digest for name, digest in archive.hashes.items() if name.startswith(f"{role}/")}
    del held[MANIFEST]
    if not held or held != manifest.sha256:
        raise Refused(f"the files of its {role} model are not those that the model's manifest lists")
    if role in STANDARD and manifest.recipe not in ("", recipe(role)):
        raise Refused(f"its {role} model was built for another version of Scrubline")
    if not re.fullmatch(r"[0-9a-f]{0,64}", manifest.recipe):  # It becomes part of the names of caches.
        raise Refused(f"the manifest of its {role} model is damaged")
    for name in held:
        if not name.endswith((*DATA_SUFFIXES, ".onnx", ".gguf")) and (role, name) != (Role.SPEECH, _SPEECH_WEIGHTS):
            raise Refused(f"{role}/{name} is not plain data; other kinds of weights are pickles, which can run code")
        if name.endswith(("config.json", "index.json")):
            _check_settings(f"{role}/{name}", archive.read(f"{role}/{name}", _LARGEST_SETTINGS_BYTES), held)
    return manifest


def _check_settings(name: str, text: bytes, files: Collection[str]) -> None:
    def check(pairs: list[tuple[str, object]]) -> dict[str, object]:
        for key, value in pairs:
            # An implementation with a slash in it names a kernel to download.
            if _CODE_KEYS.fullmatch(key) or ("_implementation" in key and "/" in str(value)):
                raise Refused(f"{name} asks to run the model's own code; only models built into transformers are used")
            if key == "weight_map" and not (isinstance(value, dict) and all(str(v) in files for v in value.values())):
                raise Refused(f"{name} names weights outside its pack")
        return dict(pairs)

    try:
        json.loads(text, object_pairs_hook=check)
    except (ValueError, RecursionError):
        raise Refused(f"{name} is not valid JSON") from None


def _keep_own(role: Role, incoming: Manifest) -> None:
    with suppress(OSError, ValueError):
        own = _installed(role)
        if role in STANDARD and not own.recipe and own.sha256 != incoming.sha256:
            raise ModelError(f"{models_folder() / role} is a pack of your own; move it away to import another")


def _unpack(archive: Archive, role: Role, manifest: Manifest, folder: Path) -> None:
    """Models serve every user of the PC, whoever imports them."""
    folder.mkdir(parents=True)
    folder.chmod(0o755)
    for name in (*manifest.sha256, MANIFEST):
        archive.copy(f"{role}/{name}", folder / name)
        (folder / name).chmod(0o644)
    if _SPEECH_WEIGHTS in manifest.sha256:
        with (folder / _SPEECH_WEIGHTS).open("rb") as file:
            if file.read(2).startswith(_PICKLE_STARTS):
                raise Refused(f"{role}/{_SPEECH_WEIGHTS} is a pickle, which can run code")


def _swap(roles: Collection[Role], staging: Path, home: Path) -> None:
    """Windows will not rename a pack that is in use, and then all go back."""
    with ExitStack() as undo:
        for role in roles:
            for source, target in ((home / role, staging / f"{role}.old"), (staging / role, home / role)):
                if source.exists():
                    source.rename(target)
                    undo.callback(target.rename, source)
        undo.pop_all()
