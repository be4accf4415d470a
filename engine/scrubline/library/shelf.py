"""A library's own procedure packs. Every change makes a new numbered folder, so going back only removes the last."""

from __future__ import annotations

import hashlib
import shutil
import tempfile
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TypeVar

from pydantic import TypeAdapter, ValidationError

from scrubline.domain.errors import FormatError, LibraryError
from scrubline.domain.procedure import Procedure, find_procedure
from scrubline.domain.spans import Track
from scrubline.domain.teaching import Lesson, Verdict
from scrubline.formats.fields import write_text
from scrubline.formats.procedure_pack import HEADS, read_pack, shipped_packs, write_pack

_RECORD, _LESSON = "record.json", "lesson.json"

T = TypeVar("T")


@dataclass(frozen=True)
class Record:
    """What stays in the library about a version of a pack."""

    change: str
    verdicts: dict[Track, Verdict] = field(default_factory=dict)
    """For each track whose model was taught here, the test that it passed."""


class Shelf:
    """Changes must take turns. Any thread may read `packs`."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self.packs = self._read()

    def shipped(self, name: str) -> Procedure:
        return find_procedure(name, shipped_packs())

    def record(self, name: str) -> Record | None:
        versions = self._versions(self._home(name))
        return _read_json(Record, versions[-1] / _RECORD) if versions else None

    def own_heads(self, name: str) -> bytes | None:
        """The model that was taught or imported. A shipped one is not copied, so it improves with Scrubline."""
        files = [version / HEADS for version in self._versions(self._home(name))[-1:]]
        return next((file.read_bytes() for file in files if file.exists()), None)

    def put(self, procedure: Procedure, heads: bytes | None, record: Record) -> None:
        home = self._home(procedure.name)
        try:
            home.mkdir(parents=True, exist_ok=True)
            with tempfile.TemporaryDirectory(prefix=".", dir=home) as scratch:
                (made := Path(scratch) / "new").mkdir()
                write_pack(procedure, heads, made)
                read_pack(made)  # What cannot be read back would keep the library from opening.
                (made / _RECORD).write_bytes(TypeAdapter(Record).dump_json(record))
                made.rename(home / str(max((int(one.name) for one in self._versions(home)), default=0) + 1))
        except OSError as error:
            raise LibraryError(f"the procedure was not saved: {error.strerror}") from error
        self.packs = self._read()

    def go_back(self, name: str) -> None:
        home = self._home(name)
        shutil.rmtree(gone := home / ".gone", ignore_errors=True)
        self._versions(home)[-1].rename(gone)
        shutil.rmtree(gone, ignore_errors=True)
        (home / _LESSON).unlink(missing_ok=True)
        self.packs = self._read()

    def lesson(self, name: str) -> Lesson | None:
        return _read_json(Lesson, self._home(name) / _LESSON)

    def keep_lesson(self, lesson: Lesson) -> None:
        (home := self._home(lesson.procedure)).mkdir(parents=True, exist_ok=True)
        write_text(home / _LESSON, TypeAdapter(Lesson).dump_json(lesson).decode())

    def _home(self, name: str) -> Path:
        return self._folder / hashlib.sha256(name.encode(errors="replace")).hexdigest()[:16]

    def _versions(self, home: Path) -> list[Path]:
        return sorted((one for one in home.glob("*") if one.name.isdecimal()), key=lambda one: int(one.name))

    def _read(self) -> tuple[Procedure, ...]:
        packs = {pack.name: pack for pack in shipped_packs()}
        for version in (one for home in sorted(self._folder.glob("*")) for one in self._versions(home)[-1:]):
            try:
                own = read_pack(version)
            except FormatError as error:
                raise LibraryError(f"the procedure in {version} is damaged ({error}); remove that folder") from error
            packs[own.name] = replace(own, heads=own.heads or self.shipped(own.name).heads)
        return tuple(packs.values())


def _read_json(kind: type[T], path: Path) -> T | None:
    """These files only report, so a missing or damaged one is as if there were none."""
    try:
        return TypeAdapter(kind).validate_json(path.read_bytes())
    except (OSError, ValidationError):
        return None
