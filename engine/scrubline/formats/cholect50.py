"""CholecT50: for each labelled frame, its triplets, their instruments' boxes and its phase."""

from __future__ import annotations

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Callable
from pathlib import Path
from typing import Annotated

from pydantic import Field

from scrubline.domain.errors import FormatError
from scrubline.domain.spans import Entry, Location, Track
from scrubline.formats.data_sets import data_set
from scrubline.formats.fields import Record, parse_record, read_text
from scrubline.formats.labels import Labels, Mark, Source, frame_time, stretches

_TRIPLET, _INSTRUMENT, _BOX, _VERB, _TARGET, _PHASE = 0, 1, slice(3, 7), 7, 8, 14
_Box = tuple[float, float, float, float]


class _File(Record):
    fps: float | None = Field(None, gt=0, le=1000)
    categories: dict[str, dict[int, str]]
    annotations: dict[int, list[Annotated[list[float], Field(min_length=_PHASE + 1)]]]


def is_cholect50(data: object) -> bool:
    return isinstance(data, dict) and "categories" in data and isinstance(data.get("annotations"), dict)


def _namer(file: _File) -> Callable[[list[float]], tuple[Entry, Entry]]:
    """From a row to its triplet and its phase."""
    known = data_set("cholect50")
    names = {
        (kind, number): [known.name(part) for part in name.split(",")]
        for kind, own in file.categories.items()
        for number, name in own.items()
    }

    def named(kind: str, number: float) -> list[str]:
        if number >= 0 and (kind, int(number)) not in names:
            raise ValueError(f"the file's categories have no {kind} {number:g}")
        return names.get((kind, int(number)), [""])

    def entries(row: list[float]) -> tuple[Entry, Entry]:
        parts = [*named("instrument", row[_INSTRUMENT]), *named("verb", row[_VERB]), *named("target", row[_TARGET])]
        triplet = Entry("", *(parts if parts[0] else named("triplet", row[_TRIPLET]))[:3])
        return triplet, Entry(named("phase", row[_PHASE])[0])

    return entries


def labelled_pictures(folder: Path) -> list[tuple[Path, tuple[tuple[Entry, _Box | None], ...]]]:
    """Each picture in `videos/NAME/` to which `labels/NAME.json` gives triplets, with them and their boxes."""
    if not (paths := sorted(folder.glob("labels/*.json"))):
        raise FormatError(f"{folder} is not laid out as CholecT50: it has no labels/*.json")
    found = []
    for path in paths:
        file = parse_record(_File, read_text(path), path.name)
        entries = _namer(file)
        for picture in sorted((folder / "videos" / path.stem).glob("*.[jp][pn]g")):
            rows = file.annotations.get(int(picture.stem), []) if picture.stem.isdecimal() else []
            try:
                actions = [(entries(row)[0], _location(row[_BOX])) for row in rows]
            except ValueError as error:
                raise FormatError(f"{path.name}, frame {picture.stem}: {error}") from None
            if own := tuple((entry, place.box if place else None) for entry, place in actions if entry.subject):
                found.append((picture, own))
    return found


def read_cholect50(source: Source, data: object) -> list[Labels]:
    file, known = _File.model_validate(data), data_set("cholect50")
    fps, entries = source.rate(file.fps, known.fps), _namer(file)
    seen: dict[tuple[Track, Entry], dict[int, list[float]]] = defaultdict(dict)
    for frame, rows in sorted(file.annotations.items()):
        with source.at(f"frame {frame}"):
            frame_time(frame + 1, fps)
            for row in rows:
                triplet, phase = entries(row)
                seen[Track.ACTIONS, triplet].setdefault(frame, row[_BOX])
                seen[Track.PHASES, phase][frame] = []

    labels = known.labels([])
    with source.at("its frames"):
        labels.covers = {(Track.ACTIONS, None): stretches(file.annotations, fps)}
    for (track, entry), boxes in seen.items():
        frames = list(boxes)
        for times in stretches(frames, fps) if entry.text else []:
            first = frames[bisect_left(frames, times[0], key=lambda frame: frame_time(frame, fps))]
            labels.marks.append(Mark(*times, entry, track, location=_location(boxes[first])))
    return [labels]


def _location(box: list[float]) -> Location | None:
    if not box or min(box) < 0 or max(box) > 1:
        return None
    left, top, width, height = box
    return Location((left, top, min(1, left + width), min(1, top + height)))
