"""Sums over many cases, from the derived tables."""

from __future__ import annotations

import json
from collections import defaultdict
from collections.abc import Collection

from scrubline.domain.intervals import Range
from scrubline.domain.spans import Entry, Origin, OriginKind, Track
from scrubline.domain.statistics import Timed
from scrubline.store.database import Database, Row, among
from scrubline.store.derived import entry_key


class StatisticsStore:
    def __init__(self, database: Database) -> None:
        self._query = database.query

    def times(self, track: Track, case_ids: Collection[str]) -> dict[str, dict[str, Timed]]:
        """By case, then by folded label or subject in order of first appearance."""
        ids, within = json.dumps(list(case_ids)), f"track = ? AND {among('case_id')}"
        rows = self._query(f"SELECT DISTINCT label, subject, action, object FROM vocabulary WHERE {within}", track, ids)
        names = [{"entry_key": entry_key(Entry(*row)), "name": row[0] or row[1]} for row in rows if row[0] or row[1]]
        rows = self._query(
            f"""
            WITH names AS (
                SELECT unnest(from_json(?, '[{{"entry_key": "BIGINT", "name": "VARCHAR"}}]'), recursive := true)
            ), named AS (
                SELECT case_id, name, start_us, end_us, origin_rank, max(end_us) OVER (
                    PARTITION BY case_id, name ORDER BY start_us, end_us
                    ROWS BETWEEN UNBOUNDED PRECEDING AND 1 PRECEDING
                ) AS reached
                FROM shown JOIN names USING (entry_key) WHERE {within}
            )
            SELECT case_id, name, sum(greatest(0, end_us - greatest(start_us, coalesce(reached, 0))))::BIGINT,
                min(start_us) AS first_us, max(end_us), bool_or(origin_rank = {OriginKind.MODEL.rank:d})
            FROM named GROUP BY case_id, name ORDER BY first_us, name
            """,
            json.dumps(names),
            track,
            ids,
        )
        times: dict[str, dict[str, Timed]] = defaultdict(dict)
        for case_id, name, *timed in rows:
            times[case_id][name] = Timed(*timed)
        return dict(times)

    def covered(self, track: Track, case_ids: Collection[str]) -> dict[str, list[Range]]:
        covered: dict[str, list[Range]] = {case_id: [] for case_id in case_ids}
        whole = "WHERE track = ? AND coalesce(only_entry, '') = ''"
        for case_id, pieces in self._of_layers("covered", case_ids, whole, track):
            covered[case_id] += map(tuple, pieces)
        return covered

    def origins(self, case_ids: Collection[str]) -> dict[str, list[Origin]]:
        """Everyone who has labelled each case, even if overruled since."""
        origins: dict[str, list[Origin]] = {case_id: [] for case_id in case_ids}
        for case_id, kind, name in self._of_layers("origin_kind, origin_name", case_ids, "GROUP BY ALL"):
            origins[case_id].append(Origin(OriginKind(kind), name))
        return origins

    def _of_layers(self, columns: str, case_ids: Collection[str], rest: str, *parameters: object) -> list[Row]:
        held = f"SELECT id AS case_id, unnest(layer_ids) AS layer_id FROM cases WHERE {among('id')}"
        sql = f"SELECT case_id, {columns} FROM ({held}) JOIN layers ON layers.id = layer_id {rest}"
        return self._query(sql, json.dumps(list(case_ids)), *parameters)
