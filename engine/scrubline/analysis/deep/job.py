"""The full pass's job. One model at a time goes through all the shots, and its results are kept for resuming."""

from __future__ import annotations

import hashlib
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from itertools import pairwise, takewhile
from pathlib import Path

from pydantic import TypeAdapter

from scrubline.analysis.deep.asking import Asker
from scrubline.analysis.deep.shots import Shot, changes
from scrubline.analysis.deep.stages import Seen, Stage, head_finder, people_finder, placing, text_finder
from scrubline.analysis.sampling import picture_mask
from scrubline.domain.case import Case
from scrubline.domain.errors import ModelError
from scrubline.domain.intervals import SECOND, Range, overlap
from scrubline.domain.procedure import Procedure
from scrubline.jobs.progress import Meter, Report
from scrubline.jobs.writing import whole_file
from scrubline.media.picture import Box, bounding_box, crop
from scrubline.media.recording import Recording
from scrubline.models.large import GPU_BATCH, has_capable_gpu
from scrubline.models.packs import ModelPack, Role
from scrubline.models.runtime import give_way

LONGEST_ON_CPU_US = 10 * 60 * SECOND
STEP_US = SECOND
WINDOW_US = 120 * SECOND
HEIGHT = 720
_SHOTS = TypeAdapter(list[Shot])


@dataclass(frozen=True)
class Order:
    case: Case
    procedure: Procedure
    stretches: tuple[Range, ...]
    """Each starts with a shot of its own."""
    packs: Mapping[Role, ModelPack]
    """Of the detector and the VLM, only those that have earned trust."""
    by_head: bool
    cache: Path


def capable(report: Report) -> bool:
    return has_capable_gpu()


def look_closely(report: Report, order: Order) -> list[Shot]:
    give_way()
    if sum(end - start for start, end in order.stretches) > LONGEST_ON_CPU_US and not has_capable_gpu():
        most = LONGEST_ON_CPU_US // (60 * SECOND)
        raise ModelError(f"without a capable GPU, full twins take at most {most} minutes at a time; choose a clip")
    with Recording(order.case.videos) as recording:
        blocks = _choose(report, order, recording)
        for stage in _stages(order):
            meter = Meter(report, stage.title, len(blocks))
            with stage.model:
                for number, shots in enumerate(blocks):
                    blocks[number] = _kept(order, (stage.key, shots), partial(_look, stage, shots, recording))
                    meter.reach(number + 1)
    return [shot for shots in blocks for shot in shots]


def _stages(order: Order) -> Iterator[Stage]:
    procedure, packs = order.procedure, order.packs
    if order.by_head:
        yield head_finder(procedure)
    elif Role.DETECTOR in packs:
        yield text_finder(packs[Role.DETECTOR], procedure.things)
    else:
        yield people_finder()
    yield from placing(packs)
    if Role.VLM in packs:
        yield Asker(packs[Role.VLM], procedure).stage(with_actions=not order.by_head)


def _choose(report: Report, order: Order, recording: Recording) -> list[list[Shot]]:
    """In blocks of one batch, each from one video file."""
    meter, done = Meter(report, "Choosing frames", len(order.stretches)), 0
    blocks = []
    for part, offset in order.case.part_starts:
        whole, shots = (offset, offset + part.duration_us), []
        if not (stretches := [one for one in order.stretches if overlap(one, whole)]):
            continue
        view = bounding_box(picture_mask(part))
        for start, end in stretches:
            edges = [*range(max(start, whole[0]), last := min(end, whole[1]), WINDOW_US), last]
            for window in pairwise(edges):
                shots += _kept(order, window, partial(_shots, recording, window, view))
            meter.reach(done := done + 1)
        blocks += [shots[at : at + GPU_BATCH] for at in range(0, len(shots), GPU_BATCH)]
    return blocks


def _shots(recording: Recording, window: Range, view: Box) -> list[Shot]:
    start, end = window
    first = start, recording.frame_at(start, 90).pixels
    later = takewhile(lambda pair: pair[0] < end, recording.sample(STEP_US, 90, start + STEP_US // 2))
    frames = [first, *((frame.start_us, frame.pixels) for _, frame in later if start < frame.start_us < end)]
    times = changes((time_us, crop(pixels, view)) for time_us, pixels in frames)
    return [Shot(*edges, view) for edges in pairwise([*times, end])]


def _look(stage: Stage, shots: Sequence[Shot], recording: Recording) -> list[Shot]:
    seen = [Seen(crop(recording.frame_at(one.start_us, HEIGHT).pixels, one.view), one.things) for one in shots]
    return [replace(shot, things=things) for shot, things in zip(shots, stage.work(seen), strict=True)]


def _kept(order: Order, inputs: object, make: Callable[[], list[Shot]]) -> list[Shot]:
    """Filed under all that went into it, so that nothing stale is ever read."""
    contents = [part.content_id for part in order.case.parts]
    path = order.cache / contents[0] / "full" / f"{hashlib.sha256(repr((contents, inputs)).encode()).hexdigest()}.json"
    with suppress(OSError, ValueError):
        return _SHOTS.validate_json(path.read_bytes())
    made = _SHOTS.dump_json(make())
    path.parent.mkdir(parents=True, exist_ok=True)
    with whole_file(path) as file:
        file.write_bytes(made)
    return _SHOTS.validate_json(made)  # As a resumed run will have it, to the digit.
