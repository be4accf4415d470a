"""A case as the reranker sees it: the moments that could be answers, and 32 frames of any of them."""

from __future__ import annotations

import math
from collections import defaultdict
from collections.abc import Iterator, Sequence
from enum import IntEnum
from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from scrubline.domain.annotation import Moment
from scrubline.domain.case import Case
from scrubline.domain.episodes import FLICKER_US
from scrubline.domain.intervals import SECOND, Range, merge
from scrubline.domain.passages import Passage, PassageKind
from scrubline.domain.spans import Entry
from scrubline.domain.twin import Twin
from scrubline.formats.looks import read_looks
from scrubline.models.packs import ModelPack
from scrubline.models.reranker import AROUND, FRAMES, PLACES, SLOTS, Frames
from scrubline.search.frames import looks_of
from scrubline.store.text_index import Vectors

MOST_SHOTS = 512
MOST_LOOKS = 512
_AROUND_US = SECOND * np.array([1, 8, 30, 90])
_WITHIN = (np.arange(FRAMES - 2 * AROUND) + 0.5) / (FRAMES - 2 * AROUND)


class Kind(IntEnum):
    WHOLE = 0
    PHASE = 1
    STEP = 2
    EPISODE = 3
    PASSAGE = 4


class Shot(NamedTuple):
    moment: Moment
    kind: Kind
    title: str = ""
    number: int = 0
    total: int = 1
    """It is occurrence `number`, from 0, of this many with its title."""
    longest: bool = True
    shortest: bool = True

    def places(self, duration_us: int) -> list[float]:
        start, end = self.moment.range
        left = self.total - 1 - self.number
        return [
            *(self.kind == kind for kind in Kind),
            *(self.number == n for n in range(5)),
            *(left == n for n in range(3)),
            self.longest,
            self.shortest,
            self.total == 1,
            math.log(self.total) / 2,
            math.log1p((end - start) / SECOND) / 4,
            start / max(1, duration_us),
            end / max(1, duration_us),
        ]


class Pictures(NamedTuple):
    times_us: NDArray[np.int64]
    vectors: NDArray[np.float16]


def read_pictures(case: Case, frames: ModelPack | None, features: Path) -> Pictures | None:
    """`looks_of` the case, thinned."""
    if not frames or not (looks := looks_of(case, lambda part: read_looks(part, frames, features))):
        return None
    times_us, vectors = looks
    every = math.ceil(len(vectors) / MOST_LOOKS)
    return Pictures(times_us[::every], vectors[::every].astype(np.float16))


class Storyboard:
    def __init__(
        self, case: Case, twins: Sequence[Twin], passages: Sequence[Passage], pictures: Pictures | None = None
    ) -> None:
        self.case, self.pictures = case, pictures
        stretches: dict[tuple[Kind, str], list[Range]] = defaultdict(list)
        names = cache(_names)
        rows: dict[str, int] = defaultdict(lambda: len(rows), {"": 0})
        shown = [(0, 0, *[0] * SLOTS)]
        for twin in twins:
            stretches[Kind.PHASE, twin.phase or ""].append((twin.start_us, twin.end_us))
            stretches[Kind.STEP, twin.step or ""].append((twin.start_us, twin.end_us))
            for interval in twin.intervals:
                named = [names(action.entry) for action in interval.actions]
                for name in (name for own in named for name in own):
                    stretches[Kind.EPISODE, name].append((interval.start_us, interval.end_us))
                # Those that began last say most: the first is often a hold that lasts all through.
                texts = [twin.phase or "", twin.step or "", "", *(own[0] for own in named[::-1]), "", "", ""]
                shown.append((interval.start_us, interval.end_us, *(rows[text] for text in texts[:SLOTS])))
        words = [one for one in passages if one.kind != PassageKind.TWIN]
        clips = [Moment(case.id, twin.start_us, twin.end_us) for twin in twins if not (twin.phase or twin.step)]
        shots = [*_occurrences(case.id, stretches), *(Shot(clip, Kind.PASSAGE) for clip in clips)]
        shots += [Shot(Moment(case.id, one.start_us, one.end_us), Kind.PASSAGE, one.text) for one in words]
        shots.sort(key=lambda shot: (shot.kind > Kind.STEP, shot.moment.start_us - shot.moment.end_us))
        self.shots = [Shot(Moment(case.id, 0, case.duration_us), Kind.WHOLE), *shots[: MOST_SHOTS - 1]]
        """The whole case first. Of too many, the shortest are left out."""
        self.ranges = np.array([shot.moment.range for shot in self.shots])
        self._shown = np.array(shown)
        self._said = np.array([(0, 0, 0), *((one.start_us, one.end_us, rows[one.text]) for one in words)])
        self._titles = {shot.title: rows[shot.title] for shot in self.shots}
        self.texts = list(rows)[1:]

    def shot_at(self, moment: Moment) -> Shot:
        """The shot that is this moment, or else an untitled one."""
        nearest = self.shots[int(self.overlaps(moment).argmax())]
        return nearest if nearest.moment.is_same(moment) else Shot(moment, Kind.PASSAGE)

    def overlaps(self, moment: Moment) -> NDArray[np.float64]:
        """Each shot's intersection over union with the moment; negative where they are apart."""
        inner = np.minimum(self.ranges[:, 1], moment.end_us) - np.maximum(self.ranges[:, 0], moment.start_us)
        outer = np.maximum(self.ranges[:, 1], moment.end_us) - np.minimum(self.ranges[:, 0], moment.start_us)
        return np.asarray(inner / np.maximum(outer, 1))

    def frames(self, shots: Sequence[Shot], texts: Vectors) -> Frames:
        """`texts` are the vectors of `self.texts`."""
        starts, ends = np.hsplit(np.array([shot.moment.range for shot in shots]), 2)
        times = np.hstack([starts - _AROUND_US[::-1], starts + (ends - starts) * _WITHIN, ends + _AROUND_US])
        words = _at(self._shown, times)
        words[..., 2:3] = _at(self._said, times)
        looks, seen = np.zeros((0, 1), np.float32), np.zeros(times.shape, np.int64)
        if self.pictures:
            looks = self.pictures.vectors.astype(np.float32)
            seen = np.searchsorted(self.pictures.times_us, times, "right") * (times < self.case.video_us)
        titles = np.array([self._titles.get(shot.title, 0) for shot in shots])
        places = np.array([shot.places(self.case.duration_us) for shot in shots], np.float32).reshape(-1, PLACES)
        return Frames(np.pad(texts, ((1, 0), (0, 0))), np.pad(looks, ((1, 0), (0, 0))), titles, words, seen, places)


def _at(table: NDArray[np.int64], times_us: NDArray[np.float64]) -> NDArray[np.int64]:
    """`table` has a start, an end and then values, in time order. Where no row holds, the values are zero."""
    rows = table[(np.searchsorted(table[:, 0], times_us, "right") - 1).clip(0)]
    return np.asarray(rows[..., 2:] * (times_us < rows[..., 1])[..., None] * (times_us >= 0)[..., None])


def _names(entry: Entry) -> list[str]:
    """An action in full, and then the shorter ways to name it."""
    return list(dict.fromkeys([entry.text, *(one.text for one in reversed(entry.patterns()) if one.action)]))


def _occurrences(case_id: str, stretches: dict[tuple[Kind, str], list[Range]]) -> Iterator[Shot]:
    """Of names that always go together, only the first makes shots."""
    series: dict[tuple[Kind, tuple[Range, ...]], str] = {}
    for (kind, title), ranges in stretches.items():
        if title:
            series.setdefault((kind, tuple(merge(ranges, FLICKER_US if kind == Kind.EPISODE else SECOND))), title)
    for (kind, merged), title in series.items():
        lengths = [end - start for start, end in merged]
        longest, shortest = max(lengths), min(lengths)
        for number, (own, length) in enumerate(zip(merged, lengths, strict=True)):
            yield Shot(Moment(case_id, *own), kind, title, number, len(merged), length == longest, length == shortest)
