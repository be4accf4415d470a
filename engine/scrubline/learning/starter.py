"""`scrubline train starter`: the heads that recognise a cholecystectomy with no set-up."""

from __future__ import annotations

import time
import tomllib
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from itertools import zip_longest
from pathlib import Path

import numpy as np

from scrubline.domain.intervals import SECOND, runs
from scrubline.domain.spans import Entry, Span, Track
from scrubline.formats.procedure_pack import HEADS, read_pack
from scrubline.jobs.progress import Progress, Report
from scrubline.learning import action_heads
from scrubline.learning.action_heads import ActionExample
from scrubline.learning.box_head import fit_boxes
from scrubline.learning.examples import Example
from scrubline.learning.recognition import LEAST_COSINE, fit_prototypes
from scrubline.learning.segmenter_parts import fit_descriptor, fit_prior
from scrubline.learning.selection import Problem, Selection, select
from scrubline.learning.starter_data import FOOTAGE_STEP_US, DataReader, Video, phases_at
from scrubline.models.algebra import Floats, Labels
from scrubline.models.boxes import BoxHead
from scrubline.models.frames import Features, FrameEncoder, Precision
from scrubline.models.heads import Heads, Recogniser
from scrubline.models.instruments import ActionHeads, contexts
from scrubline.models.packs import Role, open_pack
from scrubline_resources import STARTER_PACK

INSTRUMENT_STEPS = 600
BOX_STEPS = 600
LEAST_TRIPLET_SECONDS = 20


class StarterRecipe:
    """`seconds` is the time that each fit may give to temporal networks."""

    def __init__(self, data: Path, cache: Path, report: Report, seconds: float = 0) -> None:
        self._report, self._seconds = report, seconds
        self.procedure = read_pack(STARTER_PACK)
        self.phases = list(self.procedure.phases)
        self._settings = tomllib.loads((STARTER_PACK / "training.toml").read_text("utf-8"))
        self._encoder = FrameEncoder(open_pack(Role.FRAMES), Precision.INT8)
        reader = DataReader(data, self.procedure, self._encoder, cache, report)
        self.timelines = reader.timelines
        self.videos = reader.videos(self._settings["empty"], self._settings["cholec80"])

    def fit(self, videos: Sequence[Video]) -> tuple[Heads, Selection]:
        """Every setting is chosen among `videos`. The other videos' timelines are left out with them."""
        inside = [one.features[[n for n, frame in one.frames.items() if frame.instruments]] for one in videos]
        recogniser = Recogniser(fit_prototypes(inside), LEAST_COSINE, *self._prompts)
        self._report(Progress("Fitting instruments and actions"))
        actions = self._fit_actions(videos)
        descriptor = fit_descriptor([one.features[:: len(one.phases) // 400 + 1] for one in videos], actions.instrument)
        examples = []
        for video in videos:
            rows, in_view = descriptor.describe(video.features), recogniser.recognise(video.features)[0]
            grid = video.nearest(FOOTAGE_STEP_US)
            examples.append(Example(video.name, rows[grid], in_view[grid], video.phases[grid]))
        prior = fit_prior(self.phase_grids(videos), SECOND, self.phases)
        problem = Problem(self.phases, FOOTAGE_STEP_US, descriptor, lambda _: prior)
        chosen = select(problem, examples, time.monotonic() + self._seconds, self._report)
        name, terms = f"{self.procedure.name} starter", (self._settings["credit"], self._settings["licence"])
        return Heads(
            name, self._encoder.like_keys, recogniser, {Track.PHASES: chosen.segmenter}, actions, *terms
        ), chosen

    def folds(self) -> list[tuple[Video | None, Video | None]]:
        """What is left out together in a test: a whole video, and one with triplets."""
        return list(zip_longest([v for v in self.videos if v.is_whole], [v for v in self.videos if v.has_triplets]))

    def train(self, out: Path) -> str:
        heads, chosen = self.fit(self.videos)
        (out / HEADS).write_bytes(heads.to_bytes())
        return f"Cross-validation chose the {chosen.segmenter.scorer.recipe}."

    def phase_grids(self, videos: Sequence[Video]) -> list[Labels]:
        """Of the timelines that may be used with `videos`, a phase a second."""
        return [
            phases_at(spans, self.phases, np.arange(0, max(span.end_us for span in spans), SECOND))
            for spans in self._timelines_with(videos).values()
            if any(span.track == Track.PHASES for span in spans)
        ]

    @cached_property
    def _prompts(self) -> tuple[Floats, Floats]:
        from scrubline.models.networks import embed_prompts

        like, unlike = self._settings["like"], self._settings["unlike"]
        vectors = embed_prompts(open_pack(Role.PROMPTS).folder, like + unlike)
        return vectors[: len(like)], vectors[len(like) :]

    def _timelines_with(self, videos: Sequence[Video]) -> dict[int, list[Span]]:
        left_out = {video.number for video in self.videos} - {video.number for video in videos}
        return {number: spans for number, spans in self.timelines.items() if number not in left_out}

    def _fit_actions(self, videos: Sequence[Video]) -> ActionHeads:
        """Calibrated on each half of the videos with triplets, when that is left out."""
        with_triplets = [video for video in videos if video.has_triplets]
        held_out = []
        for half in (with_triplets[::2], with_triplets[1::2]):
            heads = self._action_heads([video for video in videos if video.name not in {one.name for one in half}])
            held_out += [(action_heads.sightings(heads, one), one) for one in map(self._action_example, half)]
        heads = action_heads.with_calibration(self._action_heads(videos), held_out)
        return replace(heads, boxes=_box_head(videos, heads.instruments))

    def _action_heads(self, videos: Sequence[Video]) -> ActionHeads:
        examples = [self._action_example(video) for video in videos]
        seconds = Counter((frame.context, one) for own in examples for frame in own.frames for one in frame.entries)
        for spans in self._timelines_with(videos).values():
            seconds += action_heads.count_seconds(spans, self.phases)
        totals: Counter[Entry] = Counter(entry for _, entry in seconds.elements())
        entries = [entry for entry, total in totals.items() if total >= LEAST_TRIPLET_SECONDS]
        blank = action_heads.blank_heads(entries, self.phases, videos[0].features.pooled.shape[1], None)
        return action_heads.fit_actions(blank, examples, seconds, INSTRUMENT_STEPS)

    def _action_example(self, video: Video) -> ActionExample:
        grid = video.phases[video.nearest(SECOND)]
        stretches = [(times, self.phases[phase]) for times, phase in runs(grid.tolist(), SECOND, len(grid) * SECOND)]
        context = contexts(stretches, self.phases, video.times_us)
        frames = [replace(frame, context=int(context[number])) for number, frame in video.frames.items()]
        return ActionExample(video.name, video.features[list(video.frames)], frames)


def _box_head(videos: Sequence[Video], instruments: list[str]) -> BoxHead:
    features = Features.join([video.features[list(video.frames)] for video in videos])
    labelled = [frame.boxes for video in videos for frame in video.frames.values()]
    return fit_boxes(features, labelled, instruments, BOX_STEPS)
