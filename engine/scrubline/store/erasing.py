"""Taking every trace of some cases out of a database, and out of the records beside it. Any format will do."""

from __future__ import annotations

import json
from collections.abc import Collection, Iterator, Sequence, Set
from dataclasses import replace
from pathlib import Path
from typing import Any

from pydantic import TypeAdapter

from scrubline.domain.annotation import Answered, Judgement, Loan, Moment, Pool, Query, Record, Version
from scrubline.domain.case import Case
from scrubline.domain.errors import LibraryError
from scrubline.jobs.writing import delete, whole_file
from scrubline.store import derived
from scrubline.store.database import Database, among
from scrubline.store.labelling import LabellingStore

_CASE = TypeAdapter(Case)


def states(database: Database, case_ids: Collection[str], *, others: bool = False) -> list[Case]:
    """Every state that these cases, or all `others`, have now or in the history, the latest last."""
    rows = "SELECT id, record, change_id FROM undo UNION ALL SELECT id, record, NULL FROM cases"
    sql = f"SELECT record FROM ({rows}) WHERE record IS NOT NULL AND {'NOT' * others} {among('id')} ORDER BY change_id"
    return [_CASE.validate_json(row[0]) for row in database.query(sql, json.dumps(list(case_ids)))]


def purge(database: Database, case_ids: Set[str]) -> None:
    """Their bytes stay in the file until it is rewritten."""
    query, ids, tables = database.query, json.dumps(list(case_ids)), database.tables()
    names = {json.dumps(case.name, ensure_ascii=False)[1:-1].lower() for case in states(database, case_ids)}
    with database.transaction():
        # A follow-up carries words from the answers before it, so the whole conversation goes.
        for sign, words in (("contains(scope || record, word)", ids), (_NAMES_IT, json.dumps(list(names)))):
            showing = f"SELECT scope FROM exchanges, unnest(from_json(?, '[\"VARCHAR\"]')) AS words(word) WHERE {sign}"
            query(f"DELETE FROM exchanges WHERE scope IN ({showing})", words)
        # Removing a case drops the answers that showed it, so nothing says whether the rest followed from them.
        if len(query(f"SELECT id FROM cases WHERE {among('id')}", ids)) < len(case_ids):
            query("DELETE FROM exchanges WHERE scope = ''")
        for table in ("cases", "undo"):
            query(f"DELETE FROM {table} WHERE {among('id')}", ids)
        for table in derived.TABLES:
            query(f"DELETE FROM {table} WHERE {among('case_id')}", ids)
        used = "SELECT unnest(layer_ids) FROM cases UNION SELECT unnest(layer_ids) FROM undo"
        query(f"DELETE FROM spans WHERE layer_id NOT IN ({used})")
        query(f"DELETE FROM layers WHERE id NOT IN ({used})")
        standing = "SELECT change_id FROM undo"
        if "collections" in tables:
            _purge_collections(database, case_ids)
            standing += " UNION SELECT change_id FROM undo_collections"
            query(f"DELETE FROM history WHERE change_id NOT IN ({standing})")
        query(f"DELETE FROM changes WHERE id NOT IN ({standing})")
        if "labelling" in tables:
            store = LabellingStore(database)
            if (left := list(_without(records := store.read(), case_ids))) != records:
                store.replace_all(left)


_NAMES_IT = r"scope = '' AND regexp_matches(lower(record), '[^\pL\pN]' || regexp_escape(word) || '[^\pL\pN]')"


def purge_files(database: Database, case_ids: Set[str]) -> None:
    """Teach's and Improve search's records, unfinished training, and lent clips that nothing refers to any more."""
    folder = database.folder
    for lesson in folder.glob("procedures/*/lesson.json"):
        _revise(lesson, case_ids, whole=True)
    for pattern in ("procedures/*/*/record.json", "search/*/record.json"):
        for record in folder.glob(pattern):
            _revise(record, case_ids, whole=False)
    for pattern in ("search/unfinished", "search/.*", "procedures/*/.*", "video-language/new*", "video-language/.*"):
        for unfinished in list(folder.glob(pattern)):
            delete(unfinished)
    if clips := list(folder.glob("assignments/*.mp4")):
        records = LabellingStore(database).read() if "labelling" in database.tables() else []
        lent = {record.file for record in records if isinstance(record, Loan)}
        for clip in clips:
            if clip.name not in lent:
                clip.unlink()


def _purge_collections(database: Database, case_ids: Set[str]) -> None:
    for table in ("collections", "undo_collections"):
        for (record,) in database.query(f"SELECT DISTINCT record FROM {table} WHERE record IS NOT NULL"):
            if (left := _strip(before := json.loads(record), case_ids)) != before:
                database.query(f"UPDATE {table} SET record = ? WHERE record = ?", json.dumps(left), record)


def _without(records: Sequence[Record], case_ids: Set[str]) -> Iterator[Record]:
    def others(moments: Sequence[Moment]) -> tuple[Moment, ...]:
        return tuple(one for one in moments if one.case_id not in case_ids)

    def is_about(query: Query) -> bool:
        draft = query.draft
        drawn_from = [*draft.answers, *(one.moment for one in draft.evidence)] if draft else []
        return not case_ids.isdisjoint([query.case_id, draft and draft.case_id, *(one.case_id for one in drawn_from)])

    def answered(version: Version) -> Iterator[Answered]:
        for one in version.queries:
            # Without its only answers, a query would pass for one that has none.
            if one.query.id not in gone and not is_about(one.query) and (others(one.answers) or not one.answers):
                yield replace(one, answers=others(one.answers), not_relevant=others(one.not_relevant))

    gone = {record.id for record in records if isinstance(record, Query) and is_about(record)}
    for record in records:
        match record:
            case Query(id=key) | Pool(query_id=key) | Judgement(query_id=key) if key in gone:
                pass
            case Judgement(moment=Moment(case_id=key)) | Loan(moment=Moment(case_id=key)) if key in case_ids:
                pass
            case Pool():
                yield replace(record, moments=others(record.moments))
            case Version():
                splits = {key: split for key, split in record.splits.items() if key not in case_ids}
                yield replace(record, queries=tuple(answered(record)), splits=splits)
            case _:
                yield record


def _revise(path: Path, case_ids: Set[str], *, whole: bool) -> None:
    """A `whole` result would mislead without some of its cases, so it goes; and its notes name cases."""
    try:
        before = json.loads(path.read_bytes())
    except ValueError:
        path.unlink()
        return
    if (left := _strip(before, case_ids)) != before and whole:
        path.unlink()
    elif (left := left | {"notes": []} if whole else left) != before:
        with whole_file(path, LibraryError) as partial:
            partial.write_text(json.dumps(left), "utf-8")


def _strip(value: Any, case_ids: Set[str]) -> Any:
    """JSON without these ids, the objects that have one as `case_id`, and the results that rest on those alone."""

    def goes(one: Any) -> bool:
        if isinstance(one, dict):
            cases = one.get("cases")
            return goes(one.get("case_id")) or (isinstance(cases, list) and bool(cases) and all(map(goes, cases)))
        return isinstance(one, str) and one in case_ids

    if isinstance(value, dict):
        return {key: _strip(one, case_ids) for key, one in value.items() if not goes(key) and not goes(one)}
    return [_strip(one, case_ids) for one in value if not goes(one)] if isinstance(value, list) else value
