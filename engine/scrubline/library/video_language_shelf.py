"""The versions of a library's video-language model, and which of them serves what."""

from __future__ import annotations

from pathlib import Path

from scrubline.domain.video_language import Outcome, Use
from scrubline.library.versions import RECORD, read_json, versions

HOME = "video-language"
PACK = "video-language"


def trained(library: Path) -> list[tuple[Path, Outcome]]:
    """Each pack, oldest first."""
    records = ((one / PACK, read_json(Outcome, one / RECORD)) for one in versions(library / HOME))
    return [(pack, outcome) for pack, outcome in records if outcome]


def serving(library: Path) -> dict[tuple[str, Use], Path]:
    """By procedure and use, the newest that was adopted."""
    return {(one.procedure, one.use): pack for pack, own in trained(library) for one in own.findings if one.adopted}


def for_teach(library: Path) -> Path | None:
    return next((pack for pack, own in reversed(trained(library)) if own.size == "small"), None)
