"""What a search returns."""

from __future__ import annotations

from dataclasses import dataclass

from scrubline.domain.annotation import Moment
from scrubline.domain.episodes import Episode
from scrubline.domain.spans import OriginKind
from scrubline.search.parts import Part


@dataclass(frozen=True)
class Hit:
    case_id: str
    case_name: str
    start_us: int
    end_us: int
    title: str
    """What the timeline says there, or the words that were spoken or written."""
    origin: OriginKind
    score: float
    anchors: tuple[Episode, ...] = ()
    """The moments that this one was related to."""
    alternative: bool = False
    """It is not what the question was understood to ask, but another occurrence, another reading or merely similar."""

    @property
    def moment(self) -> Moment:
        return Moment(self.case_id, self.start_us, self.end_us)


@dataclass(frozen=True)
class Answer:
    parts: tuple[Part, ...]
    """How the question was understood."""
    hits: tuple[Hit, ...] = ()
    note: str = ""
    """Why there are no hits, or why they are weaker than usual."""

    @property
    def understood(self) -> str:
        return " ".join(part.text for part in self.parts)
