"""Cases and their layers: the one function that changes them, and undo."""

from __future__ import annotations

import json
import uuid
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import UTC, datetime

from pydantic import TypeAdapter

from scrubline.domain.case import Case
from scrubline.domain.spans import Entry, Layer, Location, Origin, OriginKind, Span, Track, fold
from scrubline.store import derived
from scrubline.store.conversations import forget_cases
from scrubline.store.database import Database, Row, among

UNDO_DEPTH = 50

_CASE = TypeAdapter(Case)


@dataclass(frozen=True)
class Edit:
    """The new state of a case. With `layers` None they stay as they are."""

    case: Case
    layers: Sequence[Layer] | None = None


class CaseStore:
    def __init__(self, database: Database) -> None:
        self._database = database
        self.revision = 0
        """Rises with every change, so that readers know when what they hold is stale."""
        self.cases: dict[str, Case] = {}
        """By id, oldest first. Replaced whole on a change, so any thread may read it."""
        self._load_cases()

    def layers(self, case_id: str) -> list[Layer]:
        return list(self._layers_by_id(case_id).values())

    def commit(self, title: str, edits: Sequence[Edit] = (), removed_ids: Sequence[str] = ()) -> None:
        """Apply all of a change or none of it, as one step to undo."""
        database = self._database
        ids = [*(edit.case.id for edit in edits), *removed_ids]
        with database.transaction():
            change_id, last_added = database.query(
                "SELECT (SELECT coalesce(max(id), 0) + 1 FROM changes), (SELECT coalesce(max(added), 0) FROM cases)"
            )[0]
            before = {row[0]: row for row in database.query(f"FROM cases WHERE {among('id')}", json.dumps(ids))}
            database.insert("changes", [(change_id, datetime.now(UTC).isoformat(timespec="seconds"), title)])
            database.insert("undo", [(change_id, *before.get(id_, (id_, None, None, None, None))) for id_ in ids])

            case_rows: list[Row] = []
            fresh: dict[str, Layer] = {}
            contents = []
            for added, edit in enumerate(edits, last_added + 1):
                case = edit.case
                stored = self._layers_by_id(case.id) if case.id in before else {}
                known = {layer: layer_id for layer_id, layer in stored.items()}
                wanted = stored.values() if edit.layers is None else edit.layers
                layers = {known.get(layer) or uuid.uuid4().hex: layer for layer in wanted}
                fresh |= {layer_id: layer for layer_id, layer in layers.items() if layer_id not in stored}
                position = before[case.id][1] if case.id in before else added
                case_rows.append((case.id, position, fold(case.procedure), _CASE.dump_json(case).decode(), [*layers]))
                contents.append((case, list(layers.values())))
            self._insert_layers(fresh)
            self._replace_cases(ids, case_rows)
            derived.rewrite(database, ids, contents)
            forget_cases(database, removed_ids)
            if database.query("DELETE FROM undo WHERE change_id <= ?", change_id - UNDO_DEPTH)[0][0]:
                self._drop_unused_layers()
        self._load_cases()

    def last_change(self) -> str | None:
        """The title of what `undo` would take back."""
        rows = self._database.query("SELECT title FROM changes WHERE id = (SELECT max(change_id) FROM undo)")
        return rows[0][0] if rows else None

    def undo(self) -> None:
        database = self._database
        with database.transaction():
            rows = database.query("DELETE FROM undo WHERE change_id = (SELECT max(change_id) FROM undo) RETURNING *")
            ids = [row[1] for row in rows]
            restored = [row[1:] for row in rows if row[4] is not None]
            self._replace_cases(ids, restored)
            derived.rewrite(database, ids, [(_CASE.validate_json(row[3]), self.layers(row[0])) for row in restored])
            forget_cases(database, [row[1] for row in rows if row[4] is None])
            self._drop_unused_layers()
        self._load_cases()

    def _load_cases(self) -> None:
        rows = self._database.query("SELECT id, record FROM cases ORDER BY added")
        self.cases = {case_id: _CASE.validate_json(record) for case_id, record in rows}
        self.revision += 1

    def _replace_cases(self, ids: Sequence[str], rows: Sequence[Row]) -> None:
        self._database.query(f"DELETE FROM cases WHERE {among('id')}", json.dumps(ids))
        self._database.insert("cases", rows)

    def _drop_unused_layers(self) -> None:
        used = "SELECT unnest(layer_ids) FROM cases UNION SELECT unnest(layer_ids) FROM undo"
        self._database.query(f"DELETE FROM spans WHERE layer_id NOT IN ({used})")
        self._database.query(f"DELETE FROM layers WHERE id NOT IN ({used})")

    def _insert_layers(self, layers: dict[str, Layer]) -> None:
        heads, spans = [], []
        for layer_id, layer in layers.items():
            origin = layer.origin
            heads.append((layer_id, layer.track, origin.kind, origin.name, origin.at, layer.covered, layer.source))
            for position, span in enumerate(layer.spans):
                places = (*_location_row(span.subject_location), *_location_row(span.object_location))
                spans.append((layer_id, position, *span.range, *span.entry, span.confidence, *places))
        self._database.insert("layers", heads)
        self._database.insert("spans", spans)

    def _layers_by_id(self, case_id: str) -> dict[str, Layer]:
        query = self._database.query
        ids = [row[0] for row in query("SELECT unnest(layer_ids) FROM cases WHERE id = ?", case_id)]
        rows: dict[str, list[Row]] = {layer_id: [] for layer_id in ids}
        for row in query(f"FROM spans WHERE {among('layer_id')} ORDER BY position", json.dumps(ids)):
            rows[row[0]].append(row[2:])
        layers = {}
        for layer_id, name, kind, who, at, covered, source in query(
            f"FROM layers WHERE {among('id')}", json.dumps(ids)
        ):
            track, origin = Track(name), Origin(OriginKind(kind), who, at)
            spans = tuple(_span(track, origin, row) for row in rows[layer_id])
            layers[layer_id] = Layer(track, origin, tuple((start, end) for start, end in covered), spans, source)
        return {layer_id: layers[layer_id] for layer_id in ids}


def _location_row(location: Location | None) -> Row:
    return (location.box, location.depth) if location else (None, None)


def _span(track: Track, origin: Origin, row: Row) -> Span:
    subject, target = (Location(tuple(box), depth) if box else None for box, depth in (row[7:9], row[9:11]))
    return Span(track, row[0], row[1], Entry(*row[2:6]), origin, row[6], subject, target)
