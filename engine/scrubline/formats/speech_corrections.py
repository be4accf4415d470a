"""The table of what Whisper hears and what was meant: CSV with the columns `heard` and `meant` (docs/narration.md)."""

from __future__ import annotations

import csv
import io
from collections.abc import Iterable, Mapping
from pathlib import Path

from scrubline.domain.errors import FormatError
from scrubline.domain.speech import phrase_key
from scrubline.formats.fields import read_text
from scrubline.formats.table import csv_bytes, unguarded
from scrubline.jobs.writing import write_whole
from scrubline_resources import ROOT

FILE_NAME = "speech-corrections.csv"
MOST_ROWS = 2000
LONGEST_CELL = 200

_COLUMNS = ("heard", "meant")


def corrections(own: Path | None = None) -> dict[str, str]:
    """The shipped table, with the file `own` on top if it exists. A row that changes nothing ends a shipped one."""
    rows = [
        *read_corrections(ROOT / FILE_NAME).items(),
        *(read_corrections(own) if own and own.exists() else {}).items(),
    ]
    latest = {phrase_key(heard): (heard, meant) for heard, meant in rows}
    return {heard: meant for heard, meant in latest.values() if heard != meant}


def save_corrections(own: Path, table: Mapping[str, str]) -> None:
    """Only how `table` differs from the shipped one is written, so that a later version's rows still arrive."""
    table = checked((f"row {number}", *row) for number, row in enumerate(table.items(), 1))
    shipped, kept = corrections(), set(map(phrase_key, table))
    rows = [(heard, meant) for heard, meant in table.items() if shipped.get(heard) != meant]
    rows += [(heard, heard) for heard in shipped if phrase_key(heard) not in kept]
    write_whole(own, csv_bytes([_COLUMNS, *rows]))


def read_corrections(path: Path) -> dict[str, str]:
    text = read_text(path)
    if not text.strip():
        return {}
    try:
        for delimiter in ",;\t|":
            reader = csv.reader(io.StringIO(text), delimiter=delimiter, skipinitialspace=True)
            header = next((names for row in reader if set(_COLUMNS) <= set(names := list(map(phrase_key, row)))), None)
            if header:
                heard, meant = map(header.index, _COLUMNS)
                rows = []
                for row in reader:
                    place, cells = f"{path.name}, line {reader.line_num}", [*row, *[""] * len(header)]
                    if any("\n" in cell.strip() for cell in (cells[heard], cells[meant])):
                        raise FormatError(f"{place}: a cell runs over several lines; is a quotation mark missing?")
                    if "".join(cells[len(header) :]).strip():
                        raise FormatError(
                            f"{place}: it has more cells than the header; put the text in quotation marks"
                        )
                    if list(map(phrase_key, row)) != header:
                        rows.append((place, unguarded(cells[heard]), unguarded(cells[meant])))
                return checked(rows)
    except csv.Error as error:
        raise FormatError(f"{path.name} is not a table: {error}") from None
    raise FormatError(f"{path.name} needs a header with the columns heard and meant")


def checked(rows: Iterable[tuple[str, str, str]]) -> dict[str, str]:
    """From each row's place, what is heard and what is meant. Blank rows are passed over."""
    found: dict[str, tuple[str, str]] = {}
    for place, *cells in rows:
        heard, meant = (" ".join(cell.split()) for cell in cells)
        if not heard and not meant:
            continue
        if not phrase_key(heard) or not meant:
            raise FormatError(f"{place}: both what is heard and what is meant are needed")
        if max(len(heard), len(meant)) > LONGEST_CELL or len(found) >= MOST_ROWS:
            raise FormatError(f"{place}: the limit is {MOST_ROWS:,} corrections of {LONGEST_CELL} characters")
        if found.setdefault(phrase_key(heard), (heard, meant))[1] != meant:
            raise FormatError(f"{place}: {heard!r} is already corrected to {found[phrase_key(heard)][1]!r}")
    return dict(found.values())
