"""The worker's job: going through every frame that is to be exported."""

from __future__ import annotations

from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, Executor, Future, ThreadPoolExecutor, wait
from dataclasses import replace

import cv2

from scrubline.analysis.privacy import verdicts
from scrubline.analysis.privacy.changes import FINE, ChangeWatcher
from scrubline.analysis.privacy.inspector import Inspector, Question
from scrubline.analysis.privacy.screening import Cut, Found
from scrubline.analysis.privacy.verdicts import Look
from scrubline.analysis.sampling import picture_mask
from scrubline.domain.intervals import Range
from scrubline.jobs.progress import Meter, Report
from scrubline.media.decoder import Frame
from scrubline.media.picture import WHOLE, Box
from scrubline.media.shots import Shot
from scrubline.models.runtime import cores, give_way


def scan(report: Report, cuts: Sequence[Cut]) -> list[Cut]:
    """The cuts with their views, hidden ranges and masks. What they already hide stays hidden."""
    give_way()
    cv2.setNumThreads(1)  # Every core has a frame of its own already.
    meter = Meter(report, "Checking the picture", sum(cut.duration_us for cut in cuts))
    checked, done_us = [], 0
    with ThreadPoolExecutor(cores()) as pool:
        views = {part: pool.submit(picture_mask, part) for part in dict.fromkeys(cut.part[0] for cut in cuts)}
        inspector = Inspector()
        for whole in cuts:
            cut = replace(whole, view=views[whole.part[0]].result())
            frames: list[Range] = []
            looks = []
            for look in _looks(cut, _questions(cut, frames), inspector, pool):
                looks.append(replace(look, boxes=tuple((kind, box) for kind, box in look.boxes if cut.shows(box))))
                meter.reach(done_us + look.frame[0] - cut.range[0])
            hidden = verdicts.hidden_ranges(looks, frames, cut.hidden)
            checked.append(replace(cut, hidden=tuple(hidden), masks=tuple(verdicts.masks(looks, cut.range))))
            done_us += cut.duration_us
            meter.reach(done_us)
    return checked


def _looks(
    cut: Cut, questions: Iterable[tuple[Frame, Question]], inspector: Inspector, pool: Executor
) -> Iterator[Look]:
    """In time order, though many are worked on at once."""
    asked: deque[Future[Look]] = deque()
    latest: Future[Look] | None = None
    known: tuple[Box, ...] = ()
    for frame, question in questions:
        asked.append(pool.submit(inspector.look, cut, frame, replace(question, known_text=known)))
        if WHOLE in question.text:
            # Always from the search before this one, so that the result does not depend on which thread is quicker.
            known = tuple(box for kind, box in latest.result().boxes if kind == Found.TEXT) if latest else ()
            latest = asked[-1]
        # Or decoded frames would pile up in memory. Waiting for the oldest would idle cores behind a slow look.
        while len(waiting := [look for look in asked if not look.done()]) > 2 * cores():
            wait(waiting, return_when=FIRST_COMPLETED)
        while asked and asked[0].done():
            yield asked.popleft().result()
    yield from (look.result() for look in asked)


def _questions(cut: Cut, seen: list[Range]) -> Iterator[tuple[Frame, Question]]:
    """In time order. The times of all frames, asked about or not, are added to `seen`."""
    watcher = ChangeWatcher()
    due_us = closely_us = 0
    unjudged: Shot | None = None
    for shot in cut.shots():
        seen.append((shot.start_us, shot.end_us))
        change = watcher.see(shot.sampled(cut.box, FINE))
        if change.cut and unjudged:
            yield unjudged.frame(), Question(people=False, text=())
        is_last = shot.end_us == cut.range[1]
        if change.cut or is_last or shot.end_us > due_us:
            question = Question(closely=is_last or shot.start_us >= closely_us)
            due_us = shot.start_us + verdicts.LOOK_EVERY_US
            closely_us = shot.start_us + verdicts.CLOSELY_EVERY_US if question.closely else closely_us
        else:
            question = Question(change.drifted, people=False, text=change.strokes)
        question = replace(question, patch=change.patch, has_moved=change.has_moved)
        unjudged = None if question.setting else shot
        if question.setting:
            watcher.judged()
        if question.setting or question.patch or question.text:
            yield shot.frame(), question
