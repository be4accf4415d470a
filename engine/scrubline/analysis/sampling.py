"""Getting frames out of one video file and through the encoder, with every core at work."""

from __future__ import annotations

from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from itertools import chain, islice

import cv2
import numpy as np
from numpy.typing import NDArray

from scrubline.domain.case import Part
from scrubline.media.picture import Box, Pixels, crop, find_picture
from scrubline.media.recording import sample_file
from scrubline.models.frames import Features, FrameEncoder
from scrubline.models.runtime import cores, has_cuda

DECODED_HEIGHT = 360
GLIMPSES = 24
MOST_DECODERS = 4
CORES_A_DECODER = 4
"""One decoder keeps about this many cores of the encoder busy."""
_THUMBNAIL = (32, 32)
_NOISE = 2
"""A picture repeats another if no part of its thumbnail differs by more grey levels than this."""

Encoded = dict[int, Features]
"""A frame's features, by the time in its cell from which it is shown."""


def glimpses(part: Part) -> list[Pixels]:
    """A few frames from all through a file."""
    step_us = part.duration_us // GLIMPSES + 1

    def take(cells_us: NDArray[np.int64]) -> list[Pixels]:
        return [frame.pixels for frame in sample_file(part.video, cells_us.tolist(), step_us, DECODED_HEIGHT)]

    shares = np.array_split(np.arange(0, part.duration_us, step_us), min(cores(), MOST_DECODERS))
    with ThreadPoolExecutor(len(shares)) as pool:
        return list(chain.from_iterable(pool.map(take, shares)))


def picture_mask(part: Part) -> NDArray[np.bool_]:
    return find_picture(glimpses(part))


def encode_cells(
    part: Part, box: Box, encoder: FrameEncoder, batches: Sequence[Sequence[int]], step_us: int
) -> Iterator[Encoded]:
    """For each batch of cells, given by their rising starts, the frame in each that is cheapest to decode."""
    device = "cuda" if has_cuda() else ""
    decoders = min(MOST_DECODERS, cores() if device else max(1, cores() // CORES_A_DECODER))

    def encode_in_turn(own: Sequence[Sequence[int]]) -> Iterator[Encoded]:
        frames = sample_file(part.video, list(chain.from_iterable(own)), step_us, DECODED_HEIGHT, device)
        for cells_us in own:
            rows: dict[int, int] = {}
            timed = zip(cells_us, islice(frames, len(cells_us)), strict=True)
            pictures = ((max(cell_us, frame.start_us), crop(frame.pixels, box)) for cell_us, frame in timed)
            features = encoder.encode(_without_repeats(pictures, rows)) if cells_us else None
            yield {time_us: features[[row]] for time_us, row in rows.items()} if features else {}

    lanes = [encode_in_turn(batches[first::decoders]) for first in range(decoders)]
    with ThreadPoolExecutor(decoders) as pool:
        waiting = deque((lane, pool.submit(next, lane, None)) for lane in lanes)
        for _ in batches:
            lane, future = waiting.popleft()
            encoded = future.result()
            assert encoded is not None
            waiting.append((lane, pool.submit(next, lane, None)))
            yield encoded


def _without_repeats(pictures: Iterable[tuple[int, Pixels]], rows: dict[int, int]) -> Iterator[Pixels]:
    """A paused camera or a blank screen is encoded once. `rows` gets, for each time, which picture stands for it."""
    last, count = None, 0
    for time_us, picture in pictures:
        thumbnail = cv2.resize(picture, _THUMBNAIL, interpolation=cv2.INTER_AREA)
        if last is None or cv2.absdiff(thumbnail, last).max() > _NOISE:
            last, count = thumbnail, count + 1
            yield picture
        rows[time_us] = count - 1
