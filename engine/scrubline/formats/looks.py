"""How frames look, read from the pooled vectors that analysis has cached."""

from __future__ import annotations

import zipfile
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np
from numpy.typing import NDArray

from scrubline.domain.case import Part
from scrubline.media.picture import Box
from scrubline.models.algebra import unit
from scrubline.models.packs import ModelPack

Vectors = NDArray[np.float32]


@dataclass(frozen=True)
class Looks:
    """A unit vector for every `step_us` of one video file, of the part of its picture inside `box`."""

    vectors: Vectors
    step_us: int
    box: Box

    def typical(self, most: int) -> Vectors:
        """A few vectors that stand for all. Clusters keep a brief, unusual view, which even samples would miss."""
        if len(self.vectors) <= most:
            return self.vectors
        cv2.setRNGSeed(0)
        labels = np.zeros((len(self.vectors), 1), np.int32)
        *_, centres = cv2.kmeans(
            self.vectors, most, labels, (cv2.TERM_CRITERIA_MAX_ITER, 8, 0), 1, cv2.KMEANS_PP_CENTERS
        )
        return unit(np.asarray(centres, np.float32))


def read_looks(part: Part, pack: ModelPack, features: Path) -> Looks | None:
    """On the finest grid that is whole. None if analysis has not finished, or its cache is gone or damaged."""
    found = []
    for folder in sorted((features / part.content_id).glob(f"{pack.key}-*")):
        with suppress(OSError, ValueError, KeyError, EOFError, ZeroDivisionError, zipfile.BadZipFile):
            left, top, right, bottom, step_us = map(int, folder.name.split("-")[-5:])
            pooled = np.concatenate([_pooled(path) for path in sorted(folder.glob("*.npz"))]).astype(np.float32)
            if pooled.shape == (-(-part.duration_us // step_us), pack.width) and np.isfinite(pooled).all():
                found.append(Looks(unit(pooled), step_us, (left / 1000, top / 1000, right / 1000, bottom / 1000)))
    return min(found, key=lambda looks: looks.step_us, default=None)


def _pooled(path: Path) -> NDArray[np.float16]:
    """The region vectors beside it are twenty-five times as large, and are left unread."""
    with path.open("rb") as file:
        return np.asarray(np.load(file)["pooled"])
