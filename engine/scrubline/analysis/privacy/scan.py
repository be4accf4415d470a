"""The worker's job: going through every frame that is to be exported."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from dataclasses import replace

import cv2

from scrubline.analysis.privacy import verdicts
from scrubline.analysis.privacy.changes import FINE, ChangeWatcher
from scrubline.analysis.privacy.inspector import Inspector, Question
from scrubline.analysis.privacy.screening import Cut
from scrubline.analysis.sampling import picture_mask
from scrubline.domain.intervals import Range
from scrubline.jobs.progress import Meter, Report
from scrubline.media.decoder import Frame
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
            asked: list[Future[verdicts.Look]] = []
            waiting: set[Future[verdicts.Look]] = set()
            for frame, question in _questions(cut, frames):
                asked.append(pool.submit(inspector.look, cut, frame, question))
                waiting.add(asked[-1])
                # Or decoded frames would pile up in memory. Waiting for the oldest would idle cores behind a slow look.
                while len(waiting) > 2 * cores():
                    done, waiting = wait(waiting, return_when=FIRST_COMPLETED)
                    for look in done:
                        look.result()
                meter.reach(done_us + frame.start_us - cut.range[0])
            looks = [look.result() for look in asked]
            hidden = verdicts.hidden_ranges(looks, frames, cut.hidden)
            checked.append(replace(cut, hidden=tuple(hidden), masks=tuple(verdicts.masks(looks, cut.range))))
            done_us += cut.duration_us
            meter.reach(done_us)
    return checked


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
            question = Question(patch=change.patch, closely=is_last or shot.start_us >= closely_us)
            due_us = shot.start_us + verdicts.LOOK_EVERY_US
            closely_us = shot.start_us + verdicts.CLOSELY_EVERY_US if question.closely else closely_us
        else:
            question = Question(change.drifted, people=False, patch=change.patch, text=change.strokes)
        unjudged = None if question.setting else shot
        if question.setting:
            watcher.judged()
        if question.setting or question.patch or question.text:
            yield shot.frame(), question
