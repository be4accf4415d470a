"""Recordings of any length, from a few clips. Each round of them is flipped and zoomed anew, so no frame recurs."""

from fractions import Fraction
from itertools import count, islice
from typing import NamedTuple

import av
import cv2

from scrubline.jobs.writing import whole_file


class Kind(NamedTuple):
    seconds: int
    keyframe_seconds: int = 1
    codec: str = "libx264"
    height: int = 1080
    rate: Fraction = Fraction(25)
    bit_rate: int = 8_000_000


def pictures(motion):
    """Planes in I420."""
    for turn in count():
        margin = 0.02 * (turn // 4) % 0.3
        for path in sorted(motion.glob("*.mp4")):
            with av.open(path) as clip:
                for frame in clip.decode(video=0):
                    pixels = frame.to_ndarray(format="rgb24")[:: 1 - turn // 2 % 2 * 2, :: 1 - turn % 2 * 2]
                    down, across = (2 * round(side * margin / 4) for side in pixels.shape[:2])
                    kept = pixels[down : len(pixels) - down, across : pixels.shape[1] - across]
                    yield cv2.cvtColor(kept, cv2.COLOR_RGB2YUV_I420)


def recording(data, work, kind):
    """Made once, and kept in `work`."""
    path = work / f"{kind.codec}-{kind.height}p-{kind.seconds}s-{kind.keyframe_seconds}.mp4"
    if path.exists():
        return path
    keyframes = f"keyint={max(1, int(kind.keyframe_seconds * kind.rate))}:scenecut=0"
    options = {
        "libx264": {"preset": "superfast", "x264-params": keyframes},
        "libx265": {"preset": "ultrafast", "x265-params": f"{keyframes}:log-level=none"},
    }[kind.codec]
    size = {"width": kind.height * 8 // 9 * 2, "height": kind.height}
    work.mkdir(parents=True, exist_ok=True)
    with whole_file(path) as partial, av.open(partial, "w", "mp4") as container:
        stream = container.add_stream(kind.codec, kind.rate, options, bit_rate=kind.bit_rate, **size)
        stream.thread_type = "FRAME"  # Otherwise each frame is cut into a slice for each core.
        for number, planes in enumerate(islice(pictures(data / "motion"), int(kind.seconds * kind.rate))):
            frame = av.VideoFrame.from_ndarray(planes, "yuv420p").reformat(**size)
            frame.pts = number
            container.mux(stream.encode(frame))
        container.mux(stream.encode())
    return path
