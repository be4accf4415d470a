"""Telling label files apart by what is in them, and reading them (docs/formats.md)."""

from __future__ import annotations

import hashlib
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple
from xml.etree.ElementTree import ParseError

from defusedxml import DefusedXmlException, ElementTree
from pydantic import ValidationError

from scrubline.domain.errors import FormatError
from scrubline.domain.spans import Track
from scrubline.formats import (
    boris,
    cataract101,
    cholec80,
    cholect50,
    cvat,
    elan,
    label_studio,
    mm_or,
    multibypass,
    span_table,
    subtitles,
)
from scrubline.formats.fields import decoded, describe_invalid, parse_json, read_bytes
from scrubline.formats.labels import Labels, Source, track_named
from scrubline.formats.limits import check_lines, check_tags, check_text
from scrubline.formats.sheets import read_delimited, read_workbook


class Format(NamedTuple):
    title: str
    fits: Callable[[Any], bool]
    read: Callable[[Source, Any], list[Labels]] | None = None


def _is_case_file(data: object) -> bool:
    return isinstance(data, dict) and any(key.strip().lower() in ("case", *Track) for key in data)


CASE_FILE = Format("Scrubline case file", _is_case_file)
COMPANION = Format("Cataract-101 table of videos or phases", cataract101.is_companion)
_JSON = (
    Format("BORIS project", boris.is_project, boris.read_project),
    Format("CholecT50", cholect50.is_cholect50, cholect50.read_cholect50),
    Format("MultiBypass140", multibypass.is_multibypass, multibypass.read_multibypass),
    Format("MM-OR scene graphs", mm_or.is_mm_or, mm_or.read_mm_or),
    Format("Label Studio", label_studio.is_label_studio, label_studio.read_label_studio),
    CASE_FILE,
)
_XML = (Format("ELAN", elan.is_elan, elan.read_elan), Format("CVAT for video", cvat.is_cvat, cvat.read_cvat))
_TEXT = (
    Format("WebVTT subtitles", subtitles.is_webvtt, subtitles.read_webvtt),
    Format("SubRip subtitles", subtitles.is_subrip, subtitles.read_subrip),
    Format("Subtitles", subtitles.is_braced, subtitles.read_braced),
)
_TABLES = (
    Format("BORIS export", boris.is_export, boris.read_export),
    Format("Cataract-101", cataract101.is_phase_starts, cataract101.read_phase_starts),
    Format("Cholec80-style table of frames", cholec80.is_frame_table, cholec80.read_frame_table),
    Format("Table", span_table.is_span_table, span_table.read_span_table),
    COMPANION,
)


class Opened(NamedTuple):
    """A file whose format is known. Only a workbook has more than one piece."""

    digest: str
    pieces: Sequence[tuple[Format, Any]]
    passed_over: Sequence[str] = ()
    """The titles of sheets that hold no labels."""

    @property
    def format(self) -> Format:
        return self.pieces[0][0]


def open_labels(path: Path) -> Opened:
    data, name = read_bytes(path), path.name
    formats, contents = _parsed(data, name)
    fitting = [(next((one for one in formats if one.fits(content)), None), content) for content in contents]
    if pieces := [(kind, content) for kind, content in fitting if kind]:
        passed_over = [sheet.title for kind, sheet in fitting if not kind and sheet.rows]
        return Opened(hashlib.sha256(data).hexdigest(), pieces, passed_over)
    if formats is _TABLES:
        raise FormatError(f"{name} is in no format that Scrubline imports; a table needs columns start, end and label")
    raise FormatError(f"{name} is not a case file, nor in another format that Scrubline imports")


def read_labels(opened: Opened, source: Source) -> list[Labels]:
    """A sheet is a case of its own, unless it is named after a track or names its cases."""
    cases: list[Labels] = []
    for kind, content in opened.pieces:
        try:
            read = kind.read(source, content) if kind.read else []
        except ValidationError as error:
            raise describe_invalid(error, source.path.name) from None
        for labels in read:
            if len(opened.pieces) > 1 and not labels.name and not track_named(content.title):
                labels.name = content.title
            if len(opened.pieces) > 1 and (same := [one for one in cases if one.name == labels.name]):
                same[0].marks += labels.marks
            else:
                cases.append(labels)
    source.check_count(sum(len(labels.marks) for labels in cases))
    for labels in cases:
        check_text(source.path.name, max((part for mark in labels.marks for part in mark.entry), key=len, default=""))
    filled = [labels for labels in cases if labels.marks or any(labels.covers.values())]
    if not filled:
        raise FormatError("; ".join([f"{source.path.name} holds no labels", *source.warnings]))
    if empty := [*opened.passed_over, *(one.name for one in cases if not one.marks and not one.covers)]:
        source.warn(f"left out, since they hold no labels: {', '.join(empty[:10])}{', …' * (len(empty) > 10)}")
    return _named_apart(filled)


def _named_apart(cases: list[Labels]) -> list[Labels]:
    """A name is how the next import of the file finds each case again."""
    seen: dict[str, int] = {}
    for at, labels in enumerate(cases):
        if (number := seen.setdefault(labels.name, 0) + 1) > 1:
            cases[at] = replace(labels, name=f"{labels.name} ({number})")
        seen[labels.name] = number
    return cases


def _parsed(data: bytes, name: str) -> tuple[Sequence[Format], Sequence[Any]]:
    """The formats that the file could be in, and what they read."""
    if data.startswith(b"PK\x03\x04"):
        return _TABLES, read_workbook(data, name)
    if data.startswith(b"\xd0\xcf\x11\xe0"):
        raise FormatError(f"{name} is an old or password-protected Office file; save it as XLSX or CSV")
    if b"\0\0\0" in data[:4096]:
        return (), ()
    text = decoded(data, name)
    start = text.lstrip()[:1]
    if not start:
        raise FormatError(f"{name} is empty")
    if start == "<":
        check_tags(name, text)
        try:
            return _XML, [ElementTree.fromstring(text.lstrip())]
        except DefusedXmlException:
            raise FormatError(f"{name} declares XML entities, which Scrubline does not read") from None
        except ParseError as error:
            raise FormatError(f"{name} is not valid XML: {error}") from None
    if any(kind.fits(text) for kind in _TEXT):
        check_lines(name, text)
        return _TEXT, [text]
    if start == "{" or name.lower().endswith(".json") or (start == "[" and text.rstrip().endswith("]")):
        return _JSON, [parse_json(text, name)]
    return _TABLES, [read_delimited(text, name)]
