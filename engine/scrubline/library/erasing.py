"""Erasing cases for good (docs/admin.md). What is to go is written down first, so a killed erase can be finished."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from typing import Literal

from scrubline.domain.annotation import Judgement, Query
from scrubline.domain.captions import counted
from scrubline.domain.case import Case
from scrubline.domain.errors import LibraryError
from scrubline.domain.procedure import find_procedure
from scrubline.domain.spans import fold
from scrubline.jobs.writing import delete, write_whole
from scrubline.library import intake
from scrubline.library.core import AnyPath, CaseRef
from scrubline.library.improving import Improving
from scrubline.library.likeness import Likeness
from scrubline.library.safekeeping import ERASED, Safekeeping, erase_from
from scrubline.library.search_shelf import SearchShelf
from scrubline.library.versions import read_json, versions, write_json
from scrubline.store import backups, erasing
from scrubline.store.audit import NO_CASE
from scrubline.store.database import Unreadable
from scrubline.store.errors import LibraryDamaged, LibraryTooNew
from scrubline.store.folder import DATABASE, sweep

WHAT_GOES = (
    "labels, notes, transcript, captions, clips in collections, conversations, queries, judgements, test results,"
    " search indices and undo history, in the library and in all its backups"
)
VIDEOS_STAY = "Video files are never touched, nor is anything that was exported: delete those yourself."
_PENDING = "erasing.json"
_Action = Literal["erase", "erase-by-policy"]


@dataclass(frozen=True)
class Erasure:
    case_ids: tuple[str, ...]
    models: tuple[str, ...] = ()
    """Those trained here that may have learned from the cases. They stay."""
    backups_deleted: int = 0
    """Those too damaged or too new to be rewritten."""

    @property
    def models_note(self) -> str:
        if not self.models:
            return ""
        return (
            f"Models trained here keep what they learned: {', '.join(self.models)}. To be rid of that too, go back to"
            " the versions before, and train again."
        )

    @property
    def lines(self) -> list[str]:
        lost = self.backups_deleted and f"Deleted {counted(self.backups_deleted, 'backup')} that could not be read."
        lines = (f"Erased {counted(len(self.case_ids), 'case')}.", VIDEOS_STAY, self.models_note, lost)
        return [line for line in lines if line]


@dataclass(frozen=True)
class _Pending:
    case_ids: set[str]
    contents: set[str] | None
    """Of their videos; None where that is no longer known, so that all features that no case uses must go."""
    action: _Action
    rows_gone: bool = False


class Erasing(Improving, Likeness, Safekeeping):
    def __init__(self, folder: AnyPath | None = None) -> None:
        super().__init__(folder)
        self.erase_problem = ""
        """Why an erase is unfinished, if one is. It is tried again at each opening."""
        if pending := read_json(_Pending, self.folder / _PENDING):
            with suppress(LibraryError):
                self._finish(pending)

    def plan_erasure(self, cases: CaseRef | Sequence[CaseRef]) -> Erasure:
        """What `erase` would do."""
        chosen = [cases] if isinstance(cases, Case | str) else cases
        return self._planned({self._erasable(case) for case in chosen})

    def erase(self, cases: CaseRef | Sequence[CaseRef]) -> Erasure:
        """One case or several, present or removed. It cannot be undone. The video files are never touched."""
        with self._changing:
            plan = self.plan_erasure(cases)
            return self._erase(plan, "erase") if plan.case_ids else plan

    def erase_removed(self) -> Erasure:
        """Every case that has been removed, even so long ago that only traces are left."""
        with self._changing:
            return self._erase(self._planned(self._removed_ids()), "erase", traces=True)

    def _erase(self, plan: Erasure, action: _Action, *, traces: bool = False) -> Erasure:
        ids = set(plan.case_ids)
        if self._improving.locked():
            raise LibraryError("search is being improved from these cases; stop that first, and then erase")
        with self._changing, self._keeping:
            if earlier := read_json(_Pending, self.folder / _PENDING):
                with suppress(LibraryError):
                    self._finish(earlier)
                    earlier = None
            states = erasing.states(self._database, ids)
            known = not traces and not earlier and ids == {case.id for case in states}
            contents = {part.content_id for case in states for part in case.all_parts} if known else None
            pending = _Pending(ids | (earlier.case_ids if earlier else set()), contents, action)
            write_json(self.folder / _PENDING, pending)
            return replace(plan, backups_deleted=self._finish(pending))

    def _finish(self, pending: _Pending) -> int:
        """Each step can be run again. Returns how many backups had to be deleted."""
        try:
            with self._without_indices():
                if not pending.rows_gone:
                    self._erase_rows(pending)
                self._erase_caches(pending)
                erasing.purge_files(self._database, pending.case_ids)
            self._database.rewrite()
            deleted = sum(not _erase_backup(backup, pending.case_ids) for backup in self.backups())
            for left in self.folder.glob("backups/.*"):
                delete(left)
            delete(self.folder / _PENDING)
        except (LibraryError, OSError) as error:
            cause = error.strerror if isinstance(error, OSError) else error
            self.erase_problem = f"erasing is not finished, and carries on when the library next opens: {cause}"
            raise LibraryError(self.erase_problem) from error
        self.erase_problem = ""
        return deleted

    def _erase_rows(self, pending: _Pending) -> None:
        erased = read_json(dict[str, datetime], self.folder / ERASED) or {}
        now = max([datetime.now(UTC), *(one.at for one in self.backups())])
        write_json(self.folder / ERASED, erased | dict.fromkeys(pending.case_ids, now))
        self._audit.record(pending.action, sorted(pending.case_ids) or [NO_CASE])
        erasing.purge(self._database, pending.case_ids)
        self._store.reload()
        self._last_timeline = None
        vars(self).pop("_book", None)
        write_json(self.folder / _PENDING, replace(pending, rows_gone=True))

    @contextmanager
    def _without_indices(self) -> Iterator[None]:
        """None is in memory, from where it would be saved again. Conversations must be opened anew afterwards."""
        with self._switching, self._indexing:
            engine, self._engine, self._looks_index = self._engine, None, None
            if engine:
                engine.close()
            self._search_shelf = SearchShelf(self.folder / "search")
            yield

    def _erase_caches(self, pending: _Pending) -> None:
        """An index cannot forget a vector, and nothing says which video a file of speech is from, so all those go."""
        cache = self.folder / "cache"
        used = {part.content_id for case in self.cases() for part in case.all_parts}
        contents = {one.name for one in cache.glob("features/*")} if pending.contents is None else pending.contents
        stale = [one for one in cache.glob("features/*") if one.name in contents - used]
        stale += [one for one in cache.glob("*") if one.is_file()]
        if pending.contents is None or contents - used:
            stale += [*cache.glob("speech/*.json"), *cache.glob("speech/.*")]
        for path in stale:
            delete(path)
        if (memory := self.folder / "window.ini").is_file():
            lines = memory.read_bytes().splitlines(keepends=True)
            if (left := [one for one in lines if not any(key.encode() in one for key in pending.case_ids)]) != lines:
                write_whole(memory, b"".join(left), LibraryError)

    def _erasable(self, case: CaseRef) -> str:
        key = case.id if isinstance(case, Case) else case
        if self._named(key):
            return self.case(key).id
        named = [one for one in self.removed_cases() if key == one.id or fold(key) == fold(one.name)]
        if len(named) > 1:
            raise intake.ambiguous(key, named)
        return named[0].id if named else key if key in self._removed_ids() else self.case(case).id

    def _removed_ids(self) -> set[str]:
        with self._changing:
            book = self._book
            records: list[Query | Judgement] = [*book.queries.values(), *book.log]
            lent = {case_id for case_id, loans in book.loans.items() if loans}
        moments = (one if isinstance(one, Query) else one.moment for one in records)
        labelled = {one.case_id for one in moments if one and one.case_id} - lent
        last = {entry.case_id: entry.action for entry in self._audit.entries() if entry.action != "erase-announced"}
        logged = {case_id for case_id, action in last.items() if action == "remove"}
        return (labelled | logged | {case.id for case in self.removed_cases()}) - self._store.cases.keys()

    def _planned(self, ids: set[str]) -> Erasure:
        def mentions(*patterns: str) -> bool:
            records = (path.read_bytes() for pattern in patterns for path in self.folder.glob(pattern))
            return any(key.encode() in record for record in records for key in ids)

        # Teach learns from partly labelled cases too, of which it keeps no list.
        own = {case.procedure for case in erasing.states(self._database, ids)}
        taught = {find_procedure(name, self.packs()).name for name in own}
        tested = {pack.name for pack in self.packs() if (record := self._shelf.record(pack.name)) and record.verdicts}
        models = [f"the model of {name}" for name in sorted(taught & tested)]
        models += ["the improved search"] * mentions("search/*/record.json")
        models += ["the video-language model"] * bool(ids and versions(self.folder / "video-language"))
        return Erasure(tuple(sorted(ids)), tuple(models))


def _erase_backup(backup: backups.Backup, case_ids: set[str]) -> bool:
    """Whether it is kept. One that cannot be rewritten may still hold the cases, so it cannot stay."""
    with suppress(LibraryDamaged, LibraryTooNew, Unreadable, ValueError):
        if (backup.path / DATABASE).is_file():
            sweep(backup.path)
            erase_from(backup.path, case_ids)
            return True
    backups.discard(backup)
    return False
