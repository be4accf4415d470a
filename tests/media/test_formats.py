"""Every kind of file shows the right frame at every time, however that time is reached."""

import random
from dataclasses import dataclass
from fractions import Fraction
from itertools import accumulate
from pathlib import Path
from typing import Any

import numpy as np
import pytest

from scrubline.media.decoder import Frame
from scrubline.media.probe import probe
from scrubline.media.recording import Recording
from tests.videos import read_number, write_video

FRAMES = 150
UNEVEN = list(accumulate(random.Random(1).choices([1, 1, 1, 2, 3, 7, 40], k=FRAMES - 3) + [1] * 2, initial=0))
OPEN_GOP = {"x264-params": "open-gop=1"}

KINDS: dict[str, dict[str, Any]] = {
    "b-frames.mp4": {"b_frames": 3},
    "no-b-frames.mp4": {"b_frames": 0},
    "one-keyframe.mp4": {"gop": 1000},
    "open-gop.mp4": {"options": OPEN_GOP, "b_frames": 3, "gop": 14},
    "intra-refresh.mp4": {"options": {"intra-refresh": "1"}, "b_frames": 0},
    "variable.mp4": {"ticks": UNEVEN},
    "late-start.mp4": {"ticks": range(300, 300 + FRAMES)},
    "edit-list.mp4": {"ticks": range(-17, FRAMES)},
    "no-edit-list.mp4": {"container_options": {"use_editlist": "0"}},
    "fragmented.mp4": {"container_options": {"movflags": "frag_keyframe+empty_moov"}},
    "ntsc.mov": {"rate": Fraction(30000, 1001), "beeps": [1]},
    "slow.mp4": {"rate": Fraction(1, 4)},
    "hevc-10-bit.mp4": {"codec": "libx265", "pix_fmt": "yuv420p10le"},
    "hevc.ts": {"codec": "libx265"},
    "hevc.mkv": {"codec": "libx265", "rate": 25},
    "prores.mov": {"codec": "prores", "pix_fmt": "yuv422p10le", "b_frames": 0},
    "rotated-90.mp4": {"rotation": 90},
    "rotated-180.mov": {"rotation": 180},
    "rotated-270.mp4": {"rotation": 270, "pixel_aspect": Fraction(3, 2)},
    "mirrored.mp4": {"mirrored": True},
    "anamorphic.mp4": {"pixel_aspect": Fraction(4, 3)},
    "plain.mkv": {"rate": 25, "beeps": [1], "sound_codec": "pcm_s16le"},
    "variable.mkv": {"rate": 50, "ticks": [tick + 500 for tick in UNEVEN]},
    "unindexed.mkv": {"rate": 25, "container_options": {"live": "1"}},
    "vp9.webm": {"codec": "libvpx-vp9", "rate": 25, "options": {"deadline": "realtime"}},
    "plain.ts": {"beeps": [1]},
    "paused.ts": {"ticks": [*range(74), *range(9000, 9076)]},
    "paused.mkv": {"rate": 25, "ticks": [*range(74), *range(900, 974), 1200, 1201]},
    "variable.ts": {"ticks": UNEVEN},
    "open-gop.m2ts": {"options": OPEN_GOP, "b_frames": 3, "gop": 14, "ticks": range(9000, 9000 + FRAMES)},
    "clock-wraps.ts": {"ticks": range(2**33 // 3000 - 70, 2**33 // 3000 - 70 + FRAMES)},
    "interlaced.ts": {"interlaced": True, "rate": 25},
    "mpeg2.ts": {"codec": "mpeg2video"},
    "mpeg2.mpg": {"codec": "mpeg2video", "rate": 25, "beeps": [1], "sound_codec": "mp2"},
    "interlaced.vob": {"codec": "mpeg2video", "interlaced": True, "size": (720, 576), "rate": 25, "frames": 60},
    "h264.avi": {"b_frames": 3},
    "open-gop.avi": {"options": OPEN_GOP, "b_frames": 3, "gop": 14},
    "mpeg4.avi": {"codec": "mpeg4"},
    "dropped-frames.avi": {"codec": "mpeg4", "b_frames": 0, "ticks": UNEVEN},
    "mjpeg.avi": {"codec": "mjpeg", "pix_fmt": "yuvj420p", "b_frames": 0},
    "wmv2.wmv": {"codec": "wmv2", "b_frames": 0, "rate": 25},
    "plain.flv": {"rate": 25},
}


@dataclass(frozen=True)
class Video:
    path: Path
    duration_us: int
    starts_us: list[int]  # from the timestamps given to the encoder
    first_number: int
    frames: list[Frame]  # from playing the file through

    def open(self) -> Recording:
        return Recording([(self.path, self.duration_us)])


@pytest.fixture(scope="module", params=KINDS)
def video(request: pytest.FixtureRequest, tmp_path_factory: pytest.TempPathFactory) -> Video:
    settings = {"frames": FRAMES, "rate": 30} | KINDS[request.param]
    path = write_video(tmp_path_factory.mktemp("video") / request.param, **settings)
    ticks = settings.get("ticks", range(settings["frames"]))
    shown = [tick for tick in ticks if tick >= 0]
    starts_us = [int((tick - shown[0]) * 1_000_000 / Fraction(settings["rate"])) for tick in [*shown, shown[-1] + 1]]
    duration_us = probe(path).duration_us
    with Recording([(path, duration_us)]) as recording:
        frames = [recording.frame_at(0)]
        while frames[-1].end_us < duration_us:
            frames.append(recording.frame_at(frames[-1].end_us))
    return Video(path, duration_us, starts_us, len(ticks) - len(shown), frames)


def assert_same(frame: Frame, expected: Frame) -> None:
    assert (frame.start_us, frame.end_us) == (expected.start_us, expected.end_us)
    assert np.array_equal(frame.pixels, expected.pixels)


def test_playing_shows_every_frame_at_its_time(video: Video) -> None:
    numbers = [read_number(frame.pixels) - video.first_number for frame in video.frames]
    assert numbers == list(range(len(video.starts_us) - 1))
    assert [frame.start_us for frame in video.frames] == video.starts_us[:-1]
    assert [frame.end_us for frame in video.frames] == [*video.starts_us[1:-1], video.duration_us]
    assert video.duration_us == pytest.approx(video.starts_us[-1], abs=1000)  # Edit lists count in milliseconds.


def test_probe_agrees_with_playing(video: Video) -> None:
    info = probe(video.path)
    assert info.warning is None
    assert video.frames[0].pixels.shape == (info.height, info.width, 3)
    assert video.frames[0].pixels.flags.c_contiguous


def test_random_seeks_match_playing(video: Video) -> None:
    rng = random.Random(video.path.name)
    index = 0
    with video.open() as recording:
        for _ in range(70):
            index = rng.choice([rng.randrange(len(video.frames)), index + rng.randint(-3, 9)]) % len(video.frames)
            expected = video.frames[index]
            inside_us = rng.randrange(expected.start_us, expected.end_us)
            assert_same(recording.frame_at(rng.choice([expected.start_us, inside_us, expected.end_us - 1])), expected)


def test_stepping_back_from_the_end(video: Video) -> None:
    with video.open() as recording:
        time_us = video.duration_us
        for expected in video.frames[:-30:-1]:
            frame = recording.frame_at(time_us - 1)
            assert_same(frame, expected)
            time_us = frame.start_us


@pytest.mark.parametrize(("step_us", "start_us"), [(50_000, 0), (270_000, 0), (1_000_000, 2_000_000)])
def test_samples_are_true_frames_of_their_cells(video: Video, step_us: int, start_us: int) -> None:
    by_start = {frame.start_us: frame for frame in video.frames}
    with video.open() as recording:
        samples = list(recording.sample(step_us, 1000, start_us))
    assert [cell_us for cell_us, _ in samples] == list(range(start_us, video.duration_us, step_us))
    for cell_us, frame in samples:
        assert frame.start_us < cell_us + step_us
        assert frame.end_us > cell_us
        assert frame.end_us == by_start[frame.start_us].end_us
    for frame in {frame.start_us: frame for _, frame in samples}.values():
        assert_same(frame, by_start[frame.start_us])
