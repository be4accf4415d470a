"""A case: one operation on one timeline."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from enum import StrEnum
from itertools import accumulate
from pathlib import Path

from scrubline.domain.intervals import SECOND

MAX_DURATION_US = 48 * 3600 * SECOND
FIRST_LOOK = "First look"
"""The title of that stage of analysis."""


@dataclass(frozen=True)
class Part:
    """One video file of a case. Parts lie end to end."""

    path: Path
    content_id: str
    duration_us: int
    size: int = field(default=0, compare=False)
    """In bytes, by which a moved file is picked out without reading the others; 0 if it was not recorded."""

    @property
    def video(self) -> tuple[Path, int, str]:
        """As the decoder takes it."""
        return self.path, self.duration_us, self.content_id


Moves = Mapping[Part, Part]
"""Each part as the library has it, and as it was found."""


@dataclass(frozen=True)
class View:
    """Another channel, recorded at the same time as a case's own parts."""

    name: str
    parts: tuple[Part, ...]
    offset_us: int = 0
    """The case time at which the view starts; negative if it started before the main view."""

    @property
    def videos(self) -> list[tuple[Path, int, str]]:
        return [part.video for part in self.parts]

    @property
    def duration_us(self) -> int:
        return sum(part.duration_us for part in self.parts)


class Analysis(StrEnum):
    """What came of the last analysis of a case's video."""

    NOT_RUN = "not run"
    FIRST_LOOK = "first look"
    """Phases or scenes from a few of the frames, and no actions."""
    RECOGNISED = "recognised"
    NO_PROCEDURE = "no procedure"
    NO_MODEL = "no model"
    NOT_RECOGNISED = "not recognised"


@dataclass(frozen=True)
class Case:
    id: str
    name: str
    duration_us: int
    procedure: str = ""
    parts: tuple[Part, ...] = ()
    source: str = ""
    date: str = ""
    surgeon: str = ""
    tags: tuple[str, ...] = ()
    analysis: Analysis = Analysis.NOT_RUN
    suggested_procedure: str = ""
    import_keys: tuple[str, ...] = ()
    """Opaque keys of the files imported into the case, so that importing one again finds it."""
    views: tuple[View, ...] = ()
    """Simultaneous channels. `parts` is the main view, which analysis and exports use."""

    def moved(self, moves: Moves) -> Case:
        def found(parts: tuple[Part, ...]) -> tuple[Part, ...]:
            return tuple(moves.get(part, part) for part in parts)

        if not any(part in moves for part in self.all_parts):
            return self
        views = tuple(replace(view, parts=found(view.parts)) for view in self.views)
        return replace(self, parts=found(self.parts), views=views)

    @property
    def all_parts(self) -> list[Part]:
        return [*self.parts, *(part for view in self.views for part in view.parts)]

    @property
    def videos(self) -> list[tuple[Path, int, str]]:
        return [part.video for part in self.parts]

    @property
    def part_starts(self) -> list[tuple[Part, int]]:
        starts = accumulate((part.duration_us for part in self.parts), initial=0)
        return list(zip(self.parts, starts, strict=False))

    @property
    def video_us(self) -> int:
        """How long its parts last. Its labels may run on for longer."""
        return sum(part.duration_us for part in self.parts)

    @property
    def is_analysed(self) -> bool:
        return self.analysis not in (Analysis.NOT_RUN, Analysis.FIRST_LOOK)

    @property
    def analysis_note(self) -> str:
        """Why analysis left this case with less than it could have; empty if it did not."""
        if self.analysis == Analysis.FIRST_LOOK:
            return "Only a first look has been taken: the timeline is rough, and has no actions yet."
        cause = {
            Analysis.NO_PROCEDURE: "No procedure is set",
            Analysis.NO_MODEL: f"No model has been trained for {self.procedure}",
            Analysis.NOT_RECOGNISED: f"Not recognised as {self.procedure}",
        }.get(self.analysis)
        if cause is None:
            return ""
        suggestion = f" It looks like {self.suggested_procedure}." if self.suggested_procedure else ""
        return f"{cause}, so the video has unnamed scenes.{suggestion}"
