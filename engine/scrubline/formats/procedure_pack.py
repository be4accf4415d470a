"""Procedure packs, as folders and as the files that they travel in, and the lexicon (docs/teaching.md)."""

from __future__ import annotations

import tomllib
from functools import cache
from pathlib import Path
from typing import Annotated, Any

import tomli_w
from pydantic import BaseModel, Field, StringConstraints, ValidationError

from scrubline.domain.errors import FormatError
from scrubline.domain.procedure import LONGEST_DESCRIPTION, MOST_ENTRIES, MOST_LABELS, Procedure
from scrubline.domain.spans import Entry, fold
from scrubline.formats.archive import Kind, Refused, open_archive, write_archive
from scrubline.formats.fields import describe_invalid, read_text
from scrubline.jobs.writing import write_whole
from scrubline_resources import ROOT

PACK, HEADS = "pack.toml", "heads.safetensors"
SUFFIX = ".scrubline-pack"
LARGEST_BYTES = {PACK: 1_000_000, HEADS: 100_000_000}
PROCEDURE = Kind("a usable procedure pack", SUFFIX, 200_000_000, 100)

_Name = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=200)]
_Names = Annotated[tuple[_Name, ...], Field(max_length=MOST_ENTRIES)]
_Labels = Annotated[dict[_Name, _Names], Field(max_length=MOST_LABELS)]
_Terms = Annotated[dict[_Name, _Names], Field(max_length=MOST_ENTRIES)]


class _Pack(BaseModel):
    """A `Procedure`, with its entries in notation."""

    name: _Name
    also_named: _Names = ()
    synonyms: _Names = ()
    background: _Names = ()
    idle: _Names = ()
    plural: _Names = ()
    instruments: _Names = ()
    roles: _Names = ()
    prompts: tuple[tuple[_Name, _Name], ...] = ()
    phases: _Labels = {}
    steps: _Labels = {}
    descriptions: dict[_Name, Annotated[str, StringConstraints(max_length=LONGEST_DESCRIPTION)]] = {}
    entities: _Terms = {}
    actions: _Terms = {}
    activities: _Terms = {}
    captions: dict[_Name, _Name] = {}
    remedies: _Terms = {}
    attributes: _Terms = {}


@cache
def shipped_packs() -> tuple[Procedure, ...]:
    return tuple(read_pack(path.parent) for path in sorted(ROOT.glob(f"procedures/*/{PACK}")))


def read_table(path: Path) -> list[list[str]]:
    """Rows of ` | `-separated fields, without blank lines and comments."""
    lines = path.read_text("utf-8").splitlines()
    return [line.split(" | ") for line in lines if line.strip() and not line.startswith("#")]


def read_pack(folder: Path) -> Procedure:
    try:
        pack = _validated(tomllib.loads(read_text(folder / PACK)))
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise FormatError(f"{PACK} is not valid TOML: {error}") from None
    fields: dict[str, Any] = dict(pack) | {
        "name": fold(pack.name),
        "activities": {Entry.parse(pattern): synonyms for pattern, synonyms in pack.activities.items()},
        "background": tuple(map(Entry.parse, pack.background)),
        "prompts": tuple((Entry.parse(cause), Entry.parse(response)) for cause, response in pack.prompts),
    }
    # Labels are compared in their folded form.
    fields |= {
        key: tuple(map(fold, fields[key]))
        for key in ("also_named", "synonyms", "idle", "plural", "instruments", "roles")
    }
    fields["attributes"] = {state: tuple(map(fold, names)) for state, names in pack.attributes.items()}
    for key in ("phases", "steps", "descriptions", "entities", "actions", "captions"):
        fields[key] = {fold(label): value for label, value in fields[key].items()}
        if len(fields[key]) < len(getattr(pack, key)):
            raise FormatError(f"the procedure's {key} name one thing twice")
    return Procedure(**fields, heads=folder / HEADS if (folder / HEADS).exists() else None)


def write_pack(procedure: Procedure, heads: bytes | None, folder: Path) -> None:
    fields = vars(procedure) | {
        "activities": {pattern.notation: synonyms for pattern, synonyms in procedure.activities.items()},
        "background": [pattern.notation for pattern in procedure.background],
        "prompts": [[cause.notation, response.notation] for cause, response in procedure.prompts],
    }
    (folder / PACK).write_text(tomli_w.dumps(_validated(fields).model_dump(exclude_defaults=True)), "utf-8")
    if heads:
        (folder / HEADS).write_bytes(heads)


def write_pack_file(folder: Path, out: Path) -> None:
    """A zip of the vocabulary and the model, and nothing else. It bears no date."""
    write_archive(out, PROCEDURE, [(name, folder / name) for name in LARGEST_BYTES if (folder / name).exists()])


def unpack_pack_file(path: Path, folder: Path) -> Procedure:
    """Only the two known files are written, under names that the archive has no say in."""
    with open_archive(path, PROCEDURE) as archive:
        if not (packs := [name for name in archive.sizes if name.rpartition("/")[2] == PACK]):
            raise Refused(f"it holds no {PACK}")
        if len(packs) > 1:
            raise Refused(f"it holds more than one {PACK}")
        for name, most_bytes in LARGEST_BYTES.items():
            if (member := packs[0].removesuffix(PACK) + name) in archive.sizes:
                write_whole(folder / name, archive.read(member, most_bytes))
        try:
            return read_pack(folder)
        except FormatError as error:
            raise Refused(str(error)) from error


def _validated(fields: dict[str, object]) -> _Pack:
    try:
        return _Pack.model_validate(fields)
    except ValidationError as error:
        raise describe_invalid(error, "the procedure") from None
