"""`scrubline models fetch`: the only code that uses the network."""

from __future__ import annotations

import shutil
from collections.abc import Callable, Sequence
from contextlib import suppress
from importlib.util import find_spec
from pathlib import Path

from scrubline.domain.errors import ModelError
from scrubline.jobs.progress import Progress, Report
from scrubline.models.packs import (
    MANIFEST,
    STANDARD,
    Manifest,
    Role,
    models_folder,
    open_pack,
    published,
    recipe,
    sha256,
)

WEIGHTS = "model.safetensors"


def fetch_models(report: Report) -> None:
    """Download and build every pack that is missing, damaged or out of date."""
    for role in STANDARD:
        with suppress(ModelError):
            pack = open_pack(role, verify=True)
            if pack.build >= published(role).build or not (pack.built_here and find_spec("torch")):
                continue
        _refuse_to_replace_own(role)
        if not find_spec("torch"):
            raise ModelError(f"this build cannot make the {role} model; copy its pack into {models_folder()}")
        from scrubline.models.convert import BUILDERS

        report(Progress(f"Fetching {published(role).source}"))
        source = source_folder(role, download=True)
        report(Progress(f"Building the {role} model"))
        _install(role, source, BUILDERS[role])


def source_folder(role: Role, *, download: bool = False) -> Path:
    """The published model's files, in the Hugging Face cache or their package, checked against the shipped hashes."""
    wanted = published(role)
    for name, digest in wanted.sha256.items():
        path = _from_package(wanted, name) if wanted.package else _from_hub(wanted, name, download)
        if sha256(path) != digest:
            raise ModelError(f"{path} is not the published file; delete it and fetch again")
    return path.parent


def _from_hub(wanted: Manifest, name: str, download: bool) -> Path:
    from huggingface_hub import hf_hub_download

    try:
        return Path(hf_hub_download(wanted.source, name, revision=wanted.revision, local_files_only=not download))
    except Exception as error:  # The client raises from several unrelated families.
        cause = str(error).splitlines()[0] if download else "run `scrubline models fetch` on this machine"
        raise ModelError(f"{wanted.source} is not available: {cause}") from error


def unpinned_folder(wanted: Manifest, suffixes: Sequence[str]) -> Path:
    """A model as it is published now, in a folder named after its revision. Only files with these endings come."""
    from huggingface_hub import snapshot_download

    try:
        patterns = [f"*{suffix}" for suffix in suffixes]
        return Path(snapshot_download(wanted.source, allow_patterns=patterns, ignore_patterns="*/*"))
    except Exception as error:  # As above.
        raise ModelError(f"{wanted.source} is not available: {str(error).splitlines()[0]}") from error


def _from_package(wanted: Manifest, name: str) -> Path:
    """The package is never imported, so none of its code runs."""
    spec = find_spec(wanted.package)
    if not (spec and spec.origin and (path := Path(spec.origin).parent / name).is_file()):
        raise ModelError(f"{wanted.source} is not available: install {wanted.package}=={wanted.revision} with pip")
    return path


def _refuse_to_replace_own(role: Role) -> None:
    folder = models_folder() / role
    with suppress(OSError, ValueError):
        if not Manifest.model_validate_json((folder / MANIFEST).read_bytes()).recipe:
            raise ModelError(f"your own pack in {folder} does not match its manifest; repair or remove it")


def _install(role: Role, source: Path, build: Callable[[Path, Path], int]) -> None:
    manifest = published(role).model_copy(update={"recipe": recipe(role)})
    write_pack(models_folder() / role, manifest, lambda out: build(source, out))


def write_pack(folder: Path, manifest: Manifest, build: Callable[[Path], int]) -> None:
    """`build` fills a folder and returns the model's width. The pack replaces `folder` only when it is whole."""
    partial = folder.with_name(f"{folder.name}.partial")
    shutil.rmtree(partial, ignore_errors=True)
    partial.mkdir(parents=True)
    width = build(partial)
    hashes = {path.name: sha256(path) for path in sorted(partial.iterdir())}
    manifest = manifest.model_copy(update={"sha256": hashes, "width": width})
    (partial / MANIFEST).write_text(manifest.model_dump_json(indent=1))
    shutil.rmtree(folder, ignore_errors=True)
    partial.rename(folder)
