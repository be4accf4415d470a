"""Query files: a JSON object a line (docs/commands.md)."""

from __future__ import annotations

from pathlib import Path
from typing import Annotated, TypeVar

from pydantic import BeforeValidator, Field

from scrubline.formats.fields import Record, Time, parse_record, read_text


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


Q = TypeVar("Q", bound=Query)


def read_queries(path: Path, kind: type[Q]) -> list[Q]:
    lines = enumerate(read_text(path).split("\n"), 1)
    return [parse_record(kind, line, f"{path.name}, line {number}") for number, line in lines if line.strip()]
