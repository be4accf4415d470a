"""The arguments of the commands that take work and models from one machine to another."""

from __future__ import annotations

from argparse import ArgumentParser
from collections.abc import Callable
from pathlib import Path
from typing import Any


def add_travelling(
    command: Callable[[str, str, str, Any], ArgumentParser], commands: Any, models: Any, positive: Callable[[str], int]
) -> None:
    """`command` is the parser's own, and the next two the groups that these go into."""
    summary = "analyse the videos that arrive in a folder, and write each as an analysed case"
    watch = command("watch", "travelling.watch", summary, commands)
    watch.add_argument("folder", type=Path, metavar="FOLDER")
    watch.add_argument("--out", type=Path, metavar="DIR", required=True, help="it will hold identified patient data")
    watch.add_argument("--procedure", metavar="NAME", default="", help="without it: unnamed scenes, and a suggestion")
    watch.add_argument("--once", action="store_true", help="end when no file is waiting")
    watch.add_argument("--settle", type=positive, metavar="SECONDS", help="how long a file must not grow, if not 60")
    failures = watch.add_mutually_exclusive_group()
    failures.add_argument("--failures", action="store_true", help="only print the files that failed, and why")
    failures.add_argument("--retry", action="store_true", help="try the files that failed again")

    send = command("export", "travelling.export_models", "write model packs as one file, for another PC", models)
    send.add_argument("out", type=Path, metavar="OUT.scrubline-models")
    send.add_argument("roles", nargs="*", metavar="ROLE", help="such as frames; else all that are installed")
    receive = command("import", "travelling.import_models", "check and install a file of model packs", models)
    receive.add_argument("path", type=Path, metavar="FILE")
