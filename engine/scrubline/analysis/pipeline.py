"""The analysis jobs. They run in a worker, and return what they find without opening the library."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from scrubline.analysis import ANALYSIS
from scrubline.analysis.actions import action_spans
from scrubline.analysis.features import GLIMPSES, STEP_US, PartFeatures, glimpses
from scrubline.analysis.observations import Observations, observe
from scrubline.analysis.phases import find_phases, phase_spans
from scrubline.analysis.scenes import scene_spans
from scrubline.domain.case import Analysis, Case
from scrubline.domain.procedure import Procedure, find_procedure
from scrubline.domain.spans import Layer, Origin, OriginKind, Span, Track
from scrubline.jobs.progress import Meter, Progress, Report
from scrubline.media.picture import bounding_box, crop, find_picture
from scrubline.models.frames import FrameEncoder
from scrubline.models.heads import Heads, unit
from scrubline.models.packs import Role, open_pack
from scrubline.models.runtime import give_way

RECOGNISED_SHARE = 0.35
"""Footage is of a procedure when this share of its frames is typical of it."""


@dataclass(frozen=True)
class Result:
    outcome: Analysis
    layers: tuple[Layer, ...]
    suggestion: str = ""


def suggest_procedure(report: Report, case: Case, packs: Sequence[Procedure]) -> str:
    encoder = FrameEncoder(open_pack(Role.FRAMES))
    pictures = []
    for part in case.parts:
        frames = glimpses(part)
        box = bounding_box(find_picture(frames))
        pictures += [crop(frame, box) for frame in frames]
    features = encoder.encode(pictures[:: max(1, 2 * len(pictures) // GLIMPSES)])
    return _likeliest({name: heads.recognise(features)[1] for name, heads in _trained(packs, encoder).items()})


def analyse_case(report: Report, case: Case, packs: Sequence[Procedure], cache: Path) -> Result:
    give_way()
    report(Progress("Opening the video"))
    pack = open_pack(Role.FRAMES)
    encoder = FrameEncoder(pack)
    procedure = find_procedure(case.procedure, packs)
    if procedure.heads:
        Heads.load(procedure.heads).require(encoder.key)
    trained = _trained(packs, encoder)

    parts = [PartFeatures(part, encoder, cache) for part in case.parts]
    meter = Meter(report, "Analysing", sum(part.steps for part in parts), sum(part.cached_steps() for part in parts))
    looks, done = [], 0
    chunks: dict[str, list[Observations]] = {name: [] for name in trained}
    for part in parts:
        for features in part.chunks():
            looks.append(features.pooled)
            for name, heads in trained.items():
                chunks[name].append(observe(heads, features, part.box))
            meter.reach(done := done + len(features))

    end_us = sum(part.duration_us for part in case.parts)
    rows = _rows_on_grid(case, end_us)
    seen = {name: Observations.join(own)[rows] for name, own in chunks.items()}

    def layer(track: Track, origin: Origin, spans: Sequence[Span]) -> Layer:
        return Layer(track, origin, ((0, end_us),), tuple(spans), ANALYSIS)

    if procedure.name in seen and seen[procedure.name].typical.mean() >= RECOGNISED_SHARE:
        heads, own = trained[procedure.name], seen[procedure.name]
        origin = Origin(OriginKind.MODEL, heads.name)
        path, probabilities = find_phases(heads, own, STEP_US)
        phases = layer(Track.PHASES, origin, phase_spans(heads, path, probabilities, STEP_US, end_us, origin))
        actions = layer(Track.ACTIONS, origin, action_spans(heads, own, path, STEP_US, end_us, origin))
        return Result(Analysis.RECOGNISED, (phases, actions))

    origin = Origin(OriginKind.MODEL, pack.source)
    scenes = scene_spans(unit(np.concatenate(looks)[rows].astype(np.float32)), STEP_US, end_us, origin)
    outcome = Analysis.NO_MODEL if procedure.name else Analysis.NO_PROCEDURE
    return Result(
        Analysis.NOT_RECOGNISED if procedure.heads else outcome,
        (layer(Track.SCENES, origin, scenes),),
        _likeliest({name: own.typical for name, own in seen.items()}),
    )


def _trained(packs: Sequence[Procedure], encoder: FrameEncoder) -> dict[str, Heads]:
    every = {pack.name: Heads.load(pack.heads) for pack in packs if pack.heads}
    return {name: heads for name, heads in every.items() if encoder.key in heads.feature_keys}


def _likeliest(typical: dict[str, NDArray[np.bool_]]) -> str:
    shares = {"": RECOGNISED_SHARE} | {name: float(frames.mean()) for name, frames in typical.items()}
    return max(shares, key=lambda name: shares[name])


def _rows_on_grid(case: Case, end_us: int) -> NDArray[np.intp]:
    """Each part has a grid from its own start. For every step of the case's grid, the row that covers its middle."""
    starts = np.concatenate([np.arange(start, start + part.duration_us, STEP_US) for part, start in case.part_starts])
    return np.searchsorted(starts, np.arange(0, end_us, STEP_US) + STEP_US // 2, "right") - 1
