"""Questions and edits, timed as a user meets them. Each function here is run in a process of its own."""

import json
import math
import os
import random
import time
from itertools import accumulate, product

from scrubline.domain.corrections import Edge
from scrubline.domain.intervals import SECOND
from scrubline.domain.spans import Track
from scrubline.library import Library
from tests.bench.archive import QUERIES, SETS

TURNS = 50
"""About one case, and as many about the library."""
_THINGS = ("headlight", "pedal", "cable", "stool", "pager", "monitor", "trolley", "lamp", "tubing", "battery")
"""Unlike any label, or else a hundred other cases could fill the answer."""


def choose_queries(data, names):
    """Whole conversations, by scope. `names` are the cases of the smallest library."""
    paths = [data / "queries" / "reasoning.jsonl", *(QUERIES / f"{name}.jsonl" for name in SETS)]
    queries = [json.loads(line) for path in paths for line in path.read_text("utf-8").splitlines()]
    random.Random(0).shuffle(queries)
    scopes = {
        "in one case": [query for query in queries if query.get("case") in names],
        "across the library": [query for query in queries if not query.get("case")],
    }
    return {
        scope: [one for one, n in zip(own, accumulate(len(one["turns"]) for one in own), strict=True) if n <= TURNS]
        for scope, own in scopes.items()
    }


def through_api(folder, scopes, trouble):
    """By scope, the seconds of each turn (first answer, final, final less the planner), and of each edit."""
    with Library(folder) as library:
        library.prepare_search()
        planning = _stopwatch(library._search_engine().language, "plan", "revise")
        turns = {scope: [] for scope in scopes}
        for scope, queries in scopes.items():
            for query in queries:
                conversation = library.conversation(query.get("case"))
                turns[scope] += [_time_turn(conversation, turn, planning) for turn in query["turns"]]
        return turns, list(_time_edits(library, trouble))


def through_window(folder, scopes):
    """By scope, the seconds until each turn's first and final answers are painted."""
    os.environ["QT_QPA_PLATFORM"] = "offscreen"
    from PySide6.QtCore import qInstallMessageHandler
    from PySide6.QtWidgets import QApplication

    from scrubline_desktop import theme
    from scrubline_desktop.shell.smoothness import keep_smooth
    from scrubline_desktop.window import Window
    from tests.waiting import rest, until

    def painted(condition):
        until(condition)
        app.processEvents()
        return time.monotonic() - started

    qInstallMessageHandler(lambda *_: None)  # The offscreen platform complains of every change of size.
    theme.apply(app := QApplication([]))
    with Library(folder) as library:
        library.prepare_search()
        window, turns = Window(library), {scope: [] for scope in scopes}
        chat, state = window.chat, window.state
        keep_smooth(app, state)
        window.show()
        for scope, queries in scopes.items():
            for query in queries:
                case = library.case(query.get("case") or library.cases()[0])
                state.open_case(case.id)
                until(lambda case=case: state.timeline and state.timeline.case == case)
                chat.ask_about((case.id,) if query.get("case") else None)
                chat.start_over()
                rest(0.05)
                for turn in query["turns"]:
                    started = time.monotonic()
                    chat.ask(turn)
                    turns[scope].append((painted(lambda: chat.latest.answer), painted(lambda: not chat.searching)))
        window.close()
    return turns


def _stopwatch(thing, *methods):
    """A list that gets the seconds of each call."""

    def watched(method):
        def call(*arguments):
            started = time.monotonic()
            result = method(*arguments)
            seconds.append(time.monotonic() - started)
            return result

        return call

    seconds = []
    for name in methods:
        setattr(thing, name, watched(getattr(thing, name)))
    return seconds


def _time_turn(conversation, turn, planning):
    planning.clear()
    started, firsts = time.monotonic(), []
    conversation.ask(turn, first=lambda _: firsts.append(time.monotonic() - started))
    final = time.monotonic() - started
    return min([*firsts, final]), final, final - sum(planning)


def _time_edits(library, trouble):
    """A phase under a label that the library has never seen, and then a move of its end. Endless if not found."""
    with_actions = [case for case in library.cases()[:20] if library.timeline(case).spans(Track.ACTIONS)]
    labels = (f"{trouble} {thing}" for thing in _THINGS)
    for case, in_case in product(with_actions[:3], (True, False)):
        scope = case if in_case else None
        library.timeline(case)  # It is on screen.
        label, span = next(labels), None
        for _ in range(2):
            started = time.monotonic()
            if span:
                span = library.move_boundary(case, span, Edge.END, span.end_us + 20 * SECOND)
            else:
                span = library.add_span(case, Track.PHASES, 100 * SECOND, 160 * SECOND, label)
            hits = library.conversation(scope).ask(label).hits
            yield time.monotonic() - started if (case.id, *span.range) in [hit.moment for hit in hits] else math.inf
        library.undo()
        library.undo()
