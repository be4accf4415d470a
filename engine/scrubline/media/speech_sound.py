"""A file's sound as a speech model takes it, a block at a time, so that memory stays flat over hours."""

from __future__ import annotations

from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import av
import numpy as np
from numpy.typing import NDArray

from scrubline.domain.intervals import SECOND
from scrubline.media.audio import AUDIO_RATE, BYTES_PER_SAMPLE, read_audio
from scrubline.media.container import open_video

BLOCK_SECONDS = 120

_BYTES_A_SECOND = AUDIO_RATE * BYTES_PER_SAMPLE
_CUT_SECONDS = 10
_PIECES_A_SECOND = 4
_INAUDIBLE = 16
"""Of 32,768: the hiss of a recorder with nothing plugged in."""


class Block(NamedTuple):
    start_us: int
    end_us: int
    wave: NDArray[np.float32] | None
    """Mono. None where there is only silence."""


def has_sound_track(path: Path) -> bool:
    with open_video(path)[0] as container:
        return any(stream.codec_context is not None for stream in container.streams.audio)


def sound_blocks(path: Path, start_us: int, end_us: int, rate: int) -> Iterator[Block]:
    """They tile the range. Each ends at its quietest moment near the full length, so that no word is cut in two."""
    held = bytearray()
    for data in read_audio(path, start_us, (end_us - start_us) * AUDIO_RATE // SECOND):
        held += data
        if len(held) > BLOCK_SECONDS * _BYTES_A_SECOND:
            cut = _quietest(held)
            cut_us = start_us + cut * SECOND // _BYTES_A_SECOND
            yield Block(start_us, cut_us, _mono(held[:cut], rate))
            del held[:cut]
            start_us = cut_us
    yield Block(start_us, end_us, _mono(held, rate))


def _quietest(held: bytearray) -> int:
    """In bytes."""
    first = (BLOCK_SECONDS - _CUT_SECONDS) * _BYTES_A_SECOND
    tail = np.frombuffer(held[first : BLOCK_SECONDS * _BYTES_A_SECOND], np.int16).astype(np.float32)
    piece = int(np.abs(tail).reshape(_CUT_SECONDS * _PIECES_A_SECOND, -1).mean(axis=1).argmin())
    return first + (2 * piece + 1) * _BYTES_A_SECOND // (2 * _PIECES_A_SECOND)


def _mono(data: bytearray, rate: int) -> NDArray[np.float32] | None:
    samples = np.frombuffer(data, np.int16)
    if samples.max(initial=0) <= _INAUDIBLE:
        return None
    frame = av.AudioFrame.from_ndarray(samples[None], "s16", "stereo")
    frame.sample_rate = AUDIO_RATE
    resampler = av.AudioResampler("s16", "mono", rate)
    pieces = [piece.to_ndarray()[0] for piece in (*resampler.resample(frame), *resampler.resample(None))]
    return np.concatenate(pieces).astype(np.float32) / np.float32(32768) if pieces else None
