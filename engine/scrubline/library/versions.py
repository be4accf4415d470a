"""Numbered folders. Every change adds one, whole or not at all, so going back only removes the last."""

from __future__ import annotations

import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TypeVar

from pydantic import TypeAdapter, ValidationError

from scrubline.domain.errors import LibraryError
from scrubline.formats.fields import write_text
from scrubline.jobs.writing import sync, sync_tree

RECORD = "record.json"

T = TypeVar("T")


def versions(home: Path) -> list[Path]:
    """Oldest first."""
    return sorted((one for one in home.glob("*") if one.name.isdecimal()), key=lambda one: int(one.name))


def last_number(home: Path) -> int:
    return max((int(one.name) for one in versions(home)), default=0)


@contextmanager
def new_version(home: Path, what: str, record: object) -> Iterator[Path]:
    """A folder to fill, which gets its number if the block ends well."""
    try:
        home.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(prefix=".", dir=home) as scratch:
            (made := Path(scratch) / "new").mkdir()
            yield made
            (made / RECORD).write_bytes(TypeAdapter(type(record)).dump_json(record))
            sync_tree(made)
            made.rename(home / str(last_number(home) + 1))
        for changed in (home, home.parent):
            sync(changed)
    except OSError as error:
        raise LibraryError(f"{what} was not saved: {error.strerror or 'a file could not be copied'}") from error


def remove_last(home: Path) -> None:
    shutil.rmtree(gone := home / ".gone", ignore_errors=True)
    versions(home)[-1].rename(gone)
    sync(home)
    shutil.rmtree(gone, ignore_errors=True)


def read_json(kind: type[T], path: Path) -> T | None:
    """None if it is missing or damaged."""
    try:
        return TypeAdapter(kind).validate_json(path.read_bytes())
    except (OSError, ValidationError):
        return None


def write_json(path: Path, value: object) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    write_text(path, TypeAdapter(type(value)).dump_json(value).decode())
