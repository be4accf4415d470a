"""What training the video-language model is asked, and what it reports."""

from __future__ import annotations

from dataclasses import dataclass
from enum import StrEnum
from pathlib import Path


class Use(StrEnum):
    """Teach, the third, tests the model for itself."""

    PHASES = "guessing phases"
    CAPTIONS = "captions"


@dataclass(frozen=True)
class Request:
    size: str = "small"
    cases: bool = True
    """Learn from the library's labelled cases. They test the model either way."""
    pairs: tuple[Path, ...] = ()
    data: Path | None = None
    adapt: bool = False
    """Adapt the library's newest model with LoRA, in place of starting anew."""
    steps: int | None = None
    text_weights: Path | None = None
    video_weights: Path | None = None


@dataclass(frozen=True)
class Finding:
    """Scores are means over the held-out cases: accuracy for phases, and the F1 of words for captions."""

    procedure: str
    use: Use
    adopted: bool
    reason: str
    cases: int
    new: float
    rivals: dict[str, float]


@dataclass(frozen=True)
class Outcome:
    size: str
    videos: int
    findings: tuple[Finding, ...]
    notes: tuple[str, ...] = ()

    @property
    def lines(self) -> list[str]:
        lines = [f"Size: {self.size}. Videos learned from: {self.videos}."]
        for one in self.findings:
            scores = ", ".join(f"{name} {score:.1%}" for name, score in {"new": one.new, **one.rivals}.items())
            lines.append(f"{one.procedure}, {one.use}, on {one.cases} held-out cases: {scores}")
            lines.append(f"  {'Adopted' if one.adopted else 'Not adopted'}: {one.reason}.")
        return [*lines, *self.notes]
