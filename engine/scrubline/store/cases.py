"""Cases, their layers and collections: the one function that changes them, and undo and redo."""

from __future__ import annotations

import json
import uuid
from collections.abc import Iterable, Mapping, Sequence, Set
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import NamedTuple, TypeVar

from pydantic import TypeAdapter

from scrubline.domain.case import Case, Moves
from scrubline.domain.collection import Collection
from scrubline.domain.spans import Layer, fold
from scrubline.store import derived
from scrubline.store.audit import AuditLog
from scrubline.store.conversations import forget_cases
from scrubline.store.database import Database, Row, among
from scrubline.store.layers import LayerStore

UNDO_DEPTH = 50
_REVISIONS_KEPT = 200

T = TypeVar("T")
_CASE = TypeAdapter(Case)
_COLLECTION = TypeAdapter(Collection)
_Rows = dict[str, Row | None]
"""Rows by id, with None for one that is absent."""


class _Table(NamedTuple):
    """A row starts with an id and the order of adding, which in `undo` is null for a row that was absent."""

    name: str
    undo: str
    width: int
    record: int


_CASES = _Table("cases", "undo", width=5, record=3)
_COLLECTIONS = _Table("collections", "undo_collections", width=3, record=2)


@dataclass(frozen=True)
class Edit:
    """The new state of a case. With `layers` None they stay as they are."""

    case: Case
    layers: Sequence[Layer] | None = None


class CaseStore:
    def __init__(self, database: Database) -> None:
        self._database = database
        self._audit = AuditLog(database.folder)
        self._layers = LayerStore(database)
        self.revision = 0
        """Rises with every change to cases, so that readers know when what they hold is stale."""
        self._changed_in: dict[int, Set[str]] = {}
        """The cases that each recent revision changed, where that is all that it did."""
        self.cases = self._load(_CASES, _CASE)
        """By id, oldest first. Replaced whole on a change, so any thread may read it."""
        self.collections = self._load(_COLLECTIONS, _COLLECTION)
        """Kept as `cases` is. An excerpt may name a case that has been removed, which undo can bring back."""

    def reload(self) -> None:
        """After the tables have been changed by other means than `commit`."""
        self._layers = LayerStore(self._database)
        self.collections, self.cases = self._load(_COLLECTIONS, _COLLECTION), self._load(_CASES, _CASE)
        self.revision += 1

    def changed_since(self, revision: int | None) -> tuple[int, set[str] | None]:
        """The present revision, and the cases added, changed or removed since that one: None if it may be any."""
        now, recent = self.revision, self._changed_in
        if revision is None or any(one not in recent for one in range(revision + 1, now + 1)):
            return now, None
        return now, set[str]().union(*(recent[one] for one in range(revision + 1, now + 1)))

    def layers(self, case_id: str) -> list[Layer]:
        return list(self._layers_by_id(case_id).values())

    def commit(
        self,
        title: str,
        edits: Sequence[Edit] = (),
        removed_ids: Sequence[str] = (),
        collections: Mapping[str, Collection | None] | None = None,
    ) -> None:
        """Apply all of a change or none of it, as one step to undo. A collection given as None is deleted."""
        database = self._database
        with database.transaction():
            change_id = database.query("SELECT coalesce(max(id), 0) + 1 FROM changes")[0][0]
            database.insert("changes", [(change_id, datetime.now(UTC).isoformat(timespec="seconds"), title)])
            database.insert("history", [(change_id, False)])

            case_rows: _Rows = dict.fromkeys(removed_ids)
            fresh: dict[str, Layer] = {}
            places = self._places(_CASES, [edit.case.id for edit in edits])
            for edit in edits:
                case = edit.case
                layer_ids = self._layer_ids(case.id) if edit.layers is None else self._name(case.id, edit.layers, fresh)
                record = _CASE.dump_json(case).decode()
                case_rows[case.id] = (case.id, places[case.id], fold(case.procedure), record, layer_ids)
            self._layers.insert(fresh)
            places = self._places(_COLLECTIONS, list(collections or ()))
            collection_rows: _Rows = {
                key: (key, places[key], _COLLECTION.dump_json(one).decode()) if one else None
                for key, one in (collections or {}).items()
            }
            self._apply(change_id, case_rows, collection_rows, fresh)
            self._trim_history()
        self._publish(case_rows, collection_rows)

    def move_parts(self, moves: Moves) -> list[Case]:
        """Point the cases, and their earlier states, at their videos' new places. Returns the cases that changed.

        Where a video is, is a fact about the disk and not an edit, so undo and redo leave it alone.
        """
        if not moves:
            return []
        query = self._database.query
        changed = {case.id: now for case in self.cases.values() if (now := case.moved(moves)) != case}
        with self._database.transaction():
            for case in changed.values():
                query("UPDATE cases SET record = ? WHERE id = ?", _CASE.dump_json(case).decode(), case.id)
            for change_id, record in query("SELECT change_id, record FROM undo WHERE record IS NOT NULL"):
                earlier = _CASE.validate_json(record)
                if (case := earlier.moved(moves)) != earlier:
                    sql = "UPDATE undo SET record = ? WHERE change_id = ? AND id = ?"
                    query(sql, _CASE.dump_json(case).decode(), change_id, case.id)
        self.cases = self.cases | changed
        self._revise(set(changed))
        return list(changed.values())

    def last_change(self) -> str | None:
        """The title of what `undo` would take back."""
        return self._neighbour(undone=False)[1]

    def next_change(self) -> str | None:
        """The title of what `redo` would make again."""
        return self._neighbour(undone=True)[1]

    def undo(self) -> None:
        self._swap(undone=False)

    def redo(self) -> None:
        self._swap(undone=True)

    def _neighbour(self, *, undone: bool) -> tuple[int, str | None]:
        """The last change that stands, or the first that is undone."""
        nearest = (
            "min(change_id) FROM history WHERE undone" if undone else "max(change_id) FROM history WHERE NOT undone"
        )
        rows = self._database.query(f"SELECT id, title FROM changes WHERE id = (SELECT {nearest})")
        return rows[0] if rows else (0, None)

    def _swap(self, *, undone: bool) -> None:
        query = self._database.query

        def take(table: _Table) -> _Rows:
            rows = query(f"DELETE FROM {table.undo} WHERE change_id = ? RETURNING *", change_id)
            return {row[1]: None if row[2] is None else row[1:] for row in rows}

        with self._database.transaction():
            change_id = self._neighbour(undone=undone)[0]
            case_rows, collection_rows = take(_CASES), take(_COLLECTIONS)
            self._apply(change_id, case_rows, collection_rows, {})
            query("UPDATE history SET undone = NOT undone WHERE change_id = ?", change_id)
        self._publish(case_rows, collection_rows)

    def _apply(self, change_id: int, case_rows: _Rows, collection_rows: _Rows, fresh: Mapping[str, Layer]) -> None:
        self._exchange(_COLLECTIONS, change_id, collection_rows)
        before = self._exchange(_CASES, change_id, case_rows)
        gone = [case_id for case_id, row in case_rows.items() if row is None]
        contents = []
        for row in filter(None, case_rows.values()):
            case, ids, old = _CASE.validate_json(row[3]), row[4], before.get(row[0])
            # Only a case that stays the same but for layers coming and going can be revised in part.
            if old and (old[2], self.cases[case.id].duration_us) == (row[2], case.duration_us):
                kept = set(ids).intersection(old[4])
                if ids == old[4]:
                    continue
                if [one for one in ids if one in kept] == [one for one in old[4] if one in kept]:
                    layers = self._layers.read(case.id, [*old[4], *(one for one in ids if one not in kept)])
                    changed = [layer for layer_id, layer in layers.items() if layer_id not in kept]
                    derived.revise(self._database, case, [layers[one] for one in ids], changed)
                    continue
            stored = self._layers.read(case.id, [one for one in ids if one not in fresh])
            contents.append((case, [fresh.get(one) or stored[one] for one in ids]))
        if gone or contents:
            derived.rewrite(self._database, [*gone, *(case.id for case, _ in contents)], contents)
        forget_cases(self._database, gone)
        # Within the transaction, so that no change stands without its entry.
        self._audit.record("add", (key for key, row in case_rows.items() if row and key not in before))
        self._audit.record("edit", (key for key, row in case_rows.items() if row and key in before))
        self._audit.record("remove", gone)

    def _exchange(self, table: _Table, change_id: int, rows: _Rows) -> dict[str, Row]:
        """Put `rows` in the table, and keep those that they replace under `change_id`."""
        if not rows:
            return {}
        database, absent = self._database, (None,) * (table.width - 1)
        sql = f"DELETE FROM {table.name} WHERE {among('id')} RETURNING *"
        before = {row[0]: row for row in database.query(sql, json.dumps(list(rows)))}
        database.insert(table.undo, [(change_id, *before.get(key, (key, *absent))) for key in rows])
        database.insert(table.name, list(filter(None, rows.values())))
        return before

    def _trim_history(self) -> None:
        """A new change ends what could be redone, and pushes out the oldest."""
        query = self._database.query
        latest = f"SELECT change_id FROM history WHERE NOT undone ORDER BY change_id DESC LIMIT {UNDO_DEPTH:d}"
        if query(f"DELETE FROM history WHERE change_id NOT IN ({latest})")[0][0]:
            lapsed = "change_id NOT IN (SELECT change_id FROM history)"
            query(f"DELETE FROM undo_collections WHERE {lapsed}")
            rows = query(f"DELETE FROM undo WHERE {lapsed} RETURNING layer_ids")
            self._layers.drop_unused({layer_id for (ids,) in rows for layer_id in ids or ()})

    def _publish(self, case_rows: _Rows, collection_rows: _Rows) -> None:
        self.collections = self._updated(_COLLECTIONS, _COLLECTION, self.collections, collection_rows)
        self.cases = self._updated(_CASES, _CASE, self.cases, case_rows)
        if case_rows:
            self._revise(set(case_rows))

    def _revise(self, case_ids: Set[str]) -> None:
        self._changed_in = dict([*self._changed_in.items(), (self.revision + 1, case_ids)][-_REVISIONS_KEPT:])
        self.revision += 1

    def _updated(self, table: _Table, adapter: TypeAdapter[T], held: dict[str, T], rows: _Rows) -> dict[str, T]:
        found = held | {key: adapter.validate_json(row[table.record]) for key, row in rows.items() if row}
        if len(found) == len(held) and all(rows.values()):
            return found
        return {key: found[key] for (key,) in self._database.query(f"SELECT id FROM {table.name} ORDER BY added")}

    def _load(self, table: _Table, adapter: TypeAdapter[T]) -> dict[str, T]:
        rows = self._database.query(f"SELECT id, record FROM {table.name} ORDER BY added")
        return {key: adapter.validate_json(record) for key, record in rows}

    def _places(self, table: _Table, ids: Sequence[str]) -> dict[str, int]:
        """Where each comes in the order of adding: where it is already, or else at the end."""
        if not ids:
            return {}
        query = self._database.query
        last = query(f"SELECT coalesce(max(added), 0) FROM {table.name}")[0][0]
        known = query(f"SELECT id, added FROM {table.name} WHERE {among('id')}", json.dumps(ids))
        return {key: place for place, key in enumerate(ids, last + 1)} | dict(known)

    def _name(self, case_id: str, layers: Iterable[Layer], fresh: dict[str, Layer]) -> list[str]:
        """The layers' ids. Those that the case does not have yet get new ones, and are added to `fresh`."""
        stored = self._layers_by_id(case_id)
        # Hashing a layer would read all its spans, so a layer is looked up by its head alone.
        by_head = {(one.track, one.origin, one.source, one.only): layer_id for layer_id, one in stored.items()}
        ids = []
        for layer in layers:
            layer_id = by_head.pop((layer.track, layer.origin, layer.source, layer.only), "")
            if stored.get(layer_id) != layer:
                fresh[layer_id := uuid.uuid4().hex] = layer
            ids.append(layer_id)
        return ids

    def _layers_by_id(self, case_id: str) -> dict[str, Layer]:
        return self._layers.read(case_id, self._layer_ids(case_id))

    def _layer_ids(self, case_id: str) -> list[str]:
        if case_id not in self.cases:
            return []
        return [row[0] for row in self._database.query("SELECT unnest(layer_ids) FROM cases WHERE id = ?", case_id)]
