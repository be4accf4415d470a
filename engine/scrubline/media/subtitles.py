"""The text subtitles inside a video file."""

from __future__ import annotations

import re
from contextlib import closing, suppress
from pathlib import Path

import av
from av.stream import Discard, Disposition
from av.subtitles.subtitle import AssSubtitle

from scrubline.domain.errors import MediaError
from scrubline.domain.intervals import to_us
from scrubline.domain.speech import Said
from scrubline.media.container import open_video
from scrubline.media.decoder import Decoder

_TEXT_CODECS = ("mov_text", "subrip", "srt", "text", "ass", "ssa", "webvtt")
_OVERRIDES = re.compile(r"\{\\[^{}]*\}")


def embedded_subtitles(path: Path) -> list[Said]:
    """Those of the default text stream, in time from the first frame. Subtitles that are pictures are not read."""
    container, _ = open_video(path)
    with container:
        streams = [one for one in container.streams.subtitles if one.codec_context and one.name in _TEXT_CODECS]
        if not streams:
            return []
        # A forced stream holds only signs and the odd foreign phrase.
        stream = max(
            streams, key=lambda s: (not s.disposition & Disposition.forced, bool(s.disposition & Disposition.default))
        )
        for other in container.streams:
            if other is not stream:
                other.discard = Discard.all
        with closing(Decoder(path)) as decoder:
            origin = decoder.origin_tick * decoder.packets.time_base
        found = []
        try:
            for packet in container.demux(stream):
                if packet.pts is not None and packet.duration:
                    start = packet.pts * packet.time_base - origin
                    times = to_us(float(start)), to_us(float(start + packet.duration * packet.time_base))
                    with suppress(av.InvalidDataError):  # A damaged cue becomes a gap.
                        lines = [_plain(one) for one in stream.decode(packet) if isinstance(one, AssSubtitle)]
                        found.append(Said(*times, "\n".join(lines).strip()))
        except av.FFmpegError as error:
            raise MediaError(f"the subtitles in {path.name} are damaged: {error.strerror}") from error
    return [one for one in found if one.text]


def _plain(subtitle: AssSubtitle) -> str:
    """FFmpeg gives every text format as an ASS event, whose ninth field is the text."""
    text = _OVERRIDES.sub("", subtitle.ass.decode(errors="replace").split(",", 8)[-1])
    return re.sub(r"\\[Nn]", "\n", text).replace("\\h", " ").replace("\\{", "{").replace("\\}", "}")
