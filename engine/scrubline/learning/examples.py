"""A labelled recording as the models of phases and steps learn from it."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import TypeVar

import numpy as np

from scrubline.models.algebra import Floats, Labels, Mask

UNKNOWN = -1
"""The label of a step that no person or import has spoken for."""
FOLDS = 4
FRACTIONS = 200
PIECES = {"whole": (0, 1), "first 40 %": (0, 0.4), "last 40 %": (0.6, 1)}
PIECE_WEIGHTS = (0.5, 0.25, 0.25)
"""Models are fitted and tried also on recordings that stop early or start late, which count as much as whole ones."""

T = TypeVar("T")


@dataclass(frozen=True)
class Example:
    key: str
    rows: Floats
    """A `Descriptor`'s, finished."""
    in_view: Mask
    labels: Labels
    is_fair_test: bool = True

    @property
    def known(self) -> Mask:
        return np.asarray(self.labels != UNKNOWN)

    def pieces(self) -> list[Example]:
        return [self._piece(*fractions) for fractions in PIECES.values()]

    def _piece(self, start: float, end: float) -> Example:
        first = int(start * len(self.labels))
        steps = slice(first, max(first + 1, round(end * len(self.labels))))
        return replace(self, rows=self.rows[steps], in_view=self.in_view[steps], labels=self.labels[steps])


def folds(cases: Sequence[T], most: int = FOLDS) -> list[Sequence[T]]:
    return [cases[start::most] for start in range(min(most, len(cases)))]


def by_elapsed_time(grids: Sequence[Labels], steps: int) -> Labels:
    """The guess that needs no picture: whatever label these cases most often have this far through."""
    sampled = np.array([grid[np.arange(FRACTIONS) * len(grid) // FRACTIONS] for grid in grids])
    commonest = np.array([np.bincount(column[column != UNKNOWN], minlength=1).argmax() for column in sampled.T])
    return np.asarray(commonest[np.arange(steps) * FRACTIONS // steps])
