"""Frame features on an even grid, cached in chunks so that a stopped analysis resumes."""

from __future__ import annotations

import zipfile
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from itertools import islice
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from scrubline.domain.case import Case, Part
from scrubline.domain.errors import MediaError
from scrubline.domain.intervals import SECOND
from scrubline.jobs.writing import whole_file
from scrubline.media.picture import Box, Pixels, bounding_box, crop, find_picture
from scrubline.media.recording import Recording
from scrubline.models.frames import Features, FrameEncoder

STEP_US = 2 * SECOND
CHUNK = 32
DECODED_HEIGHT = 360
GLIMPSES = 24


def glimpses(part: Part) -> list[Pixels]:
    """A few frames from all through a file."""
    with Recording([part.video]) as recording:
        return [frame.pixels for _, frame in recording.sample(part.duration_us // GLIMPSES + 1, DECODED_HEIGHT)]


def picture_mask(part: Part) -> NDArray[np.bool_]:
    return find_picture(glimpses(part))


class PartFeatures:
    """The features of one video file: a frame for every `step_us` from its start."""

    def __init__(self, part: Part, encoder: FrameEncoder, cache: Path, step_us: int = STEP_US) -> None:
        self._part, self._encoder, self._step_us = part, encoder, step_us
        self.box: Box = bounding_box(picture_mask(part))
        self.steps = -(-part.duration_us // step_us)
        corners = "-".join(f"{round(1000 * edge)}" for edge in self.box)
        self._folder = cache / part.content_id / f"{encoder.key}-{corners}-{step_us}"

    def cached_steps(self) -> int:
        return min(self.steps, CHUNK * sum(1 for _ in self._folder.glob("*.npz")))

    def chunks(self) -> Iterator[Features]:
        start = 0
        while start < self.steps and (cached := load_features(self._path(start))):
            yield cached
            start += CHUNK
        if start >= self.steps:
            return
        self._folder.mkdir(parents=True, exist_ok=True)
        with Recording([self._part.video]) as recording, ThreadPoolExecutor(1) as decoder:
            frames = (frame for _, frame in recording.sample(self._step_us, DECODED_HEIGHT, start * self._step_us))
            waiting = decoder.submit(list, islice(frames, CHUNK))
            for first in range(start, self.steps, CHUNK):
                chunk = waiting.result()
                if len(chunk) < min(CHUNK, self.steps - first):
                    raise MediaError(f"{self._part.path.name} cannot be decoded to its end")
                waiting = decoder.submit(list, islice(frames, CHUNK))
                # In slow or still video one frame lasts for several steps.
                _, firsts, repeats = np.unique([frame.start_us for frame in chunk], True, True)
                features = self._encoder.encode([crop(chunk[n].pixels, self.box) for n in firsts])[repeats]
                save_features(self._path(first), features)
                yield features

    def _path(self, start: int) -> Path:
        return self._folder / f"{start:06}.npz"


class CaseFeatures:
    """The features of all of a case's parts, in order."""

    def __init__(self, case: Case, encoder: FrameEncoder, cache: Path, step_us: int = STEP_US) -> None:
        self._parts = [PartFeatures(part, encoder, cache, step_us) for part in case.parts]
        self.frames = sum(part.steps for part in self._parts)
        self.end_us = case.video_us
        self.times_us = np.arange(0, self.end_us, step_us)
        starts = np.concatenate([np.arange(at, at + part.duration_us, step_us) for part, at in case.part_starts])
        self.rows = np.searchsorted(starts, self.times_us + step_us // 2, "right") - 1
        """Each part has a grid from its own start. For every step of the case's grid, the frame at its middle."""

    def cached_frames(self) -> int:
        return sum(part.cached_steps() for part in self._parts)

    def chunks(self) -> Iterator[tuple[Features, Box]]:
        """Each with the box of the frame that was encoded."""
        return ((features, part.box) for part in self._parts for features in part.chunks())


def save_features(path: Path, features: Features) -> None:
    with whole_file(path) as partial, partial.open("wb") as file:
        np.savez(file, pooled=features.pooled, regions=features.regions)


def load_features(path: Path) -> Features | None:
    """None for a file that is missing or damaged, so that it is made again."""
    with suppress(OSError, ValueError, KeyError, EOFError, zipfile.BadZipFile), path.open("rb") as file:
        arrays = np.load(file)
        return Features(arrays["pooled"], arrays["regions"])
    return None
