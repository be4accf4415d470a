"""Logic on half-open ranges of integer microseconds."""

from __future__ import annotations

from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Sequence
from itertools import groupby
from typing import TypeVar

SECOND = 1_000_000

Range = tuple[int, int]
T = TypeVar("T")


def to_us(seconds: float) -> int:
    return round(seconds * SECOND)


def to_seconds(time_us: int) -> float:
    """Whole where it can be, so that a file shows 5 and not 5.0."""
    return time_us / SECOND if time_us % SECOND else time_us // SECOND


def clocks(start_us: int, end_us: int) -> str:
    """From one time to another, or the one time if they read the same."""
    return " \u2013 ".join(dict.fromkeys((clock(start_us), clock(end_us))))


def clock(time_us: int) -> str:
    """`m:ss`, or `h:mm:ss` from an hour on."""
    minutes, seconds = divmod(time_us // SECOND, 60)
    hours, minutes = divmod(minutes, 60)
    return f"{hours}:{minutes:02}:{seconds:02}" if hours else f"{minutes}:{seconds:02}"


def overlap(a: Range, b: Range) -> int:
    return max(0, min(a[1], b[1]) - max(a[0], b[0]))


def merge(ranges: Iterable[Range], gap_us: int = 0) -> list[Range]:
    """The sorted union, with gaps of up to `gap_us` closed."""
    merged: list[Range] = []
    for start, end in sorted(ranges):
        if merged and start - merged[-1][1] <= gap_us:
            merged[-1] = (merged[-1][0], max(end, merged[-1][1]))
        elif start < end:
            merged.append((start, end))
    return merged


def subtract(whole: Range, holes: Iterable[Range]) -> list[Range]:
    start, end = whole
    pieces = []
    for hole_start, hole_end in merge(holes):
        pieces.append((start, min(hole_start, end)))
        start = max(start, hole_end)
    return [(a, b) for a, b in [*pieces, (start, end)] if a < b]


def hull(ranges: Iterable[Range]) -> Range:
    """The shortest range that holds them all. There must be at least one."""
    starts, ends = zip(*ranges, strict=True)
    return min(starts), max(ends)


class RangeSet:
    """A growing union of ranges, which stays quick to ask however many it holds."""

    def __init__(self) -> None:
        self._edges: list[int] = []  # Starts and ends in turn.

    def add(self, piece: Range) -> None:
        first, last = bisect_left(self._edges, piece[0]), bisect_right(self._edges, piece[1])
        self._edges[first:last] = [edge for edge, place in zip(piece, (first, last), strict=True) if place % 2 == 0]

    def outside(self, whole: Range) -> list[Range]:
        """The pieces of `whole` that are not in the set."""
        first, last = bisect_right(self._edges, whole[0]), bisect_left(self._edges, whole[1])
        if first == last:
            return [] if first % 2 else [whole]
        edges = [whole[0], *self._edges[first:last], whole[1]]
        return list(zip(edges[first % 2 :: 2], edges[first % 2 + 1 :: 2], strict=False))


def runs(values: Sequence[T], step_us: int, end_us: int) -> list[tuple[Range, T]]:
    """Stretches of equal values, for values on an even grid that starts at 0 and is cut off at `end_us`."""
    found, position = [], 0
    for value, group in groupby(values):
        start, position = position, position + len(list(group))
        if start * step_us < end_us:
            found.append(((start * step_us, min(position * step_us, end_us)), value))
    return found
