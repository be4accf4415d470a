"""The arguments of the commands that improve search."""

from __future__ import annotations

from argparse import ArgumentParser
from collections.abc import Callable
from pathlib import Path
from typing import Any


def add_improving(
    command: Callable[[str, str, str, Any], ArgumentParser],
    models: Any,
    train: Any,
    evaluate: Any,
    positive: Callable[[str], int],
) -> None:
    """`command` and `positive` are the parser's own, and the rest the groups that these go into."""
    twins = command("twin-encoder", "improving.evaluate_twin_encoder", "the twin encoder's ablations", evaluate)
    stages = command("reranker", "improving.evaluate_reranker", "the reranker's ablations", evaluate)
    for ablation in (twins, stages):
        ablation.add_argument("queries", type=Path, metavar="QUERIES.jsonl", help="queries with their answers")
        ablation.add_argument("--seeds", type=positive, default=3, metavar="N", help="default: 3")
        ablation.add_argument("--folds", type=positive, default=3, metavar="N", help="by case (default: 3)")
        ablation.add_argument("--steps", type=positive, metavar="N", help="instead of the recipe's own number")
    twins.add_argument("--base", type=Path, metavar="FOLDER", help="start from this Hugging Face model, as BERT-base")
