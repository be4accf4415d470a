"""Fitting and measuring the check for pictures from outside the body (docs/privacy.md)."""

from __future__ import annotations

import tomllib
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from itertools import islice
from pathlib import Path
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray
from sklearn.linear_model import LogisticRegression

from scrubline.analysis.privacy.screening import Cut
from scrubline.analysis.privacy.verdicts import Look, hidden_ranges
from scrubline.analysis.sampling import picture_mask
from scrubline.domain.case import Case, Part
from scrubline.domain.errors import FormatError
from scrubline.domain.intervals import Range, overlap, to_us
from scrubline.jobs.progress import Meter, Report
from scrubline.jobs.writing import private_cache, whole_file
from scrubline.media.picture import Pixels, bounding_box, crop
from scrubline.media.probe import content_id, probe
from scrubline.models.algebra import unit
from scrubline.models.frames import SIDE, FrameEncoder
from scrubline.models.packs import Role, open_pack
from scrubline.models.setting import SHIPPED, SettingHead

CREDIT = "Fitted on Cholec80 (Twinanda et al.) with model-labelled frames; CC BY-NC-SA 4.0"
_STRENGTH = 40
_CAUTION = 0.7
"""In log odds: how far below the least suspect out-of-body frame the line is drawn."""
_ALTER_EVERY = 16
_MIDDLE = (0.17, 0.22, 0.83, 0.78)
"""What a camera shows whose picture fills the frame."""


@dataclass(frozen=True)
class Footage:
    name: str
    frames: list[Range]
    pooled: NDArray[Any]
    outside: NDArray[np.bool_]
    port: NDArray[np.bool_]
    altered: NDArray[Any]
    """Features of some frames recoloured or zoomed, so that the probe cannot settle for "a red circle is inside"."""
    altered_outside: NDArray[np.bool_]


def fit_probe(videos: Sequence[Footage]) -> NDArray[np.float32]:
    """The threshold comes from how each video scores under a probe that has not seen it."""
    lowest = np.inf
    for video in videos:
        unseen = _regress([other for other in videos if other is not video])
        lowest = min(lowest, (unit(video.pooled[video.outside]) @ unseen[:-1] + unseen[-1]).min())
    weights = _regress(videos)
    weights[-1] -= min(0, lowest) - _CAUTION
    return weights


def _regress(videos: Sequence[Footage]) -> NDArray[np.float32]:
    features = unit(np.vstack([one for video in videos for one in (video.pooled, video.altered)]))
    labels = np.hstack([one for video in videos for one in (video.outside, video.altered_outside)])
    model = LogisticRegression(C=_STRENGTH, class_weight="balanced", max_iter=1000).fit(features, labels)
    return np.append(model.coef_[0], model.intercept_).astype(np.float32)


def evaluate_privacy(data: Path, report: Report) -> str:
    """Each video is judged by a probe and a threshold that come from the others alone."""
    videos, shipped = read_footage(data, report), SettingHead.shipped(open_pack(Role.FRAMES))
    rows = {}
    for video in videos:
        head = replace(shipped, probe=fit_probe([other for other in videos if other is not video]))
        looks = list(map(Look, video.frames, head.is_outside(video.pooled).tolist()))
        hidden = _within(video.frames, hidden_ranges(looks, video.frames))
        kinds = video.outside, ~video.outside & ~video.port, video.port, ~video.outside
        rows[video.name] = np.array([((hidden & kind).sum(), kind.sum()) for kind in kinds])
    rows["all"] = np.sum(list(rows.values()), axis=0)
    lines = [
        "Frames hidden, each video left out in turn, against model-labelled frames.\n",
        "| Video | Out of body (recall) | Inside | In the port | Wrongly hidden (inside or port) |",
        "| --- | --- | --- | --- | --- |",
    ]
    for name, counts in rows.items():
        cells = (f"{hidden} of {total} ({100 * hidden / max(1, total):.1f} %)" for hidden, total in counts)
        lines.append(f"| {name} | {' | '.join(cells)} |")
    return "\n".join(lines)


def train_privacy(data: Path, out: Path, report: Report) -> None:
    from scrubline.models.networks import embed_prompts

    weights = fit_probe(read_footage(data, report))
    settings = tomllib.loads(SHIPPED.with_name("settings.toml").read_text("utf-8"))
    source = open_pack(Role.PROMPTS).folder
    kinds = ("inside", "people", "outside")
    texts = (embed_prompts(source, [text.lower() for text in settings[kind]]) for kind in kinds)
    SettingHead(weights, *texts).save(out / SHIPPED.name, open_pack(Role.FRAMES), CREDIT)


def read_footage(data: Path, report: Report) -> list[Footage]:
    labels = tomllib.loads(SHIPPED.with_name("footage-labels.toml").read_text("utf-8"))
    encoder = FrameEncoder(open_pack(Role.FRAMES))
    return [_read(data / "footage" / f"{name}.mp4", times, encoder, report) for name, times in labels.items()]


def _read(path: Path, labels: dict[str, list[list[float]]], encoder: FrameEncoder, report: Report) -> Footage:
    if not path.is_file():
        raise FormatError(f"{path} is missing; DATA must be the folder that holds footage/")
    part = Part(path, content_id(path), probe(path).duration_us)
    cut = Cut(Case("", "", part.duration_us, parts=(part,)), (0, part.duration_us), (0, 0))
    box, frames, pictures = bounding_box(picture_mask(part)), [], []
    for shot in cut.shots():
        frames.append((shot.start_us, shot.end_us))
        small = cv2.resize(crop(shot.pixels(), box), (SIDE, SIDE), interpolation=cv2.INTER_AREA)
        pictures.append(np.asarray(small, np.uint8))
    outside, port = (_within(frames, [(to_us(a), to_us(b)) for a, b in labels[kind]]) for kind in ("outside", "port"))
    chosen = [*np.flatnonzero(~outside)[::_ALTER_EVERY], *np.flatnonzero(outside)]

    def features(name: str, make: Callable[[], list[Pixels]]) -> NDArray[Any]:
        cached = private_cache("privacy") / encoder.key / f"{part.content_id}-{name}.npy"
        if not cached.is_file():
            wanted, batches = make(), []
            meter, waiting = Meter(report, f"Encoding {path.stem}", len(wanted)), iter(wanted)
            while batch := list(islice(waiting, 32)):
                batches.append(encoder.encode(batch).pooled)
                meter.reach(sum(map(len, batches)))
            cached.parent.mkdir(parents=True, exist_ok=True)
            with whole_file(cached) as partial, partial.open("wb") as file:
                np.save(file, np.vstack(batches))
        return np.asarray(np.load(cached))

    recoloured = features(f"{len(chosen)}-{sum(chosen)}", lambda: [_recolour(pictures[n], n) for n in chosen])
    zoomed = features(f"zoomed-{len(chosen)}-{sum(chosen)}", lambda: [crop(pictures[n], _MIDDLE) for n in chosen])
    altered = np.vstack([recoloured, zoomed]), np.tile(outside[chosen], 2)
    return Footage(path.stem, frames, features("all", lambda: pictures), outside, port, *altered)


def _recolour(picture: Pixels, seed: int) -> Pixels:
    """Paler and of another hue, as joints, bladders and narrow-band light are."""
    random = np.random.default_rng(seed)
    hue, saturation, value = cv2.split(cv2.cvtColor(picture.astype(np.float32) / 255, cv2.COLOR_RGB2HSV))
    turn = int(random.choice([0, 20, 40, 150, 330]))
    changed = cv2.merge([(hue + turn) % 360, saturation * random.uniform(0.1, 0.7), value ** random.uniform(0.4, 1)])
    return np.asarray(255 * cv2.cvtColor(changed, cv2.COLOR_HSV2RGB).clip(0, 1), np.uint8)


def _within(frames: Sequence[Range], ranges: Sequence[Range]) -> NDArray[np.bool_]:
    return np.array([any(2 * overlap(frame, one) > frame[1] - frame[0] for one in ranges) for frame in frames])
