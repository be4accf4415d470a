"""What an import would do."""

from __future__ import annotations

from dataclasses import dataclass
from pathlib import Path

from scrubline.domain.spans import Span
from scrubline.library.intake import Outcome


@dataclass(frozen=True)
class Incoming:
    """One case of one file, and where it goes."""

    path: Path
    format: str
    outcome: Outcome
    spans: tuple[Span, ...]
    takes_track: bool
    """Whether the file leaves the track of any label open."""


@dataclass(frozen=True)
class ImportPreview:
    cases: tuple[Incoming, ...]
    takes_fps: bool
    """Whether any file counts in frames without stating their rate."""
    fps: float | None
    """The rate at which such a file was read."""
    question: str
    """Why nothing can be imported until a frame rate is given; else empty."""
