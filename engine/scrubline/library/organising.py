"""Cases' names and details, and collections of clips."""

from __future__ import annotations

from dataclasses import replace

from scrubline.domain.case import Case
from scrubline.domain.collection import Collection
from scrubline.domain.errors import LibraryError
from scrubline.domain.spans import fold
from scrubline.library import intake
from scrubline.library.core import CaseRef, LibraryCore
from scrubline.store.cases import Edit


CollectionRef = Collection | str
"""A collection, its id, or its name."""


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

    def collections(self) -> list[Collection]:
        """By name. Clips of removed cases are left out."""
        found = [collection.within(self._store.cases) for collection in self._store.collections.values()]
        return sorted(found, key=lambda collection: fold(collection.name))

    def collection(self, collection: CollectionRef) -> Collection:
        """The collection as it is now, without the clips of removed cases."""
        return self._stored(collection).within(self._store.cases)

    def _stored(self, collection: CollectionRef) -> Collection:
        key, name = (collection.id, collection.name) if isinstance(collection, Collection) else (collection,) * 2
        stored = self._store.collections
        found = stored.get(key) or next((one for one in stored.values() if fold(one.name) == fold(key)), None)
        if found is None:
            raise LibraryError(f"there is no collection {name!r} in the library")
        return found
