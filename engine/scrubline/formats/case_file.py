"""The case file (docs/formats.md)."""

from __future__ import annotations

import hashlib
import json
import os
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

from scrubline.domain.captions import COMPOSED
from scrubline.domain.case import Case, Part
from scrubline.domain.errors import FormatError
from scrubline.domain.intervals import Range, merge, to_seconds
from scrubline.domain.spans import TEXT_TRACKS, Layer, Origin, OriginKind, Sighting, Span, Track, entry_name, spans_of
from scrubline.formats.case_file_fields import StatedFile, StatedRange, StatedSpan
from scrubline.formats.fields import parse_record, read_text, write_text
from scrubline.formats.limits import check_spans

FORMAT = 1


class LinkedView(NamedTuple):
    name: str
    videos: tuple[Path, ...]
    offset_us: int


@dataclass(frozen=True)
class CaseFile:
    """`case.id` is empty if the file has none. A layer with nothing `covered` covers the whole case."""

    case: Case
    videos: tuple[Path, ...]
    layers: tuple[Layer, ...]
    views: tuple[LinkedView, ...] = ()


def read_case_file(path: Path) -> CaseFile:
    text = read_text(path)
    file = parse_record(StatedFile, text, path.name)
    if file.format > FORMAT:
        raise FormatError(f"{path.name} was written by a newer Scrubline (format {file.format})")
    check_spans(path.name, sum(len(getattr(file, track) or ()) for track in Track))
    # A file is the same source as before if it has the same place and names the same case, or the same content.
    keys = (import_key(path.resolve(), file.case), import_key(text))
    for track in TEXT_TRACKS:
        if (rows := getattr(file, track)) and not any(row.label or row.strokes for row in rows):
            raise FormatError(f"{path.name}, {track}: no row has a text")
    layers = tuple(layer for track in Track for layer in _layers(file, track, keys[0]))
    duration_us = max([file.duration, *(span.end_us for layer in layers for span in layer.spans)])
    case = Case(
        file.id,
        file.case,
        duration_us,
        file.procedure,
        source=file.source,
        date=file.date,
        surgeon=file.surgeon,
        tags=tuple(file.tags),
        import_keys=keys,
    )
    views = tuple(
        LinkedView(view.name or f"View {number}", _beside(path, view.video), view.offset)
        for number, view in enumerate(file.views, 2)
    )
    return CaseFile(case, _beside(path, file.video), layers, views)


def import_key(*parts: object) -> str:
    """What a library keeps to know a file again, without keeping its name."""
    return hashlib.sha256(os.fsencode("\n".join(map(str, parts)))).hexdigest()[:24]


def _beside(path: Path, names: Sequence[str]) -> tuple[Path, ...]:
    return tuple(path.parent / name.replace("\\", "/") for name in names)


def _layers(file: StatedFile, track: Track, source: str) -> list[Layer]:
    records: list[StatedSpan] | None = getattr(file, track)
    stated = file.covered.get(track)
    imported = Origin(OriginKind.IMPORT, file.source)

    def origin_of(record: StatedRange) -> Origin:
        return record.origin.origin if record.origin else imported

    spans: dict[tuple[Origin, str], list[Span]] = {(imported, ""): []} if records == [] and stated is None else {}
    covered: dict[tuple[Origin, str], list[Range]] = {}
    for piece in stated or []:
        covered.setdefault((origin_of(piece), piece.only), []).append((piece.start, piece.end))
        spans.setdefault((origin_of(piece), piece.only), [])
    for record in records or []:
        span = record.span(track, origin_of(record))
        if any(span.entry) or span.drawing:
            key = span.origin, entry_name(span.entry)
            spans.setdefault(key if key in covered else (span.origin, ""), []).append(span)

    # Where origins share a track and no coverage is stated, none may claim the whole, or it would hide the others.
    whole = stated is None and len(spans) == 1
    return [
        Layer(
            track,
            origin,
            () if whole else tuple(merge(covered.get((origin, only), []) + [span.range for span in own])),
            tuple(own),
            source,
            only,
        )
        for (origin, only), own in spans.items()
        if origin != COMPOSED  # Composed again from the twin, so they never go stale.
    ]


def write_case_file(path: Path, case: Case, layers: Sequence[Layer]) -> None:
    head: dict[str, Any] = {
        "format": FORMAT,
        "id": case.id,
        "case": case.name,
        "procedure": case.procedure,
        "duration": to_seconds(case.duration_us),
        "source": case.source,
        "date": case.date,
        "surgeon": case.surgeon,
        "tags": case.tags,
    }
    if case.parts:  # A case whose videos are withheld gives away no view's path either.
        head["video"] = _video_field(case.parts, path)
        head["views"] = [
            {"name": view.name, "video": _video_field(view.parts, path), "offset": to_seconds(view.offset_us)}
            for view in case.views
        ]
    covered: dict[str, list[dict[str, Any]]] = {}
    for layer in layers:
        only = {"only": layer.only} if layer.only else {}
        covered.setdefault(layer.track, []).extend(_range_fields(piece, layer.origin, only) for piece in layer.covered)

    lines = [f" {_json(key)}: {_json(value)}" for key, value in (head | {"covered": covered}).items() if value]
    for track in Track:
        if track in covered:
            rows = ",".join(f"\n  {_json(_span_fields(span))}" for span in spans_of(layers, track))
            lines.append(f" {_json(track)}: [{rows}\n ]")
    write_text(path, "{\n" + ",\n".join(lines) + "\n}\n")


def _video_field(parts: Sequence[Part], path: Path) -> str | list[str]:
    videos = [_relative(part.path, path.resolve().parent) for part in parts]
    return videos[0] if len(videos) == 1 else videos


def _span_fields(span: Span) -> dict[str, Any]:
    entry = span.entry
    says: dict[str, Any] = {"text" if span.track in TEXT_TRACKS else "label": entry.label}
    if span.track == Track.ACTIONS:
        says = {"subject": entry.subject, "action": entry.action or None, "object": entry.object or None}
    extras = {
        "confidence": span.confidence,
        "subject_location": span.subject_location and vars(span.subject_location),
        "object_location": span.object_location and vars(span.object_location),
        "drawing": [vars(stroke) for stroke in span.drawing] or None,
        "subject_attribute": span.subject_attribute or None,
        "object_attribute": span.object_attribute or None,
        "sightings": [_sighting_fields(one) for one in span.sightings] or None,
    }
    return _range_fields(span.range, span.origin, says) | {k: v for k, v in extras.items() if v is not None}


def _sighting_fields(one: Sighting) -> dict[str, Any]:
    times = {"start": to_seconds(one.start_us), "end": to_seconds(one.end_us)}
    return times | {"name": one.name, **vars(one.location), "outline": one.outline}


def _range_fields(times: Range, origin: Origin, says: dict[str, Any] | None = None) -> dict[str, Any]:
    stated = {key: value for key, value in vars(origin).items() if value}
    return {"start": to_seconds(times[0]), "end": to_seconds(times[1]), **(says or {}), "origin": stated}


def _relative(video: Path, folder: Path) -> str:
    same_drive = video.drive == folder.drive
    return (Path(os.path.relpath(video, folder)) if same_drive else video).as_posix()


def _json(value: object) -> str:
    return json.dumps(value, ensure_ascii=False)
