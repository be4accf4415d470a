"""The arguments of the commands for captions and the video-language model."""

from __future__ import annotations

from argparse import ArgumentParser
from collections.abc import Callable
from pathlib import Path
from typing import Any


def add_video_language(
    command: Callable[..., ArgumentParser], models: Any, train: Any, evaluate: Any, positive: Callable[[str], int]
) -> None:
    """`command` and `positive` are the parser's own, and the rest the groups that these go into."""
    caption = command("caption", "video_language.caption", "choose what writes a case's captions, and print them")
    caption.add_argument("case", metavar="CASE", help="a case's name or id")
    caption.add_argument("--by", choices=("twin", "vlm", "captioner"), help="without it, they are only printed")
    caption.add_argument("--between", nargs=2, metavar=("START", "END"), help="seconds or h:mm:ss")

    name = "video-language"
    learn = command(name, "video_language.train", "a model for guessing phases, captions and Teach", train)
    learn.add_argument("--pairs", type=Path, action="append", metavar="PATH", help="from `train curate`; repeatable")
    learn.add_argument("--data", type=Path, metavar="DATA", help="the folder of public data")
    learn.add_argument("--no-cases", action="store_true", help="use the library's labelled cases only to test it")
    start = learn.add_mutually_exclusive_group()
    start.add_argument("--size", choices=("small", "paper"), default="small", help="the paper's needs a GPU")
    start.add_argument("--adapt", action="store_true", help="adapt the library's newest model with LoRA")
    learn.add_argument("--text-weights", type=Path, metavar="FOLDER", help="BERT-base, for the paper's size")
    learn.add_argument("--video-weights", type=Path, metavar="FOLDER", help="swin3d_b, for the paper's size")
    measure = command(name, "video_language.evaluate", "zero-shot phases, and LoRA against full fine-tuning", evaluate)
    measure.add_argument("data", type=Path, metavar="DATA", help="the folder of public data")
    for added in (learn, measure):
        added.add_argument("--steps", type=positive, metavar="N", help="instead of the recipe's own number")
    show = command(name, "video_language.show", "this library's video-language models, and their tests", models)
    show.add_argument("--back", action="store_true", help="take back the newest")
