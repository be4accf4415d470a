"""The arguments of `scrubline labels`."""

from __future__ import annotations

from argparse import ArgumentParser
from collections.abc import Callable
from pathlib import Path
from typing import Any


def add_labelling(command: Callable[[str, str, str, Any], ArgumentParser], under: Any) -> None:
    """`command` is the parser's own, and `under` the group that these go into."""

    def on_set(name: str, run: str, summary: str) -> ArgumentParser:
        added = command(name, f"labelling.{run}", summary, under)
        added.add_argument("set", metavar="SET", help="a query set's name or id")
        return added

    command("list", "labelling.list_sets", "list the query sets", under)
    receive = command("import", "labelling.import_file", "import a query file, an assignment or its results", under)
    receive.add_argument("path", type=Path, metavar="FILE", help=".jsonl, .scrubline-assignment or .scrubline-results")

    draft = on_set("draft", "draft", "draft queries for a person to accept; makes the set if there is none")
    draft.add_argument("cases", nargs="+", metavar="CASE", help="a case's name or id")
    draft.add_argument("--most", type=int, default=20, metavar="N", help="for each case (default: 20)")
    draft.add_argument("--seed", type=int, default=0, metavar="N", help="another seed gives other drafts")

    assign = on_set("assign", "assign", "write an assignment, with its clips, for another machine")
    assign.add_argument("out", type=Path, metavar="OUT.scrubline-assignment")
    assign.add_argument("--as-recorded", action="store_true", help="do not crop, hide or mask the picture")
    results = on_set("results", "results", "write one person's judgements, to send back")
    results.add_argument("out", type=Path, metavar="OUT.scrubline-results")
    agreement = on_set("agreement", "agreement", "how well each two people agree")
    agreement.add_argument("--tolerance", metavar="SECONDS", help="how far apart two boundaries may lie")
    freeze = on_set("freeze", "freeze", "keep a version of the set, split by case")
    freeze.add_argument("name", nargs="?", default="", metavar="NAME", help="else v1, v2 and so on")
    for signed in (results, freeze):
        signed.add_argument("--by", required=True, metavar="NAME", help="who is labelling")

    export = on_set("export", "export", "write a frozen version's queries and answers")
    export.add_argument("out", type=Path, metavar="OUT", help="ending in .jsonl, .csv or .qrels")
    export.add_argument("--identified", action="store_true", help="give cases by name, not by id")
    for frozen in (export, on_set("eval", "evaluate", "how search does on a frozen version, by kind")):
        frozen.add_argument("--version", metavar="NAME", help="else the latest")
        frozen.add_argument("--split", choices=("train", "validation", "test"), help="else all three")
