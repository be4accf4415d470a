"""Layers by id. A stored layer never changes, so those of the last few cases are kept in memory."""

from __future__ import annotations

import json
import threading
from collections.abc import Collection, Mapping, Sequence

from pydantic import TypeAdapter

from scrubline.domain.spans import Entry, Layer, Location, Origin, OriginKind, Sighting, Span, Stroke, Track
from scrubline.store.database import Database, Row, among

_CASES_KEPT = 4
_DRAWING = TypeAdapter(tuple[Stroke, ...])
_SIGHTINGS = TypeAdapter(tuple[Sighting, ...])


class LayerStore:
    def __init__(self, database: Database) -> None:
        self._database = database
        self._recent: dict[str, dict[str, Layer]] = {}
        self._remembering = threading.Lock()

    def read(self, case_id: str, ids: Sequence[str]) -> dict[str, Layer]:
        """In the order of `ids`. While a case is kept, each of its layers is the same object every time."""
        known = self._recent.get(case_id, {})
        known = known | self._load([layer_id for layer_id in ids if layer_id not in known])
        layers = {layer_id: known[layer_id] for layer_id in ids}
        with self._remembering:
            others = [pair for pair in self._recent.items() if pair[0] != case_id]
            self._recent = dict([*others, (case_id, layers)][-_CASES_KEPT:])
        return layers

    def insert(self, layers: Mapping[str, Layer]) -> None:
        heads, spans = [], []
        for layer_id, layer in layers.items():
            origin = vars(layer.origin).values()
            heads.append((layer_id, layer.track, *origin, layer.covered, layer.source, layer.only))
            for position, span in enumerate(layer.spans):
                places = (*_location_row(span.subject_location), *_location_row(span.object_location))
                drawing = _DRAWING.dump_json(span.drawing).decode() if span.drawing else None
                seen = _SIGHTINGS.dump_json(span.sightings).decode() if span.sightings else None
                details = (drawing, span.subject_attribute or None, span.object_attribute or None, seen)
                spans.append((layer_id, position, *span.range, *span.entry, span.confidence, *places, *details))
        self._database.insert("layers", heads)
        self._database.insert("spans", spans)

    def drop_unused(self, ids: Collection[str]) -> None:
        """Those of `ids` that no case has, now or in the history."""
        query = self._database.query
        if ids and (
            rows := query(
                """SELECT unnest(from_json(?, '["VARCHAR"]'))
                EXCEPT SELECT unnest(layer_ids) FROM cases EXCEPT SELECT unnest(layer_ids) FROM undo""",
                json.dumps(list(ids)),
            )
        ):
            unused = json.dumps([row[0] for row in rows])
            query(f"DELETE FROM spans WHERE {among('layer_id')}", unused)
            query(f"DELETE FROM layers WHERE {among('id')}", unused)

    def _load(self, ids: Sequence[str]) -> dict[str, Layer]:
        if not ids:
            return {}
        query, wanted = self._database.query, json.dumps(ids)
        rows: dict[str, list[Row]] = {layer_id: [] for layer_id in ids}
        for row in query(f"FROM spans WHERE {among('layer_id')} ORDER BY position", wanted):
            rows[row[0]].append(row[2:])
        layers = {}
        for layer_id, name, kind, who, at, covered, source, only in query(f"FROM layers WHERE {among('id')}", wanted):
            track, origin = Track(name), Origin(OriginKind(kind), who, at)
            spans = tuple(_span(track, origin, row) for row in rows[layer_id])
            ranges = tuple((start, end) for start, end in covered)
            layers[layer_id] = Layer(track, origin, ranges, spans, source, only or "")
        return layers


def _location_row(location: Location | None) -> Row:
    return (location.box, location.depth) if location else (None, None)


def _span(track: Track, origin: Origin, row: Row) -> Span:
    subject = Location(tuple(row[7]), row[8]) if row[7] else None
    target = Location(tuple(row[9]), row[10]) if row[9] else None
    drawing = _DRAWING.validate_json(row[11]) if row[11] else ()
    details = (drawing, row[12] or "", row[13] or "", _SIGHTINGS.validate_json(row[14]) if row[14] else ())
    return Span(track, row[0], row[1], Entry(*row[2:6]), origin, row[6], subject, target, *details)
