"""The commands that train search on a library's queries, and measure the recipes."""

from __future__ import annotations

from argparse import Namespace

from scrubline.cli.terminal import ProgressLine
from scrubline.learning.jobs import Ablation
from scrubline.library import Library


def evaluate_twin_encoder(options: Namespace) -> None:
    with Library(options.library) as library:
        print(library.evaluate_twin_encoder(options.queries, _ablation(options), ProgressLine(), base=options.base))


def evaluate_reranker(options: Namespace) -> None:
    with Library(options.library) as library:
        print(library.evaluate_reranker(options.queries, _ablation(options), ProgressLine()))


def _ablation(options: Namespace) -> Ablation:
    return Ablation(options.seeds, options.folds, options.steps)
