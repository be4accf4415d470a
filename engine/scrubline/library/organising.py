"""Cases' names and details, and collections of clips. Each change is one step to undo."""

from __future__ import annotations

import uuid
from collections.abc import Iterable, Sequence
from dataclasses import replace

from scrubline.domain.case import Case
from scrubline.domain.collection import MOST_CLIPS, Collection, Excerpt
from scrubline.domain.dates import parse_date
from scrubline.domain.episodes import Episode
from scrubline.domain.errors import LibraryError
from scrubline.domain.intervals import clock
from scrubline.domain.spans import Track, fold
from scrubline.library import intake
from scrubline.library.core import CaseRef, LibraryCore
from scrubline.store.cases import Edit

CollectionRef = Collection | str
"""A collection, its id, or its name."""


def checked_date(text: str) -> str:
    """In ISO 8601, or empty for no date."""
    day = parse_date(text)
    if text.strip() and not day:
        raise LibraryError("that date could mean two days, or none; write it as year-month-day, like 2024-03-28")
    return day.isoformat() if day else ""


class Organising(LibraryCore):
    def rename(self, case: CaseRef, name: str) -> Case:
        with self._changing:
            case = self.case(case)
            self._store.commit("Rename", [Edit(replace(case, name=intake.checked_name(name)))])
            return self.case(case)

    def remove(self, case: CaseRef | Sequence[CaseRef]) -> None:
        """One case or several. The video files are never touched."""
        with self._changing:
            if ids := [one.id for one in self._several(case)]:
                self._store.commit("Remove", removed_ids=ids)

    def set_details(
        self,
        cases: CaseRef | Sequence[CaseRef],
        *,
        date: str | None = None,
        surgeon: str | None = None,
        tags: Sequence[str] | None = None,
        add_tags: Sequence[str] = (),
        remove_tags: Sequence[str] = (),
    ) -> list[Case]:
        """What is None stays as it is, and what is empty is cleared."""
        day, who = date and checked_date(date), surgeon and _optional_name(surgeon)
        given, added = None if tags is None else _checked_tags(tags), _checked_tags(add_tags)
        dropped = set(map(fold, _checked_tags(remove_tags)))

        def changed(case: Case) -> Case:
            kept = [tag for tag in (case.tags if given is None else given) if fold(tag) not in dropped]
            return replace(
                case,
                date=case.date if day is None else day,
                surgeon=case.surgeon if who is None else who,
                tags=(*kept, *(tag for tag in added if fold(tag) not in map(fold, kept))),
            )

        with self._changing:
            before = self._several(cases)
            after = [changed(case) for case in before]
            if edits := [Edit(new) for old, new in zip(before, after, strict=True) if new != old]:
                self._store.commit("Edit details", edits)
            return after

    def phase_strips(self, case_ids: Sequence[str]) -> dict[str, list[Episode]]:
        """Each case's phases in time order, or else its steps, without the cost of its whole timeline."""
        vocabulary = self._derived.vocabulary(case_ids)
        procedures = {procedure for procedure, *_ in vocabulary}
        strips: dict[str, list[Episode]] = {case_id: [] for case_id in case_ids}
        for track in (Track.PHASES, Track.STEPS):
            lacking = [case_id for case_id, strip in strips.items() if not strip]
            if lacking and (entries := {entry for _, own, entry, _ in vocabulary if own == track}):
                # With a gap below zero, a guess is not merged into the label that it touches.
                for episode in self._derived.episodes(track, entries, procedures, lacking, -1, apart=True):
                    strips[episode.case_id].append(episode)
        return strips

    def collections(self) -> list[Collection]:
        """By name. Clips of removed cases are left out."""
        found = [collection.within(self._store.cases) for collection in self._store.collections.values()]
        return sorted(found, key=lambda collection: fold(collection.name))

    def collection(self, collection: CollectionRef) -> Collection:
        """The collection as it is now, without the clips of removed cases."""
        return self._stored_collection(collection).within(self._store.cases)

    def create_collection(self, name: str, clips: Sequence[Excerpt] = ()) -> Collection:
        with self._changing:
            empty = Collection(uuid.uuid4().hex[:12], self._free_name(name))
            return self._save_collection("New collection", self._extended(empty, clips))

    def rename_collection(self, collection: CollectionRef, name: str) -> Collection:
        with self._changing:
            stored = self._stored_collection(collection)
            return self._save_collection("Rename collection", replace(stored, name=self._free_name(name, stored.id)))

    def delete_collection(self, collection: CollectionRef) -> None:
        with self._changing:
            self._store.commit("Delete collection", collections={self._stored_collection(collection).id: None})

    def add_clips(self, collection: CollectionRef, clips: Sequence[Excerpt]) -> Collection:
        with self._changing:
            return self._save_collection("Add clip", self._extended(self._stored_collection(collection), clips))

    def move_clip(self, collection: CollectionRef, clip: Excerpt, places: int) -> Collection:
        """Later by so many places, or if negative earlier, stopping at either end."""
        with self._changing:
            return self._save_collection(
                "Move clip", self._holding(collection, clip).moved(clip, places, self._store.cases)
            )

    def retitle_clip(self, collection: CollectionRef, clip: Excerpt, title: str) -> Collection:
        with self._changing:
            stored, titled = self._holding(collection, clip), replace(clip, title=_optional_name(title))
            excerpts = tuple(titled if one.place == clip.place else one for one in stored.excerpts)
            return self._save_collection("Retitle clip", replace(stored, excerpts=excerpts))

    def remove_clip(self, collection: CollectionRef, clip: Excerpt) -> Collection:
        with self._changing:
            stored = self._holding(collection, clip)
            excerpts = tuple(one for one in stored.excerpts if one.place != clip.place)
            return self._save_collection("Remove clip", replace(stored, excerpts=excerpts))

    def _several(self, cases: CaseRef | Sequence[CaseRef]) -> list[Case]:
        found = map(self.case, [cases] if isinstance(cases, Case | str) else cases)
        return list({case.id: case for case in found}.values())

    def _stored_collection(self, collection: CollectionRef) -> Collection:
        key, name = (collection.id, collection.name) if isinstance(collection, Collection) else (collection,) * 2
        found = self._store.collections.get(key) or self._collection_named(key)
        if found is None:
            raise LibraryError(f"there is no collection {name!r} in the library")
        return found

    def _collection_named(self, name: str) -> Collection | None:
        return next((one for one in self._store.collections.values() if fold(one.name) == fold(name)), None)

    def _free_name(self, name: str, own_id: str = "") -> str:
        name = intake.checked_name(name)
        if (other := self._collection_named(name)) and other.id != own_id:
            raise LibraryError(f"there is already a collection {other.name!r}")
        return name

    def _holding(self, collection: CollectionRef, clip: Excerpt) -> Collection:
        stored = self._stored_collection(collection)
        if stored.within(self._store.cases).position(clip) is None:
            raise LibraryError(f"that clip is not in the collection {stored.name!r}")
        return stored

    def _extended(self, collection: Collection, clips: Sequence[Excerpt]) -> Collection:
        if len(collection.within(self._store.cases).excerpts) + len(clips) > MOST_CLIPS:
            raise LibraryError(f"a collection can have at most {MOST_CLIPS} clips")
        for given in clips:
            case = self.case(given.case_id)
            if not 0 <= given.start_us < given.end_us <= case.duration_us:
                raise LibraryError(
                    f"a clip must end after it starts, and lie within its case (0:00 to {clock(case.duration_us)})"
                )
            clip = replace(given, case_id=case.id, title=_optional_name(given.title))
            if collection.position(clip) is not None:
                raise LibraryError(f"that clip is already in the collection {collection.name!r}")
            collection = replace(collection, excerpts=(*collection.excerpts, clip))
        return collection

    def _save_collection(self, title: str, collection: Collection) -> Collection:
        if collection != self._store.collections.get(collection.id):
            self._store.commit(title, collections={collection.id: collection})
        return self.collection(collection)


def _optional_name(text: str) -> str:
    return intake.checked_name(text) if text.strip() else ""


def _checked_tags(tags: Iterable[str]) -> list[str]:
    distinct: dict[str, str] = {}
    for tag in filter(None, map(_optional_name, [tags] if isinstance(tags, str) else tags)):
        distinct.setdefault(fold(tag), tag)
    return list(distinct.values())
