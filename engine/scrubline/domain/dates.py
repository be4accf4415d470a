"""Reading the date of a case, which is free text."""

from __future__ import annotations

import re
from contextlib import suppress
from datetime import date

_MONTHS = "january february march april may june july august september october november december"
_YEAR_FIRST = re.compile(r"(\d{4})[-/.](\d\d?)[-/.](\d\d?)(?!\d)|(\d{4})(\d\d)(\d\d)(?:\d{6})?(?!\d)")
_YEAR_LAST = re.compile(r"(\d\d?)[-/.](\d\d?)[-/.](\d{4})(?!\d)")
_DAY_NAME = re.compile(r"(?P<day>\d\d?)(?:st|nd|rd|th)?[-. ]+(?P<month>[a-z]{3,})[-., ]+(?P<year>\d{4})(?!\d)")
_NAME_DAY = re.compile(r"(?P<month>[a-z]{3,})[. ]+(?P<day>\d\d?)(?:st|nd|rd|th)?[, ]+(?P<year>\d{4})(?!\d)")


def parse_date(text: str) -> date | None:
    """None unless the text can mean only one day: 03/04/2026 is March in some countries and April in others."""
    days = set()
    for year, month, day in _readings(text.strip().casefold()):
        with suppress(ValueError):
            days.add(date(year, month, day))
    return days.pop() if len(days) == 1 else None


def _readings(text: str) -> list[tuple[int, int, int]]:
    if found := _YEAR_FIRST.match(text):
        year, month, day = map(int, filter(None, found.groups()))
        return [(year, month, day)]
    if found := _YEAR_LAST.match(text):
        first, second, year = map(int, found.groups())
        return [(year, first, second), (year, second, first)]
    if found := _DAY_NAME.match(text) or _NAME_DAY.match(text):
        months = [number for number, name in enumerate(_MONTHS.split(), 1) if name.startswith(found["month"])]
        return [(int(found["year"]), month, int(found["day"])) for month in months]
    return []
