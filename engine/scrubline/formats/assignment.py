"""Assignments, which carry queries and clips to another machine, and the results that come back."""

from __future__ import annotations

import re
from collections.abc import Sequence
from datetime import datetime
from pathlib import Path
from typing import Annotated, Literal

from pydantic import BaseModel, Field, ValidationError

from scrubline.domain.annotation import Judgement, Loan, Pool, Query, QuerySet
from scrubline.domain.errors import FormatError
from scrubline.formats.archive import Kind, Refused, check_suffix, open_archive, write_archive
from scrubline.formats.fields import describe_invalid, read_text
from scrubline.formats.limits import LARGEST_FILE_BYTES
from scrubline.jobs.writing import write_whole

ASSIGNMENT, RESULTS = ".scrubline-assignment", ".scrubline-results"
_KIND = Kind("an assignment", ASSIGNMENT, 200 * 10**9, 100_000)
_MANIFEST = "assignment.json"
_TIME = re.compile(r"\d{4}-\d\d-\d\dT[\d:.]+\+00:00")


class Assignment(BaseModel, defer_build=True):
    """It has no place for a judgement."""

    format: Literal[1] = 1
    query_set: QuerySet
    queries: list[Query]
    pools: list[Pool]
    loans: list[Loan]
    sizes: dict[Annotated[str, Field(pattern=r"^[0-9a-f]{16}\.mp4$")], int]
    """Of the clips, in bytes."""


class Results(BaseModel, defer_build=True):
    format: Literal[1] = 1
    judgements: list[Judgement]
    queries: list[Query] = []
    """Those that were written or reworded on the labeller's machine."""


def write_assignment(assignment: Assignment, clips: Path, out: Path) -> None:
    text = assignment.model_dump_json().encode()
    write_archive(out, _KIND, [(_MANIFEST, text), *((name, clips / name) for name in assignment.sizes)])


def read_assignment(path: Path) -> Assignment:
    with open_archive(path, _KIND) as archive:
        assignment = Assignment.model_validate_json(archive.read(_MANIFEST, LARGEST_FILE_BYTES))
        stored = {name: archive.sizes.get(name) for name in assignment.sizes}
        if stored != assignment.sizes or {loan.file for loan in assignment.loans} - {"", *stored}:
            raise Refused("it lacks some of its clips")
    _check_times(path, [assignment.query_set, *assignment.queries])
    return assignment


def unpack_clips(path: Path, names: Sequence[str], folder: Path) -> None:
    folder.mkdir(exist_ok=True)
    with open_archive(path, _KIND) as archive:
        for name in names:
            archive.copy(name, folder / name)


def write_results(results: Results, out: Path) -> None:
    check_suffix(out, RESULTS)
    write_whole(out, results.model_dump_json().encode())


def read_results(path: Path) -> Results:
    try:
        results = Results.model_validate_json(read_text(path))
    except ValidationError as error:
        raise describe_invalid(error, f"{path.name} is not a file of results") from None
    _check_times(path, [*results.judgements, *results.queries])
    return results


def _check_times(path: Path, records: Sequence[QuerySet | Query | Judgement]) -> None:
    """Records are put in order by their times as text, which works only in one spelling."""
    for record in records:
        try:
            usable = not record.at or (_TIME.fullmatch(record.at) and datetime.fromisoformat(record.at).year < 9999)
        except ValueError:
            usable = False
        if not usable:
            raise FormatError(f"{path.name} holds a time that Scrubline did not write: {record.at[:40]!r}")
