"""Small real videos whose frames show their own number.

    path = write_video(tmp_path / "a.mp4", frames=60)
    assert read_number(recording.frame_at(1_000_000).pixels) == 30

The number is a 4 x 4 grid of light and dark cells, which survives compression and scaling. It is drawn as a player
shows it, so a reader that ignores rotation gets the wrong number.
"""

from collections.abc import Mapping, Sequence
from fractions import Fraction
from pathlib import Path

import av
import cv2
import numpy as np
from av.audio.stream import AudioStream
from numpy.typing import NDArray

from scrubline.domain.intervals import SECOND
from scrubline.media.probe import probe
from scrubline.media.recording import Recording

SOUND_RATE = 44_100
_INTERLACED = {"flags": "+ildct+ilme"}


def number_picture(number: int, width: int = 128, height: int = 96) -> NDArray[np.uint8]:
    cells = np.array([220 if number >> bit & 1 else 40 for bit in range(16)], np.uint8).reshape(4, 4)
    grey = cells[np.arange(height) * 4 // height][:, np.arange(width) * 4 // width]
    return np.dstack([grey] * 3)


def read_number(pixels: NDArray[np.uint8]) -> int:
    cells = cv2.resize(pixels[..., 1], (12, 12), interpolation=cv2.INTER_AREA)[1::3, 1::3]
    return sum(1 << bit for bit, value in enumerate(cells.flat) if value > 128)


def write_video(
    path: Path,
    frames: int = 60,
    *,
    rate: Fraction | int = 30,
    ticks: Sequence[int] | None = None,
    first_number: int = 0,
    size: tuple[int, int] = (128, 96),
    codec: str = "libx264",
    pix_fmt: str = "yuv420p",
    gop: int = 12,
    b_frames: int = 2,
    options: Mapping[str, str] | None = None,
    container_format: str | None = None,
    container_options: Mapping[str, str] | None = None,
    rotation: int = 0,
    mirrored: bool = False,
    pixel_aspect: Fraction | None = None,
    interlaced: bool = False,
    title: str | None = None,
    beeps: Sequence[float] | None = None,
    sound_codec: str = "aac",
    pictures: Sequence[NDArray[np.uint8]] | None = None,
) -> Path:
    """Write a video and return its path. The suffix chooses the container.

    ticks: each frame's timestamp in units of 1 / rate, in place of `frames`. In MP4, those below 0 are edited out.
    size: the width and height as stored, before rotation and pixel aspect.
    rotation: the quarter turns, in degrees anticlockwise, that a player must apply.
    beeps: adds a sound track that is silent but for 0.1 s from each of these seconds after the first frame.
    pictures: RGB pictures to store in place of the numbers.
    """
    ticks = range(len(pictures) if pictures else frames) if ticks is None else ticks
    with av.open(f"file:{path}", "w", container_format, container_options=dict(container_options or {})) as output:
        if title is not None:
            output.metadata["title"] = title
        settings = {"g": str(gop), "bf": str(b_frames)} | _codec_defaults(codec) | (_INTERLACED if interlaced else {})
        stream = output.add_stream(codec, Fraction(rate), settings | dict(options or {}))
        assert isinstance(stream, av.VideoStream)
        stream.width, stream.height = size
        stream.pix_fmt = pix_fmt
        if pixel_aspect is not None:
            stream.codec_context.sample_aspect_ratio = pixel_aspect
        if rotation or mirrored:
            stream.set_display_rotation(rotation, hflip=mirrored)
        sound = None if beeps is None else output.add_stream(sound_codec, SOUND_RATE, layout="stereo")
        packets: list[av.Packet] = []
        shown_size = size[::-1] if rotation % 180 else size
        for index, tick in enumerate(ticks):
            pixels = pictures[index] if pictures else number_picture(first_number + index, *shown_size)
            stored = np.rot90(pixels[:, ::-1] if mirrored else pixels, -rotation // 90)
            frame = av.VideoFrame.from_ndarray(np.ascontiguousarray(stored), "rgb24")
            frame.pts, frame.time_base = tick, 1 / Fraction(rate)
            packets += stream.encode(frame)
        packets += stream.encode()
        if isinstance(sound, AudioStream):
            packets += _beep_packets(sound, float(ticks[0] / rate), float((ticks[-1] + 1) / rate), beeps or ())
        output.mux(sorted(packets, key=lambda packet: (packet.dts or 0) * packet.time_base))
    return path


def write_thinned(source: Path, path: Path, rate: Fraction | int) -> Path:
    """Real footage with fewer frames for the encoder to read. Each is from the middle of the time that it lasts."""
    pictures: list[NDArray[np.uint8]] = []
    with av.open(f"file:{source}") as video:
        for frame in video.decode(video=0):
            if frame.time * rate >= len(pictures) + 0.5:
                pictures.append(frame.to_ndarray(format="rgb24"))
    return write_video(path, rate=rate, size=pictures[0].shape[1::-1], pictures=pictures, options={"crf": "16"})


def write_sound(path: Path, *, cover_art: bool = False) -> Path:
    """A second of sound with no video."""
    with av.open(f"file:{path}", "w") as output:
        codec = {".wav": "pcm_s16le", ".mp3": "libmp3lame"}.get(path.suffix, "aac")
        sound = output.add_stream(codec, SOUND_RATE, layout="stereo")
        assert isinstance(sound, AudioStream)
        if cover_art:
            cover = output.add_stream("png", 1, width=128, height=96, pix_fmt="rgb24")
            assert isinstance(cover, av.VideoStream)
            cover.disposition = av.stream.Disposition.attached_pic
            output.mux(cover.encode(av.VideoFrame.from_ndarray(number_picture(1), "rgb24")) + cover.encode())
        output.mux(_beep_packets(sound, 0, 1, [0.5]))
    return path


def _codec_defaults(codec: str) -> dict[str, str]:
    """Fast settings, with keyframes only where `gop` puts them."""
    if codec == "libx264":
        return {"preset": "veryfast", "sc_threshold": "0", "b_strategy": "0"}
    if codec == "libx265":
        return {"preset": "ultrafast", "x265-params": "log-level=none:scenecut=0"}
    return {"b": "2M", "sc_threshold": "1000000000"}


def _beep_packets(sound: AudioStream, start: float, end: float, beeps: Sequence[float]) -> list[av.Packet]:
    seconds = np.arange(round((end - start) * SOUND_RATE)) / SOUND_RATE
    wave = np.zeros_like(seconds)
    for beep in beeps:
        wave += 16_000 * np.sin(2 * np.pi * 1000 * (seconds - beep)) * ((seconds >= beep) & (seconds < beep + 0.1))
    packets = []
    for at in range(0, len(wave), 1024):
        frame = av.AudioFrame.from_ndarray(np.repeat(wave[at : at + 1024].astype(np.int16), 2)[None], "s16", "stereo")
        frame.sample_rate, frame.time_base = SOUND_RATE, Fraction(1, SOUND_RATE)
        frame.pts = round(start * SOUND_RATE) + at
        packets += sound.encode(frame)
    return packets + sound.encode()


def frames_of(path, start, end, step=4):
    with Recording([(path, probe(path).duration_us)]) as recording:
        return [recording.frame_at(second * SECOND).pixels for second in range(start, end, step)]


def write_slow_video(path, pictures):
    height, width = pictures[0].shape[:2]
    write_video(
        path, len(pictures), rate=1, ticks=range(0, 4 * len(pictures), 4), size=(width, height), pictures=pictures
    )
    return path
