"""From a key in the queue to the next candidate's first picture on screen, in a 4-hour 1080p case.

xvfb-run -a -s "-screen 0 1366x768x24" python -m tests.bench.labelling WORK_FOLDER [SECONDS_PER_CANDIDATE]

The folder is the one that tests/bench/window.py filled. The time runs until the picture has been painted.
"""

import random
import shutil
import statistics
import sys
import tempfile
import time
from pathlib import Path

from PySide6.QtCore import QEventLoop, Qt, QTimer
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication

from scrubline.domain.annotation import Moment, Pool
from scrubline.domain.intervals import SECOND
from scrubline.library import Library
from scrubline_desktop import theme
from scrubline_desktop.labelling.session import Tab
from scrubline_desktop.shell.smoothness import keep_smooth
from scrubline_desktop.window import Window
from tests.bench.window import CASES

QUERIES, CANDIDATES, PRESSES = 200, 10, 60
PACE_SECONDS = 0.7
PERSON = "benchmark"


def fill(library):
    """Candidates start anywhere, so most lie between keyframes."""
    case, rng, query_set = library.case("long"), random.Random(0), library.create_query_set("benchmark")
    for number in range(QUERIES):
        query = library.write_query(query_set, [f"query {number}"], case=case, by=PERSON)
        starts = (rng.randrange(case.duration_us - 120 * SECOND) for _ in range(CANDIDATES))
        moments = tuple(Moment(case.id, start, start + rng.randint(5, 120) * SECOND) for start in starts)
        library._record([Pool(query.id, moments)])


def wait(seconds, signal=None):
    loop = QEventLoop()
    QTimer.singleShot(round(1000 * seconds), loop, loop.quit)
    if signal:
        signal.connect(loop.quit)
    loop.exec()


def measure(window, pace):
    window.state.person = PERSON
    window.labelling.show(Tab.QUEUE)
    view, waits = window.label_page.view, []
    while not view.stage.seen:
        wait(0.1)
    for number in range(PRESSES):
        wait(pace)
        began = time.perf_counter()
        QTest.keyClick(QApplication.focusWidget(), Qt.Key.Key_2 if number % 4 else Qt.Key.Key_1)
        assert view.done == number + 1
        while not view.stage.seen:
            wait(10, view.stage.picture.painted)
        waits.append(1000 * (time.perf_counter() - began))
    return sorted(waits)


def main(work, pace):
    app = QApplication([])
    theme.apply(app)
    with tempfile.TemporaryDirectory(dir=work) as folder:
        copy = shutil.copytree(work / f"library-{CASES}", Path(folder) / "library")
        with Library(copy) as library:
            fill(library)
            window = Window(library)
            keep_smooth(app, window.state)
            window.show()
            window.activateWindow()
            try:
                waits = measure(window, pace)
            finally:
                window.close()
    print(f"| Key to the next picture, one every {pace:g} s | ms |\n| --- | --- |")
    print(f"| Median | {statistics.median(waits):.0f} |")
    print(f"| 95th percentile | {waits[int(0.95 * len(waits))]:.0f} |\n| Slowest of {len(waits)} | {waits[-1]:.0f} |")


if __name__ == "__main__":
    main(Path(sys.argv[1]).resolve(), float(sys.argv[2]) if sys.argv[2:] else PACE_SECONDS)
