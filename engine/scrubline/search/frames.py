"""From how alike each frame of a case is to the one asked about, to a few distinct moments."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from scrubline.domain.case import Case, Part
from scrubline.domain.episodes import Episode
from scrubline.domain.intervals import SECOND
from scrubline.domain.spans import OriginKind
from scrubline.formats.looks import Looks
from scrubline.search.answers import Hit

ALIKE = 0.9
"""The least cosine of a match. Another operation of the same kind nearly always has one; other scenes stay below."""
MOST_MOMENTS = 12

_FURTHEST_APART_US = 30 * SECOND
_MOMENTS_IN_A_SHORT_CASE = 20
_SAME_VIEW = 0.01
"""A moment goes on for as long as its likeness stays within this of its best."""


class Moment(NamedTuple):
    """It starts at its most alike frame."""

    case_id: str
    start_us: int
    end_us: int
    likeness: float


def looks_of(case: Case, read: Callable[[Part], Looks | None]) -> tuple[NDArray[np.int64], NDArray[np.float32]] | None:
    """The case time and the vector of each frame that analysis has cached. None unless all its video is there."""
    times_us, vectors = [], []
    for part, start_us in case.part_starts:
        if not (looks := read(part)):
            return None
        times_us.append(start_us + looks.step_us * np.arange(len(looks.vectors), dtype=np.int64))
        vectors.append(looks.vectors)
    return (np.concatenate(times_us), np.concatenate(vectors)) if vectors else None


def distinct_moments(
    case: Case, times_us: NDArray[np.int64], likeness: NDArray[np.float32], asked_us: int | None = None
) -> list[Moment]:
    """The peaks of likeness, best first. The one around `asked_us`, which is the frame itself, is left out."""
    apart_us = min(_FURTHEST_APART_US, case.duration_us // _MOMENTS_IN_A_SHORT_CASE)
    ends_us = np.append(times_us[1:], case.video_us)
    firsts = np.searchsorted(ends_us, times_us - apart_us)
    lasts = np.searchsorted(times_us, ends_us + apart_us, "right")
    free = np.ones(len(times_us), bool)

    def take(peak: int) -> int:
        """Claim the view around a frame, with a margin. Returns its last frame."""
        unlike = np.flatnonzero(likeness < likeness[peak] - _SAME_VIEW)
        first = int(unlike[unlike < peak].max(initial=-1)) + 1
        last = int(unlike[unlike > peak].min(initial=len(likeness))) - 1
        free[firsts[first] : lasts[last]] = False
        return last

    if asked_us is not None:
        # Of the two frames that it lies between, the less alike may be across a cut.
        before = max(0, int(np.searchsorted(times_us, asked_us, "right")) - 1)
        take(before + int(likeness[before : before + 2].argmax()))
    moments: list[Moment] = []
    for peak in map(int, np.argsort(-likeness, kind="stable")):
        if likeness[peak] < ALIKE or len(moments) == MOST_MOMENTS:
            break
        if free[peak] and likeness[peak] >= likeness[firsts[peak] : lasts[peak]].max():
            unclaimed = free.copy()
            last = take(peak)
            last = peak + int(np.append(unclaimed[peak : last + 1], False).argmin()) - 1
            moments.append(Moment(case.id, int(times_us[peak]), int(ends_us[last]), float(likeness[peak])))
    return moments


def moment_hit(moment: Moment, case: Case, strip: Sequence[Episode]) -> Hit:
    """Likeness is a model's judgement, whoever labelled the phase that it falls in."""
    phase = next((one.entry.label for one in strip if one.start_us <= moment.start_us < one.end_us), "")
    title = f"similar view in {phase}" if phase else "similar view"
    return Hit(case.id, case.name, moment.start_us, moment.end_us, title, OriginKind.MODEL, moment.likeness)


def frame_note(searched: int, unanalysed: int, found: bool) -> str:
    """`searched` counts the cases in scope that have video, and `unanalysed` those of them that lack features."""
    if not searched:
        return "Nothing found: there is no video here to compare the frame with."
    if unanalysed == searched:
        whose = "this case is not" if searched == 1 else "none of these cases is"
        return f"Nothing found: {whose} analysed. Search by frame needs an analysed video."
    nothing = "" if found else "Nothing else looks like this frame."
    some = "1 case is not analysed, and was" if unanalysed == 1 else f"{unanalysed} cases are not analysed, and were"
    return f"{nothing} {some} not searched.".strip() if unanalysed else nothing
