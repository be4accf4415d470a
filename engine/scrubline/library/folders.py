"""Finding the video files in folders."""

from __future__ import annotations

import os
import re
import threading
import time
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from scrubline.domain.errors import MediaError, stop_if
from scrubline.jobs.progress import Progress, Report
from scrubline.media.container import dicom_contents
from scrubline.media.dicom import NotVideo
from scrubline.media.probe import VIDEO_SUFFIXES

# Deleted recordings and previews lie in these. Names that start with a dot are passed over too.
_SYSTEM_FOLDERS = frozenset({"$recycle.bin", "recycler", "system volume information", "@eadir", "__macosx"})
_REPORT_SECONDS = 0.25
_DICOM_SUFFIX = re.compile(r"(\.dcm|\.dicom|\.dic|\.ima|\.\d+)?")


def counting_order(name: str | Path) -> str:
    return re.sub(r"\d+", lambda digits: digits[0].zfill(20), str(name).casefold())


def walk(path: Path, depth: int | None = None) -> Iterator[Path]:
    """`path`, then what lies up to `depth` folders below it. Linked and unreadable folders are not entered."""
    yield path
    try:
        with os.scandir(path) as entries:
            inside = [(entry.name, entry.is_dir(follow_symlinks=False)) for entry in entries]
    except OSError:
        return
    for name, is_folder in sorted(inside, key=lambda entry: (entry[1], counting_order(entry[0]))):
        if name.startswith(".") or name.casefold() in _SYSTEM_FOLDERS:
            continue
        if not is_folder:
            yield path / name
        elif depth != 0:
            yield from walk(path / name, None if depth is None else depth - 1)


def watched(files: Iterable[Path], report: Report, cancel: threading.Event | None) -> Iterator[Path]:
    """Reports on a long walk, and lets it be cancelled."""
    reported = time.monotonic()
    for count, file in enumerate(files):
        stop_if(cancel)
        if time.monotonic() - reported >= _REPORT_SECONDS:
            reported = time.monotonic()
            report(Progress(f"Looked at {count:,} files"))
        yield file


def seems_video(path: Path) -> bool:
    """True of a damaged video too, so that it is reported rather than passed over."""
    suffix = path.suffix.lower()
    if suffix in VIDEO_SUFFIXES:
        return not path.is_dir()
    try:
        return bool(_DICOM_SUFFIX.fullmatch(suffix) and path.is_file() and dicom_contents(path))
    except NotVideo:
        return False
    except MediaError:
        return True


def video_files(paths: Sequence[Path]) -> list[Path]:
    """A folder stands for the videos directly in it, with numbers in their names in counting order."""
    files = []
    for path in paths:
        inside = list(filter(seems_video, walk(path, 0))) if path.is_dir() else [path]
        if not inside:
            nested = any(map(seems_video, walk(path, 3)))
            raise MediaError(f"the folder {path} holds no video" + "; --group looks in its folders too" * nested)
        files += inside
    return files
