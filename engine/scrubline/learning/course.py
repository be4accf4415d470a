"""The labelled cases of one procedure with their stored features."""

from __future__ import annotations

from collections.abc import Mapping, Sequence

import numpy as np

from scrubline.analysis import pipeline
from scrubline.analysis.features import CaseFeatures
from scrubline.analysis.observations import Observations, observe
from scrubline.domain.errors import MediaError
from scrubline.domain.spans import Span, Track
from scrubline.domain.teaching import TAUGHT_TRACKS, Assignment, LabelledCase
from scrubline.jobs.progress import Meter, Report
from scrubline.learning.labels import in_one_spelling, sampling_step_us
from scrubline.learning.recognition import fit_recogniser
from scrubline.models.algebra import Floats, Labels, Mask
from scrubline.models.frames import Features, FrameEncoder
from scrubline.models.heads import Heads, Recogniser
from scrubline.models.packs import Role, open_pack
from scrubline.models.runtime import give_way
from scrubline.models.segmenter import Descriptor

SAMPLED_FRAMES = 2400


class Course:
    def __init__(self, assignment: Assignment, report: Report) -> None:
        give_way()
        encoder, cache = FrameEncoder(open_pack(Role.FRAMES)), assignment.cache
        self.feature_keys = encoder.like_keys
        self.present = pipeline.load_heads(assignment.procedure, encoder)
        self.base = pipeline.load_heads(assignment.shipped, encoder)
        """A model that was not taught from these cases, which what is learned builds on."""
        cases = in_one_spelling(assignment.cases, assignment.procedure)
        self.step_us = step_us = min(sampling_step_us(cases), pipeline.sampling_step_us(self.present))
        self.without_video = [own for own in cases if not own.case.parts]
        """They still tell the order and length of phases."""
        self.notes: list[str] = []
        self.video_language = assignment.video_language
        self.cases: list[LabelledCase] = []
        self._sources: dict[str, CaseFeatures] = {}
        self._samples: dict[str, Features] = {}
        opening, copies = Meter(report, "Opening the videos", len(cases)), _copies(cases)
        for done, own in enumerate(cases, 1):
            try:
                if original := copies.get(own.case.id):
                    self.notes.append(f"{own.case.name} is left out: {original} has the same video.")
                elif own.case.parts:
                    self._sources[own.case.id] = CaseFeatures(own.case, encoder, cache, step_us)
                    self.cases.append(own)
            except MediaError as error:
                self.notes.append(f"{own.case.name} is left out: {error}")
            opening.reach(done)

        sources = self._sources.values()
        self._done = 0
        self._meter = Meter(
            report,
            "Reading the videos",
            sum(one.frames for one in sources),
            sum(one.cached_frames() for one in sources),
        )
        for own in self.cases:
            steps = len(self.times_us(own))
            spread = np.unique(np.linspace(0, steps - 1, max(24, SAMPLED_FRAMES // len(self.cases))).astype(int))
            try:
                self._samples[own.case.id] = self.features_at(own, spread)
            except MediaError as error:
                self.notes.append(f"{own.case.name} is left out: {error}")
        self.cases = [own for own in self.cases if own.case.id in self._samples]

    def times_us(self, own: LabelledCase) -> Labels:
        """The middle of each step of the grid."""
        source = self._sources[own.case.id]
        return np.asarray(np.minimum(source.times_us + self.step_us // 2, source.end_us - 1))

    def features_at(self, own: LabelledCase, steps: Labels) -> Features:
        """`steps` rise."""
        source, first, picked = self._sources[own.case.id], 0, []
        rows = source.rows[steps]
        for features, _ in source.chunks():
            picked.append(features[rows[(first <= rows) & (rows < first + len(features))] - first])
            first += len(features)
            if own.case.id not in self._samples:
                self._done += len(features)
                self._meter.reach(self._done)
        return Features.join(picked)

    def samples(self, cases: Sequence[LabelledCase]) -> list[Features]:
        """An even spread of each one's frames."""
        return [self._samples[own.case.id] for own in cases]

    def recogniser(self, cases: Sequence[LabelledCase]) -> Recogniser:
        return fit_recogniser(self.samples(cases), self.base.recogniser if self.base else None)

    def analyse(self, own: LabelledCase, heads: Heads) -> Mapping[Track, list[Span]]:
        source = self._sources[own.case.id]
        seen = Observations.join([observe(heads, *chunk) for chunk in source.chunks()])[source.rows]
        return pipeline.find_spans(heads, seen, self.step_us, source.end_us)

    def describe(self, own: LabelledCase, descriptor: Descriptor, recogniser: Recogniser) -> tuple[Floats, Mask]:
        """A finished row for each step, and whether the operation is in view."""
        source = self._sources[own.case.id]
        chunks = [(descriptor.describe(one), recogniser.recognise(one)[0]) for one, _ in source.chunks()]
        rows, in_view = (np.concatenate(column)[source.rows] for column in zip(*chunks, strict=True))
        return descriptor.finish(rows, in_view, self.step_us), in_view


def _copies(cases: Sequence[LabelledCase]) -> dict[str, str]:
    """By id, the name of a better labelled case with any of the same files. One would give the other's test away."""
    holders: dict[str, str] = {}
    copies = {}
    for own in sorted(cases, key=lambda own: -sum(map(own.share, TAUGHT_TRACKS))):
        files = [part.content_id for part in own.case.parts]
        if held := [holders[file] for file in files if file in holders]:
            copies[own.case.id] = held[0]
        else:
            holders |= dict.fromkeys(files, own.case.name)
    return copies
