"""The subtitles that come with a video: in a file beside it, or else inside it."""

from __future__ import annotations

import os
import re
from collections import defaultdict
from contextlib import suppress
from pathlib import Path

from scrubline.domain.errors import FormatError, ScrublineError
from scrubline.domain.intervals import SECOND, clock
from scrubline.domain.speech import Said
from scrubline.formats import subtitles
from scrubline.formats.fields import read_text
from scrubline.formats.labels import Source
from scrubline.media.probe import VIDEO_SUFFIXES
from scrubline.media.subtitles import embedded_subtitles

_TAGGED = re.compile(r"(.+)\.([a-z]{2,3}(?:[-_][a-z0-9]{2,8}){0,2}|english)")
_ENGLISH = re.compile(r"en(g|glish)?([-_].*)?")
_OVERRUN_US = 5 * SECOND


class SubtitleFinder:
    """Lists each folder once, however many videos it is asked about."""

    def __init__(self) -> None:
        self._folders: dict[Path, dict[str, list[Path]]] = {}

    def read(self, video: Path, duration_us: int) -> tuple[list[Said], list[str]]:
        """The cues of the first source that can be read, cut to the video, and a warning for each that could not."""
        if video.parent not in self._folders:
            self._folders[video.parent] = _sidecars(video.parent)
        warnings = []
        for path in (*self._folders[video.parent].get(video.stem.casefold(), ()), video):
            try:
                cues = sorted(embedded_subtitles(video) if path is video else _read_file(path))
            except ScrublineError as error:
                warnings.append(f"subtitles were left out: {error}")
                continue
            if cues and cues[-1].start_us > duration_us + _OVERRUN_US:
                late, end = clock(cues[-1].start_us), clock(duration_us)
                warnings.append(f"the subtitles in {path.name} run to {late}, but the video ends at {end}")
            cut = (Said(max(0, cue.start_us), min(cue.end_us, duration_us), cue.text) for cue in cues)
            if kept := [cue for cue in cut if cue.start_us < cue.end_us]:
                return kept, warnings
        return [], warnings


def _sidecars(folder: Path) -> dict[str, list[Path]]:
    """By a video's stem: the file without a language tag, then English, which search knows best, then the rest."""
    names: list[str] = []
    with suppress(OSError):
        names = os.listdir(folder)  # noqa: PTH208  # A recorder's folder can hold too many files to make paths of.
    split = [(*name.casefold().rpartition(".")[::2], name) for name in names]
    videos = {stem for stem, suffix, _ in split if f".{suffix}" in VIDEO_SUFFIXES}
    ranked: dict[str, list[tuple[int, str]]] = defaultdict(list)
    for stem, suffix, name in split:
        if suffix in ("srt", "vtt"):
            ranked[stem].append((0, name))
            # "op.cam.srt" belongs to "op.cam.mp4" if there is one, and not to "op.mp4".
            if stem not in videos and (tagged := _TAGGED.fullmatch(stem)):
                ranked[tagged[1]].append((1 if _ENGLISH.fullmatch(tagged[2]) else 2, name))
    return {stem: [folder / name for _, name in sorted(files)] for stem, files in ranked.items()}


def _read_file(path: Path) -> list[Said]:
    text, source = read_text(path), Source(path)
    for fits, read in subtitles.READERS:
        if fits(text):
            with source.at("a cue"):
                (labels,) = read(source, text)
            source.check_count(len(labels.marks))
            return [Said(mark.start_us, mark.end_us, mark.entry.label) for mark in labels.marks]
    raise FormatError(f"{path.name} is {'not SubRip or WebVTT' if text.strip() else 'empty'}")
