"""How the window responds with a 4-hour 1080p case of 20,000 spans in a library of 5,000 cases.

xvfb-run -a -s "-screen 0 1366x768x24" python -m tests.bench.window ../shared/data WORK_FOLDER

The first run makes the inputs, which take 5 GB. Each run starts from a fresh copy of the library.
"""

import json
import random
import shutil
import statistics
import subprocess
import sys
import time
from pathlib import Path

import av

from scrubline.library import Library
from tests.bench.analysis import SCRUBLINE, encode_source, repeat
from tests.bench.search import timed, write_variants

CASES, SPANS, SECONDS = 5000, 20_000, 4 * 3600
LAUNCHES = 3


def write_long_case(original, video, out):
    """The phases of a real case stretched to the video, and its kinds of action at random times."""
    case, rng = json.loads(original.read_bytes()), random.Random(0)
    stretch = SECONDS / case["duration"]
    phases = [span | {edge: span[edge] * stretch for edge in ("start", "end")} for span in case["phases"]]
    starts = sorted(rng.uniform(0, SECONDS - 3) for _ in range(SPANS - len(phases)))
    actions = [rng.choice(case["actions"]) | {"start": at, "end": at + rng.uniform(0.3, 3)} for at in starts]
    fields = {"case": "long", "procedure": case["procedure"], "video": video.name, "phases": phases, "actions": actions}
    out.write_text(json.dumps(fields))
    return out


def make_inputs(data, work):
    short, long = work / "short.mp4", work / "long.mp4"
    work.mkdir(parents=True, exist_ok=True)
    if not long.exists():
        encode_source(data / "motion", short, keyframe_seconds=2, bit_rate=2_000_000)
        with av.open(short) as clip:
            repeat(short, work / "partial.mp4", -(-SECONDS * av.time_base // clip.duration))
        (work / "partial.mp4").rename(long)
    with Library(work / f"library-{CASES}") as library:
        if not library.cases():
            originals = sorted((data / "cases").glob("*.json"))
            library.import_files([*originals, *write_variants(originals, work / "cases", CASES)])
        if library.cases()[-1].name != "long":
            library.import_files([write_long_case(data / "cases" / "chole-06.json", long, work / "long.json")])
            library.prepare_search()


def launch(work, *what):
    command = [sys.executable, "-m", "tests.bench.window_user", work, str(time.time()), *what]
    return json.loads(subprocess.run(command, stdout=subprocess.PIPE, check=True).stdout)


def main(data, work):
    make_inputs(data, work)
    shutil.rmtree(work / "library", ignore_errors=True)
    shutil.copytree(work / f"library-{CASES}", work / "library")
    runs = [*(launch(work) for _ in range(LAUNCHES - 1)), launch(work, "everything")]
    rows = runs[-1] | {name: statistics.median(run[name] for run in runs) for name in runs[0]}
    helps = (timed(lambda: subprocess.run([SCRUBLINE, "--help"], capture_output=True, check=True)) for _ in range(5))
    rows["`scrubline --help`"] = statistics.median(helps)
    print("| Measure | ms |\n| --- | --- |")
    for name, seconds in rows.items():
        print(f"| {name} | {1000 * seconds:,.0f} |")


if __name__ == "__main__":
    main(Path(sys.argv[1]), Path(sys.argv[2]).resolve())
