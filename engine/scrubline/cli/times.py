"""Times that are given on the command line."""

from __future__ import annotations

from collections.abc import Sequence

from scrubline.domain.errors import FormatError
from scrubline.domain.intervals import Range
from scrubline.formats.fields import parse_time


def time_of(text: str, option: str) -> int:
    try:
        return parse_time(text)
    except ValueError as error:
        raise FormatError(f"{option}: {error}") from None


def range_of(words: Sequence[str] | None, option: str) -> Range | None:
    if not words:
        return None
    if len(words) != 2:
        raise FormatError(f"{option} takes a start and an end, or neither")
    return time_of(words[0], option), time_of(words[1], option)
