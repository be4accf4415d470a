"""What a recorder says about a file through its name and its folder."""

from __future__ import annotations

import re
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path

from scrubline.media.probe import VIDEO_SUFFIXES

_START, _END, _GAP = r"(?<![a-z])", r"(?![a-z0-9])", r"[ _.#-]?"
_INPUT = rf"{_START}(?:ch|chan|channel|cam|camera|input|src|source|view)(?:{_GAP}\d{{1,2}}(?!\d)|{_GAP}[a-d]{_END})"
_SIDE = rf"{_START}(?:left|right)(?![a-z])"
_LETTER = rf"{_START}[a-dlr]{_END}"
_STAMP = re.compile(r"(?<!\d)((?:19|20)\d\d)\D?(\d\d)\D?(\d\d)\D{0,4}(\d\d)\D?(\d\d)\D?(\d\d)(?!\d)")
_DATE = r"(?:19|20)\d\d[-_.]\d\d[-_.]\d\d|\d\d[-_.]\d\d[-_.](?:19|20)?\d\d"
_COUNTER = re.compile(r"(?<!\d)\d{1,5}(?=\D*$)")
_PART = re.compile(rf"{_START}(?:part|seg|segment|chapter|chunk|split|teil|parte|partie){_GAP}(\d{{1,4}})(?!\d)")
_SUBJECT = re.compile(rf"{_START}(?:p|pt|pat|patient|case|subject|fall|id|mrn|trial|room|or)[ _.#-]*$")
_MARKS = re.compile(r"[\W\d_]+")
_SAYS_NOTHING = re.compile(r"videos?|vid|movie|mov|mvi|clip|rec|record|recording|capture|file|img?|image|stream|.?")
_CARD_FOLDER = re.compile(r"(?:videos?|movies?|media|clips?|stream|dcim|dicom|private|avchd|bdmv|\d{3}media)")


@dataclass(frozen=True)
class FileName:
    home: Path
    """The folder, above any that only sorts one recording's files by channel or kind."""
    series: str
    """The name without its channel, time and counter."""
    channel: str
    is_input: bool
    """The channel is plainly a recorder's input, as in "ch2". "A" or "left" could also tell patients apart."""
    stamp: datetime | None
    number: int | None
    counts_parts: bool
    """The number plainly counts parts, as in "part2". That of "video02" could count operations."""
    title: str
    """What to call a case that starts with this file; empty if any recording could have this name."""


def read_name(path: Path) -> FileName:
    stem = path.stem if path.suffix.lower() in (*VIDEO_SUFFIXES, ".dcm", ".dicom") else path.name
    # Blanking what has been understood keeps every position valid in both `stem` and `rest`.
    rest = "".join(letter.lower()[0] for letter in stem)
    stamp = None
    if found := _STAMP.search(rest):
        with suppress(ValueError):
            stamp = datetime.strptime("".join(found.groups()), "%Y%m%d%H%M%S")
            rest = _blank(rest, found)
    channel = _channel(rest)
    is_input = bool(channel and channel.re.pattern == _INPUT)
    rest = _blank(rest, channel)
    part = _PART.search(rest)
    counter = part or _COUNTER.search(re.sub(_DATE, lambda date: "d" * len(date[0]), rest))
    if counter and not part and _SUBJECT.search(rest[: counter.start()]):
        counter = None
    rest = _blank(rest, counter)

    home, label = path.parent, stem[channel.start() : channel.end()] if channel else ""
    after_input = bool(counter and channel and is_input and channel.end() <= counter.start())
    while home.name:
        if not label and re.fullmatch(f"{_INPUT}|{_SIDE}", home.name.lower()):
            label, is_input = home.name, not re.fullmatch(_SIDE, home.name.lower())
            after_input = bool(counter and is_input and _says_nothing(rest))
        elif home.name.lower() != label.lower() and not _CARD_FOLDER.fullmatch(home.name.lower()):
            break
        home = home.parent

    kept = _blank(_blank(stem, channel), counter)
    title = re.sub(r"[ _.()-]*\0[\0 _.()-]*", " ", kept).strip()
    return FileName(
        home,
        re.sub(r"[\W_]+", " ", rest).strip(),
        label,
        is_input,
        stamp,
        int(part[1] if part else counter[0]) if counter else None,
        bool(part or (counter and (after_input or stamp) and len(counter[0]) <= 4)),
        "" if _says_nothing(rest) and not stamp and not re.search(r"\d", rest) else title,
    )


def _channel(name: str) -> re.Match[str] | None:
    for pattern in (_INPUT, _SIDE, _LETTER):
        for found in re.finditer(pattern, name):
            is_whole_name = pattern == _LETTER and len(name) == 1
            if pattern == _INPUT or not (is_whole_name or _SUBJECT.search(name[: found.start()])):
                return found
    return None


def _blank(text: str, found: re.Match[str] | None) -> str:
    return text[: found.start()] + "\0" * len(found[0]) + text[found.end() :] if found else text


def _says_nothing(name: str) -> bool:
    return all(_SAYS_NOTHING.fullmatch(word) for word in _MARKS.split(name))
