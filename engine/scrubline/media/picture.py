"""Finding the endoscope's picture inside a recorder's frame."""

from __future__ import annotations

from collections.abc import Sequence

import cv2
import numpy as np
from numpy.typing import NDArray

Pixels = NDArray[np.uint8]
Box = tuple[float, float, float, float]
WHOLE: Box = (0.0, 0.0, 1.0, 1.0)

_SIZE = (256, 144)
_LIT_LEVEL = 28
_SMALLEST_SHARE = 0.1


def find_picture(frames: Sequence[Pixels]) -> NDArray[np.bool_]:
    """A small mask of the one large lit area in some frames of a recording, without its borders and side panels.

    All true where there is no such area, as in footage that is dark throughout.
    """
    small = np.stack([cv2.resize(frame, _SIZE, interpolation=cv2.INTER_AREA).max(axis=2) for frame in frames])
    lit = ((small > _LIT_LEVEL).mean(axis=0) > 0.2).astype(np.uint8)
    # Opening wipes out lettering, and the thin bridges by which it could join the picture.
    solid = cv2.morphologyEx(lit, cv2.MORPH_OPEN, np.ones((11, 11), np.uint8))
    contours, _ = cv2.findContours(solid, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)
    mask = np.zeros_like(lit)
    if contours:
        cv2.fillConvexPoly(mask, cv2.convexHull(max(contours, key=cv2.contourArea)), 1)
    return mask > 0 if mask.mean() >= _SMALLEST_SHARE else np.ones_like(mask, bool)


def bounding_box(mask: NDArray[np.bool_]) -> Box:
    x, y, width, height = cv2.boundingRect(mask.astype(np.uint8))
    rows, columns = mask.shape
    return x / columns, y / rows, (x + width) / columns, (y + height) / rows


def crop(pixels: Pixels, box: Box) -> Pixels:
    height, width = pixels.shape[:2]
    return pixels[round(box[1] * height) : round(box[3] * height), round(box[0] * width) : round(box[2] * width)]


def black_out(pixels: Pixels, mask: NDArray[np.bool_]) -> Pixels:
    """`pixels` with everything outside the mask black."""
    kept = cv2.resize(mask.astype(np.float32), (pixels.shape[1], pixels.shape[0])) > 0.5
    return np.where(kept[..., None], pixels, 0).astype(np.uint8)
