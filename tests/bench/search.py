"""How long answers take, warm, in a library of the shared cases and in a large one made from them.

python -m tests.bench.search ../shared/data WORK_FOLDER [CASES...]
"""

import json
import random
import sys
import time
from pathlib import Path

import numpy as np

from scrubline.domain.spans import LABEL_TRACKS
from scrubline.library import Library
from tests.bench.analysis import SCRUBLINE, measure


def write_variants(originals, folder, count):
    """Each is stretched in time and loses a few spans, so that it has twins of its own."""
    folder.mkdir(parents=True, exist_ok=True)
    for number in range(len(originals), count):
        rng, case = random.Random(number), json.loads(originals[number % len(originals)].read_bytes())
        stretch = rng.uniform(0.8, 1.25)
        case |= {"case": f"{case['case']}-{number}", "duration": case["duration"] * stretch}
        for track in set(case) & set(LABEL_TRACKS):
            kept = [span for span in case[track] if rng.random() > 0.02]
            case[track] = [span | {edge: span[edge] * stretch for edge in ("start", "end")} for span in kept]
        (folder / f"{number}.json").write_text(json.dumps(case))
        yield folder / f"{number}.json"


def timed(work):
    started = time.monotonic()
    work()
    return round(time.monotonic() - started, 2)


def time_turn(conversation, turn):
    times = [time.monotonic()]
    conversation.ask(turn, first=lambda answer: times.append(time.monotonic()))
    times.append(time.monotonic())
    return times[1] - times[0], times[-1] - times[0]


def main(data, work, count):
    originals = sorted((data / "cases").glob("*.json"))
    queries = [json.loads(line) for line in (data / "queries" / "reasoning.jsonl").read_text().splitlines()]
    folder, row = work / f"library-{count}", {"cases": count}
    with Library(folder) as library:
        if not library.cases():
            files = [*originals, *write_variants(originals, work / "cases", count)]
            row["import"] = timed(lambda: library.import_files(files))
        row["index and load"] = timed(library.prepare_search)
        for scope, in_case in (("case", True), ("library", False)):
            seconds = []
            # Different queries for each scope, because the planner remembers what it has been asked.
            for query in [query for query in queries if query["case"] or not in_case][in_case::3]:
                conversation = library.conversation(query["case"] if in_case else None)
                seconds += [time_turn(conversation, turn) for turn in query["turns"]]
            for name, own in zip(("first", "final"), np.array(seconds).T, strict=True):
                row[f"{scope} {name} p50, p95"] = np.percentile(own, [50, 95]).round(2).tolist()
    row["cold command, GB"] = measure([SCRUBLINE, "--library", folder, "search", "the longest anastomosis"])
    print(json.dumps(row), flush=True)


if __name__ == "__main__":
    for count in sys.argv[3:] or (61, 5000):
        main(Path(sys.argv[1]), Path(sys.argv[2]), int(count))
