"""Cataract-101: the first frame of each phase of many videos, with tables of the videos and phases beside it."""

from __future__ import annotations

from collections import defaultdict
from itertools import pairwise

from scrubline.domain.spans import Entry, Track
from scrubline.formats.data_sets import data_set
from scrubline.formats.fields import read_text
from scrubline.formats.labels import Labels, Mark, Source, frame_time, letters, ordered, parse_rate
from scrubline.formats.sheets import Row, Sheet, read_delimited
from scrubline.formats.table_times import frame_number

_STARTS = ("videoid", "frameno", "phase")
_COMPANIONS = {"videos.csv": ("videoid", "frames", "fps"), "phases.csv": ("phase", "meaning")}


def is_phase_starts(sheet: Sheet) -> bool:
    return bool(_rows(sheet, _STARTS))


def is_companion(sheet: Sheet) -> bool:
    return any(_rows(sheet, wanted) for wanted in _COMPANIONS.values())


def read_phase_starts(source: Source, sheet: Sheet) -> list[Labels]:
    known, videos = data_set("cataract-101"), {}
    for row in _companion(source, "videos.csv"):
        with source.at(f"videos.csv beside it, {row.place}"):
            videos[row.cells[0]] = frame_number(row.cells[1]), parse_rate(row.cells[2])
    names = {row.cells[0]: row.cells[1] for row in _companion(source, "phases.csv")}
    names = names or {str(number): name for number, name in enumerate(known.phases, 1)}
    starts: dict[str, list[tuple[int, str, str]]] = defaultdict(list)
    for row in _rows(sheet, _STARTS):
        video, frame, phase = row.cells
        with source.at(row.place):
            if not video or not names.get(phase):
                raise ValueError(f"there is no phase {phase!r}" if video else "it names no video")
            starts[video].append((frame_number(frame), known.name(names[phase]), row.place))

    cases = []
    for video, own in starts.items():
        frames, stated = videos.get(video, (None, None))
        fps, labels = source.rate(stated, known.fps), known.labels([], f"case_{video}")
        if frames is None:
            source.warn("without its row of videos.csv beside it, a video's last phase has no end and is left out")
        for (first, name, place), (last, *_) in pairwise([*sorted(own), *([(frames, "", "")] if frames else [])]):
            with source.at(place):
                times = ordered(frame_time(first, fps), frame_time(last, fps))
            labels.marks.append(Mark(*times, Entry(name), Track.PHASES))
        cases.append(labels)
    return cases


def _companion(source: Source, name: str) -> list[Row]:
    path = source.path.with_name(name)
    return _rows(read_delimited(read_text(path), name), _COMPANIONS[name]) if path.is_file() else []


def _rows(sheet: Sheet, wanted: tuple[str, ...]) -> list[Row]:
    """With just the wanted columns, in that order."""
    header, rows = sheet.find(lambda row: set(map(letters, row.cells)).issuperset(wanted)) or (Row("", []), [])
    names = list(map(letters, header.cells))
    return [Row(row.place, [row.cell(names.index(name)).removesuffix(".0") for name in wanted]) for row in rows]
