"""Files proposed as a case, and the ways in which a person can regroup them. Nothing here reads or writes."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from datetime import timedelta
from functools import cached_property
from itertools import accumulate, count

from scrubline.domain.case import Part, View
from scrubline.domain.intervals import SECOND
from scrubline.library.recorder_names import FileName
from scrubline.media.probe import VideoInfo

BY_HAND = "Regrouped by you."
_CLOCK_SLACK_US = 2 * SECOND
"""Recorders stamp files to the second."""
_FRAME_SLACK_US = SECOND // 5


@dataclass(frozen=True, eq=False)
class Recorded:
    """A video file, and the clues to what it belongs with."""

    part: Part
    info: VideoInfo
    name: FileName
    modified: float
    """In seconds. It is when recording ended, unless the file has been copied since."""

    def started_after_us(self, other: Recorded) -> int | None:
        """By a clock that both files have. Equal times tell nothing, as they may be those of a session or an export."""
        for mine, theirs in ((self.name.stamp, other.name.stamp), (self.info.made_at, other.info.made_at)):
            if mine and theirs and mine != theirs:
                return (mine - theirs) // timedelta(microseconds=1)
        return None

    def overlap_us(self, other: Recorded) -> int | None:
        """How long after `other` this file starts, if their clocks say that both were running at once."""
        after_us = self.started_after_us(other)
        if after_us is None:
            clocks = ((self.name.stamp, other.name.stamp), (self.info.made_at, other.info.made_at))
            return 0 if any(mine and theirs for mine, theirs in clocks) else None
        return after_us if -self.part.duration_us < after_us < other.part.duration_us else None

    def shares_number(self, other: Recorded) -> bool:
        mine, theirs = ((one.name.home, one.name.series, one.name.stamp, one.name.number) for one in (self, other))
        return self.name.number is not None and mine == theirs


@dataclass(frozen=True)
class Channel:
    name: str
    files: tuple[Recorded, ...]

    @cached_property
    def duration_us(self) -> int:
        return sum(file.part.duration_us for file in self.files)


@dataclass(frozen=True)
class Proposal:
    name: str
    channels: tuple[Channel, ...]
    """The first is the main view."""
    reason: str = ""

    @property
    def files(self) -> list[Recorded]:
        return [file for channel in self.channels for file in channel.files]

    @property
    def parts(self) -> tuple[Part, ...]:
        return tuple(file.part for file in self.channels[0].files)

    @property
    def views(self) -> tuple[View, ...]:
        """A view has no holes, so a channel that stops and starts again becomes several."""
        views: list[View] = []
        for channel in self.channels[1:]:
            first = len(views)
            for file in channel.files:
                last = views[-1] if len(views) > first else None
                if last and self.starts_us[file] == last.offset_us + last.duration_us:
                    views[-1] = replace(last, parts=(*last.parts, file.part))
                else:
                    name = (channel.name or "Other view") + (f" ({len(views) - first + 1})" if last else "")
                    views.append(View(name, (file.part,), self.starts_us[file]))
        return tuple(views)

    @cached_property
    def starts_us(self) -> dict[Recorded, int]:
        """Each file's place on the case's timeline. With nothing to go by, it follows the one before it."""
        main = self.channels[0].files
        starts = dict(zip(main, accumulate((file.part.duration_us for file in main), initial=0), strict=False))
        for channel in self.channels[1:]:
            next_us = 0
            for index, file in enumerate(channel.files):
                start_us, slack_us = _start_beside(file, main, starts)
                if start_us is None or (index and abs(start_us - next_us) <= slack_us):
                    start_us = next_us
                starts[file], next_us = start_us, start_us + file.part.duration_us
        return starts

    def channel_of(self, file: Recorded) -> Channel:
        return next(channel for channel in self.channels if file in channel.files)

    def keeping(self, files: Collection[Recorded]) -> Proposal:
        """It has no channels if none of its files is kept."""
        return self._with([Channel(one.name, tuple(f for f in one.files if f in files)) for one in self.channels])

    def joined(self, other: Proposal) -> Proposal:
        """`other` plays after this one. Channels of the same name run on."""
        names = [channel.name for channel in self.channels]
        channels = list(self.channels)
        for channel in other.channels:
            is_main = channel is other.channels[0]
            if is_main or channel.name in names[1:]:
                index = 0 if is_main else names.index(channel.name, 1)
                channels[index] = Channel(names[index], channels[index].files + channel.files)
            else:
                channels.append(channel)
        return self._with(channels)

    def split(self, at: Recorded) -> tuple[Proposal, Proposal]:
        """A part starts a new case, which takes the views from then on. A view's file leaves with its channel."""
        channel = self.channel_of(at)
        if channel is self.channels[0]:
            cut_us = self.starts_us[at]
            later = {file for file, start in self.starts_us.items() if start + file.part.duration_us // 2 >= cut_us}
        else:
            later = set(channel.files)
        return self.keeping(set(self.files) - later), self.keeping(later)

    def moved(self, file: Recorded, step: int) -> Proposal:
        channel = self.channel_of(file)
        files = [one for one in channel.files if one != file]
        files.insert(max(0, channel.files.index(file) + step), file)
        return self._with([Channel(one.name, tuple(files)) if one is channel else one for one in self.channels])

    def with_view(self, files: Sequence[Recorded]) -> Proposal:
        """`files`, from this case or another, become one more view."""
        rest = self.keeping(set(self.files) - set(files)).channels
        taken = {channel.name for channel in rest}
        name = files[0].name.channel
        if not name or name in taken:
            name = next(name for number in count(len(rest) + 1) if (name := f"View {number}") not in taken)
        return self._with([*rest, Channel(name, tuple(files))])

    def with_parts(self, files: Sequence[Recorded]) -> Proposal:
        """`files` leave their views, and play after the main view's parts."""
        rest = self.keeping(set(self.files) - set(files))
        return rest.joined(Proposal("", (Channel("", tuple(files)),)))

    def with_main(self, channel: Channel) -> Proposal:
        return self._with([channel, *(one for one in self.channels if one != channel)])

    def _with(self, channels: Sequence[Channel]) -> Proposal:
        kept = tuple(channel for channel in channels if channel.files)
        return self if kept == self.channels else Proposal(self.name, kept, BY_HAND)


def _start_beside(file: Recorded, main: Sequence[Recorded], starts: dict[Recorded, int]) -> tuple[int | None, int]:
    """When a view's file starts, going by the part that was recorded with it, and how far out that may be."""
    overlapping = [(abs(after), starts[part] + after) for part in main if (after := file.overlap_us(part)) is not None]
    if overlapping and (nearest := min(overlapping))[0]:
        return nearest[1], _CLOCK_SLACK_US
    if twin := next(filter(file.shares_number, main), None):
        return starts[twin], _FRAME_SLACK_US
    # Several parts with the file's very time mean that it is a session's time, which places nothing.
    same_time = [start_us for after_us, start_us in overlapping if not after_us]
    return (same_time[0], _CLOCK_SLACK_US) if len(same_time) == 1 < len(main) else (None, 0)
