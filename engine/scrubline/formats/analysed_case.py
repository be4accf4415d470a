"""An analysed case as one file: the case, all its layers, and its frame features (docs/workstation.md)."""

from __future__ import annotations

import math
import re
from collections.abc import Iterable, Iterator
from itertools import chain
from pathlib import Path
from typing import Annotated, NamedTuple

import numpy as np
from pydantic import BaseModel, Field

from scrubline.domain.case import MAX_DURATION_US, Case
from scrubline.domain.errors import FormatError
from scrubline.domain.spans import Layer, Span
from scrubline.formats.archive import Archive, Kind, Refused, open_archive, write_archive
from scrubline.formats.limits import LARGEST_FILE_BYTES, check_spans, check_text, check_values
from scrubline.models.frames import REGION_GRID, Features

FORMAT = 1
ANALYSED = Kind("a usable analysed case", ".scrubline-case", 50 * 10**9, 50_000, hashed=True)
MOST_LAYERS = 50_000
MOST_PARTS = 5000
_MANIFEST = "case.json"
_CHUNK = re.compile(r"([0-9a-f]{64})/([0-9a-z]+(?:-[0-9a-z]+){7})/([0-9]{6})\.([1-9][0-9]{0,3})")
"""The video's content, the cache's key, the first step and the width. A chunk is bare numbers, with no header."""
_LARGEST_CHUNK_BYTES = 20 * 10**6
_OUTLINE = re.compile(r"[0-9]{1,5}|-[0-9]{1,4}")


class Chunk(NamedTuple):
    """Some frames' features, and where in the cache they lie."""

    content_id: str
    key: str
    start: str
    features: Features


class _Version(BaseModel):
    format: int


class AnalysedCase(BaseModel, defer_build=True):
    format: int
    case: Case
    layers: Annotated[list[Layer], Field(max_length=MOST_LAYERS)]
    beside: list[str]
    """Where the videos lay as seen from the file's folder, which holds wherever one share is mounted."""


def write_analysed(out: Path, analysed: AnalysedCase, chunks: Iterable[Chunk]) -> None:
    text = analysed.model_dump_json(exclude_defaults=True).encode()
    if len(text) > LARGEST_FILE_BYTES:
        raise FormatError(f"the case's labels come to more than {LARGEST_FILE_BYTES // 10**6} MB, so it cannot travel")
    check_spans("the case", sum(len(layer.spans) for layer in analysed.layers))
    members = (
        (
            f"{content_id}/{key}/{start}.{own.pooled.shape[1]}",
            own.pooled.astype("<f2").tobytes() + own.regions.tobytes(),
        )
        for content_id, key, start, own in chunks
    )
    write_archive(out, ANALYSED, chain([(_MANIFEST, text)], members))


def read_analysed(path: Path) -> tuple[AnalysedCase, set[str]]:
    """With the keys of its features. The whole file is checked."""
    with open_archive(path, ANALYSED) as archive:
        text = archive.read(_MANIFEST, LARGEST_FILE_BYTES)
        check_values(path.name, text.decode(errors="replace"))
        if _Version.model_validate_json(text).format != FORMAT:
            raise Refused("a newer Scrubline wrote it; upgrade this one")
        analysed = AnalysedCase.model_validate_json(text)
        if not _is_sound(analysed.case):
            raise Refused("its case has an id, a length or a video that Scrubline did not write")
        check_spans(path.name, sum(len(layer.spans) for layer in analysed.layers))
        for layer in analysed.layers:
            check_text(path.name, max((field for span in layer.spans for field in span.entry), key=len, default=""))
            if not _are_times(layer.covered) or not all(_fits(span, layer) for span in layer.spans):
                raise Refused(f"its {layer.track} hold a time, a place or an origin that Scrubline did not write")
        return analysed, {chunk.key for chunk in _chunks(archive, analysed.case)}


def read_chunks(path: Path, case: Case) -> Iterator[Chunk]:
    with open_archive(path, ANALYSED) as archive:
        yield from _chunks(archive, case)


def _chunks(archive: Archive, case: Case) -> Iterator[Chunk]:
    contents = {part.content_id for part in case.parts}
    for name in sorted(archive.sizes.keys() - {_MANIFEST}):
        if not (found := _CHUNK.fullmatch(name)) or found[1] not in contents:
            raise Refused(f"{name!r} is not among the features of its videos")
        data, width = archive.read(name, _LARGEST_CHUNK_BYTES), int(found[4])
        frames, rest = divmod(len(data), width * (2 + REGION_GRID**2))
        pooled = np.frombuffer(data, "<f2", frames * width).reshape(frames, width)
        if rest or not frames or not np.isfinite(pooled).all():
            raise Refused("its frame features are damaged")
        regions = np.frombuffer(data, np.int8, offset=pooled.nbytes).reshape(frames, -1, width)
        yield Chunk(found[1], found[2], found[3], Features(pooled, regions))


def _is_sound(case: Case) -> bool:
    return (
        bool(re.fullmatch(r"[0-9a-f]{12}", case.id))
        and len(case.all_parts) <= MOST_PARTS
        and 0 <= case.video_us <= case.duration_us <= MAX_DURATION_US
        and all(view.parts and abs(view.offset_us) <= MAX_DURATION_US for view in case.views)
        and all(
            re.fullmatch(r"[0-9a-f]{64}", part.content_id)
            and 0 < part.duration_us <= MAX_DURATION_US
            and "\0" not in str(part.path)
            for part in case.all_parts
        )
    )


def _are_times(ranges: Iterable[tuple[int, int]]) -> bool:
    # A subtitle may run on past the end of the longest case.
    return all(0 <= start <= end <= 2 * MAX_DURATION_US for start, end in ranges)


def _fits(span: Span, layer: Layer) -> bool:
    places = filter(None, (span.subject_location, span.object_location, *(one.location for one in span.sightings)))
    numbers = [span.confidence or 0, *(number for place in places for number in (*place.box, place.depth or 0))]
    numbers += [number for stroke in span.drawing for point in stroke.points for number in point]
    polygons = [piece.split() for one in span.sightings for piece in one.outline.split(";")]
    return (
        (span.track, span.origin) == (layer.track, layer.origin)
        and _are_times([span.range, *((one.start_us, one.end_us) for one in span.sightings)])
        and all(map(math.isfinite, numbers))
        and all(stroke.points for stroke in span.drawing)
        and all(len(polygon) % 2 == 0 and all(map(_OUTLINE.fullmatch, polygon)) for polygon in polygons)
    )
