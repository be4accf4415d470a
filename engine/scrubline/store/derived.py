"""The tables that search reads, and how they are derived from the cases' layers."""

from __future__ import annotations

import json
from collections.abc import Sequence
from functools import cache

from pydantic import TypeAdapter

from scrubline.domain.case import Case
from scrubline.domain.intervals import hull, overlap
from scrubline.domain.passages import Passage, PassageKind, text_passages, twin_passages
from scrubline.domain.spans import (
    LABEL_TRACKS,
    TEXT_TRACKS,
    Entry,
    Layer,
    OriginKind,
    Span,
    Track,
    fold,
    meeting,
    reach,
    resolve,
    spans_of,
)
from scrubline.domain.twin import TWIN_TRACKS, Interval, Twin, build_twins, find_clips, twins_of
from scrubline.store.database import Database, Row, among, text_key

TABLES = ("shown", "vocabulary", "twins", "passages")
_TWIN, _INTERVAL = TypeAdapter(Twin), TypeAdapter(Interval)


def rewrite(database: Database, case_ids: Sequence[str], contents: Sequence[tuple[Case, Sequence[Layer]]]) -> None:
    """Drop what was derived for `case_ids`, and derive it for `contents`. Called inside a transaction."""
    rows: dict[str, list[Row]] = {table: [] for table in TABLES}
    for case, layers in contents:
        spans = spans_of(resolve(layers))
        twins = build_twins(spans, case.duration_us)
        rows["shown"] += _shown_rows(case, spans)
        rows["vocabulary"] += _vocabulary_rows(case, spans)
        rows["twins"] += _twin_rows(case, twins)
        rows["passages"] += _passage_rows(twin_passages(case.id, spans, twins) + text_passages(case.id, spans))
    for table in TABLES:
        database.query(f"DELETE FROM {table} WHERE {among('case_id')}", json.dumps(case_ids))
        database.insert(table, rows[table])


def digests(database: Database, case_ids: Sequence[str]) -> set[Row]:
    """Of what is derived for each case, in each table. A row starts with the case's id."""
    sql = f"SELECT case_id, ?, sum(hash(*COLUMNS(*))) FROM {{}} WHERE {among('case_id')} GROUP BY 1"
    return {row for table in TABLES for row in database.query(sql.format(table), table, json.dumps(case_ids))}


def revise(database: Database, case: Case, layers: Sequence[Layer], changed: Sequence[Layer]) -> None:
    """As `rewrite` for one case, but only as far as the layers that came or went can have made a difference."""

    def renew(table: str, rows: Sequence[Row], where: str = "true", *values: object) -> None:
        database.query(f"DELETE FROM {table} WHERE case_id = ? AND {where}", case.id, *values)
        database.insert(table, rows)

    if not (touched := reach(changed)):
        return
    tracks, shown = {layer.track for layer in changed}, resolve(layers)
    if tracks.intersection(TEXT_TRACKS):
        passages = text_passages(case.id, spans_of(shown, *TEXT_TRACKS))
        renew("passages", _passage_rows(passages), "kind != ?", PassageKind.TWIN)
    if tracks.issubset(TEXT_TRACKS):
        return

    spans = spans_of(shown, *TWIN_TRACKS, Track.EVENTS)
    renew("vocabulary", _vocabulary_rows(case, spans))
    rows = _shown_rows(case, [span for span in meeting(spans, touched) if span.track in tracks])
    renew("shown", rows, f"{among('track')} AND end_us >= ? AND start_us <= ?", json.dumps(list(tracks)), *touched)

    clips = find_clips(spans, case.duration_us)
    sql = "SELECT start_us, lead(start_us, 1, ?) OVER (ORDER BY start_us) FROM twins WHERE case_id = ?"
    stored = set(database.query(sql, case.duration_us, case.id))
    stale = hull([touched, *(clip for clip in clips if overlap(clip, touched)), *stored.symmetric_difference(clips)])
    spans = meeting(spans, stale)
    twins = twins_of(spans, [clip for clip in clips if overlap(clip, stale)])
    within = "start_us >= ? AND start_us < ?"
    renew("twins", _twin_rows(case, twins), within, *stale)
    passages = twin_passages(case.id, spans, twins)
    renew("passages", _passage_rows(passages), f"kind = ? AND {within}", PassageKind.TWIN, *stale)


def _shown_rows(case: Case, spans: Sequence[Span]) -> list[Row]:
    procedure = fold(case.procedure)
    return [
        (case.id, procedure, span.track, *span.range, entry_key(span.entry), span.origin.kind.rank)
        for span in spans
        if span.track in LABEL_TRACKS
    ]


def _vocabulary_rows(case: Case, spans: Sequence[Span]) -> list[Row]:
    written = {(span.track, span.entry, span.origin.kind) for span in spans}
    distinct = {(track, entry.folded(), kind == OriginKind.MODEL) for track, entry, kind in written}
    procedure = fold(case.procedure)
    return [(case.id, procedure, track, *entry, guess) for track, entry, guess in distinct if track in LABEL_TRACKS]


def _twin_rows(case: Case, twins: Sequence[Twin]) -> list[Row]:
    return [(case.id, twin.start_us, _twin_json(twin)) for twin in twins]


def _twin_json(twin: Twin) -> str:
    """An interval at a time, because no other thread can run during a call, and a twin may have thousands."""
    intervals = b",".join(_INTERVAL.dump_json(interval, exclude_defaults=True) for interval in twin.intervals)
    head = _TWIN.dump_json(twin, exclude={"intervals"}).removesuffix(b"}")
    return (b'%b,"intervals":[%b]}' % (head, intervals)).decode()


def _passage_rows(passages: Sequence[Passage]) -> list[Row]:
    return [(*vars(passage).values(), text_key(passage.text)) for passage in passages]


@cache
def entry_key(entry: Entry) -> int:
    return text_key("\n".join(entry.folded()))
