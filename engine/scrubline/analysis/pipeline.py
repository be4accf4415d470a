"""The analysis jobs. They run in a worker, and return what they find without opening the library."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from scrubline.analysis import ANALYSIS
from scrubline.analysis.actions import action_spans
from scrubline.analysis.features import GLIMPSES, STEP_US, CaseFeatures, glimpses
from scrubline.analysis.observations import Observations, observe
from scrubline.analysis.phases import label_spans, segment
from scrubline.analysis.scenes import scene_spans
from scrubline.domain.case import Analysis, Case
from scrubline.domain.errors import ModelError
from scrubline.domain.intervals import SECOND
from scrubline.domain.procedure import Procedure, find_procedure
from scrubline.domain.spans import Layer, Origin, OriginKind, Span, Track
from scrubline.jobs.progress import Meter, Progress, Report
from scrubline.media.picture import bounding_box, crop, find_picture
from scrubline.models.algebra import Floats, unit
from scrubline.models.frames import REGION_GRID, Features, FrameEncoder
from scrubline.models.heads import Heads, Recogniser
from scrubline.models.packs import Role, open_pack
from scrubline.models.runtime import give_way

SHORTEST_STEP_US = SECOND // 2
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
    return _likeliest({name: own.recognise(features)[1] for name, own in _recognisers(packs, encoder).items()})


def analyse_case(report: Report, case: Case, packs: Sequence[Procedure], cache: Path) -> Result:
    give_way()
    report(Progress("Opening the video"))
    pack = open_pack(Role.FRAMES)
    encoder = FrameEncoder(pack)
    procedure = find_procedure(case.procedure, packs)
    heads, recognisers = load_heads(procedure, encoder), _recognisers(packs, encoder)
    step_us = sampling_step_us(heads)

    source = CaseFeatures(case, encoder, cache, step_us)
    meter = Meter(report, "Analysing", source.frames, source.cached_frames())
    looks, chunks, done = [], [], 0
    likenesses: dict[str, list[Floats]] = {name: [] for name in recognisers}
    for features, box in source.chunks():
        looks.append(features.pooled)
        chunks += [observe(heads, features, box)] if heads else []
        for name, recogniser in recognisers.items():
            likenesses[name].append(recogniser.recognise(features)[1])
        meter.reach(done := done + len(features))
    likeness = {name: np.concatenate(own) for name, own in likenesses.items()}

    def layer(track: Track, origin: Origin, spans: Sequence[Span]) -> Layer:
        return Layer(track, origin, ((0, source.end_us),), tuple(spans), ANALYSIS)

    if heads and _is_recognised(likeness[procedure.name]):
        found = find_spans(heads, Observations.join(chunks)[source.rows], step_us, source.end_us)
        return Result(Analysis.RECOGNISED, tuple(layer(track, origin_of(heads), own) for track, own in found.items()))

    origin = Origin(OriginKind.MODEL, pack.source)
    scenes = scene_spans(unit(np.concatenate(looks)[source.rows]), step_us, source.end_us, origin)
    outcome = Analysis.NOT_RECOGNISED if heads else Analysis.NO_MODEL if procedure.name else Analysis.NO_PROCEDURE
    return Result(outcome, (layer(Track.SCENES, origin, scenes),), _likeliest(likeness))


def find_spans(heads: Heads, seen: Observations, step_us: int, end_us: int) -> dict[Track, list[Span]]:
    """On each track that the heads have learned."""
    found, origin = {}, origin_of(heads)
    for track, segmenter in heads.segmenters.items():
        path, sure = segment(segmenter, getattr(seen, track), seen.in_view, step_us)
        found[track] = label_spans(track, segmenter.labels, path, sure, step_us, end_us, origin)
    if heads.actions:
        found[Track.ACTIONS] = action_spans(heads.actions, seen, found.get(Track.PHASES, []), step_us, end_us, origin)
    return found


def check_heads(report: Report, procedure: Procedure) -> None:
    """Refuse a model from elsewhere that would fail on the first case."""
    pack = open_pack(Role.FRAMES)
    heads = load_heads(procedure, FrameEncoder(pack))
    assert heads
    features = Features(np.ones((8, pack.width), np.float16), np.ones((8, REGION_GRID**2, pack.width), np.int8))
    try:
        with np.errstate(invalid="raise"):
            seen = replace(observe(heads, features), in_view=np.ones(8, bool))
            find_spans(heads, seen, step_us := sampling_step_us(heads), 8 * step_us)
    except (ValueError, LookupError, ArithmeticError, RuntimeError, AttributeError) as error:
        raise ModelError(f"the parts of the model for {procedure.name} do not fit together") from error
    if step_us < SHORTEST_STEP_US:
        raise ModelError(
            f"the model for {procedure.name} asks for more than {SECOND // SHORTEST_STEP_US} frames a second"
        )


def origin_of(heads: Heads) -> Origin:
    return Origin(OriginKind.MODEL, heads.name)


def load_heads(procedure: Procedure, encoder: FrameEncoder) -> Heads | None:
    heads = Heads.load(procedure.heads) if procedure.heads else None
    if heads:
        heads.require(encoder.key)
    return heads


def sampling_step_us(heads: Heads | None) -> int:
    return min([STEP_US, *(own.step_us for own in (heads.segmenters.values() if heads else ()))])


def _recognisers(packs: Sequence[Procedure], encoder: FrameEncoder) -> dict[str, Recogniser]:
    found = {}
    for pack in packs:
        with suppress(ModelError):  # One procedure's unusable model must not stop the analysis of another.
            if heads := load_heads(pack, encoder):
                found[pack.name] = heads.recogniser
    return found


def _is_recognised(likeness: Floats) -> bool:
    return bool((likeness > 0).mean() >= RECOGNISED_SHARE)


def _likeliest(likeness: dict[str, Floats]) -> str:
    recognised = (name for name, own in likeness.items() if _is_recognised(own))
    return max(recognised, key=lambda name: float(likeness[name].mean()), default="")
