"""Asking the models about one frame."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from scrubline.analysis.privacy.screening import Cut, Found
from scrubline.analysis.privacy.verdicts import Look
from scrubline.media.decoder import Frame
from scrubline.media.picture import WHOLE, Box, Pixels, crop
from scrubline.models.frames import FrameEncoder
from scrubline.models.lettering import LetteringDetector
from scrubline.models.packs import Role, open_pack
from scrubline.models.people import PeopleDetector
from scrubline.models.setting import SettingHead

ROLES = (Role.FRAMES, Role.LETTERING, Role.PEOPLE)
_READING_SIDE = 960
_CLOSE_READING_SIDE = 1920
_MOST_ENLARGED = 2
_SMALLEST_PERSON = 16
"""In pixels. Less shows no features, and any blur of that size may look like a face."""
_QUARTERS = tuple((x, y, x + 0.55, y + 0.55) for x in (0, 0.45) for y in (0, 0.45))

_Corners = tuple[int, int, int, int]


@dataclass(frozen=True)
class Question:
    setting: bool = True
    people: bool = True
    patch: Box | None = None
    """An area that has just changed, to search for both people and writing."""
    text: tuple[Box, ...] = (WHOLE,)
    """Where in the picture writing may be."""
    closely: bool = False
    """Search a second time, at a size that shows small print and small people."""


class Inspector:
    """Any number of threads at a time."""

    def __init__(self) -> None:
        frames, lettering, people = map(open_pack, ROLES)
        self._head = SettingHead.shipped(frames)
        self._lettering, self._people = LetteringDetector(lettering), PeopleDetector(people)
        self._encoder = FrameEncoder(frames)
        self._encoder.encode([np.zeros((1, 1, 3), np.uint8)])  # Loads its weights before threads race to.

    def look(self, cut: Cut, frame: Frame, question: Question) -> Look:
        during, picture = (frame.start_us, frame.end_us), crop(frame.pixels, cut.box)
        outside = bool(self._head.is_outside(self._encoder.encode([picture]).pooled)[0]) if question.setting else None
        if outside:
            return Look(during, outside)
        boxes = [(Found.TEXT, _in_frame(corners, picture, cut.box)) for corners in self._text(picture, question)]
        boxes += [(Found.PERSON, box) for box in self._persons(picture, question, cut.box)]
        return Look(during, outside, tuple((kind, box) for kind, box in boxes if _in_view(box, cut)))

    def _text(self, picture: Pixels, question: Question) -> Iterator[_Corners]:
        sides = (_READING_SIDE, _CLOSE_READING_SIDE) if question.closely else (_READING_SIDE,)
        areas = [*question.text, _surroundings(question.patch)] if question.patch else question.text
        for scale in {min(_MOST_ENLARGED, side / max(picture.shape)) for side in sides}:
            # Small areas are quick to search, but may hold only part of what is written.
            patches = (crop(picture, area) for area in areas)
            if WHOLE in areas or any(patch.size and self._lettering.find(patch, scale) for patch in patches):
                for x0, y0, x1, y1 in self._lettering.find(picture, scale):
                    # The first or last letter of a line is the one most often missed.
                    letter = min(x1 - x0, y1 - y0, len(picture) // 10)
                    across, down = (letter, letter // 5) if x1 - x0 > y1 - y0 else (letter // 5, letter)
                    yield x0 - across, y0 - down, x1 + across, y1 + down

    def _persons(self, picture: Pixels, question: Question, within: Box) -> Iterator[Box]:
        areas = [WHOLE] * question.people + [*_QUARTERS] * question.closely
        if question.patch:
            areas.append(_surroundings(question.patch))
        for area in areas:
            piece = crop(picture, area)
            for x0, y0, x1, y1 in self._people.find(piece, anything=question.closely) if piece.size else ():
                if self._is_person(piece[y0:y1, x0:x1]):
                    room = min(x1 - x0, y1 - y0) // 4
                    yield _in_frame((x0 - room, y0 - room, x1 + room, y1 + room), piece, area, within)
        if question.patch and self._is_person(piece := crop(picture, question.patch)):
            yield _in_frame((0, 0, piece.shape[1], piece.shape[0]), piece, question.patch, within)

    def _is_person(self, piece: Pixels) -> bool:
        """The detector often takes an organ or a highlight for a person, so the frame encoder has the last word."""
        if min(piece.shape[:2]) < _SMALLEST_PERSON:
            return False
        return bool(self._head.is_person(self._encoder.encode([piece]).pooled)[0])


def _surroundings(box: Box) -> Box:
    return max(0, box[0] - 0.1), max(0, box[1] - 0.1), min(1, box[2] + 0.1), min(1, box[3] + 0.1)


def _in_frame(corners: _Corners, picture: Pixels, *crops: Box) -> Box:
    """`crops` led from the frame to `picture`, the last one first."""
    points = np.reshape(corners, (2, 2)) / picture.shape[1::-1]
    for start, end in np.reshape(crops, (-1, 2, 2)):
        points = start + points * (end - start)
    x0, y0, x1, y1 = points.clip(0, 1).flatten().tolist()
    return x0, y0, x1, y1


def _in_view(box: Box, cut: Cut) -> bool:
    if cut.view is None:
        return True
    rows, columns = cut.view.shape
    x0, y0, x1, y1 = (int(edge * side) for edge, side in zip(box, (columns, rows) * 2, strict=True))
    return bool(cut.view[max(0, y0 - 1) : y1 + 2, max(0, x0 - 1) : x1 + 2].any())
