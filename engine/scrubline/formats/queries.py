"""Query files: a JSON object a line (docs/commands.md)."""

from __future__ import annotations

from pathlib import Path
from typing import Annotated

from pydantic import BeforeValidator, Field

from scrubline.formats.fields import Record, parse_record, read_text


class Query(Record):
    """All that a search may know of a query."""

    id: int | str
    case: str | None = None
    turns: Annotated[list[str], BeforeValidator(lambda v: [v] if isinstance(v, str) else v), Field(min_length=1)]


def read_queries(path: Path) -> list[Query]:
    lines = enumerate(read_text(path).split("\n"), 1)
    return [parse_record(Query, line, f"{path.name}, line {number}") for number, line in lines if line.strip()]
