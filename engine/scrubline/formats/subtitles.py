"""Captions as WebVTT and SubRip."""

from __future__ import annotations

import html
import re
from collections.abc import Sequence
from typing import NamedTuple

_JOINER = "\u2060"
"""Invisible. SubRip has no escapes, so this breaks up whatever a player would take for a tag or a time."""
_SUBRIP_MARKUP = re.compile(r"<(?=[^\s\d=])|\{(?=\\|\w:)|--(?=>)|\\(?=[Nnh])")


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
    start_ms = (cue.start_us + 500) // 1000
    end_ms = max(start_ms + 1, (cue.end_us + 500) // 1000)
    return " --> ".join(
        f"{ms // 3_600_000:02}:{ms // 60_000 % 60:02}:{ms // 1000 % 60:02}{point}{ms % 1000:03}"
        for ms in (start_ms, end_ms)
    )
