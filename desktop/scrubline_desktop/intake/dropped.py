"""Sorting out what was dropped on the window. It reads files, so it runs in the background."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from scrubline.domain.errors import FormatError
from scrubline.formats.analysed_case import ANALYSED
from scrubline.formats.fields import read_text
from scrubline.library.folders import seems_video, walk

LABEL_SUFFIXES = (".json", ".csv", ".tsv", ".txt", ".xlsx", ".eaf", ".boris", ".xml", ".srt", ".vtt")
_UNREAD_SHEETS = (".xls", ".ods")
_SIDECAR_DEPTH = 3


class Dropped(NamedTuple):
    case_files: list[Path]
    labels: list[Path]
    """Other tools' files, which are previewed first."""
    others: list[Path]
    """Videos, and folders that may hold some."""
    is_one_file: bool
    """Whether `others` is."""
    analysed: list[Path]


def sort_out(paths: Sequence[Path]) -> Dropped:
    """Recorders write text files of their own, so a folder gives its labels only if it has no video.

    Among videos or in a folder, a file in no known format is passed over. By itself, its import says what is wrong.
    """
    given, found, others = list[Path](), list[Path](), list[Path]()
    analysed = [file for path in paths for file in walk(path, 0) if file.suffix.lower() == ANALYSED.suffix]
    for path in paths:
        if path.suffix.lower() == ANALYSED.suffix:
            continue
        if not path.is_dir():
            is_named = path.suffix.lower() in (*LABEL_SUFFIXES, *_UNREAD_SHEETS)
            is_labels = is_named or (not seems_video(path) and _is_case_file(path) is not None)
            (given if is_labels else others).append(path)
            continue
        inside = [file for file in walk(path, 0) if file.suffix.lower() in LABEL_SUFFIXES and file.is_file()]
        has_analysed = any(file.parent == path for file in analysed)
        if (inside or has_analysed) and not any(map(seems_video, walk(path, _SIDECAR_DEPTH))):
            found += inside
        else:
            others.append(path)
    kinds = {path: _is_case_file(path) for path in (*given, *found)}
    if not others:
        told = given if given or any(kind is not None for kind in kinds.values()) else found
        kinds |= {path: path.suffix.lower() == ".json" for path in told if kinds[path] is None}
    case_files, labels = ([path for path, kind in kinds.items() if kind is wanted] for wanted in (True, False))
    return Dropped(case_files, labels, others, len(others) == 1 and not others[0].is_dir(), analysed)


def _is_case_file(path: Path) -> bool | None:
    """False for other labels, and None for what is neither. A case file with a fault in it is still one."""
    from scrubline.formats.label_files import CASE_FILE, open_labels  # Its dozen readers would slow the start.

    try:
        return open_labels(path).format is CASE_FILE
    except FormatError:
        try:
            return (path.suffix.lower() == ".json" and '"case"' in read_text(path).lower()) or None
        except FormatError:
            return None
