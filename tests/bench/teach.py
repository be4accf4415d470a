"""How long Teach takes on ten analysed hours, and how good a guess from descriptions is.

python -m tests.bench.teach ../shared/data/footage WORK_FOLDER

Each case is every fourth frame of a video, from a different start, so Teach's accuracy here means nothing. The stored
features are on the usual grid, and as large as any. Making them takes about five minutes, the first time.
"""

import argparse
import json
import shutil
import subprocess
import sys
import time
from itertools import product
from pathlib import Path

import av

from scrubline.domain.intervals import SECOND, overlap
from scrubline.domain.spans import Track
from scrubline.library import Library
from tests.cases import CHOLE, actions
from tests.videos import write_video

HOURS = 10
EVERY = 4


def make_library(footage, work):
    """Half the cases also have actions, which are the starter model's own, stored as an import."""
    with Library(work / "analysed") as library:
        seconds = 0
        for number, (first, path) in enumerate(product(range(EVERY), sorted(footage.glob("*.json")))):
            case = json.loads(path.read_bytes())
            if seconds >= HOURS * 3600:
                break
            seconds += case["duration"]
            if len(library.cases()) > number and library.cases()[number].analysis == "recognised":
                continue
            with av.open(footage / case["video"]) as video:
                pictures = [frame.to_ndarray(format="rgb24") for frame in video.decode(video=0)][first::EVERY]
            ticks, size = range(0, 4 * EVERY * len(pictures), 4 * EVERY), pictures[0].shape[1::-1]
            write_video(work / f"{number}.mp4", len(pictures), rate=1, ticks=ticks, size=size, pictures=pictures)
            (file := work / f"{number}.json").write_text(
                json.dumps(case | {"case": f"{number}", "video": f"{number}.mp4"})
            )
            spans = library.timeline(library.analyse(library.import_files([file])[0].case)).spans(Track.ACTIONS)
            if number % 2:
                rows = actions(*((one.start_us / SECOND, one.end_us / SECOND, one.entry.notation) for one in spans))
                (file := work / f"{number}-actions.json").write_text(json.dumps({"case": "-", "actions": rows}))
                library.import_files([file], f"{number}")
        return seconds / 3600


def guess_accuracies(library, cases):
    for case in cases:
        truth = library.timeline(case).spans(Track.PHASES)
        pairs = product(library.guess_phases(case), truth)
        yield sum(overlap(a.range, b.range) for a, b in pairs if a.entry == b.entry) / case.duration_us


def main():
    parser = argparse.ArgumentParser()
    parser.add_argument("footage", type=Path)
    parser.add_argument("work", type=Path)
    options = parser.parse_args()
    options.work.mkdir(parents=True, exist_ok=True)
    hours = make_library(options.footage, options.work)
    shutil.rmtree(options.work / "analysed" / "procedures", ignore_errors=True)
    started = time.monotonic()
    command = [sys.executable, "-m", "scrubline_desktop.launcher", "--library", options.work / "analysed"]
    subprocess.run([*command, "teach", CHOLE], check=True)
    print(f"Teach on {hours:.1f} hours: {time.monotonic() - started:.0f} s")
    with Library(options.work / "analysed") as library:
        once_each = library.cases()[: len(list(options.footage.glob("*.json")))]
        print("Guessed from descriptions:", ", ".join(f"{one:.1%}" for one in guess_accuracies(library, once_each)))


if __name__ == "__main__":
    main()
