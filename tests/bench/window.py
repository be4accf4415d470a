"""How the window responds, with a small case in a small library and a large case in a large one.

python -m tests.bench.window ../shared/data WORK_FOLDER

It needs Xvfb. The inputs take 4 GB and are kept. Each run starts from a fresh copy of its library.
"""

import json
import os
import random
import shutil
import subprocess
import sys
import time
from collections import defaultdict
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

import av
import numpy as np

from scrubline.domain.annotation import Moment, Pool
from scrubline.domain.intervals import SECOND
from scrubline.jobs.writing import whole_file
from scrubline.library import Library
from tests.bench.archive import case_files
from tests.bench.footage import Kind, recording
from tests.bench.table import Row


class Size(NamedTuple):
    name: str
    cases: int
    spans: int
    seconds: int
    kind: Kind
    """Repeated to that length."""


SIZES = (
    Size("small", 50, 100, 60, Kind(60, keyframe_seconds=2)),
    Size("large", 5000, 20_000, 4 * 3600, Kind(20, keyframe_seconds=2, bit_rate=2_000_000)),
)
LAUNCHES, QUERIES, CANDIDATES = 3, 200, 10
MEASURES = {
    "launch": ("Launch to the last case's picture and timeline", 50, 1500),
    "drop": ("Drop to first picture", 100, 500),
    "preview": ("Hover or drag to a nearby preview, 95th percentile", 95, 50),
    "hover": ("Hover to a frame of the pixel under the pointer, 95th percentile", 95, 50),
    "drag": ("Drag to the playhead's exact frame in the player, 95th percentile", 95, 50),
    "stall": ("Longest stall while analysing, playing, scrubbing, sorting and editing", 100, 50),
    "library": ("Opening the Library page, with its phase strips", 100, None),
    "compare": ("Opening the Compare page, with both cases", 100, None),
    "charts": ("Opening its charts", 100, None),
    "edit": ("An edit until saved and shown, during analysis", 100, None),
    "candidate": ("Key to the next candidate's picture, 95th percentile", 95, 100),
}
"""Each one's title, the percentile that is reported, and its target in ms."""


def video(data, work, size):
    source, path = recording(data, work, size.kind), work / f"repeated-{size.seconds}s.mp4"
    if size.seconds == size.kind.seconds:
        return source
    if not path.exists():
        with whole_file(path) as partial, av.open(partial, "w", "mp4") as container:
            for turn in range(size.seconds // size.kind.seconds):
                with av.open(source) as clip:
                    own = clip.streams.video[0]
                    stream = container.streams.video[0] if turn else container.add_stream_from_template(own)
                    for packet in (packet for packet in clip.demux(own) if packet.dts is not None):
                        packet.pts += turn * own.duration
                        packet.dts += turn * own.duration
                        packet.stream = stream
                        container.mux(packet)
    return path


def write_case(data, work, size):
    """The phases of a real case stretched to the video, and its kinds of action at random times."""
    case, rng = json.loads((data / "cases" / "chole-06.json").read_bytes()), random.Random(0)
    stretch = size.seconds / case["duration"]
    phases = [span | {edge: span[edge] * stretch for edge in ("start", "end")} for span in case["phases"]]
    starts = sorted(rng.uniform(0, size.seconds - 3) for _ in range(size.spans - len(phases)))
    actions = [rng.choice(case["actions"]) | {"start": at, "end": at + rng.uniform(0.3, 3)} for at in starts]
    fields = {"case": size.name, "procedure": case["procedure"], "video": video(data, work, size).name}
    (path := work / f"window-{size.name}.json").write_text(json.dumps(fields | {"phases": phases, "actions": actions}))
    return path


def write_queries(library, case):
    """Candidates start anywhere, so most lie between keyframes."""
    rng, query_set = random.Random(0), library.create_query_set("benchmark")
    for number in range(QUERIES):
        query = library.write_query(query_set, [f"query {number}"], case=case, by="author")
        starts = (rng.randrange(case.duration_us - 10 * SECOND) for _ in range(CANDIDATES))
        library._record([Pool(query.id, tuple(Moment(case.id, start, start + 10 * SECOND) for start in starts))])


def library_of(data, work, size):
    with Library(work / f"window-{size.name}") as library:
        if not library.cases():
            library.import_files(case_files(data, work / "cases", size.cases))
        if library.cases()[-1].name != size.name:
            library.import_files([write_case(data, work, size)])
            write_queries(library, library.case(size.name))
        library.prepare_search()
        return library.folder


@contextmanager
def display():
    command = ["Xvfb", "-displayfd", "1", "-nolisten", "tcp", "-screen", "0", "1366x768x24"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True) as server:
        try:
            yield os.environ | {"DISPLAY": f":{server.stdout.readline().strip()}", "QT_QPA_PLATFORM": "xcb"}
        finally:
            server.terminate()


def use(original, environment):
    """The seconds that each measure took, every time."""
    seconds = defaultdict(list)
    with TemporaryDirectory(dir=original.parent) as folder:
        copy = shutil.copytree(original, Path(folder, "library"), ignore=shutil.ignore_patterns("backups"))
        for what in [*["launch"] * (LAUNCHES - 1), "everything"]:
            command = [sys.executable, "-m", "tests.bench.window_user", copy, str(time.time()), what]
            done = subprocess.run(command, stdout=subprocess.PIPE, env=environment, check=True)
            for key, own in json.loads(done.stdout).items():
                seconds[key] += own
    return seconds


def measure(data, work, sizes=SIZES):
    libraries = [library_of(data, work.resolve(), size) for size in sizes]
    with display() as environment:
        runs = [use(library, environment) for library in libraries]
    for key, (title, percentile, target) in MEASURES.items():
        figures = [1000 * np.percentile(run[key], percentile) for run in runs]
        reached = "; ".join(f"{size.name} {ms:,.0f} ms" for size, ms in zip(sizes, figures, strict=True))
        yield Row(title, reached, f"{target:,} ms" if target else "", not target or max(figures) <= target)


if __name__ == "__main__":
    chosen = [size for size in SIZES if size.name in sys.argv[3:]] or SIZES
    for row in measure(Path(sys.argv[1]), Path(sys.argv[2]), chosen):
        print(*row[:3], "" if row.met else "missed", sep=" | ")
