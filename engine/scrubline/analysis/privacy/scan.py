"""The worker's job: going through every frame that is to be exported."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from dataclasses import replace
from functools import cache

import cv2

from scrubline.analysis.features import picture_mask
from scrubline.analysis.privacy import verdicts
from scrubline.analysis.privacy.changes import ChangeWatcher
from scrubline.analysis.privacy.inspector import Inspector, Question
from scrubline.analysis.privacy.screening import Cut
from scrubline.domain.intervals import Range
from scrubline.jobs.progress import Meter, Report
from scrubline.media.decoder import Frame
from scrubline.media.picture import crop
from scrubline.media.recording import Recording
from scrubline.models.runtime import cores, give_way


def scan(report: Report, cuts: Sequence[Cut]) -> list[Cut]:
    """The cuts with their views, hidden ranges and masks. What they already hide stays hidden."""
    give_way()
    cv2.setNumThreads(1)  # Every core has a frame of its own already.
    meter = Meter(report, "Checking the picture", sum(cut.duration_us for cut in cuts))
    inspector, view_of = Inspector(), cache(picture_mask)
    checked, done_us = [], 0
    with ThreadPoolExecutor(cores()) as pool:
        for whole in cuts:
            part = [part for part, start_us in whole.case.part_starts if start_us <= whole.range[0]][-1]
            cut = replace(whole, view=view_of(part))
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
    watcher, box = ChangeWatcher(), cut.box
    due_us = closely_us = 0
    unjudged: Frame | None = None
    with Recording(cut.case.videos) as recording:
        for frame in cut.frames(recording):
            seen.append((frame.start_us, frame.end_us))
            change = watcher.see(crop(frame.pixels, box))
            if change.cut and unjudged:
                yield unjudged, Question(people=False, text=())
            is_last = frame.end_us == cut.range[1]
            if change.cut or is_last or frame.end_us > due_us:
                question = Question(patch=change.patch, closely=is_last or frame.start_us >= closely_us)
                due_us = frame.start_us + verdicts.LOOK_EVERY_US
                closely_us = frame.start_us + verdicts.CLOSELY_EVERY_US if question.closely else closely_us
            else:
                question = Question(change.drifted, people=False, patch=change.patch, text=change.strokes)
            unjudged = None if question.setting else frame
            if question.setting:
                watcher.judged()
            if question.setting or question.patch or question.text:
                yield frame, question
