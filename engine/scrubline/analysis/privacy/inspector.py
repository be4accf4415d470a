"""Asking the models about one frame."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

import numpy as np

from scrubline.analysis.privacy.insets import find_insets
from scrubline.analysis.privacy.screening import Cut, Found
from scrubline.analysis.privacy.verdicts import SMALL, Look
from scrubline.media.decoder import Frame
from scrubline.media.picture import WHOLE, Box, Pixels, area, common, crop, hull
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
_WITHIN = 0.9
_QUARTERS = tuple((x, y, x + 0.55, y + 0.55) for x in (0, 0.45) for y in (0, 0.45))

_Corners = tuple[int, int, int, int]


@dataclass(frozen=True)
class Question:
    setting: bool = True
    people: bool = True
    patch: Box | None = None
    """An area that has just changed, to search for both people and writing."""
    has_moved: bool = False
    """Movement explains the patch."""
    text: tuple[Box, ...] = (WHOLE,)
    """Where in the picture writing may be."""
    known_text: tuple[Box, ...] = ()
    """Lines that a recent search of the whole picture found, as fractions of the frame."""
    closely: bool = False
    """Search a second time, at a size that shows small print and small people."""


class Inspector:
    """Any number of threads at a time."""

    def __init__(self) -> None:
        frames, lettering, people = map(open_pack, ROLES)
        self._head = SettingHead.shipped(frames)
        self._lettering, self._people = LetteringDetector(lettering), PeopleDetector(people, quick=True)
        self._encoder = FrameEncoder(frames)

    def look(self, cut: Cut, frame: Frame, question: Question) -> Look:
        during, picture = (frame.start_us, frame.end_us), crop(frame.pixels, cut.box)
        outside = self._is_outside(picture) if question.setting else None
        if outside:
            return Look(during, outside)
        patch = question.patch
        rectangles = find_insets(picture) if question.setting or patch else []
        # What has only moved was there to be seen before, unless it is an inset that slides in.
        if patch and question.has_moved and not any(area(common(patch, box)) for box in rectangles):
            patch = None
        places = [WHOLE] * question.people + [*_QUARTERS] * question.closely + ([_surroundings(patch)] if patch else [])
        sides = (_CLOSE_READING_SIDE, _READING_SIDE) if question.closely else (_READING_SIDE,)
        scales = {min(_MOST_ENLARGED, side / max(picture.shape)) for side in sides}
        known = [_cropped(box, cut.box) for box in question.known_text]
        searches = [(Found.TEXT, self._text(picture, question, scale, known)) for scale in scales]
        searches += [(Found.PERSON, self._persons(picture, place, question)) for place in places]
        # One that shows the inside of the body too, such as a second light's view, is kept.
        searches.append((Found.INSET, (box for box in rectangles if self._is_outside(crop(picture, box)))))
        # A close look is many searches, and a still has no other frame to keep the cores busy.
        with ThreadPoolExecutor(cores() if question.closely else 1) as pool:
            results = [(kind, pool.submit(list, search)) for kind, search in searches]
        boxes = [(kind, box) for kind, result in results for box in result.result()]
        if patch and self._is_person(crop(picture, patch)):
            boxes.append((Found.PERSON, patch))
        return Look(during, outside, tuple((kind, _uncropped(box, cut.box)) for kind, box in boxes))

    def _text(self, picture: Pixels, question: Question, scale: float, known: Sequence[Box]) -> Iterator[Box]:
        places = [*question.text, _surroundings(question.patch)] if question.patch else question.text
        if WHOLE not in places:
            # Small places are quick to search, but may hold only part of what is written, unless all of it is known.
            for glimpse in self._glimpses(picture, places, scale):
                line = next((box for box in known if area(common(box, glimpse)) > _WITHIN * area(glimpse)), None)
                if line is None:
                    break
                yield hull(line, glimpse)
            else:
                return
        for x0, y0, x1, y1 in self._lettering.find(picture, scale):
            # The first or last letter of a line is the one most often missed.
            letter = min(x1 - x0, y1 - y0, len(picture) // 10)
            across, down = (letter, letter // 5) if x1 - x0 > y1 - y0 else (letter // 5, letter)
            yield _fractions((x0 - across, y0 - down, x1 + across, y1 + down), picture)

    def _glimpses(self, picture: Pixels, places: Sequence[Box], scale: float) -> Iterator[Box]:
        for place in places:
            piece = crop(picture, place)
            for corners in self._lettering.find(piece, scale) if piece.size else ():
                yield _uncropped(_fractions(corners, piece), place)

    def _persons(self, picture: Pixels, place: Box, question: Question) -> Iterator[Box]:
        piece = crop(picture, place)
        # Anyone taller shows in the search of the whole picture.
        tallest = len(picture) * (SMALL[Found.PERSON] if place in _QUARTERS else 1)
        for x0, y0, x1, y1 in self._people.find(piece, anything=question.closely) if piece.size else ():
            if y1 - y0 <= tallest and self._is_person(piece[y0:y1, x0:x1]):
                room = min(x1 - x0, y1 - y0) // 4
                yield _uncropped(_fractions((x0 - room, y0 - room, x1 + room, y1 + room), piece), place)

    def _is_outside(self, piece: Pixels) -> bool:
        return bool(self._head.is_outside(self._encoder.encode([piece]).pooled)[0])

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


def _cropped(box: Box, place: Box) -> Box:
    """A box, as fractions of a place that is cropped from the same picture."""
    start, end = np.reshape(place, (2, 2))
    x0, y0, x1, y1 = ((np.reshape(box, (2, 2)) - start) / (end - start)).flatten().tolist()
    return x0, y0, x1, y1


def _uncropped(box: Box, place: Box) -> Box:
    """A box within a place, as fractions of what the place was cropped from."""
    start, end = np.reshape(place, (2, 2))
    x0, y0, x1, y1 = (start + np.reshape(box, (2, 2)) * (end - start)).clip(0, 1).flatten().tolist()
    return x0, y0, x1, y1
