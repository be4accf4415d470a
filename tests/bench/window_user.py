"""The process that tests.bench.window times: it opens the window as `scrubline` does, and uses it.

It imports late, so that it adds nothing to the launch.
"""

import json
import os
import random
import statistics
import sys
import time
import traceback
from contextlib import contextmanager
from itertools import pairwise
from pathlib import Path

from PySide6.QtCore import QPoint, Qt, QTimer
from PySide6.QtWidgets import QApplication, QMainWindow

from scrubline_desktop.launcher import open_window
from tests.waiting import Waiter, every_millisecond, rest, until

MOVES = 30
WORDS = "gauze left behind"
rows = {}


def seconds_until(condition, act):
    started = time.monotonic()
    act()
    until(condition)
    QApplication.processEvents()  # Paints it.
    return time.monotonic() - started


@contextmanager
def longest_stall(name):
    beats = [time.monotonic()]
    timer = every_millisecond(lambda: beats.append(time.monotonic()))
    yield
    rest(0.5)
    timer.stop()
    rows[f"Longest stall in analysis: {name}"] = max(b - a for a, b in pairwise(beats))


def keep_spread(name, seconds):
    rows[f"{name}, median"], rows[f"{name}, worst of {len(seconds)}"] = statistics.median(seconds), max(seconds)


def scrub(window):
    from PySide6.QtTest import QTest

    from scrubline_desktop.timeline.canvas import Canvas
    from scrubline_desktop.timeline.previews import PreviewCard

    canvas, player, rng = window.findChild(Canvas), window.player, random.Random(0)
    card, left = window.findChild(PreviewCard), Qt.MouseButton.LeftButton

    def move():
        QTest.mouseMove(canvas, QPoint(round(canvas.x_at(rng.randrange(window.state.last_us))), 8))

    shown, exact, dragged, arrived = [], [], [], []
    for _ in range(MOVES):
        shown.append(seconds_until(lambda: card.isVisible() and card.image, move))
        exact.append(shown[-1] + (0 if card.exact else seconds_until(lambda: card.exact, lambda: None)))
    QTest.mousePress(canvas, left, pos=QPoint(canvas.width() // 2, 8))
    for _ in range(MOVES):
        before = player.picture
        dragged.append(
            seconds_until(lambda old=before: (card.isVisible() and card.image) or player.picture is not old, move)
        )
        arrived.append(dragged[-1] + seconds_until(lambda: player.picture.covers(window.state.playhead_us), int))
    QTest.mouseRelease(canvas, left, pos=QPoint(canvas.width() // 2, 8))
    keep_spread("Hover to a nearby preview", shown)
    keep_spread("Hover to the right preview", exact)
    keep_spread("Drag to a nearby preview", dragged)
    keep_spread("Drag to the exact frame in the player", arrived)


def begin_event(user):
    user.press("V")
    user.dialog()
    user.type(WORDS)


def use(window, work):
    from scrubline.domain.spans import Track
    from tests.desktop.user import User

    user, state, analyses = User(Waiter(), window), window.state, window.analyses
    library, long = window.workspace.library, state.case
    user.activate()
    rest(5)
    analyses.start(long)
    until(lambda: (progress := analyses.status(long).progress) and progress.fraction is not None)
    with longest_stall("first play"):
        user.press("Space")
        rest(2)
        user.press("Space")
    with longest_stall("scrubbing"):
        scrub(window)
    with longest_stall("opening the library page"):
        user.press("Ctrl+2")
    with longest_stall("sorting it"):
        from scrubline_desktop.browsing.case_table import CaseTable, Column

        for column in Column:
            window.findChild(CaseTable).sortByColumn(column, Qt.SortOrder.AscendingOrder)
            rest(0.1)
    user.press("Ctrl+1")
    with longest_stall("an edit"):
        before = state.timeline
        window.editing.select(before.spans(Track.PHASES)[1])
        window.editing.bring_boundary()
        until(lambda: state.timeline is not before)
    analyses.cancel(long)

    def has_picture():
        return state.case.parts[0].path.name == name and window.player.picture

    name = "short.mp4"
    rows["Drop to first picture, a short video"] = seconds_until(has_picture, lambda: user.drop(work / name))
    short = state.case
    state.open_case(long.id)
    until(lambda: state.timeline)
    with longest_stall("a whole short one, to its end"):
        analyses.confirm(short, long.procedure)
        until(lambda: analyses.is_active(short))
        until(lambda: not analyses.is_active(short))

    rows["A first question"] = seconds_until(lambda: window.chat.latest.answer, lambda: window.chat.ask("clipping"))
    user.answered()
    window.video.setFocus()
    begin_event(user)
    saved = seconds_until(lambda: state.timeline.spans(Track.EVENTS), lambda: user.press("Return"))
    found = seconds_until(lambda: window.chat.latest.answer, lambda: window.chat.ask(WORDS))
    assert window.chat.latest.answer.hits[0].start_us == state.timeline.spans(Track.EVENTS)[0].start_us
    rows["An edit until saved and shown"], rows["An edit until a question has found it"] = saved, saved + found
    user.answered()

    window.workspace.change(lambda _: library.remove(long))
    until(lambda: long.id not in state.cases)
    rest(1)
    name = "long.mp4"
    rows["Drop to first picture, 4 hours"] = seconds_until(has_picture, lambda: user.drop(work / name))


def begin(work, launched, everything):
    (window,) = (one for one in QApplication.topLevelWidgets() if isinstance(one, QMainWindow))
    try:
        seconds_until(window.windowHandle().isExposed, int)
        rows["Launch to a window that answers"] = time.time() - launched
        seconds_until(lambda: window.player.picture and window.state.timeline, int)
        rows["Launch to the long case's picture and timeline"] = time.time() - launched
        if everything:
            use(window, work)
    except Exception:
        traceback.print_exc()
        QApplication.exit(1)
    else:
        window.close()


if __name__ == "__main__":
    os.environ["QT_QPA_PLATFORM"] = "xcb"
    app, folder = QApplication([]), Path(sys.argv[1])
    QTimer.singleShot(0, lambda: begin(folder, float(sys.argv[2]), sys.argv[3:]))
    status = open_window(folder / "library")
    print(json.dumps(rows))
    sys.exit(status)
