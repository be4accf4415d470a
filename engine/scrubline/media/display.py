"""From a decoded picture to the RGB pixels that a player shows."""

from fractions import Fraction

import av
import av.filter
import cv2
import numpy as np
from av.video.reformatter import Colorspace, VideoReformatter
from numpy.typing import NDArray

from scrubline.media.codec import Picture

_UNSPECIFIED_MATRIX = 2


class Display:
    """The size and orientation of a file's first picture, to which every later one is fitted."""

    def __init__(self, first: Picture, container_pixel_aspect: Fraction | None) -> None:
        self._first_size = (first.frame.width, first.frame.height)
        self._transposed, self._flip_x, self._flip_y = _orientation(first.frame)
        self.width, self.height = self._shown_size(first.frame, container_pixel_aspect or first.pixel_aspect)
        self._reformatter = VideoReformatter()

    def render(self, picture: Picture, following: Picture | None, max_height: int | None) -> NDArray[np.uint8]:
        frame = picture.frame
        if frame.interlaced_frame:
            frame = _deinterlace(frame, following.frame if following else None)
        height = min(self.height, max_height or self.height)
        width = max(1, round(self.width * height / self.height))
        if (frame.width, frame.height) == self._first_size:
            return self._convert(frame, width, height)
        own_width, own_height = self._shown_size(frame, picture.pixel_aspect)
        scale = min(width / own_width, height / own_height)
        inner = self._convert(frame, max(1, round(own_width * scale)), max(1, round(own_height * scale)))
        top, left = (height - inner.shape[0]) // 2, (width - inner.shape[1]) // 2
        pixels = np.zeros((height, width, 3), np.uint8)
        pixels[top : top + inner.shape[0], left : left + inner.shape[1]] = inner
        return pixels

    def _shown_size(self, frame: av.VideoFrame, pixel_aspect: Fraction) -> tuple[int, int]:
        believable = Fraction(1, 8) <= pixel_aspect <= 8
        width = max(1, round(frame.width * pixel_aspect)) if believable else frame.width
        return (frame.height, width) if self._transposed else (width, frame.height)

    def _convert(self, frame: av.VideoFrame, width: int, height: int) -> NDArray[np.uint8]:
        if self._transposed:
            width, height = height, width
        # Players read untagged high definition as BT.709, where FFmpeg would assume BT.601.
        untagged_hd = frame.colorspace == _UNSPECIFIED_MATRIX and (frame.width >= 1280 or frame.height > 576)
        pixels: cv2.typing.MatLike = self._reformatter.reformat(
            frame,
            width,
            height,
            "rgb24",
            src_colorspace=Colorspace.ITU709 if untagged_hd else None,
            interpolation="AREA" if height < frame.height else "BICUBIC",
            threads=1,
        ).to_ndarray()
        # Transposing and flipping in NumPy would be several times slower.
        if self._transposed:
            pixels = cv2.transpose(pixels)
        if self._flip_x:
            pixels = cv2.flip(pixels, 1)
        if self._flip_y:
            pixels = cv2.flip(pixels, 0)
        # An RGB source may reach here unconverted, in memory that the decoder still predicts from.
        return np.array(pixels, np.uint8, order="C", copy=True if frame.format.is_rgb else None)


def _orientation(frame: av.VideoFrame) -> tuple[bool, bool, bool]:
    """The display matrix as a transpose followed by flips of x and y, to the nearest quarter turn."""
    matrix = frame.side_data.get("DISPLAYMATRIX")
    if matrix is None:
        return False, False, False
    a, b, _, c, d = np.frombuffer(bytes(matrix), np.int32)[:5].tolist()  # x' = ax + cy, y' = bx + dy
    return (True, c < 0, b < 0) if abs(b) > abs(a) else (False, a < 0, d < 0)


def _deinterlace(frame: av.VideoFrame, following: av.VideoFrame | None) -> av.VideoFrame:
    """The filter is never shown the previous frame, so the result is the same after a seek as in playback."""
    layout = (frame.width, frame.height, frame.format.name)
    if following is None or (following.width, following.height, following.format.name) != layout:
        following = frame
    graph = av.filter.Graph()
    source = graph.add(
        "buffer",
        video_size=f"{frame.width}x{frame.height}",
        pix_fmt=frame.format.name,
        time_base="1/90000",
        colorspace=str(frame.colorspace),
        range=str(frame.color_range),
    )
    graph.link_nodes(source, graph.add("yadif"), graph.add("buffersink")).configure()
    graph.vpush(frame)
    graph.vpush(following)
    return graph.vpull()
