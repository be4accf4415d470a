"""Picking some of a thing's episodes by count, length or a landmark, wherever two careful people would agree."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from itertools import pairwise
from typing import NamedTuple

from scrubline.annotation.drafting.facts import FLICKER_US, MOST_ANSWERS, SHORTEST_US, SLACK_US, Landmark, Slot, join
from scrubline.domain.episodes import Episode
from scrubline.domain.intervals import overlap

CLEAR_BREAK_US = 2 * FLICKER_US
"""After a shorter break, one person counts a new episode and another does not."""
CLEARLY_LONGER = 1.2
HIGHEST_COUNT = 5


class Pick(NamedTuple):
    form: str
    slots: Mapping[str, Slot]
    answers: Sequence[Episode]
    context: Sequence[Episode]


def is_countable(episodes: Sequence[Episode]) -> bool:
    apart = all(b.start_us - a.end_us > CLEAR_BREAK_US for a, b in pairwise(episodes))
    return apart and all(one.length_us >= SHORTEST_US for one in episodes)


def is_before(first: Episode, second: Episode) -> bool:
    return first.end_us <= second.start_us + SLACK_US and first.start_us < second.start_us


def extreme(episodes: Sequence[Episode], form: str) -> list[Episode]:
    """The longest or shortest and the runner-up, or nothing if it is close or depends on how breaks are read."""
    if len(episodes) < 2:
        return []
    best, second = sorted(episodes, key=lambda one: one.length_us, reverse=form == "longest")[:2]
    less, more = sorted((best.length_us, second.length_us))
    loose = (max if form == "longest" else min)(join(episodes, CLEAR_BREAK_US), key=lambda one: one.length_us)
    clear = more >= max(CLEARLY_LONGER * less, less + SHORTEST_US) and best.length_us >= SHORTEST_US
    return [best, second] if clear and loose == best else []


def by_count(episodes: Sequence[Episode], focus: Episode) -> Iterator[Pick]:
    at, count = episodes.index(focus), len(episodes)
    if count < 2:
        return
    if at < HIGHEST_COUNT and is_countable(episodes[: at + 2]):
        yield Pick("nth", {"nth": at + 1}, [focus], episodes[:at])
    if at == count - 1 and is_countable(episodes[-2:]):
        yield Pick("last", {}, [focus], episodes[-2:-1])
    if at == count - 2 > 1 and is_countable(episodes[-3:]):
        yield Pick("penultimate", {}, [focus], episodes[-1:])
    for form in ("longest", "shortest"):
        if (ranked := extreme(episodes, form)) and ranked[0] == focus:
            yield Pick(form, {}, [focus], ranked[1:])


def by_landmark(episodes: Sequence[Episode], focus: Episode, marks: Sequence[Landmark]) -> Iterator[Pick]:
    """Each holds `focus` and leaves out some other episode. None may lie across a landmark's edge."""
    behind: list[tuple[Landmark, list[Episode]]] = []
    ahead: list[tuple[Landmark, list[Episode]]] = []
    for mark in marks:
        place = mark.episode
        before = [one for one in episodes if is_before(one, place)]
        after = [one for one in episodes if is_before(place, one)]
        inside = [one for one in episodes if overlap(one.range, place.range) >= max(1, one.length_us - SLACK_US)]
        if len(before) + len(after) + len(inside) != len(episodes):
            continue
        found = [("during", inside)] if place.length_us > focus.length_us + SHORTEST_US else []
        if not inside:
            found += [("before", before), ("after", after)]
            found += [("next", after[:1])] if len(after) > 1 and is_countable(after[:2]) else []
            found += [("previous", before[-1:])] if len(before) > 1 and is_countable(before[-2:]) else []
            (behind if focus in after else ahead).append((mark, after if focus in after else before))
        for form, answers in found:
            if focus in answers and len(answers) < len(episodes) and len(answers) <= MOST_ANSWERS:
                yield Pick(form, {"y": mark}, answers, [place])
    for (first, after), (second, before) in zip(behind, ahead, strict=False):
        answers = sorted({*after} & {*before})
        if len(answers) < min(len(after), len(before), MOST_ANSWERS + 1):
            yield Pick("between", {"y": first, "z": second}, answers, [first.episode, second.episode])
