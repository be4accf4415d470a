"""Asking the models about one frame."""

from __future__ import annotations

from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

import numpy as np

from scrubline.analysis.privacy.insets import find_insets
from scrubline.analysis.privacy.screening import Cut, Found
from scrubline.analysis.privacy.verdicts import Look
from scrubline.media.decoder import Frame
from scrubline.media.picture import WHOLE, Box, Pixels, crop
from scrubline.models.frames import FrameEncoder
from scrubline.models.lettering import LetteringDetector
from scrubline.models.packs import Role, open_pack
from scrubline.models.people import PeopleDetector
from scrubline.models.runtime import cores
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
        self._lettering, self._people = LetteringDetector(lettering), PeopleDetector(people, quick=True)
        self._encoder = FrameEncoder(frames)
        self._encoder.encode([np.zeros((1, 1, 3), np.uint8)])  # Loads its weights before threads race to.

    def look(self, cut: Cut, frame: Frame, question: Question) -> Look:
        during, picture = (frame.start_us, frame.end_us), crop(frame.pixels, cut.box)
        outside = bool(self._head.is_outside(self._encoder.encode([picture]).pooled)[0]) if question.setting else None
        if outside:
            return Look(during, outside)
        areas = [WHOLE] * question.people + [*_QUARTERS] * question.closely
        areas += [_surroundings(question.patch)] if question.patch else []
        sides = (_CLOSE_READING_SIDE, _READING_SIDE) if question.closely else (_READING_SIDE,)
        scales = {min(_MOST_ENLARGED, side / max(picture.shape)) for side in sides}
        # A close look is many searches, and a still has no other frame to keep the cores busy.
        with ThreadPoolExecutor(cores() if question.closely else 1) as pool:
            searches = [(Found.TEXT, pool.submit(list, self._text(picture, question, scale))) for scale in scales]
            searches += [(Found.PERSON, pool.submit(list, self._persons(picture, area, question))) for area in areas]
            if question.setting or question.patch:
                searches.append((Found.INSET, pool.submit(list, self._insets(picture))))
        boxes = [(kind, _uncropped(box, cut.box)) for kind, search in searches for box in search.result()]
        if question.patch and self._is_person(crop(picture, question.patch)):
            boxes.append((Found.PERSON, _uncropped(question.patch, cut.box)))
        return Look(during, outside, tuple((kind, box) for kind, box in boxes if _in_view(box, cut)))

    def _text(self, picture: Pixels, question: Question, scale: float) -> Iterator[Box]:
        areas = [*question.text, _surroundings(question.patch)] if question.patch else question.text
        # Small areas are quick to search, but may hold only part of what is written.
        patches = (crop(picture, area) for area in areas)
        if WHOLE in areas or any(patch.size and self._lettering.find(patch, scale) for patch in patches):
            for x0, y0, x1, y1 in self._lettering.find(picture, scale):
                # The first or last letter of a line is the one most often missed.
                letter = min(x1 - x0, y1 - y0, len(picture) // 10)
                across, down = (letter, letter // 5) if x1 - x0 > y1 - y0 else (letter // 5, letter)
                yield _fractions((x0 - across, y0 - down, x1 + across, y1 + down), picture)

    def _persons(self, picture: Pixels, area: Box, question: Question) -> Iterator[Box]:
        piece = crop(picture, area)
        for x0, y0, x1, y1 in self._people.find(piece, anything=question.closely) if piece.size else ():
            if self._is_person(piece[y0:y1, x0:x1]):
                room = min(x1 - x0, y1 - y0) // 4
                yield _uncropped(_fractions((x0 - room, y0 - room, x1 + room, y1 + room), piece), area)

    def _insets(self, picture: Pixels) -> Iterator[Box]:
        """One that shows the inside of the body too, such as a second light's view, is kept."""
        for box in find_insets(picture):
            if self._head.is_outside(self._encoder.encode([crop(picture, box)]).pooled)[0]:
                yield box

    def _is_person(self, piece: Pixels) -> bool:
        """The detector often takes an organ or a highlight for a person, so the frame encoder has the last word."""
        if min(piece.shape[:2]) < _SMALLEST_PERSON:
            return False
        return bool(self._head.is_person(self._encoder.encode([piece]).pooled)[0])


def _surroundings(box: Box) -> Box:
    return max(0, box[0] - 0.1), max(0, box[1] - 0.1), min(1, box[2] + 0.1), min(1, box[3] + 0.1)


def _fractions(corners: _Corners, picture: Pixels) -> Box:
    x0, y0, x1, y1 = np.divide(corners, picture.shape[1::-1] * 2).tolist()
    return x0, y0, x1, y1


def _uncropped(box: Box, area: Box) -> Box:
    """A box within an area, as fractions of what the area was cropped from."""
    start, end = np.reshape(area, (2, 2))
    x0, y0, x1, y1 = (start + np.reshape(box, (2, 2)) * (end - start)).clip(0, 1).flatten().tolist()
    return x0, y0, x1, y1


def _in_view(box: Box, cut: Cut) -> bool:
    if cut.view is None:
        return True
    rows, columns = cut.view.shape
    x0, y0, x1, y1 = (int(edge * side) for edge, side in zip(box, (columns, rows) * 2, strict=True))
    return bool(cut.view[max(0, y0 - 1) : y1 + 2, max(0, x0 - 1) : x1 + 2].any())
