"""The analysis jobs. They run in a worker, and return what they find without opening the library."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from enum import Enum, auto
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from scrubline.analysis import ANALYSIS
from scrubline.analysis.actions import action_spans
from scrubline.analysis.features import STEP_US, CaseFeatures
from scrubline.analysis.observations import Observations, observe
from scrubline.analysis.phases import label_spans, segment
from scrubline.analysis.sampling import GLIMPSES, glimpses
from scrubline.analysis.scenes import scene_spans
from scrubline.domain.case import FIRST_LOOK, Analysis, Case
from scrubline.domain.errors import ModelError
from scrubline.domain.intervals import SECOND
from scrubline.domain.procedure import Procedure, find_procedure
from scrubline.domain.spans import Layer, Origin, OriginKind, Span, Track
from scrubline.jobs.progress import Meter, Progress, Report
from scrubline.media.picture import Box, bounding_box, crop, find_picture
from scrubline.models.algebra import Floats, Labels, nearest, unit
from scrubline.models.frames import REGION_GRID, Features, FrameEncoder
from scrubline.models.heads import Heads, Recogniser
from scrubline.models.packs import Role, open_pack
from scrubline.models.runtime import give_way

SHORTEST_STEP_US = SECOND // 2
RECOGNISED_SHARE = 0.35
"""Footage is of a procedure when this share of its frames is typical of it."""
FIRST_LOOK_STEP_US = 4 * STEP_US
MOST_FIRST_LOOKS = 900
"""Their features wait in memory for the whole analysis, so a recording of over two hours takes longer steps."""
LOOKS_IN_A_PHASE = 10


@dataclass(frozen=True)
class Result:
    outcome: Analysis
    layers: tuple[Layer, ...]
    suggestion: str = ""


@dataclass(frozen=True, kw_only=True)
class Interim(Progress):
    """Brings the first look, while analysis goes on."""

    result: Result


class Depth(Enum):
    FIRST_LOOK = auto()
    WHOLE = auto()
    BOTH = auto()


def suggest_procedure(report: Report, case: Case, packs: Sequence[Procedure]) -> str:
    encoder = FrameEncoder(open_pack(Role.FRAMES))
    pictures = []
    for part in case.parts:
        frames = glimpses(part)
        box = bounding_box(find_picture(frames))
        pictures += [crop(frame, box) for frame in frames]
    features = encoder.encode(pictures[:: max(1, 2 * len(pictures) // GLIMPSES)])
    return _likeliest({name: own.recognise(features)[1] for name, own in _recognisers(packs, encoder).items()})


def analyse_case(report: Report, case: Case, packs: Sequence[Procedure], cache: Path, depth: Depth) -> Result:
    """A first look is taken only where it would come much sooner than the whole, and would replace nothing better."""
    give_way()
    report(Progress("Opening the video"))
    pack = open_pack(Role.FRAMES)
    encoder = FrameEncoder(pack)
    procedure = find_procedure(case.procedure, packs)
    heads, recognisers = load_heads(procedure, encoder), _recognisers(packs, encoder)
    step_us = sampling_step_us(heads)
    source = CaseFeatures(case, encoder, cache, step_us)

    def conclude(seen: _Sightings, rows: Labels, *, rough: bool) -> Result:
        likeness = {name: np.concatenate(own) for name, own in seen.likenesses.items()}
        if heads and _is_recognised(likeness[procedure.name]):
            # Actions last a few seconds, and most would fall between a first look's frames.
            used = replace(heads, actions=None) if rough else heads
            found = find_spans(used, Observations.join(seen.observations)[rows], step_us, source.end_us)
            origin, outcome, suggestion = origin_of(heads), Analysis.RECOGNISED, ""
        else:
            origin, suggestion = Origin(OriginKind.MODEL, pack.source), _likeliest(likeness)
            found = {Track.SCENES: scene_spans(unit(np.concatenate(seen.looks)[rows]), step_us, source.end_us, origin)}
            without_heads = Analysis.NO_MODEL if procedure.name else Analysis.NO_PROCEDURE
            outcome = Analysis.NOT_RECOGNISED if heads else without_heads
        layers = (Layer(track, origin, ((0, source.end_us),), tuple(own), ANALYSIS) for track, own in found.items())
        return Result(Analysis.FIRST_LOOK if rough else outcome, tuple(layers), suggestion)

    skim_us = first_look_step_us(heads, source.end_us)
    wanted = {Depth.FIRST_LOOK: not case.is_analysed, Depth.BOTH: case.analysis == Analysis.NOT_RUN}.get(depth)
    if skim_us and wanted and 2 * source.cached_frames() < source.frames:
        seen, times = _Sightings(heads, recognisers), []
        meter = Meter(report, FIRST_LOOK, source.end_us)
        for times_us, features, box in source.skim(skim_us):
            seen.add(features, box)
            times.append(times_us)
            meter.reach(times_us[-1])
        first = conclude(seen, nearest(np.concatenate(times), source.times_us + step_us // 2), rough=True)
        if depth == Depth.FIRST_LOOK:
            return first
        report(Interim(FIRST_LOOK, 1, result=first))

    seen = _Sightings(heads, recognisers)
    meter = Meter(report, "Analysing", source.frames, source.cached_frames())
    for features, box in source.chunks():
        seen.add(features, box)
        meter.reach(seen.frames)
    return conclude(seen, source.rows, rough=False)


def first_look_step_us(heads: Heads | None, end_us: int) -> int | None:
    """None for a short recording, and for a procedure whose phases are too short to be caught in this way."""
    step_us = FIRST_LOOK_STEP_US * -(-end_us // (FIRST_LOOK_STEP_US * MOST_FIRST_LOOKS))
    segmenters = heads.segmenters.values() if heads else ()
    usual_us = [np.exp(np.median(own.decoding.prior.log_seconds_mean)) * SECOND for own in segmenters]
    suits = (usual_us or not heads) and min([end_us, *usual_us]) >= LOOKS_IN_A_PHASE * FIRST_LOOK_STEP_US
    return step_us if suits else None


class _Sightings:
    """What is kept of each frame."""

    def __init__(self, heads: Heads | None, recognisers: dict[str, Recogniser]) -> None:
        self._heads, self._recognisers = heads, recognisers
        self.frames = 0
        self.looks: list[NDArray[np.float16]] = []
        self.observations: list[Observations] = []
        self.likenesses: dict[str, list[Floats]] = {name: [] for name in recognisers}

    def add(self, features: Features, box: Box) -> None:
        self.frames += len(features)
        self.looks.append(features.pooled)
        self.observations += [observe(self._heads, features, box)] if self._heads else []
        for name, recogniser in self._recognisers.items():
            self.likenesses[name].append(recogniser.recognise(features)[1])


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
