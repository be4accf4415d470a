"""Cases' names and details, and collections of clips."""

from __future__ import annotations

from dataclasses import replace

from scrubline.domain.case import Case
from scrubline.library import intake
from scrubline.library.core import CaseRef, LibraryCore
from scrubline.store.cases import Edit


class Organising(LibraryCore):
    def rename(self, case: CaseRef, name: str) -> Case:
        with self._changing:
            case = self.case(case)
            self._store.commit("Rename", [Edit(replace(case, name=intake.checked_name(name)))])
            return self.case(case)

    def remove(self, case: CaseRef) -> None:
        """The video files are never touched."""
        with self._changing:
            self._store.commit("Remove", removed_ids=[self.case(case).id])
