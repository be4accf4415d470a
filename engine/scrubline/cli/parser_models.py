"""The commands under `scrubline models`, `train` and `eval`."""

from __future__ import annotations

from argparse import ArgumentParser
from pathlib import Path

from scrubline.cli.group import Group, add_language, add_minutes, positive

_LARGE = ("detector", "masks", "depth", "vlm")


def add_models(models: Group) -> None:
    fetch = models.command("fetch", "models.fetch", "download and build them: the only use of the network")
    fetch.add_argument(
        "--full", nargs="?", const="auto", choices=("auto", "small", "workstation", "sam3"), help="and full twins' too"
    )
    fetch.add_argument("--only", action="append", choices=_LARGE, help="with --full, just this one of its models")
    install = models.command("install", "deepening.install", "use a transformers folder of your own for full twins")
    install.add_argument("role", choices=_LARGE)
    install.add_argument("folder", type=Path, metavar="FOLDER")
    install.add_argument("--licence", default="not stated", help="to be recorded in the pack")

    send = models.command("export", "travelling.export_models", "write model packs as one file, for another PC")
    send.add_argument("out", type=Path, metavar="OUT.scrubline-models")
    send.add_argument("roles", nargs="*", metavar="ROLE", help="such as frames; else all that are installed")
    receive = models.command("import", "travelling.import_models", "check and install a file of model packs")
    receive.add_argument("path", type=Path, metavar="FILE")

    show = models.command("show", "improving.show", "which models this library's search uses, and the last result")
    show.add_argument("--cases", action="store_true", help="list the cases that they were trained on")
    models.command("back", "improving.go_back", "take back the last improvement of search")
    models.command(
        "video-language", "video_language.show", "this library's video-language models, and their tests"
    ).add_argument("--back", action="store_true", help="take back the newest")


def add_training(train: Group) -> None:
    starter = train.command("starter", "models.train_starter", "the heads for cholecystectomy")
    planner = train.command("planner", "models.train_planner", "the planner's adapter")
    text = train.command("text-encoder", "models.train_text_encoder", "the text encoder's adapter")
    privacy = train.command("privacy", "pictures.train", "the check for pictures from outside the body")
    for recipe in (starter, planner, text, privacy):
        recipe.add_argument("--out", type=Path, metavar="DIR", required=True)
    for recipe in (starter, privacy):
        _add_data(recipe)
    for recipe in (planner, text):
        _add_steps(recipe)
    add_minutes(starter)
    planner.add_argument("--further", action="store_true", help="start from the shipped adapter")

    for name, which, what in (
        ("search", "BOTH", "text encoder and reranker"),
        ("twin-encoder", "ENCODER", "text encoder"),
        ("reranker", "RERANKER", "reranker"),
    ):
        recipe = train.command(name, "improving.train", f"search's {what}, from labelled queries; adopted if it wins")
        recipe.set_defaults(recipe=which, base=None)
        source = recipe.add_mutually_exclusive_group()
        source.add_argument("--set", metavar="SET", help="a query set's name or id; else every set")
        source.add_argument("--queries", type=Path, metavar="FILE.jsonl", help="or these queries with their answers")
        recipe.add_argument("--out", type=Path, metavar="DIR", help="only write it here, untested and not adopted")
        _add_steps(recipe)
        if name != "reranker":
            _add_base(recipe)

    curate = train.command("curate", "narration.curate", "make training pairs from narrated teaching videos")
    curate.add_argument("folder", type=Path, metavar="FOLDER")
    curate.add_argument("--out", type=Path, metavar="DIR", required=True, help="for pairs.jsonl; run again to resume")
    for name, meaning in (("in", "a title must hold one of these"), ("out", "a title must hold none of these")):
        curate.add_argument(
            f"--{name}-words",
            type=lambda text: [word.strip() for word in text.split(",") if word.strip()],
            metavar="A,B",
            help=f"{meaning}, instead of the usual ones; '' turns the rule off",
        )
    add_language(curate)

    learn = train.command("video-language", "video_language.train", "a model for guessing phases, captions and Teach")
    learn.add_argument("--pairs", type=Path, action="append", metavar="PATH", help="from `train curate`; repeatable")
    _add_data(learn, "--data")
    learn.add_argument("--no-cases", action="store_true", help="use the library's labelled cases only to test it")
    start = learn.add_mutually_exclusive_group()
    start.add_argument("--size", choices=("small", "paper"), default="small", help="the paper's needs a GPU")
    start.add_argument("--adapt", action="store_true", help="adapt the library's newest model with LoRA")
    learn.add_argument("--text-weights", type=Path, metavar="FOLDER", help="BERT-base, for the paper's size")
    learn.add_argument("--video-weights", type=Path, metavar="FOLDER", help="swin3d_b, for the paper's size")
    _add_steps(learn)


def add_evaluation(evaluate: Group) -> None:
    starter = evaluate.command("starter", "models.evaluate_starter", "leave one video out at a time")
    starter.add_argument("--out", type=Path, metavar="DIR", help="also write the left-out timelines as case files")
    phases = evaluate.command(
        "phases", "teaching.evaluate", "teach on some of a procedure's cases and test on the rest"
    )
    phases.add_argument("procedure", nargs="?", metavar="PROCEDURE")
    phases.add_argument("--files", nargs=2, type=Path, metavar=("TRUTH", "PREDICTED"), help="or score these folders")
    phases.add_argument("--steps", action="store_true", help="measure steps, not phases")
    phases.add_argument("--by-surgeon", action="store_true", help="leave each surgeon's cases out together")
    phases.add_argument("--curve", action="store_true", help="also teach on fewer of the cases")
    phases.add_argument("--model", type=str.lower, choices=("probe", "ms-tcn++", "asformer", "asmamba"))
    phases.add_argument("--ribbons", type=Path, metavar="OUT.svg", help="plot true against predicted phases")
    for fitting in (starter, phases):
        add_minutes(fitting)

    search = evaluate.command("search", "search.evaluate", "recall by kind of query, with ablations")
    encoder = evaluate.command("twin-encoder", "improving.evaluate_twin_encoder", "the twin encoder's ablations")
    reranker = evaluate.command("reranker", "improving.evaluate_reranker", "the reranker's ablations")
    for asking in (search, encoder, reranker):
        asking.add_argument("queries", type=Path, metavar="QUERIES.jsonl", help="queries with their answers")
    for ablating in (search, encoder):
        ablating.add_argument("--no-ablations", action="store_true", help="measure only the whole")
    for ablating in (encoder, reranker):
        ablating.add_argument("--seeds", type=positive, default=3, metavar="N", help="default: 3")
        ablating.add_argument("--folds", type=positive, default=3, metavar="N", help="by case (default: 3)")
        _add_steps(ablating)
    _add_base(encoder)
    reranker.set_defaults(no_ablations=False)

    privacy = evaluate.command("privacy", "pictures.evaluate", "how much of out-of-body footage exports hide")
    twins = evaluate.command("twins", "deepening.evaluate", "try the full pass's models on labelled frames")
    twins.add_argument("data", metavar="DATA", help="a folder laid out as CholecT50, or a procedure labelled here")
    twins.add_argument("--frames", type=positive, help="how many to use, instead of 200")
    language = evaluate.command(
        "video-language", "video_language.evaluate", "zero-shot phases, and LoRA against full fine-tuning"
    )
    _add_steps(language)
    for public in (starter, privacy, language):
        _add_data(public)


def _add_data(parser: ArgumentParser, name: str = "data") -> None:
    parser.add_argument(name, type=Path, metavar="DATA", help="the folder of public data")


def _add_steps(parser: ArgumentParser) -> None:
    parser.add_argument("--steps", type=positive, metavar="N", help="instead of the recipe's own number")


def _add_base(parser: ArgumentParser) -> None:
    parser.add_argument("--base", type=Path, metavar="FOLDER", help="start from this Hugging Face model, as BERT-base")
