"""Scoring the full pass's models on labelled frames, against always giving the commonest answer."""

from __future__ import annotations

from collections import Counter
from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass
from math import comb
from pathlib import Path
from typing import TypeVar

import cv2
import numpy as np

from scrubline.analysis.deep.asking import Asker
from scrubline.analysis.deep.job import HEIGHT
from scrubline.analysis.deep.shots import Thing
from scrubline.analysis.deep.stages import Seen, Stage, Things, head_finder, placing, text_finder
from scrubline.domain.case import Case
from scrubline.domain.errors import FormatError
from scrubline.domain.procedure import Procedure
from scrubline.domain.spans import Entry
from scrubline.jobs.progress import Meter, Report
from scrubline.learning.box_metrics import ap50
from scrubline.media.picture import WHOLE, Box, Pixels, bounding_box, crop, find_picture
from scrubline.media.recording import Recording
from scrubline.models.packs import ModelPack, Role

FEWEST_FRAMES = 20
LUCK = 0.05
"""A model passes if a lead as large as its own would come by chance less often than this."""
T = TypeVar("T", bound=Hashable)


@dataclass(frozen=True)
class LabelledFrame:
    source: Path | tuple[Case, int]
    """A picture, or a moment of a case."""
    actions: tuple[tuple[Entry, Box | None], ...]


@dataclass(frozen=True)
class Score:
    model: str
    task: str
    share: float
    commonest: float
    passed: bool | None = None
    """None for a figure that decides nothing."""


@dataclass(frozen=True)
class Trial:
    frames: int
    scores: tuple[Score, ...]
    verdicts: Mapping[Role, bool]


def try_models(
    report: Report, frames: Sequence[LabelledFrame], procedure: Procedure, packs: Mapping[Role, ModelPack]
) -> Trial:
    pictures, truth = zip(*map(_read, frames), strict=True)
    scores, verdicts = [], {}
    if pack := packs.get(Role.VLM):
        scores += _try_vlm(report, pictures, truth, Asker(pack, procedure))
        verdicts[Role.VLM] = all(score.passed for score in scores)
    boxes = [[(thing.name, thing.box) for thing in own if thing.box != WHOLE] for own in truth]
    finders = {"trained head": head_finder(procedure)} if procedure.heads and any(boxes) else {}
    if pack := packs.get(Role.DETECTOR):
        finders[pack.source] = text_finder(pack, procedure.things)
    for name, finder in finders.items():
        found = _through(report, finder, pictures, [()] * len(pictures))
        if pack and name == pack.source:
            said = [next((one.name for one in own if one.name in procedure.subjects), "") for own in found]
            scores.append(judge(name, "instruments", said, [{thing.name for thing in own} for own in truth]))
            verdicts[Role.DETECTOR] = bool(scores[-1].passed)
        if any(boxes):
            scores.append(_box_score(name, found, boxes))
            for stage in placing({role: one for role, one in packs.items() if role == Role.MASKS}):
                scores.append(_box_score(f"{name}, outlined", _through(report, stage, pictures, found), boxes))
    return Trial(len(frames), tuple(scores), verdicts)


def judge(model: str, task: str, said: Sequence[T], right: Sequence[set[T]], kinds: Sequence[str] = ()) -> Score:
    """By a sign test. With `kinds`, the commonest answer is that of each item's own kind."""
    kinds = kinds or [""] * len(said)
    counts = {kind: Counter[T]() for kind in kinds}
    for kind, answers in zip(kinds, right, strict=True):
        counts[kind].update(sorted(answers, key=repr))
    mine = np.array([answer in own for answer, own in zip(said, right, strict=True)])
    plain = np.array([counts[kind].most_common(1)[0][0] in own for kind, own in zip(kinds, right, strict=True)])
    won, differing = int((mine & ~plain).sum()), int((mine != plain).sum())
    luck = sum(comb(differing, wins) for wins in range(won, differing + 1)) / 2**differing
    return Score(model, task, float(mine.mean()), float(plain.mean()), luck < LUCK and len(said) >= FEWEST_FRAMES)


def _try_vlm(report: Report, pictures: Sequence[Pixels], truth: Sequence[Things], asker: Asker) -> list[Score]:
    """One subject of each frame is asked about, since a frame's subjects are not independent trials."""
    meter = Meter(report, "Asking the vision-language model", len(pictures))
    names, doings, subjects, right_names, right_doings = [], [], [], [], []
    with asker.vlm:
        for number, (picture, things) in enumerate(zip(pictures, truth, strict=True)):
            thing = things[number % len(things)]
            names += asker.names([(picture, Thing("", thing.box, 1))])
            ((_, said),) = asker.acting([(picture, Thing(thing.name, thing.box, 1))])
            doings.append((said.action, said.object))
            subjects.append(thing.name)
            right_names.append({one.name for one in things if one.box == thing.box})
            right_doings.append({(one.action, one.object) for one in things if one.name == thing.name})
            meter.reach(number + 1)
    source = asker.vlm.pack.source
    return [judge(source, "instruments", names, right_names), judge(source, "actions", doings, right_doings, subjects)]


def _through(report: Report, stage: Stage, pictures: Sequence[Pixels], known: Sequence[Things]) -> list[Things]:
    meter, found = Meter(report, stage.title, len(pictures)), list[Things]()
    with stage.model:
        for seen in map(Seen, pictures, known):
            found += stage.work([seen])
            meter.reach(len(found))
    return found


def _box_score(model: str, found: Sequence[Things], boxes: Sequence[Sequence[tuple[str, Box]]]) -> Score:
    """The commonest answer is every name at its median place. Frames without a labelled box are left out."""
    answers = [[(one.name, one.box, one.score) for one in own] for own, true in zip(found, boxes, strict=True) if true]
    truth = [own for own in boxes if own]
    every = [pair for own in truth for pair in own]
    usual = [
        (name, tuple(np.median([box for own, box in every if own == name], axis=0).tolist()), 1.0)
        for name in dict(every)
    ]
    return Score(model, "boxes, AP50", ap50(answers, truth), ap50([usual] * len(truth), truth))


def _read(frame: LabelledFrame) -> tuple[Pixels, Things]:
    if isinstance(frame.source, Path):
        data = np.fromfile(frame.source, np.uint8)
        if not data.size or (decoded := cv2.imdecode(data, cv2.IMREAD_COLOR_RGB)) is None:
            raise FormatError(f"{frame.source} cannot be read as a picture")
        pixels = np.asarray(decoded, np.uint8)
    else:
        with Recording(frame.source[0].videos) as recording:
            pixels = recording.frame_at(frame.source[1], HEIGHT).pixels
    view = bounding_box(find_picture([pixels]))
    corner, size = np.array(view[:2] * 2), np.tile(np.subtract(view[2:], view[:2]), 2)
    return crop(pixels, view), tuple(
        Thing(
            entry.subject,
            tuple(((box - corner) / size).clip(0, 1).tolist()) if box else WHOLE,
            1,
            action=entry.action,
            object=entry.object,
        )
        for entry, box in frame.actions
    )
