"""Subtitles as WebVTT and SubRip."""

from __future__ import annotations

import html
import re
from collections.abc import Sequence
from datetime import timedelta
from typing import NamedTuple

from scrubline.domain.errors import FormatError
from scrubline.domain.intervals import hull
from scrubline.domain.spans import Entry, Track
from scrubline.formats.fields import parse_time
from scrubline.formats.labels import Labels, Mark, Source, in_milliseconds, ordered
from scrubline.formats.limits import check_text

_JOINER = "\u2060"
"""Invisible. SubRip has no escapes, so this breaks up whatever a player would take for a tag or a time."""
_SUBRIP_MARKUP = re.compile(r"<(?=[^\s\d=])|\{(?=\\|\w:)|--(?=>)|\\(?=[Nnh])")
_SUBRIP_TAGS = re.compile(r"</?(?:[biu]|font)(?: [^<>]*)?>|\{\\[^{}]*\}", re.IGNORECASE)
_TIMING = re.compile(r"^[ \t]*[\d:.,]+ *-+ ?>", re.MULTILINE)
_BRACED = re.compile(r"\{\s*\n\s*([\d.]+),([\d.]+) *\n")


class Cue(NamedTuple):
    start_us: int
    end_us: int
    text: str


def webvtt(cues: Sequence[Cue]) -> bytes:
    blocks = [f"{_times(cue, '.')}\n{html.escape(text, quote=False)}\n" for cue in cues if (text := _lines(cue))]
    return "\n".join(["WEBVTT\n", *blocks]).encode()


def subrip(cues: Sequence[Cue]) -> bytes:
    shown = [(cue, _SUBRIP_MARKUP.sub(rf"\g<0>{_JOINER}", text)) for cue in cues if (text := _lines(cue))]
    return "".join(f"{n}\n{_times(cue, ',')}\n{text}\n\n" for n, (cue, text) in enumerate(shown, 1)).encode()


def _lines(cue: Cue) -> str:
    """A blank line would end the cue."""
    return "\n".join(filter(None, map(str.strip, cue.text.replace("\0", "").splitlines())))


def _times(cue: Cue, point: str) -> str:
    return " --> ".join(_clock(ms, point) for ms in in_milliseconds((cue.start_us, cue.end_us)))


def _clock(ms: int, point: str) -> str:
    return f"{ms // 3_600_000:02}:{ms // 60_000 % 60:02}:{ms // 1000 % 60:02}{point}{ms % 1000:03}"


def is_webvtt(text: str) -> bool:
    return text.lstrip().startswith("WEBVTT")


def read_webvtt(source: Source, text: str) -> list[Labels]:
    import webvtt as library

    check_text(source.path.name, max(text.split("\n"), key=len))
    try:
        captions = library.from_string(text.lstrip()).captions
    except (library.errors.MalformedFileError, library.errors.MalformedCaptionError) as error:
        raise FormatError(f"{source.path.name} is not valid WebVTT: {error}") from None
    # The library passes over a cue whose times it cannot read.
    read = {caption.start for caption in captions}
    for number, line in enumerate(text.split("\n"), 1):
        if "-->" in line or _TIMING.match(line):
            with source.at(f"line {number}"):
                start, arrow, end = line.partition("-->")
                if not arrow or "," in start + (end := (end.split() or [""])[0]):
                    raise ValueError("a cue's times should read like 00:01:02.500 --> 00:01:04.000")
                ordered(parse_time(start), parse_time(end))
                if _clock(parse_time(start) // 1000, ".") not in read:
                    raise ValueError("this cue cannot be read; check its times, and the blank line before it")
    return _transcript([Cue(parse_time(one.start), parse_time(one.end), html.unescape(one.text)) for one in captions])


def is_subrip(text: str) -> bool:
    return bool(_TIMING.search(text[:1000]))


def read_subrip(source: Source, text: str) -> list[Labels]:
    import srt

    check_text(source.path.name, max(text.split("\n"), key=len))
    # The library would take a cue whose times it cannot read for more text of the cue before.
    for number, line in enumerate(text.split("\n"), 1):
        if _TIMING.match(line) or re.search(r"--> *\d+:\d", line):
            with source.at(f"line {number}"):
                if not (found := re.match(rf"\s*({srt.RGX_TIMESTAMP}) *-[ -] *> *({srt.RGX_TIMESTAMP})(\s|$)", line)):
                    raise ValueError("a cue's times should read like 00:01:02,500 --> 00:01:04,000")
                ordered(*(_in_us(srt.srt_timestamp_to_timedelta(found[at])) for at in (1, 2)))
    try:
        cues = list(srt.parse("\n".join(map(str.strip, text.split("\n")))))
    except (ValueError, OverflowError):
        raise FormatError(f"{source.path.name} has a cue whose number or time is too large") from None
    except srt.SRTParseError as error:
        raise FormatError(f"{source.path.name} has text outside any cue: {error.unmatched_content[:40]!r}") from None
    return _transcript([Cue(_in_us(one.start), _in_us(one.end), _SUBRIP_TAGS.sub("", one.content)) for one in cues])


def is_braced(text: str) -> bool:
    """Some downloaders save cues as `{`, `start,end`, the text and `}` under SubRip's suffix."""
    return bool(_BRACED.match(text.lstrip()))


def read_braced(source: Source, text: str) -> list[Labels]:
    cues, line = [], 1
    for block in re.split(r"(?m)^(?=[ \t]*\{[ \t]*$)", text):
        with source.at(f"line {line + 1}"):
            if found := _BRACED.match(body := block.strip()):
                said = body[found.end() :].removesuffix(",").removesuffix("}")
                cues.append(Cue(*ordered(parse_time(found[1]), parse_time(found[2])), said))
            elif body:
                raise ValueError("a cue's times should read like 62.5,64.0")
        line += block.count("\n")
    return _transcript(cues)


def _in_us(time: timedelta) -> int:
    return time // timedelta(microseconds=1)


def _transcript(cues: Sequence[Cue]) -> list[Labels]:
    """The pauses between its cues are part of what it says."""
    said = [(ordered(*cue[:2]), text) for cue in cues if (text := _lines(cue).replace(_JOINER, ""))]
    covers = [hull(times for times, _ in said)] if said else []
    marks = [Mark(*times, Entry(text), Track.TRANSCRIPT) for times, text in said]
    return [Labels(marks, covers={(Track.TRANSCRIPT, None): covers})]


READERS = ((is_webvtt, read_webvtt), (is_subrip, read_subrip), (is_braced, read_braced))
