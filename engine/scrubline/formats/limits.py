"""How large a file of labels, queries or pairs may be (docs/formats.md). Each limit is far above real use."""

from __future__ import annotations

from scrubline.domain.errors import FormatError

LARGEST_FILE_BYTES = 100_000_000
LARGEST_WORKBOOK_BYTES = 50_000_000
"""Unpacked."""
MOST_SPANS = 200_000
MOST_LINES = 1_000_000
MOST_COLUMNS = 200
MOST_VALUES = 10_000_000
"""Cells of a table, or values in JSON. In memory each takes many times its bytes."""
MOST_TAGS = 4_000_000
LONGEST_TEXT = 20_000
LONGEST_TIME = 100


def check_spans(name: str, spans: int) -> None:
    if spans > MOST_SPANS:
        raise FormatError(f"{name} holds more than {MOST_SPANS:,} spans")


def check_text(name: str, text: str) -> None:
    if len(text) > LONGEST_TEXT:
        raise FormatError(f"{name} holds a text of more than {LONGEST_TEXT:,} characters: {text[:40]!r}")


def check_lines(name: str, text: str) -> None:
    if text.count("\n") > MOST_LINES:
        raise FormatError(f"{name} has more than {MOST_LINES:,} lines")


def check_values(name: str, json: str) -> None:
    if sum(map(json.count, ",[{")) > MOST_VALUES:
        raise FormatError(f"{name} holds more than {MOST_VALUES:,} values")


def check_tags(name: str, xml: str) -> None:
    if xml.count("<") > MOST_TAGS:
        raise FormatError(f"{name} holds more than {MOST_TAGS:,} tags")


def check_time(text: str) -> None:
    """The patterns for times take a while that grows with the square of the length."""
    if len(text) > LONGEST_TIME:
        raise ValueError(f"{text[:20]!r}\u2026 is too long to be a time")
