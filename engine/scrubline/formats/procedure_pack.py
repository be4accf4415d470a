"""Procedure packs and the lexicon, as shipped in the resources (docs/procedures.md)."""

from __future__ import annotations

import tomllib
from functools import cache
from pathlib import Path

from scrubline.domain.procedure import Procedure
from scrubline.domain.spans import Entry
from scrubline_resources import ROOT

HEADS = "heads.safetensors"


@cache
def shipped_packs() -> tuple[Procedure, ...]:
    return tuple(read_pack(path.parent) for path in sorted(ROOT.glob("procedures/*/pack.toml")))


def read_table(path: Path) -> list[list[str]]:
    """Rows of ` | `-separated fields, without blank lines and comments."""
    lines = path.read_text("utf-8").splitlines()
    return [line.split(" | ") for line in lines if line.strip() and not line.startswith("#")]


def read_pack(folder: Path) -> Procedure:
    pack = tomllib.loads((folder / "pack.toml").read_text("utf-8"))

    def table(name: str) -> dict[str, tuple[str, ...]]:
        return {label: tuple(synonyms) for label, synonyms in pack.get(name, {}).items()}

    heads = folder / HEADS
    return Procedure(
        name=pack["name"],
        also_named=tuple(pack.get("also_named", ())),
        synonyms=tuple(pack.get("synonyms", ())),
        phases=table("phases"),
        steps=table("steps"),
        entities=table("entities"),
        actions=table("actions"),
        activities={Entry.parse(pattern): synonyms for pattern, synonyms in table("activities").items()},
        captions=pack.get("captions", {}),
        background=tuple(map(Entry.parse, pack.get("background", ()))),
        idle=tuple(pack.get("idle", ())),
        remedies=table("remedies"),
        plural=tuple(pack.get("plural", ())),
        prompts=tuple((Entry.parse(cause), Entry.parse(response)) for cause, response in pack.get("prompts", ())),
        heads=heads if heads.exists() else None,
    )
