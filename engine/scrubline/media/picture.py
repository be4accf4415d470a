"""Finding the endoscope's picture inside a recorder's frame, and cutting, masking and drawing on it."""

from __future__ import annotations

from collections.abc import Sequence
from math import ceil, floor

import cv2
import numpy as np
from numpy.typing import NDArray

from scrubline.domain.spans import Stroke

Pixels = NDArray[np.uint8]
Box = tuple[float, float, float, float]
WHOLE: Box = (0.0, 0.0, 1.0, 1.0)

_SIZE = (256, 144)
_LIT_LEVEL = 28
_SMALLEST_SHARE = 0.1
DRAWING_INK = (92, 242, 255)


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


def hull(a: Box, b: Box) -> Box:
    return min(a[0], b[0]), min(a[1], b[1]), max(a[2], b[2]), max(a[3], b[3])


def common(a: Box, b: Box) -> Box:
    """Of no area if they do not meet."""
    return max(a[0], b[0]), max(a[1], b[1]), min(a[2], b[2]), min(a[3], b[3])


def area(box: Box) -> float:
    return max(0, box[2] - box[0]) * max(0, box[3] - box[1])


def iou(a: Box, b: Box) -> float:
    shared = area(common(a, b))
    return shared / (area(a) + area(b) - shared) if shared else 0


def crop(pixels: Pixels, box: Box) -> Pixels:
    height, width = pixels.shape[:2]
    return pixels[round(box[1] * height) : round(box[3] * height), round(box[0] * width) : round(box[2] * width)]


def black_out(pixels: Pixels, mask: NDArray[np.bool_]) -> Pixels:
    """A copy of `pixels` with everything outside the mask black."""
    kept = cv2.resize(mask.astype(np.uint8), (pixels.shape[1], pixels.shape[0]))
    return np.asarray(cv2.copyTo(pixels, kept), np.uint8)


def fill(pixels: Pixels, box: Box) -> None:
    """Blacken every pixel that the box touches. A blur could be undone."""
    height, width = pixels.shape[:2]
    pixels[floor(box[1] * height) : ceil(box[3] * height), floor(box[0] * width) : ceil(box[2] * width)] = 0


def draw(pixels: Pixels, stroke: Stroke) -> None:
    points = np.array(stroke.points).reshape(-1, 2) * pixels.shape[1::-1]
    if not len(points):
        return
    thickness = max(2, round(len(pixels) / 180))
    lines = [np.vstack([points, points[-1:]])]
    # A hand's last few points wobble, so the head points along the last stretch that is as long as itself.
    behind = points[np.linalg.norm(points - points[-1], axis=1) >= 5 * thickness]
    if stroke.arrow and len(behind):
        back = (behind[-1] - points[-1]) / np.linalg.norm(behind[-1] - points[-1]) * 5 * thickness
        side = np.array([-back[1], back[0]]) / 2
        lines.append(points[-1] + np.array([back + side, (0, 0), back - side]))
    for colour, width in (((0, 0, 0), thickness + 2), (DRAWING_INK, thickness)):
        cv2.polylines(pixels, [np.rint(line).astype(np.int32) for line in lines], False, colour, width, cv2.LINE_AA)


def fit(pixels: Pixels, width: int, height: int) -> Pixels:
    """The picture as large as fits in the middle of a black frame. It is not resampled to gain a single pixel."""
    scale = min(width / pixels.shape[1], height / pixels.shape[0])
    if scale < 1 or min(width - pixels.shape[1], height - pixels.shape[0]) > 1:
        size = max(1, round(pixels.shape[1] * scale)), max(1, round(pixels.shape[0] * scale))
        method = cv2.INTER_AREA if scale < 1 else cv2.INTER_CUBIC
        pixels = np.asarray(cv2.resize(pixels, size, interpolation=method), np.uint8)
    down, across = height - pixels.shape[0], width - pixels.shape[1]
    edges = down // 2, down - down // 2, across // 2, across - across // 2
    return np.asarray(cv2.copyMakeBorder(pixels, *edges, cv2.BORDER_CONSTANT), np.uint8)
