"""How long things took in one case, and in the others of its procedure."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import date
from statistics import median, quantiles
from typing import NamedTuple

from scrubline.domain.captions import counted
from scrubline.domain.case import Case
from scrubline.domain.dates import parse_date
from scrubline.domain.intervals import Range, clock, merge, overlap
from scrubline.domain.spans import Track

TIMED_TRACKS = (Track.PHASES, Track.STEPS, Track.ACTIONS)
"""Phases and steps are timed by label, and actions by subject: the instrument."""

_LEAST_COVERED = 0.9
_LEAST_REACH = {Track.PHASES: 0.75, Track.STEPS: 0.75, Track.ACTIONS: 0.5}
"""A file claims the whole case even if its labels stop half-way, so they must also reach across this much of it."""


class Timed(NamedTuple):
    """All the spans of one name in one case, with overlaps counted once."""

    time_us: int
    first_us: int
    last_us: int
    guessed: bool


@dataclass(frozen=True)
class CaseTimes:
    """One track of one case, by folded name in order of first appearance."""

    case: Case
    times: Mapping[str, Timed]
    whole: bool
    """Whether the labels are those of a whole operation. If not, each time is only a lower bound."""

    @staticmethod
    def build(case: Case, track: Track, times: Mapping[str, Timed], covered: Sequence[Range]) -> CaseTimes:
        covered_us = sum(overlap(piece, (0, case.duration_us)) for piece in merge(covered))
        reaches = _extent(times).time_us >= _LEAST_REACH[track] * case.duration_us
        return CaseTimes(case, times, reaches and covered_us >= _LEAST_COVERED * case.duration_us)

    @property
    def extent(self) -> Timed:
        """From the start of the first label to the end of the last."""
        return _extent(self.times)

    def renamed(self, rename: Callable[[str], str]) -> CaseTimes:
        """Names that become one have their times added."""
        times: dict[str, Timed] = {}
        for name, timed in self.times.items():
            if earlier := times.get(name := rename(name)):
                timed = _extent({"": earlier, name: timed})._replace(time_us=earlier.time_us + timed.time_us)
            times[name] = timed
        return replace(self, times=times)


class Spread(NamedTuple):
    """Over the cases that have the thing at all."""

    cases: int
    lower_quartile_us: int
    median_us: int
    upper_quartile_us: int
    guessed: int
    """How many of those cases' times rest on a model's guesses."""

    @staticmethod
    def of(times: Sequence[Timed]) -> Spread | None:
        if not times:
            return None
        values = [one.time_us for one in times]
        cuts = quantiles(values, method="inclusive") if len(values) > 1 else [float(values[0])] * 3
        lower, middle, upper = map(round, cuts)
        return Spread(len(values), lower, middle, upper, sum(one.guessed for one in times))

    @property
    def range_text(self) -> str:
        """The middle half. One case has none."""
        return f"{clock(self.lower_quartile_us)} \u2013 {clock(self.upper_quartile_us)}" if self.cases > 1 else ""


@dataclass(frozen=True)
class Figure:
    name: str
    own: Timed | None
    others: Spread | None

    @property
    def greatest_us(self) -> int:
        return max(self.own.time_us if self.own else 0, self.others.upper_quartile_us if self.others else 0)


@dataclass(frozen=True)
class Comparison:
    track: Track
    figures: tuple[Figure, ...]
    """The case's own, then what most of the other cases have and it lacks."""
    whole: bool
    others: int
    """How many other cases were compared."""
    left_out: int
    """How many more are labelled only in part."""
    guessed: int
    """How many of `others` hold a model's guesses."""

    def own_text(self, figure: Figure) -> str:
        if figure.own is None:
            return "none" if self.whole else "no label"
        return ("" if self.whole else "\u2265 ") + clock(figure.own.time_us)

    @property
    def caveats(self) -> list[str]:
        """What a reader must know about the figures, in sentences."""
        own = [figure.own for figure in self.figures if figure.own]
        said = {
            "Only part of this operation is labelled, so its times are lower bounds.": own and not self.whole,
            "Hatched times of this case are a model\u2019s guesses.": any(one.guessed for one in own),
            f"The times of {self.guessed:,} of {count_cases(self.others, 'other ')} rest on a model\u2019s guesses.": (
                self.guessed
            ),
            f"Left out: {count_cases(self.left_out)} labelled only in part.": self.left_out,
        }
        return [sentence for sentence, holds in said.items() if holds]


class TrendPoint(NamedTuple):
    case: Case
    day: date | None
    time_us: int
    guessed: bool


def count_cases(count: int, kind: str = "") -> str:
    return counted(count, f"{kind}case")


def excerpts(phases: Sequence[CaseTimes]) -> set[str]:
    """The cases with under half the usual number of phases. They are recordings of part of an operation."""
    counts = [len(one.times) for one in phases if one.whole]
    usual = median(counts) if counts else 0
    return {one.case.id for one in phases if one.whole and len(one.times) < usual / 2}


def compare(track: Track, own: CaseTimes | None, peers: Sequence[CaseTimes]) -> Comparison:
    others = [one for one in peers if one.whole]
    by_name: dict[str, list[Timed]] = {}
    for other in others:
        for name, timed in other.times.items():
            by_name.setdefault(name, []).append(timed)
    times = own.times if own else {}
    lacking = [name for name, found in by_name.items() if name not in times and 2 * len(found) > len(others)]
    lacking.sort(key=lambda name: median(timed.first_us for timed in by_name[name]))
    names = sorted(times, key=lambda name: -times[name].time_us) if track == Track.ACTIONS else list(times)
    figures = tuple(Figure(name, times.get(name), Spread.of(by_name.get(name, []))) for name in names + lacking)
    guessed = sum(other.extent.guessed for other in others)
    return Comparison(track, figures, bool(own and own.whole), len(others), len(peers) - len(others), guessed)


def trend(cases: Sequence[CaseTimes], name: str | None) -> list[TrendPoint]:
    """By date, and then those without one in the order given. With no `name`, the time is the labels' extent."""
    found = ((one.case, one.extent if name is None else one.times.get(name)) for one in cases if one.whole)
    points = [TrendPoint(case, parse_date(case.date), timed.time_us, timed.guessed) for case, timed in found if timed]
    return sorted(points, key=lambda point: point.day or date.max)


def running_median(values: Sequence[int]) -> list[float]:
    """Each value's median with its neighbours, of which there are more in a longer series. A short series has none."""
    if len(values) < 5:
        return []
    reach = min(50, max(3, len(values) // 4))
    return [median(values[max(0, at - reach) : at + reach + 1]) for at in range(len(values))]


def _extent(times: Mapping[str, Timed]) -> Timed:
    first_us, last_us = min(one.first_us for one in times.values()), max(one.last_us for one in times.values())
    return Timed(last_us - first_us, first_us, last_us, any(one.guessed for one in times.values()))
