"""`scrubline eval reranker`: DATR alone and its ablations, cross-validated by case."""

from __future__ import annotations

import statistics
from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import product
from pathlib import Path

import numpy as np

from scrubline.domain.errors import LibraryError
from scrubline.domain.material import Example, Material
from scrubline.jobs.progress import Meter, Report, ignore_progress
from scrubline.learning.reranker import fit_stage_one, fit_stage_two
from scrubline.learning.reranker_data import Lessons, prepare
from scrubline.learning.search_eval import rank_of
from scrubline.models.packs import ModelPack
from scrubline.models.reranker import Fusion, Reranker, shares_of
from scrubline.search.ranking import MOST_HITS
from scrubline.store.text_index import Vectors

FULL, FIRST_TURN, JOINED = "full", "without stage II, first turn", "without stage II, turns joined"
ONE_WAY = "one-way loss"
_FUSIONS = {FULL: Fusion.FULL, "sum only": Fusion.SUM, "product only": Fusion.PRODUCT}
_ROWS = (FULL, FIRST_TURN, JOINED, "sum only", "product only", ONE_WAY)
_RANKS = (1, 5)

Ranks = dict[tuple[str, str], dict[int, list[float]]]
"""By row and column, and then by seed."""


def ablate(
    report: Report,
    material: Material,
    tests: Sequence[Example],
    text: ModelPack,
    features: Path,
    seeds: int,
    folds: int,
    steps: int | None,
) -> str:
    """Each query is asked of models that saw none of its cases. One about the library searches its fold's cases."""
    if seeds < 1 or not 2 <= folds <= len(material.cases):
        raise LibraryError("cross-validation needs a seed, at least two folds, and a case for each fold")
    lessons = prepare(report, material, text, features, tests)
    columns = {
        "conversations": [one for one in tests if len(one.turns) > 1],
        "drafted conversations": [one for one in material.examples if one.drafted and len(one.turns) > 1],
        "single questions": [one for one in tests if len(one.turns) == 1],
    }
    ranks: Ranks = defaultdict(lambda: defaultdict(list))
    meter = Meter(report, "Training", seeds * folds)
    for done, (seed, fold) in enumerate(product(range(seeds), material.folds(folds)), 1):
        for row, model, shots in _models(lessons, fold, steps, seed):
            for column, examples in columns.items():
                asked = (one for one in examples if one.answers and one.case_ids <= fold)
                ranks[row, column][seed] += [_rank(row, model, lessons, shots, one) for one in asked]
        meter.reach(done)
    return _table(ranks, [column for column in columns if ranks[FULL, column][0]])


def _models(
    lessons: Lessons, fold: set[str], steps: int | None, seed: int
) -> Iterator[tuple[str, Reranker, dict[str, Vectors]]]:
    """Each row's model, with its vectors of the shots of the cases left out."""
    known = lessons.without(fold)
    for both_ways in (True, False):
        first = fit_stage_one(ignore_progress, known, steps, seed=seed, both_ways=both_ways)
        shots = {id_: first.moments(lessons.frames(id_, lessons.boards[id_].shots)) for id_ in sorted(fold)}
        if both_ways:
            yield from ((row, first, shots) for row in (FIRST_TURN, JOINED))
        for row, fusion in (_FUSIONS if both_ways else {ONE_WAY: Fusion.FULL}).items():
            yield row, fit_stage_two(ignore_progress, known, first, steps, seed=seed, fusion=fusion), shots


def _rank(row: str, model: Reranker, lessons: Lessons, shots: dict[str, Vectors], example: Example) -> float:
    scope = [example.case_id] if example.case_id else list(shots)
    moments = [shot.moment for id_ in scope for shot in lessons.boards[id_].shots]
    vectors = np.vstack([shots[id_] for id_ in scope])
    turns = example.turns[:1] if row == FIRST_TURN else example.turns
    cosines = vectors @ model.question(lessons.embed([" ".join(turns)]))[0]
    top = np.argsort(-cosines)[:MOST_HITS]  # (5)
    if row not in (FIRST_TURN, JOINED):
        fused = model.fuse(lessons.embed(turns)[None], np.array([shares_of(len(turns))], np.float32))
        top = top[np.argsort(-model.score(fused, vectors[None, top], cosines[None, top])[0])]  # (19)
    return rank_of([moments[n] for n in top[: max(_RANKS)]], example.answers)


def _table(ranks: Ranks, columns: Sequence[str]) -> str:
    def cell(by_seed: dict[int, list[float]], most: int) -> str:
        recalls = [100 * statistics.mean(rank <= most for rank in own) for own in by_seed.values()]
        return f"{statistics.mean(recalls):.1f} ± {statistics.stdev(recalls) if len(recalls) > 1 else 0:.1f}"

    lines = [" " * 32 + "".join(f"{column} ({len(ranks[FULL, column][0])})".rjust(30) for column in columns)]
    lines.append(" " * 32 + "".join(f"R@{most}".rjust(15) for _ in columns for most in _RANKS))
    for row in _ROWS:
        lines.append(f"{row:32}" + "".join(cell(ranks[row, one], most).rjust(15) for one in columns for most in _RANKS))
    return "\n".join(lines)
