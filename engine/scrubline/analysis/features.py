"""Frame features on an even grid, cached in chunks so that a stopped analysis resumes."""

from __future__ import annotations

import zipfile
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

import numpy as np

from scrubline.analysis.sampling import Encoded, encode_cells, picture_mask
from scrubline.domain.case import Case, Part
from scrubline.domain.errors import MediaError
from scrubline.domain.intervals import SECOND
from scrubline.jobs.writing import whole_file
from scrubline.media.picture import Box, bounding_box
from scrubline.models.algebra import Labels
from scrubline.models.frames import Features, FrameEncoder

STEP_US = 2 * SECOND
CHUNK = 32
CROP_TOLERANCE = 0.01
"""Another machine's decoder may put the edge of the picture a few pixels away."""


class PartFeatures:
    """The features of one video file: a frame for every `step_us` from its start."""

    def __init__(self, part: Part, encoder: FrameEncoder, cache: Path, step_us: int = STEP_US) -> None:
        self._part, self._encoder, self._step_us = part, encoder, step_us
        self.steps = -(-part.duration_us // step_us)
        self.box: Box
        self._skimmed: Encoded = {}
        home = cache / part.content_id
        whole = self._whole_folders(home)
        try:
            self.box = bounding_box(picture_mask(part))
        except MediaError:
            if not whole:
                raise
            self._folder, self.box = next(iter(whole.items()))
            return
        corners = "-".join(f"{round(1000 * edge)}" for edge in self.box)
        own = home / f"{encoder.key}-{corners}-{step_us}"
        alike = (folder for folder, box in whole.items() if np.allclose(box, self.box, 0, CROP_TOLERANCE))
        self._folder = own if own in whole else next(alike, own)

    def cached_steps(self) -> int:
        return min(self.steps, CHUNK * sum(1 for _ in self._folder.glob("*.npz")))

    def chunks(self) -> Iterator[Features]:
        start = 0
        while start < self.steps and (cached := load_features(self._path(start))):
            if len(cached) != min(CHUNK, self.steps - start):
                break
            yield cached
            start += CHUNK
        if start >= self.steps:
            return
        self._folder.mkdir(parents=True, exist_ok=True)
        step_us, firsts = self._step_us, range(start, self.steps, CHUNK)
        known = {time_us - time_us % step_us: features for time_us, features in self._skimmed.items()}
        batches = _batches(range(start * step_us, self._part.duration_us, step_us))
        lacking = [[cell_us for cell_us in batch if cell_us not in known] for batch in batches]
        fresh = encode_cells(self._part, self.box, self._encoder, lacking, step_us)
        for first, batch, cells_us, encoded in zip(firsts, batches, lacking, fresh, strict=True):
            found = known | dict(zip(cells_us, encoded.values(), strict=True))
            features = Features.join([found[cell_us] for cell_us in batch])
            save_features(self._path(first), features)
            yield features

    def skim(self, step_us: int) -> Iterator[Encoded]:
        """A frame for every longer step, which must be a multiple of its own. `chunks` then leaves these frames out."""
        batches = _batches(range(0, self._part.duration_us, step_us))
        for encoded in encode_cells(self._part, self.box, self._encoder, batches, step_us):
            self._skimmed |= encoded
            yield encoded

    def _whole_folders(self, home: Path) -> dict[Path, Box]:
        """In either precision, so that what a workstation encoded serves a plain PC, even without the video."""
        found = {}
        for key in dict.fromkeys([self._encoder.key, *self._encoder.like_keys]):
            for folder in sorted(home.glob(f"{key}-*-{self._step_us}")):
                with suppress(ValueError):
                    left, top, right, bottom = (int(edge) / 1000 for edge in folder.name.split("-")[-5:-1])
                    if all((folder / _chunk_name(start)).exists() for start in range(0, self.steps, CHUNK)):
                        found[folder] = left, top, right, bottom
        return found

    def _path(self, start: int) -> Path:
        return self._folder / _chunk_name(start)


class CaseFeatures:
    """The features of all of a case's parts, in order."""

    def __init__(self, case: Case, encoder: FrameEncoder, cache: Path, step_us: int = STEP_US) -> None:
        self._parts = [PartFeatures(part, encoder, cache, step_us) for part in case.parts]
        self._starts_us = [start_us for _, start_us in case.part_starts]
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

    def skim(self, step_us: int) -> Iterator[tuple[Labels, Features, Box]]:
        """As `PartFeatures.skim`, with each frame's time in the case."""
        for part, start_us in zip(self._parts, self._starts_us, strict=True):
            for encoded in part.skim(step_us):
                yield start_us + np.array(list(encoded)), Features.join(list(encoded.values())), part.box


def _batches(cells_us: range) -> list[range]:
    return [cells_us[first : first + CHUNK] for first in range(0, len(cells_us), CHUNK)]


def _chunk_name(start: int) -> str:
    return f"{start:06}.npz"


def save_features(path: Path, features: Features) -> None:
    with whole_file(path) as partial, partial.open("wb") as file:
        np.savez(file, pooled=features.pooled, regions=features.regions)


def load_features(path: Path) -> Features | None:
    """None for a file that is missing or damaged, so that it is made again."""
    with suppress(OSError, ValueError, KeyError, EOFError, zipfile.BadZipFile), path.open("rb") as file:
        arrays = np.load(file)
        return Features(arrays["pooled"], arrays["regions"])
    return None
