"""What public data sets define outside their label files."""

from __future__ import annotations

import tomllib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache

from scrubline.formats.labels import Labels, Mark, letters, plain_words
from scrubline_resources import ROOT


@dataclass(frozen=True)
class DataSet:
    credit: str
    procedure: str
    fps: float | None = None
    phases: Sequence[str] = ()
    instruments: Sequence[str] = ()
    events: Sequence[str] = ()
    names: Mapping[str, str] = field(default_factory=dict)

    def name(self, label: str) -> str:
        others = (name for own, name in self.names.items() if letters(own) == letters(label))
        return next(others, plain_words(label))

    def labels(self, marks: list[Mark], name: str = "") -> Labels:
        return Labels(marks, name, self.procedure, self.credit)


@cache
def data_set(key: str) -> DataSet:
    return DataSet(**tomllib.loads((ROOT / "data-sets.toml").read_text("utf-8"))[key])
