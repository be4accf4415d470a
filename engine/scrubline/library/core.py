"""What every part of the library's API stands on: the open database, and finding a case."""

from __future__ import annotations

import os
import threading
from collections.abc import Iterable
from pathlib import Path
from typing import Self

from platformdirs import user_data_path

from scrubline.domain.case import Case
from scrubline.domain.errors import LibraryError
from scrubline.domain.procedure import Procedure, find_procedure
from scrubline.domain.spans import fold
from scrubline.library import intake
from scrubline.library.policy import read_policy
from scrubline.library.shelf import Shelf
from scrubline.library.timeline import Timeline
from scrubline.store.audit import NO_CASE, AuditLog
from scrubline.store.cases import CaseStore
from scrubline.store.database import Database
from scrubline.store.derived import DerivedStore

AnyPath = str | os.PathLike[str]
CaseRef = Case | str
"""A case, its id, or its name."""


def default_folder() -> Path:
    return Path(os.environ.get("SCRUBLINE_LIBRARY") or user_data_path("scrubline", appauthor=False) / "library")


class LibraryCore:
    def __init__(self, folder: AnyPath | None = None) -> None:
        self.folder = Path(folder or default_folder()).absolute()
        self._shelf = Shelf(self.folder / "procedures")
        self._feature_cache = self.folder / "cache" / "features"
        self._database = Database(self.folder)
        self._audit = AuditLog(self.folder)
        self._store = CaseStore(self._database)
        self._derived = DerivedStore(self._database)
        self._changing = threading.RLock()
        self._last_timeline: tuple[int, Timeline] | None = None
        """With the store's revision when it was read."""

    def close(self) -> None:
        with self._changing:
            self._database.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def cases(self) -> list[Case]:
        """Oldest first."""
        return list(self._store.cases.values())

    def case(self, case: CaseRef) -> Case:
        """The case as it is now."""
        key = case.id if isinstance(case, Case) else case
        named = self._named(key)
        if len(named) > 1:
            raise intake.ambiguous(key, named)
        if not named:
            raise LibraryError(f"there is no case {case.name if isinstance(case, Case) else case!r} in the library")
        return named[0]

    def timeline(self, case: CaseRef) -> Timeline:
        with self._changing:
            case = self.case(case)
            revision, procedure = self._store.revision, find_procedure(case.procedure, self.packs())
            read_at, last = self._last_timeline or (None, None)
            if last and (read_at, last.case, last.procedure) == (revision, case, procedure):
                return last
            layers = self._store.layers(case.id)
        timeline = Timeline.build(case, procedure, layers, last)
        self._last_timeline = revision, timeline
        return timeline

    def packs(self) -> tuple[Procedure, ...]:
        """The shipped procedures as this library has changed them, then its own."""
        return self._shelf.packs

    def procedures(self) -> list[Procedure]:
        """Those with a pack, then any others that this library's cases name."""
        named = [find_procedure(name, self.packs()) for name in {case.procedure for case in self.cases()} if name]
        procedures = [*self.packs(), *sorted(named, key=lambda procedure: procedure.name)]
        return list({procedure.name: procedure for procedure in procedures}.values())

    def _permit_export(self, cases: Iterable[Case | str], identified: bool) -> None:
        """Every route out of the library calls this before it writes, with the cases or their ids.

        `identified` is whether names, dates, people's free text or unchecked pictures or sound may go with it.
        """
        ids = [case.id if isinstance(case, Case) else case for case in cases] or [NO_CASE]
        if refusal := read_policy().refusal(identified=identified):
            self._audit.record("export-refused", ids)
            raise LibraryError(refusal)
        self._audit.record("export-identified" if identified else "export", ids)

    def _filed_under(self, procedure: str) -> list[Case]:
        """The cases that have this procedure by any of its names, oldest first."""
        cases, packs = self.cases(), self.packs()
        own = find_procedure(procedure, packs).name
        names = {name for name in {case.procedure for case in cases} if find_procedure(name, packs).name == own}
        return [case for case in cases if case.procedure in names]

    def _named(self, key: str) -> list[Case]:
        cases = self._store.cases
        if key in cases:
            return [cases[key]]
        exact = [case for case in cases.values() if case.name == key]
        return exact or [case for case in cases.values() if fold(case.name) == fold(key)]

    def _with_video(self, case: CaseRef) -> Case:
        case = self.case(case)
        if not case.parts:
            raise LibraryError(f"the case {case.name!r} has no video")
        return case
