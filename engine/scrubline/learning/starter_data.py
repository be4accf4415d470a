"""Reading and encoding the public data that the starter heads are trained on (docs/training.md)."""

from __future__ import annotations

import json
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray
from rapidfuzz import process

from scrubline.analysis.features import CHUNK, DECODED_HEIGHT, GLIMPSES, load_features, save_features
from scrubline.domain.errors import FormatError
from scrubline.domain.intervals import SECOND, to_us
from scrubline.domain.procedure import Procedure, find_procedure
from scrubline.domain.spans import Entry, Track, fold, spans_of
from scrubline.formats.case_file import CaseFile, read_case_file
from scrubline.jobs.progress import Meter, Report
from scrubline.media.picture import Box, Pixels, bounding_box, crop, find_picture
from scrubline.media.probe import probe
from scrubline.media.recording import Recording
from scrubline.models.frames import Features, FrameEncoder

FOOTAGE_STEP_US = 4 * SECOND


@dataclass
class Video:
    """The frames of one operation, and whichever labels its data set has."""

    name: str
    features: Features
    picture: Box
    phases: NDArray[np.intp] | None = None
    boxes: dict[int, list[tuple[str, Box]]] = field(default_factory=dict)
    """By frame, each instrument and its box. An empty list says that there is none."""
    triplets: dict[int, list[Entry]] = field(default_factory=dict)
    is_whole: bool = False
    """Its frames are evenly spaced from start to end."""


@dataclass(frozen=True)
class StarterData:
    videos: list[Video]
    timelines: list[CaseFile]
    """Cases without video, for the order and length of phases and for what instruments do in each."""


class DataReader:
    def __init__(self, data: Path, procedure: Procedure, encoder: FrameEncoder, cache: Path, report: Report) -> None:
        for name in ("footage", "cholect50-frames", "tool-boxes", "phase-orders", "cases"):
            if not (data / name).is_dir():
                raise FormatError(f"{data} has no folder {name}")
        self._data, self._procedure, self._encoder, self._report = data, procedure, encoder, report
        self._cache = cache / encoder.key
        self._phases = list(procedure.phases)

    def read(self, empty_seconds: dict[str, list[float]]) -> StarterData:
        videos = [*self.footage(), *self._triplet_frames(), *self._boxed_frames()]
        for video in videos:
            video.boxes |= {to_us(second) // FOOTAGE_STEP_US: [] for second in empty_seconds.get(video.name, ())}
        paths = [path for name in ("phase-orders", "cases") for path in sorted((self._data / name).glob("*.json"))]
        files = [file for file in map(read_case_file, paths) if spans_of(file.layers, Track.PHASES)]
        own = [file for file in files if find_procedure(file.case.procedure, [self._procedure]) is self._procedure]
        return StarterData(videos, own)

    def footage(self) -> Iterator[Video]:
        for path in sorted((self._data / "footage").glob("*.json")):
            file = read_case_file(path)
            with Recording([(part, probe(part).duration_us) for part in file.videos]) as recording:
                frames = [frame.pixels for _, frame in recording.sample(FOOTAGE_STEP_US, DECODED_HEIGHT)]
            video = self._encoded(file.case.name, frames)
            video.phases, video.is_whole = phases_on_grid(file, self._phases, FOOTAGE_STEP_US, len(frames)), True
            yield video

    def _triplet_frames(self) -> Iterator[Video]:
        folder = self._data / "cholect50-frames"
        for path in sorted(folder.glob("labels/*.json")):
            labels = json.loads(path.read_bytes())
            images = sorted((folder / "videos" / path.stem).glob("*.jpg"))
            video = self._encoded(path.stem, [_read_image(image) for image in images])
            names, rows = labels["categories"], [labels["annotations"][str(int(image.stem))] for image in images]
            # The data set spells its phases a little differently from the pack.
            phase = {int(n): process.extractOne(name, self._phases)[2] for n, name in names["phase"].items()}
            video.phases = np.array([phase[own[0][14]] for own in rows])
            for frame, own in enumerate(rows):
                video.triplets[frame] = entries = [_triplet(names, row) for row in own]
                corners = [(x, y, x + width, y + height) for x, y, width, height in (row[3:7] for row in own)]
                video.boxes[frame] = [(entry.subject, box) for entry, box in zip(entries, corners, strict=True)]
            yield video

    def _boxed_frames(self) -> Iterator[Video]:
        folder = self._data / "tool-boxes"
        by_video = defaultdict(list)
        for row in map(json.loads, (folder / "boxes.jsonl").read_text("utf-8").splitlines()):
            by_video[row["video"]].append(row)
        for name, rows in by_video.items():
            rows.sort(key=lambda row: row["image"])
            video = self._encoded(name, [_read_image(folder / row["image"]) for row in rows])
            video.boxes = {n: [(tool["label"], tool["box"]) for tool in row["tools"]] for n, row in enumerate(rows)}
            yield video

    def _encoded(self, name: str, frames: Sequence[Pixels]) -> Video:
        box = bounding_box(find_picture([frames[n] for n in np.linspace(0, len(frames) - 1, GLIMPSES).astype(int)]))
        path = self._cache / f"{name}.npz"
        features = load_features(path)
        if features is None or len(features) != len(frames):
            meter, chunks = Meter(self._report, f"Encoding {name}", len(frames)), []
            for start in range(0, len(frames), CHUNK):
                chunks.append(self._encoder.encode([crop(frame, box) for frame in frames[start : start + CHUNK]]))
                meter.reach(start + CHUNK)
            self._cache.mkdir(parents=True, exist_ok=True)
            save_features(path, features := Features.join(chunks))
        return Video(name, features, box)


def phases_on_grid(file: CaseFile, phases: Sequence[str], step_us: int, steps: int) -> NDArray[np.intp]:
    """The number of the phase that has last begun at each step."""
    spans = spans_of(file.layers, Track.PHASES)
    begun = np.searchsorted([span.start_us for span in spans], np.arange(steps) * step_us, "right") - 1
    return np.array([phases.index(spans[number].entry.label) for number in begun.clip(0)])


def _read_image(path: Path) -> Pixels:
    return np.asarray(cv2.imdecode(np.fromfile(path, np.uint8), cv2.IMREAD_COLOR_RGB), np.uint8)


def _triplet(names: dict[str, dict[str, str]], row: Sequence[Any]) -> Entry:
    fields = (names[kind][str(row[column])] for kind, column in (("instrument", 1), ("verb", 7), ("target", 8)))
    return Entry("", *("" if name.startswith("null") else fold(name) for name in fields))
