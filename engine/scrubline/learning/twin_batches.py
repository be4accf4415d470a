"""What one step of the twin recipe compares: imagined twins, their clips, and the hard negatives of equation 2."""

from __future__ import annotations

import random
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import cache

from scrubline.domain.annotation import Moment
from scrubline.domain.errors import LibraryError
from scrubline.domain.intervals import overlap
from scrubline.domain.material import Example, Material, Studied
from scrubline.domain.spans import Entry
from scrubline.domain.twin import Twin
from scrubline.domain.twin_reading import Reading, read_contexts, read_plan, read_twin
from scrubline.jobs.progress import Report
from scrubline.learning.corpus import read_phrases
from scrubline.learning.text_encoder import phrase_groups
from scrubline.learning.twin_imagining import field_dropout, imagine, made_up, question_of, sketched

NEIGHBOURS = 2
CASES_PER_STEP = 2
STRETCH = 6
"""The clips of a case that one step asks about lie in a row, so that they share their neighbours."""
FAR_CLIPS = 4
MADE_UP_PER_CLIP = 3
QUERIES_PER_STRETCH = 3
MOST_PLANNED = 1000


@dataclass(frozen=True)
class Recipe:
    adjacent: bool = True
    permutations: bool = True
    field_dropout: float = 0.3


@dataclass(frozen=True)
class Clip:
    place: Moment
    twin: Twin
    own: Reading
    context: Reading

    @property
    def reading(self) -> Reading:
        return self.own + self.context


@dataclass(frozen=True)
class Asked:
    example: Example
    imagined: Reading
    case_id: str
    row: int
    """Of the clip that best answers it."""


@dataclass
class Batch:
    imagined: list[Reading] = field(default_factory=list)
    real: list[Reading] = field(default_factory=list)
    positives: list[int] = field(default_factory=list)
    """For each imagined twin, a row of `real`."""
    negatives: list[list[int]] = field(default_factory=list)


def clips_of(studied: Studied) -> list[Clip]:
    """Those in which anything is labelled."""
    return [
        Clip(Moment(studied.case.id, twin.start_us, twin.end_us), twin, own, context)
        for twin, context in zip(studied.twins, read_contexts(studied.twins), strict=True)
        if (own := read_twin(twin))
    ]


class Lessons:
    def __init__(self, report: Report, material: Material) -> None:
        self.clips: Callable[[str], list[Clip]] = cache(lambda case_id: clips_of(material.cases[case_id]))
        self._cases = [name for name, one in material.cases.items() if sum(bool(t.text()) for t in one.twins) > 1]
        if not self._cases:
            raise LibraryError("there is nothing to learn from: no case has two clips with phases, steps or actions")
        answered = [(one, best) for one in material.examples if (best := self._best_clip(one))]
        planned = [(one, best) for one, best in answered if not one.drafted][-MOST_PLANNED:]
        readings = imagine(report, material, [one for one, _ in planned])
        self.labelled = [Asked(one, reading, *best) for (one, best), reading in zip(planned, readings, strict=True)]
        self._asked: dict[str, list[Asked]] = defaultdict(list)
        drafts = [Asked(one, read_plan(None, question_of(one)), *best) for one, best in answered if one.drafted]
        for asked in self.labelled + drafts:
            self._asked[asked.case_id].append(asked)
        self._wordings: dict[Entry, list[str]] = defaultdict(list)
        for mentions in read_phrases().values():
            for mention in mentions:
                self._wordings[Entry.parse(mention.imagined)].append(mention.words)
        self.phrases = [pair for group in phrase_groups() for pair in group]

    def batch(self, recipe: Recipe, rng: random.Random) -> Batch:
        batch = Batch()
        for n in range(CASES_PER_STEP):
            if self.labelled and not n:
                asked = rng.choice(self.labelled)
                self._add(batch, recipe, asked.case_id, asked.row, [asked], rng)
            else:
                case_id = rng.choice(self._cases)
                self._add(batch, recipe, case_id, rng.randrange(len(self.clips(case_id))), [], rng)
        return batch

    def _add(
        self, batch: Batch, recipe: Recipe, case_id: str, centre: int, asked: list[Asked], rng: random.Random
    ) -> None:
        clips = self.clips(case_id)
        first = max(0, min(centre - STRETCH // 2, len(clips) - STRETCH))
        stretch = range(first, min(first + STRETCH, len(clips)))
        here = [one for one in self._asked[case_id] if one.row in stretch]
        asked = asked + rng.sample(here, min(QUERIES_PER_STRETCH, len(here)))
        refused = [_rows_in(clips, one.example.not_relevant)[:FAR_CLIPS] for one in asked]
        rows = {*range(max(0, first - NEIGHBOURS), min(stretch.stop + NEIGHBOURS, len(clips)))}
        rows = rows.union(rng.sample(range(len(clips)), min(FAR_CLIPS, len(clips))), *refused)
        # One mask for the step: if they differed, a clip could be told from its reordering by what was dropped.
        dropped = field_dropout(recipe.field_dropout, random.Random(rng.random()))
        place = {row: len(batch.real) + n for n, row in enumerate(sorted(rows))}
        batch.real += [dropped(clips[row].reading) for row in place]

        def add(imagined: Reading, row: int, right: Sequence[int], extra: Sequence[int] = ()) -> None:
            wrong = [one for one in place if one not in right and clips[one].reading != clips[row].reading]
            wrong = [one for one in wrong if recipe.adjacent or abs(one - row) > NEIGHBOURS]
            batch.imagined.append(imagined)
            batch.positives.append(place[row])
            batch.negatives.append([*(place[one] for one in wrong), *extra])

        def holding(wanted: Reading) -> list[int]:
            return [row for row in place if all(any(map(one.is_met_by, clips[row].reading)) for one in wanted)]

        for one in asked:
            add(one.imagined, one.row, _rows_in(clips, one.example.answers))
        for row in stretch:
            for _ in range(MADE_UP_PER_CLIP):
                imagined, wanted = made_up(clips[row].reading, self._wordings, rng)
                add(imagined, row, holding(tuple(wanted)))
            if sketch := sketched(clips[row].twin, rng):
                imagined, reordered = sketch
                add(imagined, row, holding(imagined), [len(batch.real)] if recipe.permutations else [])
                batch.real.append(dropped(reordered + clips[row].context))

    def _best_clip(self, example: Example) -> tuple[str, int] | None:
        shared = {
            (case_id, row): sum(_shared(clip.place, answer) for answer in example.answers)
            for case_id in sorted(example.case_ids.intersection(self._cases))
            for row, clip in enumerate(self.clips(case_id))
        }
        return max(shared, key=shared.__getitem__) if any(shared.values()) else None


def _shared(clip: Moment, answer: Moment) -> int:
    return overlap((clip.start_us, clip.end_us), (answer.start_us, answer.end_us)) * (clip.case_id == answer.case_id)


def _rows_in(clips: Sequence[Clip], moments: Sequence[Moment]) -> list[int]:
    return [row for row, clip in enumerate(clips) if any(_shared(clip.place, moment) for moment in moments)]
