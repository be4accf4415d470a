"""From what the models saw in some frames to what is hidden and masked in all of them."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

from scrubline.analysis.privacy.screening import Found, Mask
from scrubline.domain.intervals import SECOND, Range, merge
from scrubline.media.picture import Box, area, common, hull

MARGIN_US = SECOND // 2
LOOK_EVERY_US = SECOND
CLOSELY_EVERY_US = 8 * SECOND
_HOLD_US = 2 * SECOND
"""Longer than the time between looks, so that a mask is up before what it covers, and outlasts one miss."""
_MEMORY_US = 10 * SECOND
SMALL = {Found.TEXT: 0.035, Found.PERSON: 0.4, Found.INSET: 0}
"""What is less tall than this may show only on a close look, so its mask must last until the next."""


@dataclass(frozen=True)
class Look:
    frame: Range
    outside: bool | None = None
    """None if that was not asked."""
    boxes: tuple[tuple[Found, Box], ...] = ()


def hidden_ranges(looks: Sequence[Look], frames: Sequence[Range], marked: Sequence[Range] = ()) -> list[Range]:
    """Whole frames: all from the last good look to the next, those that are `marked`, and a margin around both."""
    judged = [look for look in looks if look.outside is not None]
    doubtful = [*marked, *(look.frame for look in judged if look.outside)]
    doubtful += [(a.frame[1], b.frame[0]) for a, b in pairwise(judged) if a.outside or b.outside]
    widened = merge((start - MARGIN_US, end + MARGIN_US) for start, end in merge(doubtful))
    # A frame that lasts for seconds has had a look of its own, and is not hidden for touching the margin.
    hidden = (frame for frame in frames if any(start <= sum(frame) // 2 < end for start, end in widened))
    touched = (frame for frame in frames if any(start < frame[1] and frame[0] < end for start, end in marked))
    return merge([*hidden, *touched])


def masks(looks: Sequence[Look], within: Range) -> list[Mask]:
    """What stays in one place is masked through the looks that missed it; what moves, along its way."""
    tracks: list[Mask] = []
    ways: list[Mask] = []
    earlier: Look | None = None
    for look in looks:
        for found, box in look.boxes:
            recent = (n for n, one in enumerate(tracks) if look.frame[0] - one.range[1] <= _MEMORY_US)
            same = next((n for n in recent if tracks[n].found == found and _alike(tracks[n].box, box)), None)
            if same is not None:
                tracks[same] = Mask(found, (tracks[same].range[0], look.frame[1]), hull(tracks[same].box, box))
                continue
            tracks.append(Mask(found, look.frame, box))
            if earlier and look.frame[0] - earlier.frame[1] <= _HOLD_US:
                gone = [old for kind, old in earlier.boxes if kind == found and _moved(old, box, look)]
                ways += [Mask(found, (earlier.frame[0], look.frame[1]), hull(old, box)) for old in gone]
        earlier = look if look.boxes else earlier
    return [_held(mask, within) for mask in tracks] + ways


def _held(mask: Mask, within: Range) -> Mask:
    start, end = mask.range
    is_small = mask.box[3] - mask.box[1] < SMALL[mask.found]
    hold = _MEMORY_US if is_small else min(_MEMORY_US, max(_HOLD_US, end - start - _HOLD_US))
    return Mask(mask.found, (max(within[0], start - hold), min(within[1], end + hold)), mask.box)


def _moved(old: Box, new: Box, look: Look) -> bool:
    """Whether `new` is the size of `old`, which is no longer where it was."""
    same_size = _alike(*((0, 0, x1 - x0, y1 - y0) for x0, y0, x1, y1 in (old, new)))
    return same_size and not any(_alike(old, box) for _, box in look.boxes)


def _alike(a: Box, b: Box) -> bool:
    return area(common(a, b)) > 0.5 * area(hull(a, b))
