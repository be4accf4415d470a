"""BORIS: its projects, and the tables of events that it exports, aggregated or not."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

from pydantic import Field

from scrubline.domain.intervals import Range, clock, to_us
from scrubline.domain.spans import Entry, Track
from scrubline.formats.fields import Record, parse_offset
from scrubline.formats.labels import Labels, Mark, Source, ordered, track_named, words_in
from scrubline.formats.sheets import HEAD_ROWS, Row, Sheet
from scrubline.formats.table_times import Times

_NOBODY = "no focal subject"
_KINDS = ("STATE", "POINT")


class _Behaviour(Record):
    code: str
    type: str
    category: str = ""


class _Observation(Record):
    events: tuple[list[Any], ...] = ()
    file: dict[str, list[str]] | list[str] = Field({})
    offset: float = Field(0, alias="time offset")


class _Project(Record):
    behaviors_conf: dict[str, _Behaviour] = Field({})
    observations: dict[str, _Observation]


@dataclass(frozen=True)
class _Event:
    subject: str
    behaviour: str
    modifiers: str
    category: str
    comment: str = field(compare=False)


class _Scoring:
    """The events of one observation, in time order."""

    def __init__(self, name: str) -> None:
        self._labels = Labels([], name, usual_track=Track.EVENTS)
        self._open: dict[_Event, tuple[int, _Event]] = {}

    def add(self, times: Range, event: _Event, *comments: str) -> None:
        if not event.behaviour:
            raise ValueError("it names no behavior")
        track, times = track_named(event.category), ordered(*times)
        modifiers = ", ".join(one for one in map(str.strip, event.modifiers.split("|")) if one not in ("", "None"))
        if event.subject.lower() not in ("", _NOBODY) and track in (None, Track.ACTIONS):
            entry, track = Entry("", event.subject, event.behaviour, modifiers), Track.ACTIONS
        else:
            entry = Entry(event.behaviour + f" ({modifiers})" * bool(modifiers))
        self._labels.marks.append(Mark(*times, entry, track, event.category))
        notes = dict.fromkeys(one for one in (event.comment, *comments) if one not in ("", "NA"))
        self._labels.marks += [Mark(*times, Entry(note), Track.NOTES) for note in notes]

    def toggle(self, time_us: int, event: _Event, status: str = "") -> None:
        """A state starts, and stops when it is next scored."""
        if status == ("START" if event in self._open else "STOP"):
            raise ValueError(f"{event.behaviour} {'starts again' if event in self._open else 'stops without a start'}")
        if started := self._open.pop(event, None):
            self.add((started[0], time_us), started[1], event.comment)
        else:
            self._open[event] = ordered(time_us, time_us)[0], event

    def finished(self, video: str = "") -> Labels:
        for time_us, event in self._open.values():
            self.add((time_us, time_us), event)
            self._labels.warnings.append(f"{event.behaviour} at {clock(time_us)} never stops, so it marks an instant")
        self._labels.video = video
        return self._labels


def is_project(data: object) -> bool:
    return isinstance(data, dict) and "observations" in data and "behaviors_conf" in data


def read_project(source: Source, data: object) -> list[Labels]:
    project, cases = _Project.model_validate(data), []
    behaviours = {behaviour.code: behaviour for behaviour in project.behaviors_conf.values()}
    for name, observation in project.observations.items():
        scoring, events = _Scoring(name), []
        for number, fields in enumerate(observation.events, 1):
            with source.at(place := f"observation {name}, event {number}"):
                time, subject, code, modifiers, comment = (str(one).strip() for one in [*fields, "", "", "", ""][:5])
                if code not in behaviours:
                    raise ValueError(f"the behavior {code!r} is not in the project's ethogram")
                event = _Event(subject, code, modifiers, behaviours[code].category, comment)
                events.append((parse_offset(time) - to_us(observation.offset), place, event))
        for time_us, place, event in sorted(events, key=lambda one: one[0]):
            with source.at(place):
                if "state" in behaviours[event.behaviour].type.lower():
                    scoring.toggle(time_us, event)
                else:
                    scoring.add((time_us, time_us), event)
        videos = observation.file.get("1", []) if isinstance(observation.file, dict) else []
        cases.append(scoring.finished(videos[0] if len(videos) == 1 else ""))
    return cases


def is_export(sheet: Sheet) -> bool:
    return bool(sheet.find(_is_header) or sheet.find(_kind_column))


def read_export(source: Source, sheet: Sheet) -> list[Labels]:
    header, rows = sheet.find(_is_header) or _with_header(source, sheet)
    names, scorings = _names(header), dict[str, _Scoring]()
    above = sheet.rows[: sheet.rows.index(header)] if header in sheet.rows[:HEAD_ROWS] else []
    facts = {_names(row)[0]: row.cell(1) for row in above}
    times = Times((), source.rate, commas_are_decimal=True)

    def cell(row: Row, *wanted: str) -> str:
        return next((row.cell(names.index(one)) for one in wanted if one in names), facts.get(wanted[0], ""))

    for row in rows:
        with source.at(row.place):
            name = cell(row, "observation id")
            scoring = scorings.setdefault(name, _Scoring(name))
            modifiers = "|".join(row.cell(at) for at, one in enumerate(names) if one.startswith("modifier"))
            comment, status = cell(row, "comment", "comment start"), cell(row, "status", "behavior type").upper()
            event = _Event(
                cell(row, "subject"), cell(row, "behavior"), modifiers, cell(row, "behavioral category"), comment
            )
            offset_us = parse_offset(cell(row, "time offset s").replace("NA", "") or 0)
            start_us = times.read(cell(row, "start s", "time")) - offset_us
            if "stop s" in names and status != "POINT":
                scoring.add((start_us, times.read(cell(row, "stop s")) - offset_us), event, cell(row, "comment stop"))
            elif status == "POINT":
                scoring.add((start_us, start_us), event)
            elif status in ("START", "STOP"):
                scoring.toggle(start_us, event, status)
            else:
                raise ValueError(f"{status!r} is none of START, STOP and POINT")
    return [scoring.finished() for scoring in scorings.values()]


def _names(row: Row) -> list[str]:
    return [" ".join(words_in(cell)) for cell in row.cells]


def _is_header(row: Row) -> bool:
    names = set(_names(row))
    return "behavior" in names and bool(names & {"status", "behavior type"} and names & {"time", "start s"})


def _kind_column(row: Row) -> int:
    """In a row of aggregated events, where it says STATE or POINT; else 0."""
    return next((at for at, cell in enumerate(row.cells[:-3]) if at > 7 and cell.upper() in _KINDS), 0)


def _with_header(source: Source, sheet: Sheet) -> tuple[Row, Sequence[Row]]:
    """BORIS leaves the header off the observations that it appends. Variables and modifiers vary in number."""
    source.warn("it has no header, so subjects and behaviors were found by their places")
    rows = sheet.rows[next(at for at, row in enumerate(sheet.rows) if _kind_column(row)) :]
    kind = _kind_column(rows[0])
    nobody = (at for row in rows for at, cell in enumerate(row.cells[: kind - 2]) if cell.lower() == _NOBODY)
    subject = next(nobody, kind - 4)
    named = ["Subject", "Behavior", "Behavioral category", *["Modifier"] * (kind - subject - 3), "Behavior type"]
    last = ["Start (s)", "Stop (s)", "Duration (s)", "Comment start", "Comment stop"]
    return Row("", ["Observation id", *[""] * (subject - 1), *named, *last]), rows
