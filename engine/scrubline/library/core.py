"""What every part of the library's API stands on: the open database, and finding a case."""

from __future__ import annotations

import os
import threading
import time
from collections.abc import Iterable
from contextlib import ExitStack, closing, suppress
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
from scrubline.store.backups import open_database
from scrubline.store.cases import CaseStore
from scrubline.store.database import Unreadable
from scrubline.store.errors import LibraryDamaged
from scrubline.store.folder import held
from scrubline.store.lookup import DerivedStore

AnyPath = str | os.PathLike[str]
CaseRef = Case | str
"""A case, its id, or its name."""

_SEEN_SECONDS = 900
"""Reading a case again within this time is the same opening of it."""


def default_folder() -> Path:
    return Path(os.environ.get("SCRUBLINE_LIBRARY") or user_data_path("scrubline", appauthor=False) / "library")


class LibraryCore:
    def __init__(self, folder: AnyPath | None = None) -> None:
        self.folder = Path(folder or default_folder()).absolute()
        self._feature_cache = self.folder / "cache" / "features"
        self._audit = AuditLog(self.folder)
        self._seen_at: dict[str, float] = {}
        with ExitStack() as opened:
            opened.enter_context(held(self.folder))
            self._database = opened.enter_context(closing(open_database(self.folder)))
            try:
                self._shelf = Shelf(self.folder / "procedures")
                self._store = CaseStore(self._database)
            except LibraryDamaged:
                raise
            except LibraryError as error:
                raise LibraryDamaged(str(error), self.folder) from error
            except (ValueError, Unreadable) as error:
                raise LibraryDamaged(f"the cases in the library {self.folder} cannot be read", self.folder) from error
            if not self._audit.path.exists():
                with suppress(LibraryError):
                    self._audit.record("found", self._store.cases)
            self._opened = opened.pop_all()
        self._derived = DerivedStore(self._database, self._store)
        self._changing = threading.RLock()
        self._last_timeline: tuple[int, Timeline] | None = None
        """With the store's revision when it was read."""

    def close(self) -> None:
        with self._changing:
            self._opened.close()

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
            self._note_opening(case)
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
        ids = self._allow_export(cases, identified)
        self._audit.record("export-identified" if identified else "export", ids)

    def _allow_export(self, cases: Iterable[Case | str], identified: bool) -> list[str]:
        """The check alone, to refuse before slow work."""
        ids = [case.id if isinstance(case, Case) else case for case in cases] or [NO_CASE]
        if refusal := read_policy().refusal(identified=identified):
            self._audit.record("export-refused", ids)
            raise LibraryError(refusal)
        return ids

    def _note_opening(self, case: Case) -> None:
        if (now := time.time()) - self._seen_at.get(case.id, 0) > _SEEN_SECONDS:
            with suppress(LibraryError):  # A full disk must not keep a surgeon from looking.
                self._audit.record("open", [case.id])
                self._seen_at[case.id] = now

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
