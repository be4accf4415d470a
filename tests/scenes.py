"""Videos of a few drawn scenes that look nothing like one another."""

from fractions import Fraction

import cv2
import numpy as np

from tests.videos import write_video


def scene(name):
    picture = np.full((96, 128, 3), {"disc": (40, 90, 220), "word": (250, 250, 240)}.get(name, 0), np.uint8)
    if name == "disc":
        cv2.circle(picture, (64, 48), 30, (250, 220, 30), -1)
    elif name == "word":
        cv2.putText(picture, "EXIT", (8, 62), cv2.FONT_HERSHEY_SIMPLEX, 1.6, (200, 40, 40), 4)
    else:
        picture[:] = (40, 160, 60)
        picture[np.arange(96) // 8 % 2 == 0] = (120, 70, 40)
    return picture


def write_scenes(path, *names):
    """Each scene lasts six seconds."""
    return write_video(path, rate=Fraction(1, 6), pictures=[scene(name) for name in names])
