"""Learning phases or steps from some of a course's cases."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cached_property, partial

import numpy as np

from scrubline.domain.errors import ModelError
from scrubline.domain.intervals import SECOND
from scrubline.domain.spans import Track
from scrubline.domain.teaching import LEAST_CASES, LabelledCase
from scrubline.jobs.progress import Meter, Report
from scrubline.learning.course import Course
from scrubline.learning.examples import Example
from scrubline.learning.labels import label_grid, vocabulary
from scrubline.learning.segmenter_parts import fit_descriptor, fit_prior
from scrubline.learning.selection import Problem, Selection, select
from scrubline.learning.video_language_features import better_of, with_projection
from scrubline.models.algebra import Floats, Mask
from scrubline.models.heads import Recogniser
from scrubline.models.segmenter import Descriptor, Kind, Prior
from scrubline.models.video_language_pack import Config

_Described = tuple[Descriptor, list[tuple[Floats, Mask]]]
"""With each case's finished rows, and whether the operation is in view at each."""


class Segmenting:
    """No label goes into describing the cases, so their phases and their steps share one reading of the features."""

    def __init__(self, course: Course, cases: Sequence[LabelledCase], recogniser: Recogniser, report: Report) -> None:
        self._course, self.cases, self._recogniser, self._report = course, cases, recogniser, report
        self.borrowed: dict[Track, tuple[str, str]] = {}
        """The credit and licence that come with the video-language model's features, where they won."""

    def learn(self, track: Track, deadline: float, kinds: Sequence[Kind] = tuple(Kind)) -> Selection:
        course = self._course
        plain = partial(self._select, track, self._plain, deadline, kinds)
        if not (pack := course.video_language) or Kind.PROBE not in kinds:
            return plain()
        title = f"The video-language model's features for the {track}"
        try:
            config, projected = Config.of(pack), with_projection(self._plain[0], pack, course.samples(self.cases))
        except ModelError as error:
            course.notes.append(f"{title} are not tried: {error}.")
            return plain()
        tests = [own for own in self.cases if own.is_fair_test(track)]
        unseen = {own.case.id for own in tests if not any(part.content_id in config.seen for part in own.case.parts)}
        if len(unseen) < LEAST_CASES or set(config.feature_keys) != set(course.feature_keys):
            course.notes.append(f"{title} are not tried: that needs {LEAST_CASES} cases that it has not learned from.")
            return plain()
        learned = self._select(track, self._describe(projected), deadline, [Kind.PROBE])
        truths = {own.case.id: label_grid(own, track, learned.segmenter.labels, course.times_us(own)) for own in tests}
        selection, won, reason = better_of(plain(), learned, truths, unseen)
        course.notes.append(f"{title} {'won' if won else 'lost'}: {reason}.")
        if won and config.licence:
            self.borrowed[track] = config.credit, config.licence
        return selection

    @cached_property
    def _plain(self) -> _Described:
        hints = self._course.base.segmenters.get(Track.PHASES) if self._course.base else None
        instrument = hints.descriptor.instrument if hints else None
        return self._describe(fit_descriptor(self._course.samples(self.cases), instrument, hints))

    def _describe(self, descriptor: Descriptor) -> _Described:
        described, meter = [], Meter(self._report, "Preparing the cases", len(self.cases))
        for done, own in enumerate(self.cases, 1):
            described.append(self._course.describe(own, descriptor, self._recogniser))
            meter.reach(done)
        return descriptor, described

    def _select(self, track: Track, described: _Described, deadline: float, kinds: Sequence[Kind]) -> Selection:
        course, labels, (descriptor, rows) = self._course, vocabulary(self.cases, track), described
        examples = [
            Example(own.case.id, *seen, label_grid(own, track, labels, course.times_us(own)), own.is_fair_test(track))
            for own, seen in zip(self.cases, rows, strict=True)
        ]
        base = course.base.segmenters.get(track) if course.base else None
        orders = [
            label_grid(own, track, labels, np.arange(0, max(SECOND, own.case.duration_us), course.step_us))
            for own in course.without_video
        ]

        def prior_from(examples: Sequence[Example]) -> Prior:
            return fit_prior([*(example.labels for example in examples), *orders], course.step_us, labels, base)

        examples = [example for example in examples if example.known.any()]
        return select(Problem(labels, course.step_us, descriptor, prior_from), examples, deadline, self._report, kinds)
