"""Training pairs, each a stretch of video and what is said over it: a JSON object a line (docs/video-language.md)."""

from __future__ import annotations

import json
import os
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from pydantic import model_validator

from scrubline.domain.intervals import to_seconds
from scrubline.formats.fields import Record, Time, read_records, write_text

PAIRS = "pairs.jsonl"
"""The file's name in the folder that `scrubline train curate` fills."""

Crop = tuple[float, float, float, float]
"""x0, y0, x1, y1 as fractions of the whole picture."""
WHOLE: Crop = (0.0, 0.0, 1.0, 1.0)


@dataclass(frozen=True)
class Pair:
    video: Path
    start_us: int
    end_us: int
    text: str
    crop: Crop = WHOLE


class _Line(Record):
    video: str
    start: Time
    end: Time
    text: str
    crop: Crop = WHOLE

    @model_validator(mode="after")
    def _check(self) -> Self:
        x0, y0, x1, y1 = self.crop
        if self.end <= self.start:
            raise ValueError("the end should come after the start")
        if not (0 <= x0 < x1 <= 1 and 0 <= y0 < y1 <= 1):
            raise ValueError("the crop should be x0, y0, x1, y1 as fractions of the picture")
        return self


def read_pairs(path: Path) -> list[Pair]:
    """From the file, or the folder that holds it. A video's path may be relative to the file."""
    path = path / PAIRS if path.is_dir() else path
    lines = read_records(_Line, path)
    return [Pair(path.absolute().parent / one.video, one.start, one.end, one.text, one.crop) for one in lines]


def write_pairs(path: Path, pairs: Iterable[Pair]) -> None:
    rows = (
        {
            "video": os.fspath(pair.video.absolute()),
            "start": to_seconds(pair.start_us),
            "end": to_seconds(pair.end_us),
            "crop": pair.crop,
            "text": pair.text,
        }
        for pair in pairs
    )
    write_text(path, "".join(f"{json.dumps(row, ensure_ascii=False)}\n" for row in rows))
