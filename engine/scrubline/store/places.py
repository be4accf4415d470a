"""Where videos are now. That is a fact about the disk, not an edit, so undo and redo leave it alone."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace

from pydantic import TypeAdapter

from scrubline.domain.case import Case, Part
from scrubline.store.cases import CaseStore
from scrubline.store.database import Database

Moves = Mapping[Part, Part]
"""Each part as the library has it, and as it was found."""

_CASE = TypeAdapter(Case)


def move_parts(database: Database, store: CaseStore, moves: Moves) -> list[Case]:
    """Point the cases, and their earlier states, at the new places. Returns the cases that changed."""
    if not moves:
        return []
    changed = {case.id: now for case in store.cases.values() if (now := _moved(case, moves)) != case}
    with database.transaction():
        for case in changed.values():
            database.query("UPDATE cases SET record = ? WHERE id = ?", _CASE.dump_json(case).decode(), case.id)
        for change_id, record in database.query("SELECT change_id, record FROM undo WHERE record IS NOT NULL"):
            earlier = _CASE.validate_json(record)
            if (case := _moved(earlier, moves)) != earlier:
                sql = "UPDATE undo SET record = ? WHERE change_id = ? AND id = ?"
                database.query(sql, _CASE.dump_json(case).decode(), change_id, case.id)
    store.cases = store.cases | changed
    store.revision += 1
    return list(changed.values())


def _moved(case: Case, moves: Moves) -> Case:
    def found(parts: tuple[Part, ...]) -> tuple[Part, ...]:
        return tuple(moves.get(part, part) for part in parts)

    if not any(part in moves for part in case.all_parts):
        return case
    views = tuple(replace(view, parts=found(view.parts)) for view in case.views)
    return replace(case, parts=found(case.parts), views=views)
