"""How long the light commands take, start-up included, in a library of the shared cases."""

import json
import os
import subprocess
import sys
from collections.abc import Iterator
from itertools import cycle
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

from scrubline.library import Library
from tests.bench.table import SCRUBLINE, Row, timed

HELP_SECONDS = 0.2
SPANS = 20_000
# An installed program has its bytecode.
ENVIRONMENT = {key: value for key, value in os.environ.items() if key != "PYTHONDONTWRITEBYTECODE"}


def seconds(*arguments, runs=1):
    def once():
        subprocess.run([SCRUBLINE, *arguments], env=ENVIRONMENT, capture_output=True, check=True)

    return median(timed(once) for _ in range(runs))


def measure(data: Path, work: Path) -> Iterator[Row]:
    with TemporaryDirectory(dir=work) as name:
        folder, files = Path(name), sorted((data / "cases").glob("*.json"))
        with Library(folder / "library") as library:
            cases = [outcome.case for outcome in library.import_files(files)]
            longest = max(cases, key=lambda case: case.duration_us).id
        at = "--library", folder / "library"
        seconds(*at, "import", files[0])  # Writes the bytecode.

        # Every command's help comes from the one parser, so a deep one stands for them all.
        for words in ([], ["search"], ["train", "video-language"]):
            took = seconds(*words, "--help", runs=5)
            title = " ".join(["scrubline", *words, "--help"])
            yield Row(f"`{title}`", f"{took:.2f} s", f"{HELP_SECONDS} s", took <= HELP_SECONDS)

        commands = {
            f"`cases`, with {len(cases)}": ["cases"],
            "`twins`": ["twins", longest],
            "`export` to .json": ["export", longest, folder / "out.json"],
            "`export` to .csv": ["export", longest, folder / "out.csv"],
            "`import` of one case file": ["import", files[1]],
            "`add --no-analyse`": ["add", min((data / "motion").glob("*.mp4")), "--no-analyse"],
            "`backup`": ["backup"],
            "`check`": ["check"],
            f"`import` of a case file of {SPANS:,} actions": ["import", dense_case(files, folder)],
        }
        for title, words in commands.items():
            yield Row(title, f"{seconds(*at, *words):.1f} s")


def dense_case(files, folder):
    """The shared cases' own actions, one after another for four hours."""
    actions = cycle(action for file in files for action in json.loads(file.read_bytes()).get("actions", ()))
    step = 4 * 3600 / SPANS
    rows = [next(actions) | {"start": round(n * step, 2), "end": round((n + 1) * step, 2)} for n in range(SPANS)]
    (out := folder / "dense.json").write_text(json.dumps({"case": "dense", "actions": rows}))
    return out


if __name__ == "__main__":
    for row in measure(Path(sys.argv[1]), Path(sys.argv[2])):
        print(*row, sep="\t", flush=True)
