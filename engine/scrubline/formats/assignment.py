"""Assignments, which carry queries and clips to another machine, and the results that come back."""

from __future__ import annotations

import shutil
import zipfile
import zlib
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from datetime import datetime
from pathlib import Path
from typing import Annotated, Literal

from pydantic import BaseModel, Field, ValidationError

from scrubline.domain.annotation import Judgement, Loan, Pool, Query, QuerySet
from scrubline.domain.errors import FormatError
from scrubline.formats.fields import LARGEST_FILE_BYTES, describe_invalid, read_text
from scrubline.jobs.writing import whole_file

ASSIGNMENT, RESULTS = ".scrubline-assignment", ".scrubline-results"
LARGEST_CLIPS_BYTES = 200 * 10**9
_MANIFEST = "assignment.json"


class Assignment(BaseModel):
    """It has no place for a judgement."""

    format: Literal[1] = 1
    query_set: QuerySet
    queries: list[Query]
    pools: list[Pool]
    loans: list[Loan]
    sizes: dict[Annotated[str, Field(pattern=r"^[0-9a-f]{16}\.mp4$")], int]
    """Of the clips, in bytes."""


class Results(BaseModel):
    format: Literal[1] = 1
    judgements: list[Judgement]
    queries: list[Query] = []
    """Those that were written or reworded on the labeller's machine."""


def check_suffix(out: Path, suffix: str) -> None:
    if out.suffix.lower() != suffix:
        raise FormatError(f"{out.name} must end in {suffix}")


def write_assignment(assignment: Assignment, clips: Path, out: Path) -> None:
    with whole_file(out) as partial, zipfile.ZipFile(partial, "w") as archive:
        archive.writestr(zipfile.ZipInfo(_MANIFEST), assignment.model_dump_json())
        for name in assignment.sizes:
            with (
                (clips / name).open("rb") as clip,
                archive.open(zipfile.ZipInfo(name), "w", force_zip64=True) as member,
            ):
                shutil.copyfileobj(clip, member)


def read_assignment(path: Path) -> Assignment:
    with _opened(path) as archive, archive.open(_MANIFEST) as member:
        assignment = Assignment.model_validate_json(member.read(LARGEST_FILE_BYTES))
        stored = {name: archive.getinfo(name).file_size for name in assignment.sizes}
    if sum(stored.values()) > min(LARGEST_CLIPS_BYTES, 2 * path.stat().st_size):
        raise FormatError(
            f"{path.name} unpacks to more than twice its own size, or than {LARGEST_CLIPS_BYTES // 10**9} GB"
        )
    if stored != assignment.sizes or {loan.file for loan in assignment.loans} - {"", *stored}:
        raise FormatError(f"{path.name} lacks some of its clips")
    _check_times(path, [assignment.query_set, *assignment.queries])
    return assignment


def unpack_clips(path: Path, names: Sequence[str], folder: Path) -> None:
    folder.mkdir(exist_ok=True)
    with _opened(path) as archive:
        for name in names:
            with whole_file(folder / name) as partial, partial.open("wb") as clip, archive.open(name) as member:
                shutil.copyfileobj(member, clip)


def write_results(results: Results, out: Path) -> None:
    check_suffix(out, RESULTS)
    with whole_file(out) as partial:
        partial.write_text(results.model_dump_json(), "utf-8")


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
            usable = not record.at or (datetime.fromisoformat(record.at).year < 9999 and record.at.endswith("+00:00"))
        except ValueError:
            usable = False
        if not usable:
            raise FormatError(f"{path.name} holds a time that Scrubline did not write: {record.at[:40]!r}")


@contextmanager
def _opened(path: Path) -> Iterator[zipfile.ZipFile]:
    try:
        with zipfile.ZipFile(path) as archive:
            yield archive
    except OSError as error:
        raise FormatError(f"{path} cannot be read: {error.strerror}") from error
    except ValidationError as error:
        raise describe_invalid(error, f"{path.name} is not a usable assignment") from None
    except (zipfile.BadZipFile, zlib.error, KeyError, EOFError, RuntimeError) as error:
        raise FormatError(f"{path.name} is not an assignment, or was not copied whole: {error}") from error
