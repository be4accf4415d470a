"""What the modules that declare commands share."""

from __future__ import annotations

from argparse import SUPPRESS, ArgumentParser, ArgumentTypeError
from pathlib import Path

CASE = "a case's name or id"
AS_RECORDED = "do not crop, hide or mask the picture"


class Group:
    """The commands under one word, or those at the top."""

    def __init__(self, parser: ArgumentParser, metavar: str, *, required: bool) -> None:
        self._commands = parser.add_subparsers(title="commands", metavar=metavar, required=required)

    def command(self, name: str, run: str, summary: str, *, worker: str = "") -> ArgumentParser:
        """`run` names the function behind it, as `module.function`. `worker` is what `started_ahead` gets."""
        added = self._commands.add_parser(name, help=summary, description=summary)
        added.set_defaults(run=run, worker=worker)
        add_library(added)
        return added

    def on_case(self, name: str, run: str, summary: str) -> ArgumentParser:
        added = self.command(name, run, summary)
        added.add_argument("case", metavar="CASE", help=CASE)
        return added

    def group(self, name: str, summary: str) -> Group:
        return Group(self.command(name, "", summary), "WHAT", required=True)


def add_library(parser: ArgumentParser) -> None:
    """It may stand before or after the command, so it has no default that one could put over the other."""
    parser.add_argument(
        "--library", type=Path, metavar="DIR", default=SUPPRESS, help="else $SCRUBLINE_LIBRARY, else your data folder"
    )


def add_minutes(parser: ArgumentParser, default: int = 0) -> None:
    parser.add_argument("--minutes", type=_minutes, default=default, help="how long each fit may try networks for")


def add_language(parser: ArgumentParser) -> None:
    parser.add_argument("--language", metavar="CODE", default="", help="such as en or de; else it is detected")


def positive(text: str) -> int:
    if not text.isdecimal() or not int(text):
        raise ArgumentTypeError(f"{text!r} is not a whole number above 0")
    return int(text)


def _minutes(text: str) -> float:
    if not text.replace(".", "", 1).isdecimal():
        raise ArgumentTypeError(f"{text!r} is not a number of minutes")
    return float(text)
