"""Folders of phases by frame, a file for each video, as the Cholec80 benchmark's truth and predictions come."""

from __future__ import annotations

import re
from pathlib import Path

import numpy as np

from scrubline.domain.errors import FormatError
from scrubline.domain.spans import fold
from scrubline.formats.fields import read_text
from scrubline.models.algebra import Labels

_ROW = re.compile(r"(\d+)[\s,;]+(.+)")
_THOUSANDS = re.compile(r"\d{1,3}[, ]\d{3}[\s,;]")


def read_phase_lists(truth: Path, predicted: Path) -> tuple[list[str], dict[str, tuple[Labels, Labels]]]:
    """The phases in order, and by video their true and predicted numbers at each frame that has a prediction."""
    paths = sorted(path for path in truth.glob("*") if path.suffix.lower() in (".txt", ".csv", ".tsv"))
    if not paths:
        raise FormatError(f"{truth} is not a folder with .txt, .csv or .tsv files")
    videos = {}
    for path in paths:
        true, said = _read(path), _read(predicted / path.name)
        if extra := said.keys() - true.keys():
            raise FormatError(f"{path.name}: frame {min(extra)} has a prediction but no truth")
        if len(said) < 2:
            raise FormatError(f"{predicted / path.name} needs two or more rows of frame number and phase")
        videos[path.stem] = [[own[frame] for frame in sorted(said)] for own in (true, said)]
    labels = list(dict.fromkeys(label for side in (0, 1) for pair in videos.values() for label in pair[side]))
    if all(label.isdecimal() for label in labels):
        labels.sort(key=int)
    numbers = {label: number for number, label in enumerate(labels)}
    coded = {name: [np.array([numbers[label] for label in own]) for own in pair] for name, pair in videos.items()}
    return labels, {name: (true, said) for name, (true, said) in coded.items()}


def _read(path: Path) -> dict[int, str]:
    """Lines before the first row are headings."""
    frames: dict[int, str] = {}
    for number, line in enumerate(read_text(path).splitlines(), 1):
        text = line.replace('"', "").strip(" \t,;")
        if _THOUSANDS.match(text):
            raise FormatError(f"{path.name}, line {number}: write the frame number without a thousands separator")
        if row := _ROW.fullmatch(text):
            if frames.setdefault(int(row[1]), fold(row[2])) != fold(row[2]):
                raise FormatError(f"{path.name}, line {number}: frame {row[1]} already has another phase")
        elif text and frames:
            raise FormatError(f"{path.name}, line {number}: expected a frame number and a phase")
    return frames
