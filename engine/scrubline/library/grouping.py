"""Which of a recorder's files make one operation (docs/recordings.md).

Joining two patients is far worse than parting one operation, so files are joined only on evidence.
"""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterable, Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from typing import NamedTuple, TypeVar

from scrubline.domain.case import MAX_DURATION_US
from scrubline.domain.intervals import SECOND, clock
from scrubline.library.folders import counting_order
from scrubline.library.intake import LONGEST_NAME
from scrubline.library.proposals import Channel, Proposal, Recorded

T = TypeVar("T")

MINUTE = 60 * SECOND
_RUNS_ON_US = MINUTE
_LONGEST_PAUSE_US = 10 * MINUTE
"""Within one operation. A room takes longer than this to change patients."""
_LARGEST_STEP = 20
"""In the numbering of parts, which other channels and stills may share."""


class _Verdict(NamedTuple):
    joins: bool
    reason: str


@dataclass
class _Run:
    """Files of one channel that play end to end."""

    channel: Channel
    parted: str = ""
    joined: str = ""

    @property
    def files(self) -> tuple[Recorded, ...]:
        return self.channel.files


def group(files: Sequence[Recorded]) -> list[Proposal]:
    proposals = []
    for series in _gather(files, lambda file: (file.name.home, file.info.study or file.name.series)):
        channels = [_runs(sorted(channel, key=_recording_order)) for channel in _by_channel(series)]
        counts = list(map(len, channels))
        for at, runs in enumerate(channels):
            for first in runs:
                together = [first]
                for others, count in zip(channels[at + 1 :], counts[at + 1 :], strict=True):
                    lone = count == counts[at] == 1
                    fitting = [run for run in others if _simultaneous(first.channel, run.channel, lone=lone)]
                    if len(fitting) == 1:
                        together += fitting
                        others.remove(fitting[0])
                proposals.append(_propose(together))
    return _named_apart(sorted(proposals, key=lambda one: _place(one.files[0])))


def as_one_case(files: Sequence[Recorded], *, from_folder: bool) -> Proposal:
    """Files that are known to be one operation, in the order given, less those that are other views of it."""
    channels = [_channel_of(same) for same in _by_channel(files) if same[0].name.channel]
    main = _main(channels) if channels else None
    views = [one for one in channels if main and one is not main and _simultaneous(main, one, lone=from_folder)]
    aside = {file for view in views for file in view.files}
    return Proposal("", (Channel(main.name if main else "", tuple(f for f in files if f not in aside)), *views))


def _gather(items: Iterable[T], key: Callable[[T], Hashable]) -> list[list[T]]:
    groups: dict[Hashable, list[T]] = {}
    for item in items:
        groups.setdefault(key(item), []).append(item)
    return list(groups.values())


def _channel_of(files: Sequence[Recorded]) -> Channel:
    return Channel(files[0].name.channel, tuple(files))


def _channel_key(file: Recorded) -> str:
    return counting_order(file.name.channel)


def _by_channel(files: Sequence[Recorded]) -> list[list[Recorded]]:
    return _gather(sorted(files, key=_channel_key), _channel_key)


def _recording_order(file: Recorded) -> tuple[datetime, int, str]:
    made_at = file.info.made_at if file.info.study else file.name.stamp
    return made_at or datetime.min, file.name.number or 0, counting_order(file.part.path)


def _place(file: Recorded) -> tuple[str, str, tuple[datetime, int, str]]:
    return counting_order(file.name.home), counting_order(file.name.series), _recording_order(file)


def _runs(files: Sequence[Recorded]) -> list[_Run]:
    longest_us = max(file.part.duration_us for file in files)
    full = sum(longest_us - file.part.duration_us <= 2 * SECOND for file in files)
    cut_at_us = longest_us if full > 1 and longest_us >= MINUTE else 0
    runs = [_Run(_channel_of(files[:1]))]
    for file in files[1:]:
        run = runs[-1]
        verdict = _follows(run.files[-1], file, cut_at_us)
        if verdict.joins and run.channel.duration_us + file.part.duration_us <= MAX_DURATION_US:
            run.channel = _channel_of([*run.files, file])
            run.joined = run.joined or verdict.reason
        else:
            parted = "" if verdict.joins else f"Apart from {_called(run.files[-1])}: {verdict.reason}."
            runs.append(_Run(_channel_of([file]), parted))
    return runs


def _follows(earlier: Recorded, later: Recorded, cut_at_us: int) -> _Verdict:
    """`cut_at_us` is the length at which this recorder seems to start a new file, or 0."""
    before, after = earlier.name, later.name
    if len({(file.info.width, file.info.height, file.info.codec) for file in (earlier, later)}) > 1:
        return _Verdict(False, "the picture\u2019s format changes")
    step = None if before.number is None or after.number is None else after.number - before.number
    if step == 0 and before.stamp == after.stamp and not later.info.study:
        return _Verdict(False, "both have the same number")
    pause_us = _pause_us(earlier, later)
    if pause_us is not None and pause_us > _LONGEST_PAUSE_US:
        return _Verdict(False, f"it starts {clock(pause_us)} after that one ends")
    if pause_us is not None and pause_us < 0:
        return _Verdict(False, "their times overlap or run backwards")
    if later.info.study:
        return _Verdict(True, "of one DICOM study")
    if pause_us is not None and pause_us <= _RUNS_ON_US:
        return _Verdict(True, "each starting as the last one ends")
    if step is None or not (before.counts_parts and after.counts_parts):
        return _Verdict(False, "nothing shows that it carries on from there")
    if not 0 < step <= _LARGEST_STEP or (before.stamp != after.stamp and pause_us is None):
        return _Verdict(False, "the numbering jumps or starts again")
    if pause_us is None and earlier.part.duration_us < cut_at_us - 5 * SECOND:
        return _Verdict(False, "that one is short, so the recorder was stopped there")
    return _Verdict(True, "numbered in order")


def _pause_us(earlier: Recorded, later: Recorded) -> int | None:
    """From the end of one file to the start of the next: negative if they cannot follow, None if no clock says."""
    lengths_us = (earlier.part.duration_us, later.part.duration_us)
    slack_us = min(5 * SECOND, min(lengths_us) // 2)
    after_us = later.started_after_us(earlier)
    if after_us is None:
        # Files that were copied are dated closer together than they could have been recorded, in any order.
        apart_us = round((later.modified - earlier.modified) * SECOND)
        pause_us = apart_us - lengths_us[1]
        if pause_us > _LONGEST_PAUSE_US or apart_us < -_LONGEST_PAUSE_US:
            return pause_us
        return 0 if abs(pause_us) <= slack_us and min(lengths_us) >= MINUTE else None
    # A name has the time of the start; a header may have that of the end.
    by_name = earlier.name.stamp != later.name.stamp
    pauses_us = [after_us - length_us for length_us in lengths_us[: 1 if by_name else 2]]
    if any(abs(pause_us) <= slack_us for pause_us in pauses_us):
        return 0
    # Headers that are too close together were written by a later conversion.
    return pauses_us[0] if by_name or pauses_us[0] > 0 or after_us < -_LONGEST_PAUSE_US else None


def _simultaneous(one: Channel, other: Channel, *, lone: bool) -> bool:
    """`lone` says that neither channel has another recording that could be meant instead."""
    mine, theirs = one.files[0], other.files[0]
    if not (one.name and other.name) or mine.info.study != theirs.info.study:
        return False
    inputs = mine.name.is_input and theirs.name.is_input
    alike = abs(one.duration_us - other.duration_us) <= min(2 * SECOND, one.duration_us // 10)
    after_us = theirs.started_after_us(mine)
    if after_us is not None:
        shared_us = min(one.duration_us, after_us + other.duration_us) - max(0, after_us)
        together = alike and abs(after_us) <= 5 * SECOND
        return together or (inputs and 2 * shared_us > min(one.duration_us, other.duration_us))
    if abs(one.files[-1].modified - other.files[-1].modified) * SECOND > _LONGEST_PAUSE_US + max(
        one.duration_us, other.duration_us
    ):
        return False
    same_number = mine.name.number == theirs.name.number
    if not inputs:
        return alike and same_number
    counted = mine.name.counts_parts and theirs.name.counts_parts
    if not (counted or same_number):
        return False
    return lone or (alike and abs((mine.name.number or 0) - (theirs.name.number or 0)) < 4)


def _main(channels: Sequence[Channel]) -> Channel:
    """The first, unless it misses much of the operation."""
    longest_us = max(channel.duration_us for channel in channels)
    return next(channel for channel in channels if channel.duration_us >= 0.8 * longest_us)


def _propose(runs: Sequence[_Run]) -> Proposal:
    main = _main([run.channel for run in runs])
    run = next(run for run in runs if run.channel == main)
    views = [other.channel for other in runs if other is not run]
    reasons = [f"{len(run.files)} parts, {run.joined}."] if run.joined else []
    if views:
        reasons.append(f"{' and '.join(view.name for view in views)} recorded alongside {main.name}.")
    first = run.files[0]
    alone = len(run.files) == 1 and not views and not first.info.study
    title = _called(first) if alone and first.name.title else "" if first.info.study else first.name.title
    return Proposal(
        title or first.name.home.name or _called(first),
        (main, *views),
        " ".join([*reasons, run.parted]).strip() or "A recording on its own.",
    )


def _named_apart(proposals: Sequence[Proposal]) -> list[Proposal]:
    """Names that recur get their folder's name in front, and if need be their first file's behind."""
    additions: tuple[Callable[[str, Recorded], str], ...] = (
        lambda name, file: name if name == file.name.home.name else f"{file.name.home.name} {name}",
        lambda name, file: name if name.endswith(_called(file)) else f"{name} {_called(file)}",
        lambda name, file: f"{file.name.home.parent.name} {name}",
    )
    for lengthen in additions:
        names = [lengthen(one.name, one.files[0]) for one in proposals]
        versions: dict[str, set[str]] = {}
        for one, name in zip(proposals, names, strict=True):
            versions.setdefault(one.name, set()).add(name)
        proposals = [
            replace(one, name=name) if len(versions[one.name]) > 1 else one
            for one, name in zip(proposals, names, strict=True)
        ]
    return [replace(one, name=one.name[:LONGEST_NAME].strip() or "Recording") for one in proposals]


def _called(file: Recorded) -> str:
    path = file.part.path
    return path.name if path.suffix[1:].isdecimal() else path.stem
