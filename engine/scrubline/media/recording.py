"""A case's video files, laid end to end on one timeline."""

import os
from bisect import bisect_right
from collections.abc import Iterator, Sequence
from contextlib import closing, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from scrubline.domain.errors import MediaError
from scrubline.media.audio import AUDIO_RATE, read_audio
from scrubline.media.decoder import Decoder, Frame, Shown
from scrubline.media.probe import content_id


@dataclass(frozen=True)
class _Part:
    path: Path
    start_us: int
    end_us: int
    content_id: str | None = None

    def checked_path(self) -> Path:
        """Recorders reuse file names, so a path alone could show another patient's operation."""
        # Unlike Path.exists, this does not raise when a share's host is down. Opening the file then names the cause.
        if self.content_id and os.path.exists(self.path) and content_id(self.path) != self.content_id:  # noqa: PTH110
            raise MediaError(f"{self.path} has changed since it was added, so it is no longer this case's video.")
        return self.path

    def frame(self, decoder: Decoder, shown: Shown, max_height: int | None) -> Frame:
        end_us = self.end_us if shown.end_us is None else min(self.end_us, self.start_us + shown.end_us)
        return Frame(self.start_us + shown.start_us, end_us, decoder.render(shown, max_height))


class Recording:
    """One thread at a time, except that each iterator from `sample` or `audio` opens the files for itself."""

    def __init__(self, parts: Sequence[tuple[Path, int] | tuple[Path, int, str]]) -> None:
        """A part is a path, its duration from `probe`, and any `content_id` to hold it to. Files open when needed."""
        self._parts: list[_Part] = []
        self.duration_us = 0
        for path, duration_us, *content in parts:
            self._parts.append(_Part(path, self.duration_us, self.duration_us + duration_us, *content))
            self.duration_us += duration_us
        self._open: tuple[_Part, Decoder] | None = None
        self._latest: tuple[Frame, int | None] | None = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        if self._open is not None:
            self._open[1].close()
        self._open = self._latest = None

    def frame_at(self, time_us: int, max_height: int | None = None) -> Frame:
        """The frame on screen at this time, scaled down if it is taller than `max_height`."""
        if not 0 <= time_us < self.duration_us:
            raise MediaError(
                f"There is no frame at {_seconds(time_us)} s: the recording lasts {_seconds(self.duration_us)} s."
            )
        if self._latest is not None:
            frame, height = self._latest
            if frame.start_us <= time_us < frame.end_us and height == max_height:
                return frame
        part = self._parts[bisect_right(self._parts, time_us, key=lambda part: part.end_us)]
        if self._open is None or self._open[0] is not part:
            self.close()
            self._open = part, Decoder(part.checked_path())
        decoder = self._open[1]
        try:
            frame = part.frame(decoder, decoder.shown_at(time_us - part.start_us), max_height)
        except MediaError:
            self.close()  # The next call starts afresh, so it works once a lost drive is back.
            raise
        self._latest = frame, max_height
        return frame

    def frame_within(self, time_us: int, slack_us: int, max_height: int | None) -> Frame:
        """A keyframe that starts at most `slack_us` later, which costs one frame's decoding; or else `frame_at`."""
        if not slack_us or not self._open or not self._open[0].start_us <= time_us < self._open[0].end_us:
            return self.frame_at(time_us, max_height)
        part, decoder = self._open
        start_us, end_us = time_us - part.start_us, min(time_us + slack_us + 1, part.end_us) - part.start_us
        try:
            return part.frame(decoder, decoder.cheapest_within(start_us, end_us, may_seek_ahead=True), max_height)
        except MediaError:
            self.close()
            raise

    def sample(self, step_us: int, max_height: int | None, start_us: int = 0) -> Iterator[tuple[int, Frame]]:
        """For each cell [k * step, (k + 1) * step): its start, and the frame shown in it that is cheapest to decode.

        The first cell is the first that starts at or after `start_us`.
        """
        if step_us <= 0:
            raise ValueError(f"step_us must be positive, not {step_us}")
        for part in self._parts:
            first_us = -(-max(start_us, part.start_us) // step_us) * step_us
            if first_us < part.end_us:
                cells = range(first_us, part.end_us, step_us)
                yield from zip(cells, _sample_part(part, cells, step_us, max_height), strict=True)

    def audio(self, start_us: int) -> Iterator[bytes]:
        """Interleaved 16-bit stereo at AUDIO_RATE, from this time to the end, with silence where there is no sound."""
        for part in self._parts:
            from_us = max(start_us, part.start_us)
            samples = part.end_us * AUDIO_RATE // 1_000_000 - from_us * AUDIO_RATE // 1_000_000
            if samples > 0:
                yield from read_audio(part.checked_path(), from_us - part.start_us, samples)


def sample_file(
    video: tuple[Path, int, str], cells_us: Sequence[int], step_us: int, max_height: int | None, device: str = ""
) -> Iterator[Frame]:
    """As `Recording.sample`, for the cells of one file that start at these rising times.

    What `device` cannot decode, or all if it is not there, is left to the processor.
    """
    part, done = _Part(video[0], 0, video[1], video[2]), 0
    with suppress(MediaError):
        for frame in _sample_part(part, cells_us if device else (), step_us, max_height, device):
            done += 1
            yield frame
    yield from _sample_part(part, cells_us[done:], step_us, max_height)


def _sample_part(
    part: _Part, cells_us: Sequence[int], step_us: int, max_height: int | None, device: str = ""
) -> Iterator[Frame]:
    if not cells_us:
        return
    frame, end_us = None, None
    with closing(Decoder(part.checked_path(), device)) as decoder:
        for cell_us in cells_us:
            # Without a gap, seeking ahead would decode a long GOP again from its start for every cell.
            after_gap = end_us is None or cell_us > end_us + step_us
            end_us = min(cell_us + step_us, part.end_us)
            if frame is None or frame.end_us < end_us:
                shown = decoder.cheapest_within(
                    cell_us - part.start_us, end_us - part.start_us, may_seek_ahead=after_gap
                )
                if frame is None or frame.end_us <= cell_us or frame.start_us != part.start_us + shown.start_us:
                    frame = part.frame(decoder, shown, max_height)
            yield frame


def _seconds(time_us: int) -> str:
    return f"{time_us / 1e6:.6f}".rstrip("0").rstrip(".")
