"""Search and the library, as one library grows from nothing to 50, 500 and 5,000 cases.

python -m tests.bench.search ../shared/data WORK_FOLDER
"""

import shutil
import sys
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path

import numpy as np

from scrubline.domain.intervals import SECOND
from scrubline.library import Library
from tests.bench import search_recall, search_turns
from tests.bench.archive import case_files
from tests.bench.table import SCRUBLINE, Row, run, timed
from tests.videos import write_video

SMALL, MIDDLE, LARGE = 50, 500, 5000
BATCH = 1000
TROUBLES = {SMALL: "faulty", MIDDLE: "spare", LARGE: "broken"}
"""For each size's edits, so that their labels are new."""
COLD = "the longest anastomosis"


def measure(data, work):
    files, work = case_files(data, work / "cases", LARGE), work / "search"
    shutil.rmtree(work, ignore_errors=True)
    folder = work / "library"
    scopes = search_turns.choose_queries(data, {case.name for case in _import(folder, files[:SMALL])[1]})
    yield from _size(folder, SMALL, scopes)

    _import(folder, files[SMALL:MIDDLE])
    middle = yield from _size(folder, MIDDLE, scopes)
    yield _recall("the reranker's moments", _apart(search_recall.of_moments, folder, work, scopes["in one case"]))

    yield from _grow(folder, files[MIDDLE:])
    large = yield from _size(folder, LARGE, scopes)
    for scope in scopes:
        ratio = float(large[scope] / middle[scope])
        yield Row(f"Final answer {scope}, p95: {LARGE:,} cases over {MIDDLE}", f"{ratio:.2f}x", "2x", ratio <= 2)
    yield from _large(folder, work, scopes)
    yield _recall("frames", _apart(search_recall.of_looks, data, work))


def _size(folder, size, scopes):
    """Returns, by scope, the 95th percentile of the final answers."""
    turns, edits = _apart(search_turns.through_api, folder, scopes, TROUBLES[size])
    for scope, seconds in turns.items():
        yield from _answers(f"{size:,} cases, {scope}", seconds)
    reached = f"{1000 * np.median(edits):.0f}, {1000 * max(edits):.0f} ms"
    yield Row(
        f"{size:,} cases: an edit until found; median, worst of {len(edits)}", reached, "200 ms", max(edits) <= 0.2
    )
    yield _seconds(f"{size:,} cases: a cold `scrubline search`", _command(folder, "search", COLD), 4)
    return {scope: np.percentile([final for _, final, _ in seconds], 95) for scope, seconds in turns.items()}


def _grow(folder, files):
    yield _seconds(f"Import of {BATCH:,} case files, by the API", _import(folder, files[:BATCH])[0], 60)
    _import(folder, files[BATCH:-BATCH])
    with Library(folder) as library:
        yield _seconds(f"Indexing {len(files) - BATCH:,} new cases, one in 50 narrated", timed(library.index_search))
    yield _seconds(f"`scrubline import` of {BATCH:,} case files", _command(folder, "import", *files[-BATCH:]), 60)
    yield _seconds("A cold `scrubline search` right after that", _command(folder, "search", COLD), 4)


def _large(folder, work, scopes):
    halves = {scope: queries[::2] for scope, queries in scopes.items()}
    for scope, seconds in _apart(search_turns.through_window, folder, halves).items():
        yield from _answers(f"{LARGE:,} cases, {scope}, in the window", seconds)
    yield _seconds(f"{LARGE:,} cases: opening the library, by the API", timed(lambda: Library(folder).close()))
    yield _seconds(f"{LARGE:,} cases: `scrubline cases`", _command(folder, "cases"))
    video = write_video(work / "new.mp4", 100)
    yield _seconds(f"{LARGE:,} cases: `scrubline add --no-analyse`", _command(folder, "add", "--no-analyse", video))
    with Library(folder) as library:
        hours = sum(case.duration_us for case in library.cases()) / SECOND / 3600
    size = sum(path.stat().st_size for path in (folder / "library.duckdb", *folder.glob("cache/*.*"))) / 1e6 / hours
    yield Row(
        "Database and search's indices, for each hour of the cases", f"{size:.2f} MB", "a part of 100 MB", size < 100
    )
    turns = [turn for queries in scopes.values() for query in queries for turn in query["turns"]]
    yield _recall("transcripts", search_recall.of_passages(folder, turns))


def _answers(where, seconds):
    limits = {"first answer": 300, "final answer": 1500, "all but the planner": None}
    for (name, limit), own in zip(limits.items(), np.array(seconds).T, strict=False):
        median, slow = 1000 * np.percentile(own, [50, 95])
        row = Row(f"{where}: {name}; median, p95", f"{median:,.0f}, {slow:,.0f} ms")
        yield row._replace(target=f"{limit:,} ms", met=bool(slow <= limit)) if limit else row


def _recall(of, found):
    share, count = found
    return Row(f"hnswlib's recall: {of}, {count:,} vectors", f"{share:.3f}", "0.98", share >= 0.98)


def _seconds(what, seconds, limit=None):
    return Row(what, f"{seconds:.1f} s", f"{limit} s" if limit else "", not limit or seconds <= limit)


def _import(folder, files):
    with Library(folder) as library:
        return timed(lambda: library.import_files(files)), library.cases()


def _command(folder, *words):
    return run([SCRUBLINE, "--library", folder, *words])[0]


def _apart(function, *arguments):
    """In a fresh process, which remembers no plan."""
    with ProcessPoolExecutor(1, get_context("spawn")) as process:
        return process.submit(function, *arguments).result()


if __name__ == "__main__":
    for row in measure(*map(Path, sys.argv[1:])):
        print(*row, sep=" | ", flush=True)
