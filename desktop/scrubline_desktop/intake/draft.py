"""Proposed cases while the user regroups them. Each change gives a new draft, or None where it makes no sense."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import reduce
from typing import NamedTuple

from scrubline.library.intake import LONGEST_NAME
from scrubline.library.proposals import Proposal, Recorded


class Row(NamedTuple):
    """A case, or one of its files."""

    case: int
    file: Recorded | None = None


@dataclass(frozen=True)
class Draft:
    cases: tuple[Proposal, ...]
    selected: tuple[Row, ...] = (Row(0),)
    """In the order shown, and never empty."""
    left_out: frozenset[Recorded] = frozenset()

    def confirmed(self) -> list[Proposal]:
        kept = (case.keeping(set(case.files) - self.left_out) for case in self.cases)
        return [case for case in kept if case.channels]

    def files(self, *rows: Row) -> list[Recorded]:
        found = (file for row in rows for file in ([row.file] if row.file else self.cases[row.case].files))
        return list(dict.fromkeys(found))

    @property
    def on_view(self) -> bool:
        """Whether the selection starts at a file that is not in the main view."""
        index, file = self.selected[0]
        return file is not None and file not in self.cases[index].channels[0].files

    def join(self) -> Draft | None:
        """The selected cases, or one with the case above it."""
        indices = self._with_neighbour()
        return self._put(indices, reduce(Proposal.joined, (self.cases[n] for n in indices))) if indices else None

    def split(self) -> Draft | None:
        """Before the selected file. A whole case comes apart into its parts."""
        index, file = self.selected[0]
        case = self.cases[index]
        pieces = [case]
        for at in [file] if file else case.channels[0].files[1:]:
            before, after = pieces[-1].split(at)
            if before.channels:
                pieces[-1:] = [before, replace(after, name=f"{case.name} {at.part.path.stem}"[-LONGEST_NAME:])]
        if len(pieces) == 1:
            return None
        return replace(self._put([index], *pieces), selected=(Row(index + 1),))

    def move(self, step: int) -> Draft | None:
        index, file = self.selected[0]
        case = self.cases[index]
        if file:
            moved = case.moved(file, step)
            return None if moved is case else self._put([index], moved, file=file)
        if not 0 <= index + step < len(self.cases):
            return None
        cases = list(self.cases)
        cases.insert(index + step, cases.pop(index))
        return replace(self, cases=tuple(cases), selected=(Row(index + step),))

    def make_view(self) -> Draft | None:
        """Parts become a view of their case, and a whole case a view of the one above. A view's files become parts."""
        index, file = self.selected[0]
        case = self.cases[index]
        files = self.files(*(row for row in self.selected if row.case == index))
        if self.on_view:
            return self._put([index], case.with_parts(files), file=file)
        if not set(files).issuperset(case.channels[0].files):
            return self._put([index], case.with_view(files), file=file)
        if not (indices := self._with_neighbour()):
            return None
        views = [channel.files for n in indices[1:] for channel in self.cases[n].channels]
        return self._put(indices, reduce(Proposal.with_view, views, self.cases[indices[0]]))

    def make_main(self) -> Draft | None:
        index, file = self.selected[0]
        case = self.cases[index]
        return self._put([index], case.with_main(case.channel_of(file)), file=file) if file and self.on_view else None

    def leave_out(self, *rows: Row) -> Draft:
        """Or put them back, if they are all out."""
        files = frozenset(self.files(*rows))
        return replace(self, left_out=self.left_out - files if files <= self.left_out else self.left_out | files)

    def rename(self, index: int, name: str) -> Draft:
        tidy = " ".join(name.split())[:LONGEST_NAME]
        return self._put([index], replace(self.cases[index], name=tidy or self.cases[index].name))

    def _with_neighbour(self) -> list[int]:
        indices = sorted({row.case for row in self.selected})
        return indices if len(indices) > 1 else [indices[0] - 1, indices[0]] if indices[0] else []

    def _put(self, indices: Sequence[int], *cases: Proposal, file: Recorded | None = None) -> Draft:
        """`cases` take the place of those at `indices`."""
        rest = [case for index, case in enumerate(self.cases) if index not in indices]
        at = indices[0]
        return replace(self, cases=(*rest[:at], *cases, *rest[at:]), selected=(Row(at, file),))
