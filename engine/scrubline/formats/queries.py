"""Query files: a JSON object a line (docs/commands.md). They are also written as CSV and as TREC qrels."""

from __future__ import annotations

import json
from collections import Counter
from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Any, TypeVar
from urllib.parse import quote

from pydantic import BeforeValidator, Field

from scrubline.domain.annotation import Answered, Split, Version
from scrubline.domain.errors import FormatError
from scrubline.domain.intervals import to_seconds
from scrubline.formats.fields import Record, Time, read_records
from scrubline.formats.table import Cell, csv_bytes


class Query(Record):
    """All that a search may know of a query."""

    id: int | str
    case: str | None = None
    turns: Annotated[list[str], BeforeValidator(lambda v: [v] if isinstance(v, str) else v), Field(min_length=1)]


class Moment(Record):
    case: str
    start: Time
    end: Time


class AnsweredQuery(Query):
    kind: str = "other"
    answers: list[Moment]
    not_relevant: list[Moment] = Field([])
    meaning: str = ""
    drafted_by: str = ""
    """The model that wrote it, if one did."""


Q = TypeVar("Q", bound=Query)


def read_queries(path: Path, kind: type[Q]) -> list[Q]:
    return read_records(kind, path)


def query_document(out: Path, version: Version, split: Split | None, name_of: Callable[[str], str]) -> bytes:
    """In the format that the suffix of `out` names."""
    writers = {".jsonl": _lines, ".csv": _table, ".qrels": _qrels}
    if out.suffix.lower() not in writers:
        raise FormatError(f"{out.name}: queries are exported as {', '.join(writers)}")
    # A query keeps the id that it came with, unless two files gave the same one.
    given = Counter(one.query.name for one in version.queries)
    rows = [_fields(one, version, name_of, given[one.query.name] == 1) for one in version.of_split(split)]
    return writers[out.suffix.lower()](rows)


def _fields(answered: Answered, version: Version, name_of: Callable[[str], str], own_id: bool) -> dict[str, Any]:
    query = answered.query
    answers, others = (
        [{"case": name_of(case), "start": to_seconds(start), "end": to_seconds(end)} for case, start, end in moments]
        for moments in (answered.answers, answered.not_relevant)
    )
    return {
        "id": (own_id and query.name) or query.id,
        "kind": query.kind,
        "case": query.case_id and name_of(query.case_id),
        "turns": query.turns,
        "answers": answers,
        "meaning": query.meaning,
        "not_relevant": others,
        "split": version.split_of(answered),
        "drafted_by": query.draft.model if query.draft else "",
    }


def _lines(rows: list[dict[str, Any]]) -> bytes:
    kept = ({key: value for key, value in row.items() if value or key in ("case", "answers")} for row in rows)
    return "".join(f"{json.dumps(row, ensure_ascii=False)}\n" for row in kept).encode()


def _table(rows: list[dict[str, Any]]) -> bytes:
    """A row for each judged moment, or one with none for a query that has no answer."""
    keys, most = (
        ("id", "kind", "split", "case", "meaning", "drafted_by"),
        max((len(r["turns"]) for r in rows), default=1),
    )
    turns = [f"turn {number}" for number in range(1, most + 1)]
    table: list[list[Cell]] = [[*keys, *turns, "judgement", "answer case", "start", "end"]]
    for row in rows:
        head = [*(row[key] for key in keys), *row["turns"], *[""] * (most - len(row["turns"]))]
        table += [[*head, "relevant", *one.values()] for one in row["answers"]] or [[*head, "no answer"]]
        table += [[*head, "not relevant", *one.values()] for one in row["not_relevant"]]
    return csv_bytes(table)


def _qrels(rows: list[dict[str, Any]]) -> bytes:
    """A document is `case:start-end`. Fields are split on white space, so none may hold any."""
    return "".join(
        f"{quote(row['id'])} 0 {quote(one['case'])}:{one['start']}-{one['end']} {grade}\n"
        for row in rows
        for key, grade in (("answers", 1), ("not_relevant", 0))
        for one in row[key]
    ).encode()
