"""Reading and encoding the public data that the starter heads are trained on (docs/training.md)."""

from __future__ import annotations

import json
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import cv2
import numpy as np
from rapidfuzz import process

from scrubline.analysis.features import CHUNK, load_features, save_features
from scrubline.analysis.sampling import DECODED_HEIGHT, GLIMPSES
from scrubline.domain.errors import FormatError
from scrubline.domain.intervals import SECOND, to_us
from scrubline.domain.procedure import Procedure, find_procedure
from scrubline.domain.spans import Entry, Span, Track, fold, spans_of
from scrubline.formats.case_file import read_case_file
from scrubline.jobs.progress import Meter, Report
from scrubline.learning.action_heads import Frame
from scrubline.media.picture import Box, Pixels, bounding_box, crop, find_picture
from scrubline.media.probe import probe
from scrubline.media.recording import Recording
from scrubline.models.algebra import Labels, nearest
from scrubline.models.frames import Features, FrameEncoder

FOOTAGE_STEP_US = 4 * SECOND
BOXED_RATE = 25
"""The boxed frames are named by their number at this many a second."""


@dataclass(frozen=True)
class Video:
    """The frames of one operation, and whichever labels its data set has."""

    name: str
    number: int
    """In Cholec80, whose timelines are among the data too."""
    features: Features
    times_us: Labels
    phases: Labels
    frames: dict[int, Frame]
    """Those whose instruments are known."""

    @property
    def is_whole(self) -> bool:
        """Its frames are evenly spaced from start to end."""
        return bool((np.diff(self.times_us) == FOOTAGE_STEP_US).all())

    @property
    def has_triplets(self) -> bool:
        return any(frame.entries for frame in self.frames.values())

    def nearest(self, step_us: int) -> Labels:
        """The frame for each step of an even grid."""
        return nearest(self.times_us, np.arange(0, self.times_us[-1] + 1, step_us))


class DataReader:
    def __init__(self, data: Path, procedure: Procedure, encoder: FrameEncoder, cache: Path, report: Report) -> None:
        for name in ("footage", "cholect50-frames", "tool-boxes", "phase-orders", "cases"):
            if not (data / name).is_dir():
                raise FormatError(f"{data} has no folder {name}")
        self._data, self._encoder, self._report = data, encoder, report
        self._cache = cache / encoder.key
        self._phases = list(procedure.phases)
        paths = [path for name in ("phase-orders", "cases") for path in sorted((data / name).glob("*.json"))]
        own = [file for file in map(read_case_file, paths) if find_procedure(file.case.procedure, [procedure]).phases]
        self.timelines = {_number(file.case.name): spans_of(file.layers) for file in own}
        """Cases without video, for the order and length of phases and for what instruments do in each."""

    def videos(self, empty_seconds: dict[str, list[float]], cholec80_numbers: dict[str, int]) -> list[Video]:
        return [*self.footage(empty_seconds), *self.triplet_frames(), *self._boxed_frames(cholec80_numbers)]

    def footage(self, empty_seconds: dict[str, list[float]]) -> Iterator[Video]:
        for path in sorted((self._data / "footage").glob("*.json")):
            file = read_case_file(path)
            with Recording([(part, probe(part).duration_us) for part in file.videos]) as recording:
                pictures = [frame.pixels for _, frame in recording.sample(FOOTAGE_STEP_US, DECODED_HEIGHT)]
            name, times = file.case.name, np.arange(len(pictures)) * FOOTAGE_STEP_US
            empty = {to_us(second) // FOOTAGE_STEP_US: Frame() for second in empty_seconds.get(name, ())}
            phases = phases_at(spans_of(file.layers), self._phases, times)
            yield Video(name, _number(name), self._encoded(name, pictures)[0], times, phases, empty)

    def triplet_frames(self) -> Iterator[Video]:
        folder = self._data / "cholect50-frames"
        for path in sorted(folder.glob("labels/*.json")):
            labels = json.loads(path.read_bytes())
            images = sorted((folder / "videos" / path.stem).glob("*.jpg"))
            features, picture = self._encoded(path.stem, [_read_image(image) for image in images])
            names, rows = labels["categories"], [labels["annotations"][str(int(image.stem))] for image in images]
            # The data set spells its phases a little differently from the pack.
            phase = {int(n): process.extractOne(name, self._phases)[2] for n, name in names["phase"].items()}
            phases = np.array([phase[own[0][14]] for own in rows])
            times = np.array([int(image.stem) * SECOND for image in images])
            frames = {}
            for number, own in enumerate(rows):
                entries = [_triplet(names, row) for row in own]
                corners = [(x, y, x + width, y + height) for x, y, width, height in (row[3:7] for row in own)]
                boxes = [(entry.subject, _within(box, picture)) for entry, box in zip(entries, corners, strict=True)]
                frames[number] = Frame(entries, boxes)
            yield Video(path.stem, _number(path.stem), features, times, phases, frames)

    def _boxed_frames(self, cholec80_numbers: dict[str, int]) -> Iterator[Video]:
        folder = self._data / "tool-boxes"
        by_video = defaultdict(list)
        for row in map(json.loads, (folder / "boxes.jsonl").read_text("utf-8").splitlines()):
            by_video[row["video"]].append(row)
        for name, rows in by_video.items():
            rows.sort(key=lambda row: row["image"])
            features, picture = self._encoded(name, [_read_image(folder / row["image"]) for row in rows])
            boxes = ([(tool["label"], _within(tool["box"], picture)) for tool in row["tools"]] for row in rows)
            number = cholec80_numbers[name]
            times = np.array([_number(row["image"]) * SECOND // BOXED_RATE for row in rows])
            phases = phases_at(self.timelines[number], self._phases, times)
            yield Video(name, number, features, times, phases, {n: Frame(boxes=own) for n, own in enumerate(boxes)})

    def _encoded(self, name: str, frames: Sequence[Pixels]) -> tuple[Features, Box]:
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
        return features, box


def phases_at(spans: Sequence[Span], phases: Sequence[str], times_us: Labels) -> Labels:
    """The number of the phase that has last begun at each time."""
    own = [span for span in spans if span.track == Track.PHASES]
    begun = np.searchsorted([span.start_us for span in own], times_us, "right") - 1
    return np.take([phases.index(span.entry.label) for span in own], begun.clip(0))


def _number(name: str) -> int:
    return int(re.findall(r"\d+", name)[-1])


def _within(box: Sequence[float], picture: Box) -> Box:
    x0, y0, x1, y1 = picture
    return (box[0] - x0) / (x1 - x0), (box[1] - y0) / (y1 - y0), (box[2] - x0) / (x1 - x0), (box[3] - y0) / (y1 - y0)


def _read_image(path: Path) -> Pixels:
    return np.asarray(cv2.imdecode(np.fromfile(path, np.uint8), cv2.IMREAD_COLOR_RGB), np.uint8)


def _triplet(names: dict[str, dict[str, str]], row: Sequence[Any]) -> Entry:
    fields = (names[kind][str(row[column])] for kind, column in (("instrument", 1), ("verb", 7), ("target", 8)))
    return Entry("", *("" if name.startswith("null") else fold(name) for name in fields))
