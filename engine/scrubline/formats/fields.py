"""What the JSON formats share: forgiving keys, times as people spell them, and errors that name the place."""

from __future__ import annotations

import io
import json
import re
from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Any, TypeVar

from pydantic import BaseModel, BeforeValidator, ConfigDict, ValidationError, model_validator

from scrubline.domain.case import MAX_DURATION_US
from scrubline.domain.errors import FormatError
from scrubline.domain.intervals import SECOND, to_us
from scrubline.formats.limits import LARGEST_FILE_BYTES, LONGEST_TEXT, check_lines, check_time, check_values
from scrubline.jobs.writing import whole_file

_CLOCK = re.compile(r"(?:(\d+):)?(\d+):([0-5]?\d(?:[.,]\d+)?)")
_THOUSANDS = re.compile(r"[1-9]\d{0,2},\d{3}")
_MOST_SECONDS = MAX_DURATION_US // SECOND
_SECONDS = re.compile(r"(-?\d*[.,]?\d+(?:e[+-]?\d+)?) ?(?:s|sec|seconds)?")


def parse_time(value: object) -> int:
    """Microseconds from seconds (`75.5`, `"75,5"`) or a clock (`"1:15.5"`, `"0:01:15,5"`)."""
    if isinstance(value, (int, float)) and not isinstance(value, bool) and 0 <= value <= _MOST_SECONDS:
        return to_us(value)
    check_time(text := str(value).strip().lower())
    if found := _CLOCK.fullmatch(text):
        seconds = int(found[1] or 0) * 3600 + int(found[2]) * 60 + float(found[3].replace(",", "."))
    elif _THOUSANDS.fullmatch(text):
        raise ValueError(f"{value!r} could be {text.replace(',', '')} or {text.replace(',', '.')} seconds; write one")
    elif found := _SECONDS.fullmatch(text):
        seconds = float(found[1].replace(",", "."))
    else:
        raise ValueError(f"{value!r} is not a time; write seconds, or h:mm:ss")
    if not 0 <= seconds <= _MOST_SECONDS:
        raise ValueError(f"{value!r} is not between 0 and {_MOST_SECONDS // 3600} hours, in seconds")
    return to_us(seconds)


def parse_offset(value: object) -> int:
    text = str(value).strip()
    return -parse_time(text[1:]) if text.startswith(("-", "\u2212")) else parse_time(value)


Time = Annotated[int, BeforeValidator(parse_time)]
Offset = Annotated[int, BeforeValidator(parse_offset)]


class Record(BaseModel):
    """A null or blank value is the same as none, and unknown keys are ignored."""

    model_config = ConfigDict(
        str_strip_whitespace=True,
        coerce_numbers_to_str=True,
        allow_inf_nan=False,
        str_max_length=LONGEST_TEXT,
        defer_build=True,  # Most commands read none of these files.
    )

    @model_validator(mode="before")
    @classmethod
    def _tidy(cls, data: Any) -> Any:
        if not isinstance(data, dict):
            return data
        return {
            key: [item for item in value if item not in (None, {})] if isinstance(value, list) else value
            for key, value in data.items()
            if value is not None and not (isinstance(value, str) and not value.strip())
        }


R = TypeVar("R", bound=Record)


def read_bytes(path: Path) -> bytes:
    try:
        if not path.is_file() and path.exists():
            raise FormatError(f"{path} cannot be read: it is not a file")
        if path.stat().st_size > LARGEST_FILE_BYTES:
            raise FormatError(f"{path.name} is larger than {LARGEST_FILE_BYTES // 1_000_000} MB")
        return path.read_bytes()
    except OSError as error:
        raise FormatError(f"{path} cannot be read: {error.strerror}") from error


def read_text(path: Path) -> str:
    return decoded(read_bytes(path), path.name)


def decoded(data: bytes, name: str) -> str:
    """UTF-8, or the UTF-16 that Windows calls Unicode."""
    try:
        return io.TextIOWrapper(io.BytesIO(data), json.detect_encoding(data)).read()
    except UnicodeError:
        raise FormatError(f"{name} is not UTF-8 text; save it as UTF-8") from None


def parse_json(text: str, place: str, pairs: Callable[[list[tuple[str, Any]]], object] | None = None) -> Any:
    check_values(place, text)
    try:
        return json.loads(text, object_pairs_hook=pairs)
    except RecursionError:
        raise FormatError(f"{place} is not valid JSON: it is nested too deeply") from None
    except ValueError as error:
        raise FormatError(f"{place} is not valid JSON: {error}") from None


def parse_record(kind: type[R], text: str, place: str) -> R:
    try:
        return kind.model_validate(parse_json(text, place, _without_repeats))
    except ValidationError as error:
        raise describe_invalid(error, place) from None


def read_records(kind: type[R], path: Path) -> list[R]:
    """From a JSON object a line."""
    check_lines(path.name, text := read_text(path))
    lines = enumerate(text.split("\n"), 1)
    return [parse_record(kind, line, f"{path.name}, line {number}") for number, line in lines if line.strip()]


def describe_invalid(error: ValidationError, place: str) -> FormatError:
    first = error.errors()[0]
    where = "".join(f" {part + 1}" if isinstance(part, int) else f", {part}" for part in first["loc"])
    cause = {"missing": "is missing", "model_type": "should be a JSON object"}.get(first["type"], first["msg"])
    return FormatError(f"{place}{where}: {cause.removeprefix('Value error, ')}")


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    """Keys are read in any case."""
    fields: dict[str, Any] = {}
    for key, value in pairs:
        name = key.strip().lower()
        if name in fields and fields[name] != value:
            raise ValueError(f"the key {key!r} is given twice, with different values")
        fields[name] = value
    return fields


def write_text(path: Path, text: str) -> None:
    with whole_file(path) as partial:
        partial.write_text(text, "utf-8")
