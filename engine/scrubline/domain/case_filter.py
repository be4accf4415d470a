"""Choosing cases by their details."""

from __future__ import annotations

import re
from calendar import monthrange
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import date
from functools import lru_cache

from scrubline.domain.case import Case
from scrubline.domain.dates import parse_date
from scrubline.domain.spans import fold

_parsed = lru_cache(20_000)(parse_date)


def day_of(case: Case) -> date | None:
    """Remembered, since sorting and filtering ask it of every case at each key press."""
    return _parsed(case.date)


@dataclass(frozen=True)
class CaseFilter:
    """A field that is None, or empty `words`, lets every case through. An empty procedure or surgeon means none."""

    words: str = ""
    """Each must occur in the name, procedure, date, surgeon or tags."""
    procedure: str | None = None
    surgeon: str | None = None
    tag: str | None = None
    since: date | None = None
    until: date | None = None

    def apply(self, cases: Iterable[Case]) -> list[Case]:
        """A case whose date cannot be read is in no range of dates."""
        kept = list(cases)
        if self.procedure is not None:
            kept = [case for case in kept if fold(case.procedure) == fold(self.procedure)]
        if self.surgeon is not None:
            kept = [case for case in kept if fold(case.surgeon) == fold(self.surgeon)]
        if self.tag is not None:
            kept = [case for case in kept if fold(self.tag) in map(fold, case.tags)]
        if self.since or self.until:
            since, until = self.since or date.min, self.until or date.max
            kept = [case for case in kept if (day := day_of(case)) and since <= day <= until]
        if words := fold(self.words).split():
            texts = (fold(" ".join((case.name, case.procedure, case.date, case.surgeon, *case.tags))) for case in kept)
            kept = [case for case, text in zip(kept, texts, strict=True) if all(word in text for word in words)]
        return kept


def parse_period(text: str) -> tuple[date, date] | None:
    """The first and last day of a year, of a month written as 2024-03, or of a day."""
    if found := re.fullmatch(r"([1-9]\d{3})(?:[-/.](0?[1-9]|1[0-2]))?", text.strip()):
        year, first, last = int(found[1]), int(found[2] or 1), int(found[2] or 12)
        return date(year, first, 1), date(year, last, monthrange(year, last)[1])
    day = parse_date(text)
    return (day, day) if day else None
