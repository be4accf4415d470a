"""The video stream inside a DICOM file, read where it lies. Nothing that names a patient leaves this module."""

import hashlib
import io
import logging
import warnings
from bisect import bisect_right
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from datetime import datetime
from functools import lru_cache
from itertools import accumulate
from pathlib import Path
from statistics import fmean
from typing import TYPE_CHECKING, Any

from scrubline.domain.errors import MediaError

if TYPE_CHECKING:
    from pydicom import Dataset

_PREAMBLE_BYTES = 128
_ITEM_HEADER_BYTES = 8
_ENCAPSULATED_PIXELS = b"\xe0\x7f\x10\x00"
_UNDEFINED_LENGTH = b"\xff" * 4
_IDENTITY = ("StudyInstanceUID", "PatientID", "PatientName")
_TIMING = ("FrameTime", "FrameTimeVector", "CineRate", "RecommendedDisplayFrameRate")
_TAGS = (*_IDENTITY, *_TIMING, "NumberOfFrames", "AcquisitionDateTime", "ContentDate", "ContentTime")


class NotVideo(MediaError):
    """A sound DICOM file of another kind, such as a still or a report."""


@dataclass(frozen=True)
class Contents:
    fragments: tuple[tuple[int, int], ...]
    """The offset and length of each piece of the stream."""
    jpeg_rate: float | None
    """Frames a second, if the stream is a run of JPEG pictures, which carry no times."""
    study: str
    """Equal for files of one patient's study, and otherwise meaningless; empty if the file does not say."""
    made_at: datetime | None


def is_dicom(path: Path) -> bool:
    with path.open("rb") as file:
        return file.read(_PREAMBLE_BYTES + 4)[_PREAMBLE_BYTES:] == b"DICM"


def read_contents(path: Path) -> Contents:
    status = path.stat()
    return _contents(path, (status.st_ino, status.st_size, status.st_mtime_ns))


class Stream(io.RawIOBase):
    """The fragments as one file. PyAV does not close what it is given, so this closes when it is collected."""

    def __init__(self, path: Path, contents: Contents) -> None:
        self._offsets = [offset for offset, _ in contents.fragments]
        self._starts = list(accumulate((length for _, length in contents.fragments), initial=0))
        self._position = 0
        self._file = path.open("rb", buffering=0)

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        position = offset + (0, self._position, self._starts[-1])[whence]
        if position < 0:
            return -1  # FFmpeg takes this as a failed seek, where an exception would end the reading.
        self._position = position
        return position

    def read(self, size: int = -1) -> bytes:
        index = bisect_right(self._starts, self._position) - 1
        if index >= len(self._offsets):
            return b""
        left = self._starts[index + 1] - self._position
        self._file.seek(self._offsets[index] + self._position - self._starts[index])
        data = self._file.read(left if size < 0 else min(size, left))
        self._position += len(data)
        return data

    def close(self) -> None:
        with suppress(AttributeError):  # The file could not be opened.
            self._file.close()
        super().close()


@lru_cache(maxsize=32)
def _contents(path: Path, version: tuple[int, ...]) -> Contents:
    """`version` is the file's inode, size and time, so that a replaced file is read again."""
    # Importing pydicom takes a third of a second, which other formats should not pay.
    from pydicom import dcmread, encaps, uid

    with _discreetly(path), path.open("rb") as file:
        tags = dcmread(file, stop_before_pixels=True, specific_tags=list(_TAGS))
        syntax, header = tags.file_meta.TransferSyntaxUID, file.read(12)
        is_jpeg = syntax not in uid.MPEGTransferSyntaxes
        if is_jpeg and int(tags.get("NumberOfFrames") or 1) < 2:
            kind = "a single DICOM image" if header else "a DICOM file without pictures"
            raise NotVideo(f"{path.name} is {kind}, not a video.")
        if is_jpeg and syntax not in (uid.JPEGBaseline8Bit, uid.JPEGExtended12Bit):
            raise MediaError(
                f"{path.name} stores its frames as {syntax.name}. DICOM video must be MPEG-2, H.264, HEVC or JPEG."
            )
        if not header.startswith(_ENCAPSULATED_PIXELS) or not header.endswith(_UNDEFINED_LENGTH):
            raise ValueError("no fragments")
        encaps.parse_basic_offsets(file)
        fragments = []
        for item in encaps.parse_fragments(file)[1]:
            file.seek(item + 4)
            start = item + _ITEM_HEADER_BYTES
            fragments.append((start, min(int.from_bytes(file.read(4), "little"), version[1] - start)))
        identity = "\n".join(str(tags.get(name, "")) for name in _IDENTITY)
        study = hashlib.sha256(identity.encode(errors="replace")).hexdigest() if tags.get(_IDENTITY[0]) else ""
        return Contents(tuple(fragments), _rate(tags, path) if is_jpeg else None, study, _made_at(tags))


@contextmanager
def _discreetly(path: Path) -> Iterator[None]:
    """The log, warnings and exceptions of pydicom all quote the values that it finds fault with."""
    logging.getLogger("pydicom").disabled = True
    warnings.filterwarnings("ignore", module="pydicom")
    try:
        yield
    except MediaError:
        raise
    except Exception as error:
        if isinstance(error, OSError) and error.errno:
            raise
        raise MediaError(f"{path.name} is a damaged DICOM file.") from None


def _rate(tags: "Dataset", path: Path) -> float:
    steps: Any = tags.get("FrameTimeVector")
    frame_ms = tags.get("FrameTime") or (fmean(steps[1:]) if steps else 0)
    rate = 1000 / frame_ms if frame_ms else tags.get("CineRate") or tags.get("RecommendedDisplayFrameRate")
    if not rate or not 0 < rate <= 1000:
        raise NotVideo(f"{path.name} is a stack of DICOM images with no frame rate, not a video.")
    return float(rate)


def _made_at(tags: "Dataset") -> datetime | None:
    stamp = str(tags.get("AcquisitionDateTime") or f"{tags.get('ContentDate')}{tags.get('ContentTime')}")
    with suppress(ValueError):
        return datetime.strptime(stamp[:14], "%Y%m%d%H%M%S") if stamp[:14].isdecimal() and stamp[13:] else None
    return None
