"""`scrubline eval twin-encoder`: the paper's ablations, with matching alone, on cases left out of training."""

from __future__ import annotations

import random
import statistics
from collections import defaultdict
from collections.abc import Collection, Sequence
from pathlib import Path

import torch

from scrubline.domain.errors import LibraryError
from scrubline.domain.material import Example, Material
from scrubline.domain.twin_reading import Reading
from scrubline.jobs.progress import Meter, Report, ignore_progress
from scrubline.learning.search_eval import rank_of
from scrubline.learning.twin_batches import Lessons, Recipe, clips_of
from scrubline.learning.twin_encoder import fit
from scrubline.learning.twin_imagining import imagine, sketched
from scrubline.learning.twin_network import TwinNetwork
from scrubline.models.packs import ModelPack

RANKS = (1, 5, 10)
AT_ONCE = 1024
UNTRAINED = "untrained"
RECIPES = {
    "full": Recipe(),
    "without adjacent negatives": Recipe(adjacent=False),
    "without permutations": Recipe(permutations=False),
    "without field dropout": Recipe(field_dropout=0),
}

Outcome = tuple[list[float], list[bool]]
"""The rank of each query's answer, and whether each twin was told from its reordering."""


class Exam:
    """Queries and reorderings on some cases, which are all the library that a library-wide query sees."""

    def __init__(self, material: Material, case_ids: Collection[str], asked: Sequence[tuple[Example, Reading]]) -> None:
        self.clips = [clip for name, one in material.cases.items() if name in case_ids for clip in clips_of(one)]
        self.asked = [(one, imagined) for one, imagined in asked if one.answers[0].case_id in case_ids]
        rng = random.Random(0)
        self.sketches = [(row, *one) for row, clip in enumerate(self.clips) if (one := sketched(clip.twin, rng))]

    @torch.no_grad()
    def sit(self, network: TwinNetwork) -> Outcome:
        groups = [
            [clip.reading for clip in self.clips],
            [imagined for _, imagined in self.asked],
            [sketch for _, sketch, _ in self.sketches],
            [reordered + self.clips[row].context for row, _, reordered in self.sketches],
        ]
        readings = [reading for group in groups for reading in group]
        vectors = torch.cat([network(readings[n : n + AT_ONCE])[0] for n in range(0, len(readings), AT_ONCE)])
        clips, queries, sketches, reorderings = torch.split(vectors, [len(group) for group in groups])
        ranks = []
        for (example, _), similarity in zip(self.asked, queries @ clips.T, strict=True):
            places = [self.clips[row].place for row in similarity.argsort(descending=True, stable=True).tolist()]
            found = [place for place in places if example.case_id in (None, place.case_id)]
            ranks.append(rank_of(found[: max(RANKS)], example.answers))
        own = clips[[row for row, _, _ in self.sketches]]
        return ranks, ((sketches * (own - reorderings)).sum(1) > 0).tolist()


def ablate(
    report: Report,
    material: Material,
    tests: Sequence[Example],
    base: ModelPack | Path,
    seeds: int,
    folds: int,
    steps: int | None = None,
    whole_only: bool = False,
) -> str:
    """Queries with no answer are left out, since matching alone always gives one."""
    if seeds < 1 or not 2 <= folds <= len(material.cases):
        raise LibraryError("cross-validation needs at least one seed, two folds, and a case for each fold")
    if not (tests := [one for one in tests if one.answers and one.case_ids <= material.cases.keys()]):
        raise LibraryError("no query has an answer in these cases")
    network = TwinNetwork(base)
    asked = list(zip(tests, imagine(report, material, tests), strict=True))
    outcomes: dict[str, dict[int, Outcome]] = defaultdict(lambda: defaultdict(lambda: ([], [])))

    def record(name: str, seed: int, exam: Exam) -> None:
        ranks, told = exam.sit(network)
        outcomes[name][seed][0].extend(ranks)
        outcomes[name][seed][1].extend(told)
        network.forget()

    recipes = [*RECIPES.items()][: 1 if whole_only else None]
    meter, done = Meter(report, "Training and testing", folds * seeds * len(recipes)), 0
    for left_out in material.folds(folds):
        exam = Exam(material, left_out, asked)
        if not exam.clips:
            raise LibraryError("a fold has no labelled clip; label more cases, or use fewer folds")
        lessons = Lessons(ignore_progress, material.only(material.cases.keys() - left_out))
        record(UNTRAINED, 0, exam)
        for name, recipe in recipes:
            for seed in range(seeds):
                fit(ignore_progress, network, lessons, recipe, steps, seed)
                record(name, seed, exam)
                meter.reach(done := done + 1)

    ranks, told = outcomes[UNTRAINED][0]
    lines = [f"{'':28}" + "".join(f"{title:>14}" for title in (*(f"R@{k}" for k in RANKS), "reordering"))]
    for name, runs in outcomes.items():
        columns = [[[rank <= k for rank in own] for own, _ in runs.values()] for k in RANKS]
        lines.append(
            f"{name:28}" + "".join(f"{_cell(one):>14}" for one in (*columns, [own for _, own in runs.values()]))
        )
    counts = f"{len(ranks)} queries and {len(told)} reorderings, {folds} folds, mean ± deviation over {seeds} seeds"
    return "\n".join([*lines, counts])


def _cell(runs: Sequence[Sequence[bool]]) -> str:
    if not runs[0]:
        return "-"
    shares = [100 * statistics.fmean(run) for run in runs]
    return f"{statistics.fmean(shares):.1f}" + (f" ± {statistics.stdev(shares):.1f}" if len(shares) > 1 else "")
