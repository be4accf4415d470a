"""MultiBypass140: the phases and steps of one video, in milliseconds."""

from __future__ import annotations

import re

from scrubline.domain.spans import Entry, Track
from scrubline.formats.data_sets import data_set
from scrubline.formats.fields import Record
from scrubline.formats.labels import Labels, Mark, Source, ordered

_NUMBERING = re.compile(r"^[ps]\d+_", re.IGNORECASE)


class _Span(Record):
    start: float
    end: float
    label_name: str


class _File(Record):
    phases: tuple[_Span, ...] = ()
    steps: tuple[_Span, ...] = ()


def is_multibypass(data: object) -> bool:
    lists = [data.get(track) for track in _File.model_fields] if isinstance(data, dict) else []
    return any(
        isinstance(row, dict) and "label_name" in row for rows in lists if isinstance(rows, list) for row in rows
    )


def read_multibypass(source: Source, data: object) -> list[Labels]:
    file, known, marks = _File.model_validate(data), data_set("multibypass140"), []
    for track, spans in ((Track.PHASES, file.phases), (Track.STEPS, file.steps)):
        for number, span in enumerate(spans, 1):
            with source.at(f"{track} {number}"):
                times = ordered(round(span.start * 1000), round(span.end * 1000))
            name = _NUMBERING.sub("", span.label_name)
            marks.append(Mark(*times, Entry(known.name(name)), Track.EVENTS if name in known.events else track))
    return [known.labels(marks)]
