"""The bill of materials (CycloneDX 1.6) and the licence texts, from the files that went into the bundle."""

from __future__ import annotations

import json
import os
import platform
import re
import shutil
import subprocess
import sys
import sysconfig
import tomllib
import uuid
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from datetime import UTC, datetime
from importlib.metadata import Distribution, distributions
from pathlib import Path
from typing import Any

from scrubline import __version__
from scrubline.models.packs import MANIFEST, Manifest, sha256

HERE = Path(__file__).resolve().parent
TEXTS = HERE.parent / "licences"
WITHIN = tomllib.loads((HERE / "within.toml").read_text("utf-8"))
_NOTICE = re.compile(r"licen[cs]e|copying|notice", re.IGNORECASE)
_CODE = (".py", ".pyc", ".pyi", ".h")


@dataclass
class Component:
    name: str
    version: str
    licence: str
    texts: list[Path]
    kind: str = "library"
    purl: str = ""
    source: str = ""
    note: str = ""
    files: list[Path] = field(default_factory=list)

    def record(self, app: Path) -> dict[str, Any]:
        files = [
            {"type": "file", "name": path.relative_to(app).as_posix(), "hashes": [_hash(path)]} for path in self.files
        ]
        fields = {
            "type": self.kind,
            "name": self.name,
            "version": self.version,
            "description": self.note,
            "licenses": [{"license": {"name": self.licence}}],
            "purl": self.purl,
            "externalReferences": self.source and [{"type": "website", "url": self.source}],
            "components": files,
        }
        return {key: value for key, value in fields.items() if value}


def _hash(path: Path) -> dict[str, str]:
    return {"alg": "SHA-256", "content": sha256(path)}


def standard_texts(expression: str) -> list[Path]:
    return [path for name in expression.split(" AND ") if (path := TEXTS / f"{name}.txt").is_file()]


def _package(one: Distribution) -> Component:
    about, name = one.metadata, one.name.lower().replace("-", "_")
    texts = [Path(str(path.locate())) for path in one.files or () if _NOTICE.search(str(path))]
    texts = [path for path in texts if path.suffix not in _CODE and path.is_file()]
    classes = [line.rpartition(" :: ")[2] for line in about.get_all("Classifier", []) if line.startswith("License ::")]
    stated = about.get("License-Expression") or about.get("License") or ""
    licence = WITHIN["textless"].get(name) or (stated if 0 < len(stated) < 200 and "\n" not in stated else "")
    licence = licence or ", ".join(classes) or "see its text"
    purl = f"pkg:pypi/{name.replace('_', '-')}@{one.version.replace('+', '%2B')}"
    if not texts and not standard_texts(licence):
        # NVIDIA's wheels state their terms only in their description.
        texts = [Path(str(path.locate())) for path in one.files or () if path.name == "METADATA" and "nvidia" in name]
    return Component(one.name, one.version, licence, texts or standard_texts(licence), purl=purl)


def _system_packages(files: Iterable[Path]) -> tuple[list[Component], list[Path]]:
    """Debian's packages for the files, and the files that are in none."""
    spellings = {path: {str(path), str(path.resolve()), str(path.resolve()).removeprefix("/usr")} for path in files}
    owners: dict[str, str] = {}
    if spellings and shutil.which("dpkg-query"):
        asked = ["dpkg-query", "--search", *set().union(*spellings.values())]
        for line in subprocess.run(asked, capture_output=True, text=True).stdout.splitlines():
            package, _, path = line.partition(": ")
            if " " not in package:
                owners[path] = package
    found = []
    for package in sorted(set(owners.values())):
        version = subprocess.check_output(["dpkg-query", "--show", "--showformat=${Version}", package], text=True)
        name = package.partition(":")[0]
        text = Path("/usr/share/doc", name, "copyright")
        wording = text.read_text("utf-8", "replace") if text.is_file() else ""
        cited = sorted({Path(one) for one in re.findall(r"/usr/share/common-licenses/[\w.-]*\w", wording)})
        licence = ", ".join(dict.fromkeys(re.findall(r"^License: (.+)", wording, re.MULTILINE))) or "see its text"
        purl = f"pkg:deb/{platform.freedesktop_os_release()['ID']}/{name}@{version.replace('+', '%2B')}"
        found.append(Component(name, version, licence, [one for one in (text, *cited) if one.is_file()], purl=purl))
    return found, [path for path, names in spellings.items() if names.isdisjoint(owners)]


def _gathered(sources: set[str], path: Sequence[str]) -> Iterator[Component]:
    left = {os.path.normpath(one) for one in sources}
    for one in distributions(path=list(path)):
        own = {os.path.normpath(str(file.locate())) for file in one.files or ()}
        # PyInstaller's own part is the bootloader, which its list of sources leaves out.
        if one.name == "pyinstaller" or any(".dist-info" not in name for name in own & left):
            yield _package(one)
        left -= own
    home, library = Path(sys.base_prefix), Path(sysconfig.get_path("stdlib"))
    texts = [one for one in (library / "LICENSE.txt", home / "LICENSE.txt") if one.is_file()]
    yield Component("Python", platform.python_version(), "Python-2.0", texts or standard_texts("Python-2.0"))
    native = (Path(one) for one in left if re.search(r"\.(so[.\d]*|dll|pyd)$", one, re.IGNORECASE))
    packages, unknown = _system_packages(one for one in native if not one.is_relative_to(library))
    yield from packages
    for file in unknown:
        if sys.platform == "win32" and re.match(r"(vcruntime|msvcp|ucrt|api-ms|vcomp|concrt)", file.name, re.I):
            yield Component(file.name, "", "Microsoft's terms for redistributable code", texts)
        elif not file.is_relative_to(home) or home == Path("/usr"):
            yield Component(file.name, "", "unknown", [])


def _within(app: Path) -> Iterator[Component]:
    files = [path for path in sorted((app / "_internal").rglob("*")) if path.is_file() and not path.is_symlink()]
    names = {path: path.relative_to(app).as_posix() for path in files}
    for part in WITHIN["parts"]:
        if own := [path for path, name in names.items() if re.search(part["files"], name)]:
            kind, licence = "machine-learning-model" if part.get("model") else "library", part["licence"]
            source, note = part.get("source", ""), part.get("note", "")
            yield Component(part["name"], "", licence, standard_texts(licence), kind, "", source, note, own)


def _models(app: Path) -> Iterator[Component]:
    for path in sorted(app.glob(f"models/*/{MANIFEST}")):
        pack = Manifest.model_validate_json(path.read_bytes())
        yield Component(
            f"{path.parent.name} model, from {pack.source}",
            pack.revision,
            pack.licence,
            standard_texts(pack.licence),
            "machine-learning-model",
            files=[path.parent / name for name in pack.sha256],
        )


def write_materials(app: Path, flavour: str, contents: Sequence[Sequence[str]], path: Sequence[str]) -> None:
    """`contents` is PyInstaller's (name, source, kind) of each module and file, and `path` where packages were."""
    sources = {source for _, source, kind in contents if source and kind != "SYMLINK"}
    components = [*_within(app), *_models(app), *sorted(_gathered(sources, path), key=lambda one: one.name.lower())]
    if bare := [f"{one.name} ({one.licence})" for one in components if not one.texts]:
        raise SystemExit(f"no licence text was found for {', '.join(bare)}; see packaging/bundling/within.toml")
    index = [f"What Scrubline {__version__} ({flavour}) contains, and under which licences.\n"]
    for one in components:
        folder = app / "licences" / re.sub(r"[^\w.]+", "-", one.name).strip("-")
        folder.mkdir(parents=True, exist_ok=True)
        for number, text in enumerate({text.read_bytes(): text for text in one.texts}.values(), 1):
            shutil.copyfile(text, folder / f"{number}-{text.name}")
        details = filter(None, (one.licence, one.note, one.source, f"licences/{folder.name}/"))
        index.append("\n    ".join([f"{one.name} {one.version}".strip(), *details]))
    (app / "LICENCES.txt").write_text("\n".join(index) + "\n", "utf-8")
    program = {"type": "application", "name": "scrubline", "version": __version__, "description": f"{flavour} flavour"}
    bill = {
        "bomFormat": "CycloneDX",
        "specVersion": "1.6",
        "serialNumber": uuid.uuid4().urn,
        "version": 1,
        "metadata": {"timestamp": datetime.now(UTC).isoformat(timespec="seconds"), "component": program},
        "components": [one.record(app) for one in components],
    }
    (app / "scrubline.cdx.json").write_text(json.dumps(bill, indent=1), "utf-8")
