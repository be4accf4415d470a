"""The arguments of the commands that transcribe and curate."""

from __future__ import annotations

from argparse import ArgumentParser
from collections.abc import Callable
from pathlib import Path
from typing import Any


def add_narration(command: Callable[[str, str, str, Any], ArgumentParser], commands: Any, train: Any) -> None:
    """`command` is the parser's own, and the rest the groups that these go into."""
    transcribe = command("transcribe", "narration.transcribe", "write down what is said in a case, or resume", commands)
    transcribe.add_argument("case", metavar="CASE", help="a case's name or id")
    summary = "apply the library's speech-corrections.csv to its transcripts, and print the table"
    command("speech-corrections", "narration.correct", summary, commands)

    curate = command("curate", "narration.curate", "make training pairs from narrated teaching videos", train)
    curate.add_argument("folder", type=Path, metavar="FOLDER")
    curate.add_argument("--out", type=Path, metavar="DIR", required=True, help="for pairs.jsonl; run again to resume")
    for name, meaning in (("in", "a title must hold one of these"), ("out", "a title must hold none of these")):
        curate.add_argument(
            f"--{name}-words",
            type=lambda text: [word.strip() for word in text.split(",") if word.strip()],
            metavar="A,B",
            help=f"{meaning}, instead of the usual ones; '' turns the rule off",
        )
    for listening in (transcribe, curate):
        listening.add_argument("--language", metavar="CODE", default="", help="such as en or de; else it is detected")
