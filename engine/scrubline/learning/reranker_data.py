"""Material as the reranker learns from it: storyboards, embedded texts, and which shots answer which queries."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from scrubline.domain.errors import ModelError
from scrubline.domain.material import Example, Material
from scrubline.jobs.progress import Meter, Report
from scrubline.learning.search_eval import LEAST_LENGTH_US, rank_of
from scrubline.models.packs import ModelPack, Role, open_pack
from scrubline.models.reranker import Config, Frames
from scrubline.models.text import TextEncoder
from scrubline.search.storyboard import Shot, Storyboard, read_pictures
from scrubline.store.text_index import Vectors

_BATCH = 256


@dataclass(frozen=True)
class Lesson:
    """A query within one of its cases. Numbers are positions among that case's shots."""

    example: Example
    case_id: str
    best: tuple[int, ...]
    """For each answer, the shot that is most like it."""
    right: NDArray[np.bool_]
    """(shots,) those that count as an answer, and so are never negatives."""
    refused: tuple[int, ...]


@dataclass(frozen=True)
class Lessons:
    config: Config
    boards: dict[str, Storyboard]
    vectors: dict[str, Vectors]
    all: tuple[Lesson, ...]

    def without(self, case_ids: Collection[str]) -> Lessons:
        kept = tuple(one for one in self.all if one.example.case_ids.isdisjoint(case_ids))
        return replace(self, boards={id_: one for id_, one in self.boards.items() if id_ not in case_ids}, all=kept)

    def embed(self, texts: Sequence[str]) -> Vectors:
        return np.array([self.vectors[text] for text in texts], np.float32).reshape(-1, self.config.text_width)

    def frames(self, case_id: str, shots: Sequence[Shot]) -> Frames:
        board = self.boards[case_id]
        return board.frames(shots, self.embed(board.texts))


def prepare(
    report: Report, material: Material, text: ModelPack, features: Path, tests: Sequence[Example] = ()
) -> Lessons:
    """`tests` are embedded, and make no lessons."""
    frames = None
    with suppress(ModelError):  # Without the frame encoder, nothing has been analysed with it.
        frames = open_pack(Role.FRAMES)
    examples = [*material.examples, *tests]
    asked = set[str]().union(*(example.case_ids for example in examples))
    boards = {
        id_: Storyboard(one.case, one.twins, one.passages, read_pictures(one.case, frames, features))
        for id_, one in material.cases.items()
        if id_ in asked or tests
    }
    config = Config(text_key=text.key, text_width=text.width)
    if frames and any(board.pictures for board in boards.values()):
        config = config.model_copy(update={"frames_key": frames.key, "frames_width": frames.width})

    said = {turn for example in examples for turn in (*example.turns, " ".join(example.turns))}
    texts = sorted(said.union(*(board.texts for board in boards.values())), key=lambda one: (len(one), one))
    encoder, meter, vectors = TextEncoder(text), Meter(report, "Reading", len(texts)), dict[str, Vectors]()
    for start in range(0, len(texts), _BATCH):
        batch = texts[start : start + _BATCH]
        vectors.update(zip(batch, encoder.embed(batch), strict=True))
        meter.reach(len(vectors))
    lessons = (_lesson(one, boards[id_]) for one in material.examples for id_ in sorted(one.case_ids) if id_ in boards)
    return Lessons(config, boards, vectors, tuple(one for one in lessons if one.best))


def _lesson(example: Example, board: Storyboard) -> Lesson:
    best, right = [], np.zeros(len(board.shots), bool)
    for answer in (one for one in example.answers if one.case_id == board.case.id):
        gaps_us = np.maximum(board.ranges[:, 0] - answer.end_us, answer.start_us - board.ranges[:, 1])
        near = np.flatnonzero(gaps_us < LEAST_LENGTH_US)
        own = [int(n) for n in near if rank_of([board.shots[n].moment], [answer]) == 1]
        right[own] = True
        best += [own[int(board.overlaps(answer)[own].argmax())]] if own else []
    refused = (int(board.overlaps(one).argmax()) for one in example.not_relevant if one.case_id == board.case.id)
    return Lesson(example, board.case.id, tuple(best), right, tuple(n for n in refused if not right[n]))
