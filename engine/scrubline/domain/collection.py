"""Stretches of cases, gathered to be played or exported one after another."""

from __future__ import annotations

from collections.abc import Container
from dataclasses import dataclass, replace

MOST_CLIPS = 500


@dataclass(frozen=True)
class Excerpt:
    case_id: str
    start_us: int
    end_us: int
    title: str = ""

    @property
    def place(self) -> tuple[str, int, int]:
        """What tells it from the other clips of a collection, whatever its title."""
        return self.case_id, self.start_us, self.end_us


@dataclass(frozen=True)
class Collection:
    id: str
    name: str
    excerpts: tuple[Excerpt, ...] = ()

    @property
    def duration_us(self) -> int:
        return sum(one.end_us - one.start_us for one in self.excerpts)

    @property
    def case_ids(self) -> list[str]:
        return list(dict.fromkeys(one.case_id for one in self.excerpts))

    def within(self, case_ids: Container[str]) -> Collection:
        return replace(self, excerpts=tuple(one for one in self.excerpts if one.case_id in case_ids))

    def position(self, clip: Excerpt) -> int | None:
        return next((n for n, one in enumerate(self.excerpts) if one.place == clip.place), None)

    def moved(self, clip: Excerpt, places: int, case_ids: Container[str]) -> Collection:
        """With the clip later, or if negative earlier. Clips of other cases than these keep their places."""
        shown = list(self.within(case_ids).excerpts)
        start = [one.place for one in shown].index(clip.place)
        shown.insert(max(0, start + places), shown.pop(start))
        order = iter(shown)
        return replace(self, excerpts=tuple(next(order) if one.case_id in case_ids else one for one in self.excerpts))
