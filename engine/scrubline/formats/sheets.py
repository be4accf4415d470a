"""Delimited text and workbooks as rows of text, and what their headers mean."""

from __future__ import annotations

import csv
import datetime as dt
import io
import warnings
import zipfile
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing, suppress
from dataclasses import dataclass
from itertools import islice
from typing import Any, NamedTuple

from scrubline.domain.errors import FormatError
from scrubline.formats.labels import words_in
from scrubline.formats.limits import LARGEST_WORKBOOK_BYTES, MOST_COLUMNS, MOST_LINES, MOST_VALUES

HEAD_ROWS = 100
"""How far down a header may be."""

_DELIMITERS = "\t;,|"
_HEADINGS = {
    "start": "start|begin|beginning|from|onset|in|started|starts|beginn|anfang|von|debut|début|inicio|inizio|t0|tstart",
    "end": "end|stop|to|until|finish|offset|out|ended|ends|ende|bis|fin|fine|tend",
    "duration": "duration|length|dur|dauer|durée|duree|duración|durata",
    "label": "label|labels|annotation|label name|class|activity|behavior|behaviour|gesture|bezeichnung|etiqueta",
    "phase": "phase|phases|phase name|phase label|surgical phase|stage|fase",
    "step": "step|steps|step name|step label|surgical step|schritt|étape",
    "event": "event|events|event name|event type|event label",
    "name": "name|title|task|tag|value|code|segment",
    "text": "text|transcript|speech|utterance|subtitle",
    "caption": "caption|captions",
    "description": "description|beschreibung",
    "note": "note|notes|comment|comments|remarks",
    "kind": "type|category|kind|level",
    "track": "track|tier|layer",
    "subject": "subject|instrument|tool|actor",
    "action": "action|verb|predicate",
    "object": "object|target",
    "case": "case|case id|case name|video|video id|videoid|video name|recording|file|file name|filename",
    "frame": "frame no|frameno|frame number|frame id|frame index",
    **{name: name for name in ("origin", "origin name", "confidence", "procedure", "date", "surgeon", "source", "fps")},
}
_ROLES = {heading: role for role, headings in _HEADINGS.items() for heading in headings.split("|")}
_UNITS = {
    **dict.fromkeys(("s", "sec", "secs", "second", "seconds", "sek", "sekunden"), "s"),
    **dict.fromkeys(("ms", "msec", "millis", "millisecond", "milliseconds"), "ms"),
    **dict.fromkeys(("us", "\u03bcs", "microseconds"), "us"),
    **dict.fromkeys(("m", "min", "mins", "minute", "minutes", "minuten"), "min"),
    **dict.fromkeys(("h", "hr", "hrs", "hour", "hours"), "h"),
    **dict.fromkeys(("frame", "frames"), "frames"),
}
_FILLERS = frozenset(
    {"time", "timestamp", "timecode", "at", "t", "hh", "mm", "ss", "ff", "sss", "no", "number", "zeit"}
)


class Row(NamedTuple):
    place: str
    """Such as `line 7`."""
    cells: list[str]

    def cell(self, column: int) -> str:
        return self.cells[column] if column < len(self.cells) else ""


@dataclass(frozen=True)
class Sheet:
    title: str
    rows: list[Row]
    """Without the blank ones."""

    def find(self, is_header: Callable[[Row], object]) -> tuple[Row, list[Row]] | None:
        """The header, and the rows below it apart from its repeats."""
        for index, header in enumerate(self.rows[:HEAD_ROWS]):
            if is_header(header):
                return header, [row for row in self.rows[index + 1 :] if row.cells != header.cells]
        return None


class Heading(NamedTuple):
    role: str = ""
    unit: str = ""


def heading(cell: str) -> Heading:
    """`Start time (ms)` is the start, in ms."""
    words = words_in(cell[:80])
    if role := _ROLES.get(" ".join(words)):
        return Heading(role)
    rest = [word for word in words if word not in _UNITS and word not in _FILLERS]
    units = [_UNITS[word] for word in words if word in _UNITS]
    if units == ["frames"] and not rest:
        return Heading("frame")
    roles = [_ROLES.get(word, "") for word in (rest[:1] + [word for word in rest[1:] if word != "in"])]
    roles = [role for role in roles if role not in ("phase", "step", "event", "name")]  # As in "Phase start".
    if len(roles) != 1 or roles[0] not in ("start", "end", "duration"):
        joined = "".join(words)
        return heading(joined.removesuffix("time")) if joined in ("starttime", "endtime", "stoptime") else Heading()
    if "ss" in words or len(units) > 1:
        return Heading(roles[0], "m:ss" if "mm" in words or "min" in units else "s")
    return Heading(roles[0], "h:mm" if "mm" in words and {"h", "hh"} & set(words) else "".join(units))


def columns(header: Row) -> dict[str, int]:
    """By role, the first column that has it."""
    return {role: index for index, cell in reversed(list(enumerate(header.cells))) if (role := heading(cell).role)}


def read_delimited(text: str, name: str) -> Sheet:
    """The delimiter is the one that gives the most telling header, or else the most rows of several cells."""
    if text.count("\n") > MOST_LINES or max(map(text.count, _DELIMITERS)) > MOST_VALUES:
        raise FormatError(f"{name} has more than {MOST_LINES:,} lines or {MOST_VALUES:,} cells")

    def fit(delimiter: str) -> tuple[int, int]:
        rows = []
        with suppress(csv.Error):
            head = csv.reader(io.StringIO(text[:200_000]), delimiter=delimiter, skipinitialspace=True)
            rows = [cells[:MOST_COLUMNS] for cells in islice(head, HEAD_ROWS) if len(cells) > 1]
        return max((len(columns(Row("", cells))) for cells in rows), default=0), sum(len(cells) > 2 for cells in rows)

    reader = csv.reader(io.StringIO(text), delimiter=max(_DELIMITERS, key=fit), skipinitialspace=True, strict=True)
    rows, line = [], 1
    try:
        for cells in reader:
            rows.append((f"line {line}", cells))
            line = reader.line_num + 1
    except csv.Error as error:
        raise FormatError(f"{name}, line {line}: a quotation mark is out of place, or a cell is too long") from error
    return Sheet("", list(_filled(rows, name)))


def read_workbook(data: bytes, name: str) -> list[Sheet]:
    """Its visible sheets. A formula gives the value that was last worked out for it."""
    import openpyxl

    try:
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            if sum(member.file_size for member in archive.infolist()) > LARGEST_WORKBOOK_BYTES:
                raise FormatError(f"{name} unpacks to more than {LARGEST_WORKBOOK_BYTES // 1_000_000} MB")
            if "xl/workbook.xml" not in archive.namelist():
                raise FormatError(f"{name} is not an XLSX workbook; unzip an archive, or save a sheet as XLSX or CSV")
        with (
            warnings.catch_warnings(action="ignore"),
            closing(openpyxl.load_workbook(io.BytesIO(data), read_only=True, data_only=True)) as book,
        ):
            shown = [sheet for sheet in book.worksheets if sheet.sheet_state == "visible"]
            return [Sheet(sheet.title, list(_filled(_rows_of(sheet, name, len(shown) > 1), name))) for sheet in shown]
    except FormatError:
        raise
    except Exception as error:  # A damaged workbook fails in whichever of its parsers meets the damage.
        raise FormatError(f"{name} is a damaged workbook, or declares XML entities; save it again") from error


def _rows_of(sheet: Any, name: str, among_others: bool) -> Iterator[tuple[str, list[str]]]:
    sheet.reset_dimensions()  # Programs other than Excel state them wrongly.
    for number, cells in enumerate(sheet.iter_rows(), 1):
        if number > MOST_LINES or (len(cells) > MOST_COLUMNS and cells[-1].value is not None):
            raise FormatError(f"{name} has more than {MOST_LINES:,} rows or {MOST_COLUMNS} columns")
        yield f"sheet {sheet.title}, " * among_others + f"row {number}", list(map(_shown, cells[:MOST_COLUMNS]))


def _shown(cell: Any) -> str:
    """A time reads as it does on screen: a spreadsheet takes a typed 12:30 for hours, and shows it as 12:30."""
    value = cell.value
    if isinstance(value, dt.datetime) and value.year == 1900:
        value -= dt.datetime(1899, 12, 31)
    elif isinstance(value, dt.time):
        value = dt.datetime.combine(dt.date.min, value) - dt.datetime.min
    if isinstance(value, dt.timedelta):
        minutes, seconds = divmod(round(value.total_seconds(), 3), 60)
        start = f"{int(minutes // 60)}:{int(minutes % 60):02}"
        return f"{start}:{seconds:06.3f}" if seconds or "s" in cell.number_format.lower() else start
    return "" if value is None else f"{value:.15g}" if isinstance(value, float) else str(value)


def _filled(rows: Iterable[tuple[str, list[str]]], name: str) -> Iterator[Row]:
    for place, cells in rows:
        tidy = [cell.strip() for cell in cells]
        while tidy and not tidy[-1]:
            tidy.pop()
        if len(tidy) > MOST_COLUMNS:
            raise FormatError(f"{name}, {place}: it has more than {MOST_COLUMNS} cells")
        if tidy:
            yield Row(place, tidy)
