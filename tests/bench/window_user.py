"""The process that tests.bench.window times: it opens the window as `scrubline` does, and uses it.

It imports late, so that it adds nothing to the launch.
"""

import json
import random
import sys
import time
import traceback
from collections import defaultdict
from contextlib import contextmanager
from itertools import pairwise

from PySide6.QtCore import QPoint, Qt, QTimer
from PySide6.QtWidgets import QApplication, QMainWindow

from scrubline_desktop import launcher
from tests.waiting import Waiter, every_millisecond, rest, until

MOVES, PRESSES, PACE_SECONDS = 40, 20, 0.7
SHORT_US = 100_000_000
"""The analysis of a case up to this long is followed to its end."""
seconds = defaultdict(list)


def seconds_until(condition, act=lambda: None):
    started = time.monotonic()
    act()
    if not condition():
        until(condition)
    QApplication.processEvents()  # Paints it.
    return time.monotonic() - started


@contextmanager
def stalls():
    beats = [time.monotonic()]
    timer = every_millisecond(lambda: beats.append(time.monotonic()))
    yield
    rest(0.5)
    timer.stop()
    seconds["stall"].append(max(b - a for a, b in pairwise(beats)))


def scrub(window, moves, seconds):
    """Each move is to a random place, which is the worst that a hand can do."""
    from PySide6.QtTest import QTest

    tracks, player, rng = window.timeline.tracks, window.player, random.Random(moves)
    card, left, middle = tracks.card, Qt.MouseButton.LeftButton, QPoint(tracks.width() // 2, 8)

    def move():
        QTest.mouseMove(tracks, QPoint(round(tracks.x_at(rng.randrange(window.state.last_us))), 8))

    def then(key, condition):
        seconds["preview"].append(shown := seconds_until(lambda: card.isVisible() and card.image, move))
        seconds[key].append(shown + seconds_until(condition))

    for _ in range(moves):
        then("hover", lambda: card.exact)
    QTest.mousePress(tracks, left, pos=middle)
    for _ in range(moves):
        then("drag", lambda: player.picture.covers(window.state.playhead_us))
    QTest.mouseRelease(tracks, left, pos=middle)


def turn_pages(user, window):
    def has_strips():
        shown = window.library_page.cases.table.cases
        return shown and window.organising.strips.bands(shown[0])

    seconds["library"].append(seconds_until(has_strips, lambda: user.press("Ctrl+2")))
    seconds["compare"].append(
        seconds_until(lambda: window.compare_page.side_by_side.pairing.pair, lambda: user.press("Ctrl+3"))
    )
    page = window.compare_page
    seconds["charts"].append(seconds_until(lambda: page.charts.trend.points, lambda: page.tabs.setCurrentIndex(1)))
    user.press("Ctrl+1")


def work_during_analysis(user, window):
    from scrubline.domain.spans import Track
    from scrubline_desktop.browsing.case_table import Column

    state, analyses, case = window.state, window.analyses, window.state.case

    def has_begun():
        progress = analyses.status(case).progress
        return not analyses.is_active(case) or (progress and progress.fraction)

    with stalls():
        analyses.start(case)
        until(has_begun, timeout=180_000)
        assert analyses.is_active(case), analyses.status(case)
        state.seek(0)
        user.press("Space")
        rest(2)
        user.press("Space")
    with stalls():
        before = state.timeline
        window.editing.select(before.spans(Track.PHASES)[1])
        state.seek(sum(window.editing.selected.range) // 2)
        seconds["edit"].append(seconds_until(lambda: state.timeline is not before, window.editing.bring_boundary))
    with stalls():
        scrub(window, MOVES // 4, defaultdict(list))
    with stalls():
        user.press("Ctrl+2")
        for column in Column:
            rest(0.1)
            window.library_page.cases.table.sortByColumn(column, Qt.SortOrder.AscendingOrder)
        rest(0.1)
        user.press("Ctrl+1")
    with stalls():
        if case.duration_us > SHORT_US:
            analyses.cancel(case)
        until(lambda: not analyses.is_active(case) and not analyses.has_turn)


def judge(user, window):
    from scrubline_desktop.labelling.session import Tab

    window.state.person = "judge"
    window.labelling.show(Tab.QUEUE)
    view = window.label_page.view
    until(lambda: view.stage.seen)
    for number in range(1, PRESSES + 1):
        rest(PACE_SECONDS)
        seconds["candidate"].append(seconds_until(lambda: view.stage.seen, lambda: user.press("2")))
        assert view.done == number
    user.press("Ctrl+1")


def drop_again(user, window):
    state, case = window.state, window.state.case
    window.workspace.change(lambda _: window.workspace.library.remove(case))
    until(lambda: case.id not in state.cases)
    rest(1)
    path = case.parts[0].path
    seconds["drop"].append(seconds_until(lambda: state.case.parts and window.player.picture, lambda: user.drop(path)))


def use(window):
    from tests.desktop.user import User

    user = User(Waiter(), window)
    user.activate()
    rest(5)  # Search's models load.
    scrub(window, MOVES, seconds)
    for step in (turn_pages, judge, work_during_analysis, drop_again):
        step(user, window)


def begin(launched, what):
    (window,) = (one for one in QApplication.topLevelWidgets() if isinstance(one, QMainWindow))
    try:
        seconds_until(lambda: window.windowHandle().isExposed() and window.player.picture and window.state.timeline)
        seconds["launch"].append(time.time() - launched)
        if what == "everything":
            use(window)
    except Exception:
        traceback.print_exc()
        QApplication.exit(1)
    else:
        window.close()
    print(json.dumps(seconds))


if __name__ == "__main__":
    app, (folder, launched, what) = QApplication([]), sys.argv[1:]
    QTimer.singleShot(0, lambda: begin(float(launched), what))
    sys.argv[1:] = ["--library", folder]
    launcher.main()
