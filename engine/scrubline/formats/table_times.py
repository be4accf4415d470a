"""Times in a table, where one cell can settle how another is to be read."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable

from scrubline.domain.intervals import SECOND
from scrubline.formats.fields import parse_time
from scrubline.formats.labels import frame_time
from scrubline.formats.limits import LONGEST_TIME, check_time

_SECONDS_IN = {"": 1, "s": 1, "m:ss": 1, "ms": 1e-3, "us": 1e-6, "min": 60, "h": 3600, "h:mm": 3600}
_NUMBER = re.compile(r"(?:\d*[.,])?\d+(?:[eE][+-]?\d{1,2})?")
_EITHER = re.compile(r"[1-9]\d{0,2}([.,])\d{3}")
"""Its mark could be a decimal point, or come before thousands."""
_GROUPED = re.compile(r"([1-9]\d{0,2}([.,'\u2019\s])\d{3}(?:\2\d{3})*)(?:(?!\2)[.,](\d+))?")
_HAS_MARK = re.compile(r"\d[.,]\d")
_TIMECODE = re.compile(r"(\d+:\d\d:\d\d)[:;](\d+)")
_WORDED = re.compile(
    r"(?:(\d+) ?h(?:ours?|rs?)? ?)?(?:(\d+(?:\.\d+)?) ?m(?:in(?:ute)?s?)? ?)?(?:(\d+(?:[.,]\d+)?) ?s(?:ec(?:ond)?s?)?)?"
)
_PAST_A_DAY = re.compile(r"((?:2[4-9]|[3-9]\d|[1-9]\d\d):\d\d):([\d.,]+)")
_CLOCK = re.compile(r"(\d+):(\d\d):([\d.,]+)")
_PART_OF_A_DAY = re.compile(r"0[.,]\d{7,}")
_UNLIKELY_HOURS = 10
_SAY_WHICH = "write times as h:mm:ss if they were minutes, or else as seconds"


class Times:
    """`cells` are all the times of the table. `rate` is called only if one of them counts frames."""

    def __init__(self, cells: Iterable[str], rate: Callable[[], float], *, commas_are_decimal: bool = False) -> None:
        times, self._rate = {cell for cell in cells if len(cell) <= LONGEST_TIME}, rate
        plain = [cell for cell in times if _HAS_MARK.search(cell) and not _GROUPED.fullmatch(cell)]
        self._decimal_marks = {mark for mark in ".," if any(mark in cell for cell in plain)}
        self._decimal_marks |= {
            found[0][found.end(1)] for found in map(_GROUPED.fullmatch, times) if found and found[3]
        }
        if commas_are_decimal:
            self._decimal_marks |= {",", "."}
        self._lasts_days = any(found and found[2].strip("0.,") for found in map(_PAST_A_DAY.fullmatch, times))
        self._has_seconds = any(found and found[3].strip("0.,") for found in map(_CLOCK.fullmatch, times))
        self._within_a_second = all(re.fullmatch(r"0?(?:[.,]\d+)?", cell) for cell in times)

    def read(self, cell: str, unit: str = "") -> int:
        check_time(cell)
        if unit == "frames":
            return frame_time(frame_number(cell), self._rate())
        if number := self._number(cell):
            if self._within_a_second and unit in ("", "m:ss", "h:mm") and _PART_OF_A_DAY.fullmatch(cell):
                raise ValueError(f"{cell!r} could be a spreadsheet's part of a day; format the cells as h:mm:ss")
            if unit == "m:ss" and float(number) % 1:
                raise ValueError(f"{cell!r} could be seconds, or minutes and seconds; write it with a colon")
            return parse_time(float(number) * _SECONDS_IN[unit])
        if found := _TIMECODE.fullmatch(cell):
            if int(found[2]) >= self._rate():
                raise ValueError(f"{cell!r} counts more frames than a second has")
            return parse_time(found[1]) + frame_time(int(found[2]), self._rate())
        if (found := _CLOCK.fullmatch(cell)) and (
            (int(found[1]) >= _UNLIKELY_HOURS and not self._has_seconds)
            or (_PAST_A_DAY.fullmatch(cell) and not self._lasts_days)
        ):
            typed = f"{found[1]}:{found[2]}"
            raise ValueError(f"{cell!r} could be hours, or what a spreadsheet made of {typed}; {_SAY_WHICH}")
        if cell and (found := _WORDED.fullmatch(cell.lower())):
            hours, minutes, seconds = (parse_time(part or 0) for part in found.groups())
            return parse_time((3600 * hours + 60 * minutes + seconds) / SECOND)
        return parse_time(f"{cell}:00" if unit in ("h", "h:mm") and cell.count(":") == 1 else cell)

    def _number(self, cell: str) -> str:
        """With a decimal point and nothing else; empty if it is no number."""
        if found := _EITHER.fullmatch(cell):
            if found[1] not in (self._decimal_marks or {"."}):
                whole, part = cell.split(found[1])
                raise ValueError(f"{cell!r} could be {whole}{part} or {whole}.{part}0; write one of those")
        elif found := _GROUPED.fullmatch(cell):
            return f"{found[1].replace(found[2], '')}.{found[3] or 0}"
        return cell.replace(",", ".") if _NUMBER.fullmatch(cell) else ""


def frame_number(cell: str) -> int:
    check_time(cell)
    if cell.isdecimal():
        return int(cell)
    if (found := _GROUPED.fullmatch(cell)) and not found[3]:
        return int(cell.replace(found[2], ""))
    if _NUMBER.fullmatch(cell) and (number := float(cell.replace(",", "."))).is_integer():
        return int(number)
    raise ValueError(f"{cell!r} is not a whole number")
