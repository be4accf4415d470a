"""What a reader makes of another tool's labels, before they are fitted to a case."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from fractions import Fraction
from functools import lru_cache
from itertools import pairwise
from pathlib import Path, PureWindowsPath
from statistics import median_low
from typing import NamedTuple

from scrubline.domain.case import MAX_DURATION_US
from scrubline.domain.corrections import INSTANT_US
from scrubline.domain.errors import FormatError
from scrubline.domain.intervals import SECOND, Range, merge, to_us
from scrubline.domain.spans import Entry, Location, Origin, Track, fold
from scrubline.formats.limits import check_spans

_HUMP = re.compile(r"(?<=[a-z])(?=[A-Z])")
_TRACK_WORDS = {
    **{track.removesuffix("s"): track for track in Track},
    **dict.fromkeys(("triplet", "instrument", "tool"), Track.ACTIONS),
    **dict.fromkeys(("transcription", "speech", "utterance", "subtitle", "text"), Track.TRANSCRIPT),
    "comment": Track.NOTES,
    "stage": Track.PHASES,
}


class NeedsFrameRate(FormatError):
    """A file counts in frames, and nothing says how many there are to a second."""


class Mark(NamedTuple):
    """A span as a file states it. One without a `track` is placed together with the others of its `group`."""

    start_us: int
    end_us: int
    entry: Entry
    track: Track | None = None
    group: str = ""
    origin: Origin | None = None
    confidence: float | None = None
    location: Location | None = None


@dataclass
class Labels:
    """All that a file says of one operation."""

    marks: list[Mark]
    name: str = ""
    """Empty if the file gives none."""
    procedure: str = ""
    source: str = ""
    date: str = ""
    surgeon: str = ""
    duration_us: int = 0
    video: str = ""
    """Where the tool had the video."""
    covers: Mapping[tuple[Track, Entry | None], Sequence[Range]] = field(default_factory=dict)
    """Where the lack of a mark is a statement too: about a whole track, or about one entry on it."""
    usual_track: Track | None = None
    """For marks without a track whose labels no procedure pack knows."""
    family: Path | None = None
    """The folder within which files that give the same name are about the same operation."""
    warnings: list[str] = field(default_factory=list)


@dataclass
class Source:
    """A file being read, and what reading it has shown."""

    path: Path
    given_fps: float | None = None
    fps: float | None = None
    """The frame rate that was used."""
    takes_fps: bool = False
    """Whether the file leaves the frame rate open to be given."""
    warnings: list[str] = field(default_factory=list)

    def rate(self, stated: float | None = None, usual: float | None = None, hint: str = "") -> float:
        """The file's own frame rate, else the one that was given, else its data set's."""
        self.takes_fps |= not stated
        self.fps = stated or self.given_fps or usual
        if not self.fps:
            raise NeedsFrameRate(f"{self.path.name} counts in frames, and does not say how many make a second{hint}")
        if self.given_fps and (known := stated or usual) and abs(known - self.given_fps) > 0.001:
            self.warn(
                f"it was read at {self.fps:g} frames a second; its {'own' if stated else 'usual'} rate is {known:g}"
            )
        return self.fps

    def check_count(self, spans: int) -> None:
        check_spans(self.path.name, spans)

    def warn(self, warning: str) -> None:
        if warning not in self.warnings:
            self.warnings.append(warning)

    @contextmanager
    def at(self, place: str) -> Iterator[None]:
        """A `ValueError` inside is a fault at that place in the file."""
        try:
            yield
        except (ValueError, OverflowError) as error:
            raise FormatError(f"{self.path.name}, {place}: {error}") from None


def parse_rate(text: object) -> float:
    """From `25`, `29,97` or `30000/1001`."""
    written = str(text).strip().replace(",", ".")
    rate = float(Fraction(written)) if re.fullmatch(r"\d{0,9}\.?\d{1,20}|\d{1,9}/[1-9]\d{0,8}", written) else 0
    if not 0.001 <= rate <= 1000:
        raise ValueError(f"{str(text)!r} is not a frame rate; write one such as 25, 29.97 or 1/3")
    return rate


def frame_time(frame: float, fps: float) -> int:
    if not 0 <= frame <= MAX_DURATION_US / SECOND * fps:
        raise ValueError(f"frame {frame} is not within {MAX_DURATION_US // SECOND // 3600} hours at {fps:g} a second")
    return to_us(frame / fps)


def ordered(start_us: int, end_us: int) -> Range:
    if end_us < start_us:
        raise ValueError(f"it ends at {end_us / SECOND:g} s, before it starts at {start_us / SECOND:g} s")
    if start_us < 0 or end_us > MAX_DURATION_US:
        raise ValueError(f"it is not between 0 and {MAX_DURATION_US // SECOND // 3600} hours")
    return start_us, end_us if end_us > start_us else start_us + INSTANT_US


def usual_step(frames: Iterable[int]) -> int:
    """How many frames a row stands for, in a table that lists every so many."""
    return median_low([after - before for before, after in pairwise(sorted(frames))] or [1])


def stretches(frames: Iterable[int], fps: float, step: int = 1) -> list[Range]:
    """The times of frames that follow one another. Nothing is assumed about a frame that is not listed."""
    joined = merge((frame, frame + step) for frame in frames)
    return [(frame_time(first, fps), frame_time(last, fps)) for first, last in joined]


@lru_cache(4096)
def plain_words(name: str) -> str:
    """`closeTo` and `close_to` as `close to`."""
    return fold(_HUMP.sub(" ", unicodedata.normalize("NFKC", name)))


def words_in(name: str) -> list[str]:
    return re.findall(r"[^\W_]+", plain_words(name))


@lru_cache(4096)
def letters(name: str) -> str:
    """The same for names that are plainly the same. A sign such as + or ? may be what tells two labels apart."""
    return "".join(word for word in re.split(r"[\s\-\u2013&.,]+", plain_words(name)) if word != "and")


@lru_cache(4096)
def track_named(name: str) -> Track | None:
    """The track that a tier, sheet or column is plainly for."""
    named = {_TRACK_WORDS.get(word.removesuffix("s")) for word in words_in(name)} - {None}
    return named.pop() if len(named) == 1 else None


def stem_of(video: str) -> str:
    return PureWindowsPath(video).stem


def in_milliseconds(times: Range) -> Range:
    start_ms = (times[0] + 500) // 1000
    return start_ms, max(start_ms + 1, (times[1] + 500) // 1000)


def joined_triplet(entry: Entry) -> str:
    """`subject/action/object`, with a backslash before a slash or backslash of their own."""
    return "/".join(re.sub(r"[\\/]", r"\\\g<0>", part) for part in entry[1:])


@lru_cache(4096)
def split_triplet(text: str) -> Entry:
    """From what `joined_triplet` gives. Any other text is a subject alone."""
    found = re.fullmatch("/".join([r"((?:[^\\/]|\\.)*)"] * 3), text, re.DOTALL)
    parts = [re.sub(r"\\(.)", r"\1", part).strip() for part in found.groups()] if found else []
    return Entry("", *parts) if parts and parts[0] else Entry(subject=text)
