"""The labelled cases of one procedure with their stored features, and learning phases or steps from any of them."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from functools import partial

import numpy as np

from scrubline.analysis import pipeline
from scrubline.analysis.features import CaseFeatures
from scrubline.analysis.observations import Observations, observe
from scrubline.domain.errors import MediaError, ModelError
from scrubline.domain.intervals import SECOND
from scrubline.domain.spans import Span, Track
from scrubline.domain.teaching import LEAST_CASES, TAUGHT_TRACKS, Assignment, LabelledCase
from scrubline.jobs.progress import Meter, Report
from scrubline.learning.examples import Example
from scrubline.learning.labels import in_one_spelling, label_grid, sampling_step_us, vocabulary
from scrubline.learning.recognition import fit_recogniser
from scrubline.learning.segmenter_parts import fit_descriptor, fit_prior
from scrubline.learning.selection import Problem, Selection, select
from scrubline.learning.video_language_features import better_of, with_projection
from scrubline.models.algebra import Labels
from scrubline.models.frames import Features, FrameEncoder
from scrubline.models.heads import Heads, Recogniser
from scrubline.models.packs import Role, open_pack
from scrubline.models.runtime import give_way
from scrubline.models.segmenter import Descriptor, Kind, Prior
from scrubline.models.video_language_pack import Config

SAMPLED_FRAMES = 2400


class Course:
    def __init__(self, assignment: Assignment, report: Report) -> None:
        give_way()
        encoder, cache, self.report = FrameEncoder(open_pack(Role.FRAMES)), assignment.cache, report
        self.feature_keys = encoder.like_keys
        self.present = pipeline.load_heads(assignment.procedure, encoder)
        self.base = pipeline.load_heads(assignment.shipped, encoder)
        """A model that was not taught from these cases, which what is learned builds on."""
        cases = in_one_spelling(assignment.cases, assignment.procedure)
        self.step_us = step_us = min(sampling_step_us(cases), pipeline.sampling_step_us(self.present))
        self.without_video = [own for own in cases if not own.case.parts]
        """They still tell the order and length of phases."""
        self.notes: list[str] = []
        self._trained = assignment.video_language
        self.borrowed: dict[Track, tuple[str, str]] = {}
        """The credit and licence that come with the video-language model's features, where they won."""
        self.cases: list[LabelledCase] = []
        self._sources: dict[str, CaseFeatures] = {}
        self._samples: dict[str, Features] = {}
        opening, twins = Meter(report, "Opening the videos", len(cases)), _twins(cases)
        for done, own in enumerate(cases, 1):
            try:
                if twin := twins.get(own.case.id):
                    self.notes.append(f"{own.case.name} is left out: {twin} has the same video.")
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

    def recogniser(self, cases: Sequence[LabelledCase]) -> Recogniser:
        samples = [self._samples[own.case.id] for own in cases]
        return fit_recogniser(samples, self.base.recogniser if self.base else None)

    def analyse(self, own: LabelledCase, heads: Heads) -> Mapping[Track, list[Span]]:
        source = self._sources[own.case.id]
        seen = Observations.join([observe(heads, *chunk) for chunk in source.chunks()])[source.rows]
        return pipeline.find_spans(heads, seen, self.step_us, source.end_us)

    def learn(
        self,
        track: Track,
        cases: Sequence[LabelledCase],
        recogniser: Recogniser,
        deadline: float,
        kinds: Sequence[Kind] = tuple(Kind),
    ) -> Selection:
        hints = self.base.segmenters.get(Track.PHASES) if self.base else None
        samples = [self._samples[own.case.id] for own in cases]
        descriptor = fit_descriptor(samples, hints.descriptor.instrument if hints else None, hints)
        plain = partial(self._select, track, cases, recogniser, descriptor, deadline, kinds)
        if not self._trained or Kind.PROBE not in kinds:
            return plain()
        title = f"The video-language model's features for the {track}"
        try:
            config, projected = Config.of(self._trained), with_projection(descriptor, self._trained, samples)
        except ModelError as error:
            self.notes.append(f"{title} are not tried: {error}.")
            return plain()
        tests = [own for own in cases if own.is_fair_test(track)]
        unseen = {own.case.id for own in tests if not any(part.content_id in config.seen for part in own.case.parts)}
        if len(unseen) < LEAST_CASES or set(config.feature_keys) != set(self.feature_keys):
            self.notes.append(f"{title} are not tried: that needs {LEAST_CASES} cases that it has not learned from.")
            return plain()
        learned = self._select(track, cases, recogniser, projected, deadline, [Kind.PROBE])
        truths = {own.case.id: label_grid(own, track, learned.segmenter.labels, self.times_us(own)) for own in tests}
        selection, won, reason = better_of(plain(), learned, truths, unseen)
        self.notes.append(f"{title} {'won' if won else 'lost'}: {reason}.")
        if won and config.licence:
            self.borrowed[track] = config.credit, config.licence
        return selection

    def _select(
        self,
        track: Track,
        cases: Sequence[LabelledCase],
        recogniser: Recogniser,
        descriptor: Descriptor,
        deadline: float,
        kinds: Sequence[Kind],
    ) -> Selection:
        labels = vocabulary(cases, track)
        examples, meter = [], Meter(self.report, f"Preparing the {track}", len(cases))
        for done, own in enumerate(cases, 1):
            source = self._sources[own.case.id]
            chunks = [(descriptor.describe(one), recogniser.recognise(one)[0]) for one, _ in source.chunks()]
            rows, in_view = (np.concatenate(column)[source.rows] for column in zip(*chunks, strict=True))
            grid, rows = (
                label_grid(own, track, labels, self.times_us(own)),
                descriptor.finish(rows, in_view, self.step_us),
            )
            examples.append(Example(own.case.id, rows, in_view, grid, own.is_fair_test(track)))
            meter.reach(done)

        base = self.base.segmenters.get(track) if self.base else None
        orders = [
            label_grid(own, track, labels, np.arange(0, max(SECOND, own.case.duration_us), self.step_us))
            for own in self.without_video
        ]

        def prior_from(examples: Sequence[Example]) -> Prior:
            return fit_prior([*(example.labels for example in examples), *orders], self.step_us, labels, base)

        examples = [example for example in examples if example.known.any()]
        return select(Problem(labels, self.step_us, descriptor, prior_from), examples, deadline, self.report, kinds)


def _twins(cases: Sequence[LabelledCase]) -> dict[str, str]:
    """By id, the name of a better labelled case with any of the same files. One would give the other's test away."""
    holders: dict[str, str] = {}
    twins = {}
    for own in sorted(cases, key=lambda own: -sum(map(own.share, TAUGHT_TRACKS))):
        files = [part.content_id for part in own.case.parts]
        if held := [holders[file] for file in files if file in holders]:
            twins[own.case.id] = held[0]
        else:
            holders |= dict.fromkeys(files, own.case.name)
    return twins
