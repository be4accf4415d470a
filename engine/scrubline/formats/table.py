"""Tables as CSV that spreadsheets open as they are."""

from __future__ import annotations

import csv
import io
from collections.abc import Iterable, Mapping, Sequence

from scrubline.domain.case import Case
from scrubline.domain.intervals import to_seconds
from scrubline.domain.spans import Span, Track
from scrubline.domain.statistics import TIMED_TRACKS, CaseTimes

Cell = str | float | None

_KINDS = {Track.PHASES: "phase", Track.STEPS: "step", Track.ACTIONS: "instrument"}
_FORMULA_STARTS = tuple("=+-@\uff1d\uff0b\uff0d\uff20")


def span_table(case: Case, spans: Iterable[Span]) -> bytes:
    """A row for each span. Times are in seconds."""
    details = _details([case])
    header = ["case", "track", "start", "end", "duration", "label", "subject", "action", "object"]
    rows: list[Sequence[Cell]] = [[*header, "origin", "origin_name", "confidence", *details]]
    for span in spans:
        times = map(to_seconds, (*span.range, span.end_us - span.start_us))
        said = (*span.entry, span.origin.kind, span.origin.name, span.confidence)
        rows.append([case.name, span.track, *times, *said, *(getattr(case, detail) for detail in details)])
    return csv_bytes(rows)


def times_table(cases: Sequence[tuple[Case, Mapping[Track, CaseTimes]]]) -> bytes:
    """A row for each case, and a column of seconds for each phase, step and instrument. No label gives no number."""
    details = _details([case for case, _ in cases])
    names = {
        track: list(dict.fromkeys(name for _, tracks in cases if track in tracks for name in tracks[track].times))
        for track in TIMED_TRACKS
    }
    names = {track: found for track, found in names.items() if found}
    header = ["case", "procedure", "duration"]
    for track, found in names.items():
        header += [f"{_KINDS[track]} labels", *(f"{_KINDS[track]}: {name}" for name in found)]
    rows: list[Sequence[Cell]] = [[*header, *details]]
    for case, tracks in cases:
        row: list[Cell] = [case.name, case.procedure, to_seconds(case.duration_us)]
        for track, found in names.items():
            times = tracks[track].times if track in tracks else {}
            row.append(_standing(tracks.get(track)))
            row += [to_seconds(times[name].time_us) if name in times else None for name in found]
        rows.append([*row, *(getattr(case, detail) for detail in details)])
    return csv_bytes(rows)


def _standing(times: CaseTimes | None) -> str:
    if times is None:
        return "none"
    return ("whole" if times.whole else "partial") + (", model's guess" if times.extent.guessed else "")


def _details(cases: Sequence[Case]) -> list[str]:
    return [detail for detail in ("date", "surgeon", "source") if any(getattr(case, detail) for case in cases)]


def csv_bytes(rows: Iterable[Sequence[Cell]]) -> bytes:
    text = io.StringIO()
    # All text is quoted, so that a spreadsheet that splits on semicolons or tabs finds no formula inside a cell.
    csv.writer(text, quoting=csv.QUOTE_NONNUMERIC).writerows(map(_inert, row) for row in rows)
    return text.getvalue().encode("utf-8-sig")  # Without the mark, Excel reads the local code page.


def _inert(cell: Cell) -> Cell:
    return f"'{cell}" if isinstance(cell, str) and _needs_guard(cell) else cell


def unguarded(cell: str) -> str:
    """The text that `csv_bytes` was given."""
    return cell[1:] if cell.startswith("'") and _needs_guard(cell) else cell


def _needs_guard(text: str) -> bool:
    """Text that looks guarded already is guarded again, so that taking one apostrophe off is always right."""
    return text.lstrip("'").lstrip().startswith(_FORMULA_STARTS)
