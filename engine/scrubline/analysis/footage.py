"""Stretches of a recording as the video-language model reads them, and what it makes of them."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import cv2
import numpy as np
import torch
from numpy.typing import NDArray

from scrubline.analysis.features import CaseFeatures
from scrubline.analysis.sampling import DECODED_HEIGHT
from scrubline.domain.case import Case
from scrubline.domain.errors import ModelError
from scrubline.domain.intervals import SECOND, Range
from scrubline.domain.procedure import Procedure
from scrubline.jobs.progress import Meter, Report, ignore_progress
from scrubline.media.picture import WHOLE, Box, Pixels, crop
from scrubline.media.recording import Recording
from scrubline.models.algebra import Floats, Labels
from scrubline.models.frames import FrameEncoder
from scrubline.models.packs import Role, open_pack
from scrubline.models.runtime import has_cuda
from scrubline.models.video_language import VideoLanguage
from scrubline.models.video_language_pack import Config, sentence, summarise

REACH_US = 4 * SECOND
"""A moment's clip goes this far to either side."""


@dataclass(frozen=True)
class Footage:
    times_us: Labels
    rows: Floats
    """The summary of the stored frame at each of `times_us`."""
    videos: Sequence[tuple[Path, int, str]] = ()
    box: Box = WHOLE

    @staticmethod
    def of(case: Case, cache: Path, report: Report) -> Footage:
        source = CaseFeatures(case, FrameEncoder(open_pack(Role.FRAMES)), cache)
        meter, rows, boxes = Meter(report, "Analysing", source.frames, source.cached_frames()), [], []
        for features, box in source.chunks():
            rows.append(summarise(features))
            boxes.append(box)
            meter.reach(sum(map(len, rows)))
        return Footage(source.times_us, np.concatenate(rows)[source.rows], case.videos, boxes[0])

    @property
    def pooled(self) -> Floats:
        return self.rows[:, : self.rows.shape[1] // 3]

    def pictures(self, window: Range, count: int) -> list[Pixels]:
        with Recording(self.videos) as recording:
            times = spread(window, count).clip(0, recording.duration_us - 1)
            return [crop(recording.frame_at(int(time), DECODED_HEIGHT).pixels, self.box) for time in times]

    def clip(self, window: Range, config: Config) -> NDArray[Any]:
        if config.side:
            size = config.side, config.side
            pictures = self.pictures(window, config.frames)
            return np.stack([cv2.resize(picture, size, interpolation=cv2.INTER_AREA) for picture in pictures])
        first, end = np.searchsorted(self.times_us, window)
        # A window that falls between two stored frames takes the one before.
        return self.rows[spread((first, end), config.frames) if end > first else [max(0, first - 1)] * config.frames]


def spread(window: Range, count: int) -> Labels:
    """The middles of `count` equal parts."""
    return window[0] + (2 * np.arange(count) + 1) * (window[1] - window[0]) // (2 * count)


def around(times_us: Labels, reach_us: int = REACH_US) -> list[Range]:
    return [(time - reach_us, time + reach_us + 1) for time in times_us.tolist()]


def open_model(folder: Path) -> VideoLanguage:
    model = VideoLanguage.load(folder)
    if not model.config.side and FrameEncoder(open_pack(Role.FRAMES)).key not in model.config.feature_keys:
        raise ModelError("the video-language model was trained on other frame features; train it again")
    return model.to("cuda" if has_cuda() else "cpu")


def phase_sentences(procedure: Procedure) -> list[str]:
    return [sentence("phase", phase=phase, procedure=procedure.name) for phase in procedure.phases]


@torch.inference_mode()
def likeness(
    model: VideoLanguage,
    footage: Footage,
    windows: Sequence[Range],
    texts: Sequence[str],
    report: Report = ignore_progress,
) -> Floats:
    """(windows, texts)"""
    return np.vstack([model.likeness(texts, one).T.cpu().numpy() for one in _watch(model, footage, windows, report)])


@torch.inference_mode()
def descriptions(
    model: VideoLanguage, footage: Footage, windows: Sequence[Range], report: Report = ignore_progress
) -> list[str]:
    return [text for video in _watch(model, footage, windows, report) for text in model.describe(video)]


def _watch(model: VideoLanguage, footage: Footage, windows: Sequence[Range], report: Report) -> Iterator[torch.Tensor]:
    meter, batch = Meter(report, "Watching", len(windows)), 2 * model.config.batch
    for start in range(0, len(windows), batch):
        clips = np.stack([footage.clip(window, model.config) for window in windows[start : start + batch]])
        yield model.video(torch.from_numpy(clips).to(model.device))
        meter.reach(start + batch)
