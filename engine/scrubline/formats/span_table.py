"""A table with a row for each span, as people save it and as Scrubline exports it."""

from __future__ import annotations

import re
from collections.abc import Sequence
from functools import partial

from scrubline.domain.errors import FormatError
from scrubline.domain.intervals import Range
from scrubline.domain.spans import Entry, Origin, OriginKind, Track
from scrubline.formats.labels import Labels, Mark, Source, ordered, parse_rate, track_named
from scrubline.formats.sheets import Row, Sheet, columns, heading
from scrubline.formats.table import unguarded
from scrubline.formats.table_times import Times, frame_number

_TIMES = ("start", "end", "duration")
_LABELS = (
    ("label",),
    ("phase", "step", "event"),
    ("name",),
    ("text", "caption"),
    ("description",),
    ("kind",),
    ("note",),
)
"""The first of these that a table has holds its labels."""
_KINDS = {kind.value: kind for kind in OriginKind}
_DETAILS = ("procedure", "source", "date", "surgeon")
_TIME_LIKE = re.compile(r"[\d.,:]+")
_TOTAL = re.compile(r"(grand )?total( time)?:?|sum|summe|gesamt", re.IGNORECASE)
_ASSUMED = Row("", ["start", "end", "label"])


def is_span_table(sheet: Sheet) -> bool:
    return bool(_find(sheet))


def read_span_table(source: Source, sheet: Sheet) -> list[Labels]:
    found = _find(sheet)
    assert found
    header, rows = found
    source.check_count(len(rows))
    if len(rows) > 1 and _TOTAL.fullmatch(next(filter(None, rows[-1].cells))):
        source.warn(f"{rows[-1].place} was taken for a total, and left out")
        rows = rows[:-1]
    if header is _ASSUMED:
        source.warn("it has no header, so its columns were read as start, end and label")
    with source.at(header.place):
        table = _Table(source, header, rows, sheet.title)
    cases: dict[str, Labels] = {}
    for row in rows:
        with source.at(row.place):
            name = table.cell(row, "case")
            if "case" in table.roles and not name:
                raise ValueError("it names no case")
            if name not in cases:
                procedure, credit, date, surgeon = (table.cell(row, key) for key in _DETAILS)
                cases[name] = Labels([], name, procedure, credit, date, surgeon)
            cases[name].marks += table.marks(row)
    if not cases:
        raise FormatError(f"{source.path.name} has no rows below its header")
    return list(cases.values())


def _find(sheet: Sheet) -> tuple[Row, list[Row]] | None:
    def is_header(row: Row) -> bool:
        return "start" in (roles := columns(row)) and len(roles.keys() & set(_TIMES)) > 1

    if found := sheet.find(is_header):
        return found
    # Below a title, a row that is not two times and a label may be a header in unknown words, which name other things.
    rows = sheet.rows[next((at for at, row in enumerate(sheet.rows) if len(row.cells) > 1), 0) :]
    if rows and [bool(_TIME_LIKE.fullmatch(cell)) for cell in rows[0].cells] == [True, True, False]:
        return _ASSUMED, rows
    return sheet.find(lambda row: {"start", "end"} & (roles := columns(row)).keys() and len(roles) > 1)


class _Table:
    def __init__(self, source: Source, header: Row, rows: Sequence[Row], title: str) -> None:
        self._header, self._title, self.roles = header, title, columns(header)
        roles, headings = self.roles, [heading(cell) for cell in header.cells]
        if "start" not in roles or not roles.keys() & {"end", "duration"}:
            raise ValueError(f"there is no column for the {'end or duration' if 'start' in roles else 'start'}")
        for role in {*_TIMES, "label"} & roles.keys():
            if sum(one == headings[roles[role]] for one in headings) > 1 and role != "duration":
                raise ValueError(f"two columns could be the {role}; rename or remove one")
        for role in roles.keys() & set(_TIMES):  # Of a time given in frames and otherwise, the other needs no rate.
            timed = (at for at, one in enumerate(headings) if one.role == role and one.unit != "frames")
            roles[role] = next(timed, roles[role])
        if "kind" in roles and "track" not in roles and all(track_named(row.cell(roles["kind"])) for row in rows):
            roles["track"] = roles.pop("kind")
        if "action" in roles and not roles.keys() & {"subject", "label"}:
            roles["label"] = roles.pop("action")
        if "origin" in roles and not any(self.cell(row, "origin").lower() in _KINDS for row in rows):
            del roles["origin"]
        choices = _LABELS[:2] if "subject" in roles else _LABELS
        self._labels = next((own for some in choices if (own := [role for role in some if role in roles])), [])
        if not self._labels and "subject" not in roles:
            raise ValueError("there is no column for the label; head one Label")
        unread = {role for some in _LABELS for role in some if role not in self._labels}
        if names := [
            cell for cell, one in zip(header.cells, headings, strict=True) if cell and one.role in {"", *unread}
        ]:
            source.warn(f"these columns were not read: {', '.join(names)}")

        units = {role: headings[roles[role]].unit if role in roles else "" for role in _TIMES}
        if "end" not in roles and not units["start"] and units["duration"] in ("ms", "us", "min", "h", "frames"):
            unit = units["duration"]
            if any(re.fullmatch(r"[\d.,]*[1-9][\d.,]*", self.cell(row, "start")) for row in rows):
                raise ValueError(f"the start could be in seconds or {unit}; head it Start (s) or Start ({unit})")
        self._units = {role: unit or units["start"] or units["end"] for role, unit in units.items()}
        rates = {self.cell(row, "fps") for row in rows} - {""}
        if len(rates) > 1:
            roles.pop("fps")
        stated = parse_rate(rates.pop()) if len(rates) == 1 else None
        self._rate = partial(source.rate, stated)
        if len(rates) > 1 and "frames" in self._units.values():
            raise ValueError("its rows have different frame rates; give the times in seconds")
        self._times = Times((self.cell(row, role) for row in rows for role in _TIMES), self._rate)
        self._phase_above: Mark | None = None
        self._ends_are_last_frames = False
        if self._units["start"] == self._units["end"] == "frames":
            starts, ends = (
                {int(one) for row in rows if (one := self.cell(row, key)).isdecimal()} for key in _TIMES[:2]
            )
            self._ends_are_last_frames = sum(end + 1 in starts for end in ends) > len(starts & ends)

    def cell(self, row: Row, role: str) -> str:
        return unguarded(row.cell(self.roles[role])) if role in self.roles else ""

    def marks(self, row: Row) -> list[Mark]:
        if len(row.cells) > len(self._header.cells):
            raise ValueError("it has more cells than the header; a cell that holds the separator needs quotation marks")
        stated, origin = self.cell(row, "track"), self._origin(row)
        mark = Mark(*self._range(row), Entry(), None, stated or self._title, origin, self._confidence(row))
        marks = [
            mark._replace(entry=Entry(label), track=track_named(stated or role) or track_named(mark.group))
            for role in self._labels
            if (label := self.cell(row, role))
        ]
        marks += self._merged_phase(marks)
        triplet = Entry("", *(self.cell(row, role) for role in Entry._fields[1:]))
        if triplet.subject:
            beside = [one for one in marks if one.track != Track.ACTIONS]
            marks = [*beside, mark._replace(entry=triplet, track=Track.ACTIONS)]
        if not marks and not (origin and track_named(stated) == Track.NOTES):  # A note may be only a drawing.
            raise ValueError(f"it has no {'subject' if triplet.text else 'label'}")
        return marks

    def _merged_phase(self, marks: Sequence[Mark]) -> list[Mark]:
        """A phase is often written once beside all of its steps, in a merged cell. Call it for each row in turn."""
        above, own = self._phase_above, {mark.track: mark for mark in marks}
        step = own.get(Track.STEPS)
        carried = []
        if step and above and Track.PHASES not in own and step.start_us >= above.end_us:
            carried = [step._replace(entry=above.entry, track=Track.PHASES)]
        self._phase_above = step and own.get(Track.PHASES, next(iter(carried), None))
        return carried

    def _range(self, row: Row) -> Range:
        def time(role: str) -> int:
            if not (cell := self.cell(row, role)):
                raise ValueError(f"it has no {role}")
            if role == "end" and self._ends_are_last_frames:
                cell = str(frame_number(cell) + 1)
            return self._times.read(cell, self._units[role])

        start_us = time("start")
        by_duration = "duration" in self.roles and not self.cell(row, "end")
        return ordered(start_us, start_us + time("duration") if by_duration else time("end"))

    def _origin(self, row: Row) -> Origin | None:
        kind = self.cell(row, "origin").lower()
        if kind and kind not in _KINDS:
            raise ValueError(f"the origin {kind!r} is none of {', '.join(OriginKind)}")
        return Origin(_KINDS[kind], self.cell(row, "origin name")) if kind else None

    def _confidence(self, row: Row) -> float | None:
        return parse_confidence(cell) if (cell := self.cell(row, "confidence")) else None


def parse_confidence(text: str) -> float:
    found = re.fullmatch(r"(\d*\.?\d+(?:e-\d+)?) ?(%?)", text.lower().replace(",", "."))
    if not found or (share := float(found[1]) / (100 if found[2] else 1)) > 1:
        raise ValueError(f"the confidence {text!r} is not between 0 and 1")
    return share
