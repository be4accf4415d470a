"""Each model's turn. A stage takes pictures with the things known in each, and returns the things with more known."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass, field, replace
from functools import cache
from typing import NamedTuple

import cv2
import numpy as np

from scrubline.analysis.actions import PRESENT
from scrubline.analysis.deep.shots import Thing
from scrubline.analysis.observations import observe
from scrubline.domain.procedure import Procedure
from scrubline.media.picture import Pixels, iou
from scrubline.models.algebra import Floats, Mask
from scrubline.models.frames import FrameEncoder
from scrubline.models.heads import Heads
from scrubline.models.packs import ModelPack, Role, open_pack, sha256
from scrubline.models.people import PeopleDetector
from scrubline.models.seeing import DepthModel, Outliner, TextDetector

PERSON = "person"
"""Someone whose role is not known."""
SURELY_A_PERSON = 0.9
MOST_THINGS = 16
_FITS = 0.3
"""A mask whose box overlaps the box that was asked about by less than this is of something else."""
_MOST_PIECES = 3

Things = tuple[Thing, ...]


class Seen(NamedTuple):
    picture: Pixels
    things: Things = ()


@dataclass(frozen=True)
class Stage:
    title: str
    key: str
    """Changes whenever the same input would give another result."""
    work: Callable[[Sequence[Seen]], list[Things]]
    model: AbstractContextManager[object] = field(default_factory=nullcontext)
    """Leaving it frees the model's memory."""


def head_finder(procedure: Procedure) -> Stage:
    assert procedure.heads
    heads, encoder = Heads.load(procedure.heads), FrameEncoder(open_pack(Role.FRAMES))
    heads.require(encoder.key)
    names = heads.actions.instruments if heads.actions else []

    def work(seen: Sequence[Seen]) -> list[Things]:
        found = observe(heads, encoder.encode([one.picture for one in seen]))
        return [
            tuple(
                Thing(name, tuple(box), p) for name, box, p in zip(names, boxes, chances, strict=True) if p >= PRESENT
            )
            for boxes, chances in zip(found.boxes.tolist(), found.presence.tolist(), strict=True)
        ]

    return Stage("Finding instruments", encoder.key + sha256(procedure.heads), work)


def text_finder(pack: ModelPack, names: Sequence[str]) -> Stage:
    detector = TextDetector(pack)

    def work(seen: Sequence[Seen]) -> list[Things]:
        found = detector.find([one.picture for one in seen], names)
        return [tuple(Thing(*one) for one in own[:MOST_THINGS]) for own in found]

    return Stage("Finding things", repr((pack.key, names)), work, detector)


def people_finder() -> Stage:
    pack = open_pack(Role.PEOPLE)
    detector = cache(lambda: PeopleDetector(pack))

    def work(seen: Sequence[Seen]) -> list[Things]:
        found = (detector().surely(one.picture, SURELY_A_PERSON)[:MOST_THINGS] for one in seen)
        return [tuple(Thing(PERSON, box, chance) for box, chance in own) for own in found]

    return Stage("Finding people", pack.key, work)


def placing(packs: Mapping[Role, ModelPack]) -> Iterator[Stage]:
    """Outlines and depth, as far as their packs are installed."""
    if pack := packs.get(Role.MASKS):
        outliner = Outliner(pack)

        def outline(seen: Sequence[Seen]) -> list[Things]:
            masks = outliner.masks([(picture, [thing.box for thing in things]) for picture, things in seen])
            return [tuple(map(outlined, one.things, own)) for one, own in zip(seen, masks, strict=True)]

        yield Stage("Outlining", pack.key, where_found(outline), outliner)
    if pack := packs.get(Role.DEPTH):
        model = DepthModel(pack)

        def deepen(seen: Sequence[Seen]) -> list[Things]:
            maps = zip(seen, model.maps([one.picture for one in seen]), strict=True)
            return [tuple(with_depth(thing, depths) for thing in one.things) for one, depths in maps]

        yield Stage("Judging depth", pack.key, where_found(deepen), model)


def where_found(work: Callable[[Sequence[Seen]], list[Things]]) -> Callable[[Sequence[Seen]], list[Things]]:
    """A model is spared the pictures in which nothing was found."""

    def spared(seen: Sequence[Seen]) -> list[Things]:
        results = iter(work(busy) if (busy := [one for one in seen if one.things]) else ())
        return [next(results) if one.things else () for one in seen]

    return spared


def outlined(thing: Thing, mask: Mask) -> Thing:
    """With the mask's large pieces as polygons, and its box drawn round them."""
    contours = cv2.findContours(mask.astype(np.uint8), cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0]
    largest = sorted(contours, key=cv2.contourArea, reverse=True)[:_MOST_PIECES]
    kept = (
        cv2.approxPolyDP(one, 1, True) for one in largest if cv2.contourArea(one) > cv2.contourArea(largest[0]) / 10
    )
    pieces = [((one[:, 0] + 0.5) / mask.shape[::-1]).round(3) for one in kept if len(one) > 2]
    if not pieces:
        return thing
    (x0, y0), (x1, y1) = np.vstack(pieces).min(0).tolist(), np.vstack(pieces).max(0).tolist()
    if iou(thing.box, (x0, y0, x1, y1)) < _FITS:
        return thing
    return replace(thing, box=(x0, y0, x1, y1), outline=tuple(tuple(map(tuple, one.tolist())) for one in pieces))


def with_depth(thing: Thing, depths: Floats) -> Thing:
    """At the centroid of its largest piece, or else of its box."""
    x0, y0, x1, y1 = thing.box
    x, y = (x0 + x1) / 2, (y0 + y1) / 2
    if thing.outline and (moments := cv2.moments(np.array(thing.outline[0], np.float32)))["m00"]:
        x, y = moments["m10"] / moments["m00"], moments["m01"] / moments["m00"]
    row, column = (min(size - 1, int(place * size)) for place, size in zip((y, x), depths.shape, strict=True))
    return replace(thing, depth=round(float(depths[row, column]), 2))
