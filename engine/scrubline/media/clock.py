"""Spotting MPEG streams that were joined end to end, in which one timestamp names several moments."""

import re
from itertools import pairwise
from pathlib import Path
from statistics import median_low

from scrubline.media.container import file_size, unreadable

_BLOCKS = 24
_MAX_BLOCK_BYTES = 512 << 10
_CLOCK_PERIOD = 1 << 33
_SLACK_TICKS = 45_000  # half a second
# A video PES header, capturing its dts, or its pts where that is the same. FFmpeg would have to open the file
# again to read a timestamp at each byte offset, which takes far longer.
_TIMESTAMP = re.compile(rb"\x00\x00\x01[\xe0-\xef]..[\x80-\xbf](?:[\xc0-\xff].{6}|[\x80-\xbf].)(.{5})", re.DOTALL)


def clock_runs_backwards(path: Path) -> bool:
    """Whether time falls between evenly spread samples of a transport or program stream."""
    stride = file_size(path) // _BLOCKS
    times = []
    try:
        with path.open("rb") as file:
            for block in range(_BLOCKS):
                file.seek(block * stride)
                ticks = [_ticks(stamp) for stamp in _TIMESTAMP.findall(file.read(min(stride, _MAX_BLOCK_BYTES)))]
                if len(ticks) >= 3:  # enough to outvote a damaged one
                    times.append(median_low(ticks))
    except OSError as error:
        raise unreadable(path, error) from error
    return any(_SLACK_TICKS < (early - late) % _CLOCK_PERIOD < _CLOCK_PERIOD // 2 for early, late in pairwise(times))


def _ticks(stamp: bytes) -> int:
    """33 bits, stored as runs of 3, 15 and 15 with a marker bit after each."""
    bits = int.from_bytes(stamp, "big")
    return (bits >> 33 & 7) << 30 | (bits >> 17 & 0x7FFF) << 15 | bits >> 1 & 0x7FFF
