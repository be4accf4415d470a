"""Every benchmark of speed, as the table in docs/performance.md. Needs the `bench` extra, and a quiet machine.

python -m tests.bench.performance ../shared/data WORK_FOLDER [PART...]

With parts named, only those are run, and the table has the others as they were last measured in that folder.
"""

import argparse
import json
import platform
import subprocess
import sys
from importlib import import_module
from pathlib import Path

import psutil

from scrubline.models.runtime import cores, has_cuda
from tests.bench.table import Row

PARTS = {
    "analysis": "Analysis",
    "long_recordings": "Long recordings",
    "accuracy": "Accuracy in %, against the slow path",
    "search": "Search and the library",
    "paper_twins": "Against the paper's method",
    "exports": "Exports",
    "commands": "The command line",
    "window": "The window",
}


def run_part(part, data, work):
    rows = []
    for row in import_module(f"{__package__}.{part}").measure(Path(data), Path(work)):
        print(*row[:3], sep="; ", file=sys.stderr, flush=True)
        rows.append(row._replace(met=bool(row.met)))
    Path(work, f"{part}.json").write_text(json.dumps(rows))


def table(work):
    yield "| Measure | Reached | Target |\n| --- | --- | --- |"
    for part, title in PARTS.items():
        if (path := work / f"{part}.json").exists():
            yield f"| **{title}** | | |"
            for row in (Row(*cells) for cells in json.loads(path.read_bytes())):
                yield f"| {row.measure} | {row.reached} | {row.target}{'' if row.met else ': **missed**'} |"


def main():
    parser = argparse.ArgumentParser()
    parser.add_argument("data", type=Path)
    parser.add_argument("work", type=Path)
    parser.add_argument("parts", nargs="*", metavar="PART", help=", ".join(PARTS))
    options = parser.parse_args()
    options.work.mkdir(parents=True, exist_ok=True)
    for part in options.parts or PARTS:
        # In a process of its own, so that no part is warmed by another.
        call = f"import sys; from {__spec__.name} import run_part; run_part(*sys.argv[1:])"
        subprocess.run([sys.executable, "-c", call, part, options.data.resolve(), options.work.resolve()], check=True)
    gpu, memory = "CUDA" if has_cuda() else "no GPU", psutil.virtual_memory().total / 2**30
    print(f"{platform.system()} on {platform.machine()}, {cores()} cores, {memory:.0f} GB, {gpu}\n")
    print(*table(options.work), sep="\n")


if __name__ == "__main__":
    main()
