"""Stretches of cases, gathered to be played or exported one after another."""

from __future__ import annotations

from collections.abc import Container
from dataclasses import dataclass, replace


@dataclass(frozen=True)
class Excerpt:
    case_id: str
    start_us: int
    end_us: int
    title: str = ""


@dataclass(frozen=True)
class Collection:
    id: str
    name: str
    excerpts: tuple[Excerpt, ...] = ()

    def within(self, case_ids: Container[str]) -> Collection:
        return replace(self, excerpts=tuple(one for one in self.excerpts if one.case_id in case_ids))
