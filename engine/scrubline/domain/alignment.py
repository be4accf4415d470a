"""The same point of the same phase in two cases."""

from __future__ import annotations

from bisect import bisect_right
from collections.abc import Sequence
from typing import NamedTuple

from scrubline.domain.intervals import Range
from scrubline.domain.spans import OriginKind, Span, fold


class Stage(NamedTuple):
    """One unbroken occurrence of a phase or step. `name` is folded."""

    name: str
    start_us: int
    end_us: int
    guessed: bool


class Link(NamedTuple):
    """Two stretches that correspond."""

    name: str
    first: Range
    second: Range


def stages_of(spans: Sequence[Span]) -> list[Stage]:
    """Spans in time order, with touching ones of a name joined. Where two overlap, the earlier keeps the time."""
    stages: list[Stage] = []
    for span in spans:
        name, guessed = fold(span.entry.label), span.origin.kind == OriginKind.MODEL
        reached_us = stages[-1].end_us if stages else 0
        if span.end_us <= reached_us:
            continue
        if stages and stages[-1].name == name and span.start_us <= reached_us:
            stages[-1] = Stage(name, stages[-1].start_us, span.end_us, guessed or stages[-1].guessed)
        else:
            stages.append(Stage(name, max(span.start_us, reached_us), span.end_us, guessed))
    return stages


def stage_at(stages: Sequence[Stage], time_us: int) -> Stage | None:
    at = bisect_right(stages, time_us, key=lambda stage: stage.start_us)
    return stages[at - 1] if at and time_us < stages[at - 1].end_us else None


def align(first: Sequence[Stage], second: Sequence[Stage]) -> list[Link]:
    """In the first case's order. A phase that either case lacks has no link.

    A phase that comes equally often in both is paired in turn. Otherwise its occurrences are laid end to end, so that
    a third of the way through all of them in one case is a third of the way in the other.
    """
    ours, theirs = _by_name(first), _by_name(second)
    links = []
    for name in ours.keys() & theirs.keys():
        if len(ours[name]) == len(theirs[name]):
            links += [Link(name, *pair) for pair in zip(ours[name], theirs[name], strict=True)]
        else:
            links += [Link(name, *pair) for pair in _share_out(ours[name], theirs[name])]
    return sorted(links, key=lambda link: link.first)


def link_at(links: Sequence[Link], time_us: int, *, second: bool = False) -> Link | None:
    """The link that holds a time of the first case, or of the second."""
    sides = ((link, link.second if second else link.first) for link in links)
    return next((link for link, (start_us, end_us) in sides if start_us <= time_us < end_us), None)


def carry(time_us: int, source: Range, target: Range) -> int:
    """The time that is as far through `target` as `time_us` is through `source`."""
    return target[0] + (time_us - source[0]) * (target[1] - target[0]) // (source[1] - source[0])


def _by_name(stages: Sequence[Stage]) -> dict[str, list[Range]]:
    ranges: dict[str, list[Range]] = {}
    for stage in stages:
        ranges.setdefault(stage.name, []).append((stage.start_us, stage.end_us))
    return ranges


def _share_out(ours: Sequence[Range], theirs: Sequence[Range]) -> list[tuple[Range, Range]]:
    """Both are cut wherever either has a break. Progress runs to the product of their totals, so it stays exact."""
    our_total, their_total = (sum(end - start for start, end in ranges) for ranges in (ours, theirs))
    a, b = _progress(ours, their_total), _progress(theirs, our_total)
    pairs = []
    for our_from, our_to, our_range in a:
        for their_from, their_to, their_range in b:
            start, end = max(our_from, their_from), min(our_to, their_to)
            if start < end:
                first = carry(start, (our_from, our_to), our_range), carry(end, (our_from, our_to), our_range)
                on_theirs = (their_from, their_to), their_range
                pairs.append((first, (carry(start, *on_theirs), carry(end, *on_theirs))))
    return [pair for pair in pairs if all(start < end for start, end in pair)]


def _progress(ranges: Sequence[Range], scale: int) -> list[tuple[int, int, Range]]:
    reached, pieces = 0, []
    for start, end in ranges:
        pieces.append((reached, reached := reached + (end - start) * scale, (start, end)))
    return pieces
