"""Pictures written to files. Only pixels and their times go in, so nothing else of the source can come out."""

from collections.abc import Iterable
from fractions import Fraction
from pathlib import Path

import av
import cv2
import numpy as np
from av.video.reformatter import ColorRange, Colorspace, VideoReformatter

from scrubline.domain.errors import MediaError
from scrubline.domain.intervals import SECOND
from scrubline.jobs.writing import whole_file
from scrubline.media.decoder import Frame
from scrubline.media.picture import Pixels, fit
from scrubline.media.shots import Shot

STILL_SUFFIXES = (".png", ".jpg", ".jpeg")
VIDEO_SUFFIXES = (".mp4",)
_LARGEST = (3840, 2160)
_TICKS = 90_000
_H264 = {
    # The quickest search for motion, with the three tools that cost least time for the bytes that they save.
    "preset": "ultrafast",
    "x264-params": "cabac=1:deblock=1:8x8dct=1",
    "crf": "20",
    "profile": "high",
    "bf": "0",  # Reordered frames need an edit list, which players read in different ways.
    "g": "60",
    "colorspace": "bt709",
    "color_primaries": "bt709",
    "color_trc": "bt709",
    "color_range": "tv",
}


def check_destination(out: Path, suffixes: tuple[str, ...]) -> None:
    if out.suffix.lower() not in suffixes:
        raise MediaError(f"{out.name} must end in {' or '.join(suffixes)}.")
    if not out.parent.is_dir():
        raise MediaError(f"{out} cannot be written: No such folder.")


def write_still(pixels: Pixels, out: Path) -> None:
    """Write RGB pixels as PNG or JPEG, by suffix, with no metadata. The file appears whole or not at all."""
    check_destination(out, STILL_SUFFIXES)
    # Encoding in memory avoids OpenCV's own file handling, which fails on accented paths on Windows.
    encoded, data = cv2.imencode(out.suffix.lower(), cv2.cvtColor(pixels, cv2.COLOR_RGB2BGR))
    if not encoded:
        raise MediaError(f"The picture for {out.name} cannot be encoded.")
    with whole_file(out, MediaError) as partial:
        partial.write_bytes(data.tobytes())


def video_size(width: int, height: int) -> tuple[int, int]:
    """The nearest size that players' H.264 decoders take."""
    scale = min(1, max(_LARGEST) / max(width, height), min(_LARGEST) / min(width, height))
    return 2 * -(-round(width * scale) // 2), 2 * -(-round(height * scale) // 2)


def write_video(frames: Iterable[Frame | Shot], size: tuple[int, int], out: Path) -> None:
    """H.264 in MP4, each frame at its own time and fitted to `size`. The file appears whole or not at all."""
    check_destination(out, VIDEO_SUFFIXES)
    options = {"movflags": "+faststart", "fflags": "+bitexact"}
    with whole_file(out, MediaError) as partial:
        try:
            with av.open(f"file:{partial}", "w", "mp4", container_options=options) as container:
                _encode(frames, video_size(*size), container)
        except av.FFmpegError as error:
            raise MediaError(f"{out} cannot be written: {error.strerror}.") from error


def _encode(frames: Iterable[Frame | Shot], size: tuple[int, int], container: av.container.OutputContainer) -> None:
    stream = container.add_stream("libx264", 30, dict(_H264))
    assert isinstance(stream, av.VideoStream)
    stream.width, stream.height = size
    stream.pix_fmt, stream.thread_type = "yuv420p", "AUTO"
    stream.time_base = stream.codec_context.time_base = Fraction(1, _TICKS)
    reformatter, tick = VideoReformatter(), 0
    durations: dict[int | None, int] = {}

    def mux(picture: av.VideoFrame | None) -> None:
        for packet in stream.encode(picture):
            packet.duration = durations.pop(packet.pts)  # Or the last frame would last a nominal 1/30 s.
            container.mux(packet)

    for frame in frames:
        picture = _picture(frame, size, reformatter)
        picture.pts, picture.time_base = tick, Fraction(1, _TICKS)
        durations[tick] = max(1, round(frame.end_us * _TICKS / SECOND) - tick)
        tick += durations[tick]
        mux(picture)
    mux(None)


def _picture(frame: Frame | Shot, size: tuple[int, int], reformatter: VideoReformatter) -> av.VideoFrame:
    if isinstance(frame, Shot):
        if frame.planes and frame.planes[0].shape == size[::-1]:
            return av.VideoFrame.from_numpy_buffer(np.concatenate(frame.planes, None).reshape(-1, size[0]), "yuv420p")
        frame = frame.frame()
    rgb = av.VideoFrame.from_numpy_buffer(fit(frame.pixels, *size), "rgb24")
    return reformatter.reformat(
        rgb, format="yuv420p", dst_colorspace=Colorspace.ITU709, dst_color_range=ColorRange.MPEG
    )
