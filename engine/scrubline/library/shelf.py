"""A library's own procedure packs. Each change to one is a version."""

from __future__ import annotations

import hashlib
from dataclasses import dataclass, field, replace
from pathlib import Path

from scrubline.domain.errors import FormatError, LibraryError
from scrubline.domain.procedure import Procedure, find_procedure
from scrubline.domain.spans import Track
from scrubline.domain.teaching import Lesson, Verdict
from scrubline.formats.procedure_pack import HEADS, read_pack, shipped_packs, write_pack
from scrubline.library.versions import RECORD, new_version, read_json, remove_last, versions, write_json

_LESSON = "lesson.json"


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
        own = versions(self._home(name))
        return read_json(Record, own[-1] / RECORD) if own else None

    def own_heads(self, name: str) -> bytes | None:
        """The model that was taught or imported. A shipped one is not copied, so it improves with Scrubline."""
        files = [version / HEADS for version in versions(self._home(name))[-1:]]
        return next((file.read_bytes() for file in files if file.exists()), None)

    def put(self, procedure: Procedure, heads: bytes | None, record: Record) -> None:
        with new_version(self._home(procedure.name), "the procedure", record) as made:
            write_pack(procedure, heads, made)
            read_pack(made)  # What cannot be read back would keep the library from opening.
        self.packs = self._read()

    def go_back(self, name: str) -> None:
        remove_last(home := self._home(name))
        (home / _LESSON).unlink(missing_ok=True)
        self.packs = self._read()

    def lesson(self, name: str) -> Lesson | None:
        return read_json(Lesson, self._home(name) / _LESSON)

    def keep_lesson(self, lesson: Lesson) -> None:
        write_json(self._home(lesson.procedure) / _LESSON, lesson)

    def _home(self, name: str) -> Path:
        return self._folder / hashlib.sha256(name.encode(errors="replace")).hexdigest()[:16]

    def _read(self) -> tuple[Procedure, ...]:
        packs = {pack.name: pack for pack in shipped_packs()}
        for version in (one for home in sorted(self._folder.glob("*")) for one in versions(home)[-1:]):
            try:
                own = read_pack(version)
            except FormatError as error:
                raise LibraryError(f"the procedure in {version} is damaged ({error}); remove that folder") from error
            packs[own.name] = replace(own, heads=own.heads or self.shipped(own.name).heads)
        return tuple(packs.values())
