"""Stretches of cases, gathered to be played or exported one after another."""

from __future__ import annotations

from dataclasses import dataclass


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
