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

    def recipe(name: str, which: str, summary: str) -> ArgumentParser:
        added = command(name, "improving.train", f"{summary}, from labelled queries; adopted if it wins", train)
        added.set_defaults(recipe=which, base=None)
        source = added.add_mutually_exclusive_group()
        source.add_argument("--set", metavar="SET", help="a query set's name or id; else every set")
        source.add_argument("--queries", type=Path, metavar="FILE.jsonl", help="or these queries with their answers")
        added.add_argument("--out", type=Path, metavar="DIR", help="only write it here, untested and not adopted")
        return added

    def ablation(name: str, run: str, summary: str) -> ArgumentParser:
        added = command(name, f"improving.{run}", summary, evaluate)
        added.add_argument("queries", type=Path, metavar="QUERIES.jsonl", help="queries with their answers")
        added.add_argument("--seeds", type=positive, default=3, metavar="N", help="default: 3")
        added.add_argument("--folds", type=positive, default=3, metavar="N", help="by case (default: 3)")
        added.set_defaults(no_ablations=False)
        return added

    with_encoder = (
        recipe("search", "BOTH", "search's text encoder and reranker"),
        recipe("twin-encoder", "ENCODER", "search's text encoder"),
        ablation("twin-encoder", "evaluate_twin_encoder", "the twin encoder's ablations"),
    )
    without = (
        recipe("reranker", "RERANKER", "search's reranker"),
        ablation("reranker", "evaluate_reranker", "the reranker's ablations"),
    )
    with_encoder[-1].add_argument("--no-ablations", action="store_true")
    for added in (*with_encoder, *without):
        added.add_argument("--steps", type=positive, metavar="N", help="instead of the recipe's own number")
    for added in with_encoder:
        added.add_argument(
            "--base", type=Path, metavar="FOLDER", help="start from this Hugging Face model, as BERT-base"
        )

    show = command("show", "improving.show", "which models this library's search uses, and the last result", models)
    show.add_argument("--cases", action="store_true", help="list the cases that they were trained on")
    command("back", "improving.go_back", "take back the last improvement of search", models)
