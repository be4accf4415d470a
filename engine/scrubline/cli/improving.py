"""The commands that train search on a library's queries, and measure the recipes."""

from __future__ import annotations

from argparse import Namespace

from scrubline.cli.terminal import ProgressLine, row, tell
from scrubline.domain.improvement import Improvement, Recipe
from scrubline.learning.jobs import Ablation
from scrubline.library import Library


def train(options: Namespace) -> None:
    recipe, report = Recipe[options.recipe], ProgressLine()
    how = {"queries": options.queries, "base": options.base, "steps": options.steps}
    with Library(options.library) as library:
        if options.out:
            library.train_search(options.out, options.set, report, recipe=recipe, **how)
            tell(f"Wrote {options.out}, untested. It derives from this library's cases: keep it as you keep them.")
            return
        result = library.improve_search(options.set, report, recipe=recipe, **how)
        _print_result(result)
        if result.adopted:
            tell(f"{library.search_models().summary} `scrubline models back` takes it back. Indexing.")
            library.prepare_search()


def show(options: Namespace) -> None:
    with Library(options.library) as library:
        state, names = library.search_models(), {case.id: case.name for case in library.cases()}
    if options.cases:
        for case_id in state.trained_on:
            row(case_id, names.get(case_id, "(removed)"))
        return
    print(state.summary)
    if state.notice:
        print(state.notice)
    if state.unfinished:
        print("A run was stopped. The same command resumes it.")
    if state.last:
        print(f"\nLast result, on {state.last.at[:10]}:")
        _print_result(state.last)


def go_back(options: Namespace) -> None:
    with Library(options.library) as library:
        state = library.go_back_search()
    tell(f"Gone back. {state.summary} {state.notice}".strip())


def evaluate_twin_encoder(options: Namespace) -> None:
    with Library(options.library) as library:
        print(library.evaluate_twin_encoder(options.queries, _ablation(options), ProgressLine(), base=options.base))


def evaluate_reranker(options: Namespace) -> None:
    with Library(options.library) as library:
        print(library.evaluate_reranker(options.queries, _ablation(options), ProgressLine()))


def _ablation(options: Namespace) -> Ablation:
    return Ablation(options.seeds, options.folds, options.steps, options.no_ablations)


def _print_result(result: Improvement) -> None:
    print(result.verdict, result.basis, f"{'':10}{'R@1':>7}{'R@5':>7}{'MRR':>7}", sep="\n")
    for name, score in (("before", result.before), ("after", result.after)):
        print(
            f"{name:10}{100 * score.first:7.1f}{100 * score.within_five:7.1f}{score.reciprocal_rank:7.3f}", flush=True
        )
