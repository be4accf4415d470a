import weakref
from pathlib import Path

import av
import numpy as np
import pytest

from scrubline.domain.errors import MediaError
from scrubline.media.codec import Codec, Picture
from scrubline.media.container import Packet
from scrubline.media.packets import PacketReader
from scrubline.media.probe import probe
from scrubline.media.recording import Recording
from tests.videos import number_picture, read_number, write_video


def recording_of(*paths: Path) -> Recording:
    return Recording([(path, probe(path).duration_us) for path in paths])


@pytest.fixture
def decoded(monkeypatch: pytest.MonkeyPatch) -> list[int]:
    """Grows by one for each picture that is decoded."""
    ticks: list[int] = []
    decode = Codec.decode

    def counting(codec: Codec, packet: "Packet | None", *, wanted: bool = True) -> list[Picture]:
        pictures = decode(codec, packet, wanted=wanted)
        ticks.extend(picture.tick for picture in pictures)
        return pictures

    monkeypatch.setattr(Codec, "decode", counting)
    return ticks


def test_times_typed_to_six_decimals_land_on_their_frame(tmp_path: Path) -> None:
    with recording_of(write_video(tmp_path / "a.mp4", 30)) as recording:
        for number in range(30):
            for time_us in (number * 1_000_000 // 30, round(number * 1_000_000 / 30)):
                assert read_number(recording.frame_at(time_us).pixels) == number


@pytest.mark.parametrize("time_us", [-1, 2_000_000])
def test_out_of_range_gives_the_duration(tmp_path: Path, time_us: int) -> None:
    with recording_of(write_video(tmp_path / "a.mp4", 60)) as recording, pytest.raises(MediaError, match="lasts 2 s"):
        recording.frame_at(time_us)


def test_parts_share_one_timeline(tmp_path: Path) -> None:
    first = write_video(tmp_path / "a.mp4", 45)
    second = write_video(tmp_path / "b.ts", 50, rate=25, first_number=1000, size=(160, 120))
    with recording_of(first, second) as recording:
        assert recording.duration_us == 3_500_000
        after, before = recording.frame_at(1_500_000), recording.frame_at(1_499_999)
        assert (read_number(before.pixels), read_number(after.pixels)) == (44, 1000)
        assert before.end_us == after.start_us == 1_500_000
        samples = [(cell_us, read_number(frame.pixels)) for cell_us, frame in recording.sample(1_000_000, 48)]
        assert samples == [(0, 0), (1_000_000, 36), (2_000_000, 1024), (3_000_000, 1048)]
        assert [cell_us for cell_us, _ in recording.sample(1_000_000, 48, 1_200_000)] == [2_000_000, 3_000_000]


def test_a_missing_part_fails_only_when_reached(tmp_path: Path) -> None:
    with Recording([(write_video(tmp_path / "a.mp4", 30), 1_000_000), (tmp_path / "b.mp4", 1_000_000)]) as recording:
        with pytest.raises(MediaError, match=r"b\.mp4 is missing"):
            recording.frame_at(1_000_000)
        assert read_number(recording.frame_at(0).pixels) == 0


def test_max_height_only_shrinks(tmp_path: Path) -> None:
    with recording_of(write_video(tmp_path / "a.mp4", 3, rotation=90)) as recording:
        shapes = [recording.frame_at(0, height).pixels.shape for height in (64, None, 500)]
    assert shapes == [(64, 48, 3), (128, 96, 3), (128, 96, 3)]


def test_playing_decodes_no_frame_twice(tmp_path: Path, decoded: list[int]) -> None:
    with Recording([(write_video(tmp_path / "a.mp4", 90, gop=1000), 3_000_000)]) as recording:
        for time_us in range(0, 3_000_000, 45_000):
            recording.frame_at(time_us)
    assert len(decoded) == len(set(decoded))


def test_sampling_decodes_only_keyframes_where_it_can(tmp_path: Path, decoded: list[int]) -> None:
    with Recording([(write_video(tmp_path / "a.mp4", 600, gop=25), 20_000_000)]) as recording:
        numbers = [read_number(frame.pixels) for _, frame in recording.sample(2_000_000, 48)]
    assert numbers == [0, 75, 125, 200, 250, 300, 375, 425, 500, 550]
    assert len(decoded) < 20


def test_sampling_skips_frames_that_nothing_depends_on(tmp_path: Path, decoded: list[int]) -> None:
    with Recording([(write_video(tmp_path / "a.mp4", 600, gop=1000, b_frames=3), 20_000_000)]) as recording:
        assert [read_number(frame.pixels) for _, frame in recording.sample(2_000_000, 48)] == list(range(0, 600, 60))
    assert len(decoded) < 350


def test_a_long_frame_is_sampled_as_one_object(tmp_path: Path) -> None:
    with recording_of(write_video(tmp_path / "a.mp4", ticks=[0, 100, 101], b_frames=0)) as recording:
        frames = [frame for _, frame in recording.sample(1_000_000, 48)]
    assert frames[0] is frames[1] is frames[2]


def test_a_change_of_size_is_fitted_to_the_first(tmp_path: Path) -> None:
    path = write_video(tmp_path / "a.ts", ticks=range(10, 40))
    square = write_video(tmp_path / "b.ts", ticks=range(40, 70), first_number=30, size=(192, 192))
    path.write_bytes(path.read_bytes() + square.read_bytes())
    with recording_of(path) as recording:
        pixels = recording.frame_at(1_500_000).pixels
        assert pixels.shape == (96, 128, 3)
        assert read_number(pixels[:, 16:112]) == 45
        assert not pixels[:, :16].any()
        assert read_number(recording.frame_at(500_000).pixels) == 15


def test_interlaced_motion_shows_no_comb(tmp_path: Path) -> None:
    woven = [number_picture(0) for _ in range(6)]
    for index, picture in enumerate(woven):
        picture[0::2, 20 * index : 20 * index + 10] = 220
        picture[1::2, 20 * index + 10 : 20 * index + 20] = 220
    with recording_of(write_video(tmp_path / "a.ts", pictures=woven, interlaced=True)) as recording:
        rows = recording.frame_at(70_000).pixels[8:-8].astype(int)
    assert np.abs(np.diff(rows, axis=0)).max() < 60


@pytest.mark.parametrize(
    ("size", "matrix", "colour_range", "tags"),
    [
        ((128, 96), "ITU601", "MPEG", {}),
        ((128, 96), "ITU709", "MPEG", {"colorspace": "bt709"}),
        ((128, 96), "ITU709", "JPEG", {"colorspace": "bt709", "color_range": "pc"}),
        ((1280, 720), "ITU709", "MPEG", {}),
        ((1280, 720), "ITU601", "MPEG", {"colorspace": "smpte170m"}),
    ],
)
def test_colours_follow_the_tags(
    tmp_path: Path, size: tuple[int, int], matrix: str, colour_range: str, tags: dict[str, str]
) -> None:
    red = np.full((size[1], size[0], 3), (200, 40, 60), np.uint8)
    frame = av.VideoFrame.from_ndarray(red, "rgb24")
    planes = frame.reformat(format="yuv420p", dst_colorspace=matrix, dst_color_range=colour_range).to_ndarray()
    with av.open(tmp_path / "a.mp4", "w") as output:
        stream = output.add_stream("libx264", 25, tags, width=size[0], height=size[1])
        output.mux(stream.encode(av.VideoFrame.from_ndarray(planes, "yuv420p")) + stream.encode())
    with recording_of(tmp_path / "a.mp4") as recording:
        assert recording.frame_at(0).pixels[40, 40].tolist() == pytest.approx([200, 40, 60], abs=4)


def test_a_closed_file_is_freed_without_the_garbage_collector(tmp_path):
    """The window seldom collects, and each reader holds a decoder's frames."""
    reader = PacketReader(write_video(tmp_path / "a.mp4"))
    reader.close()
    watched = weakref.ref(reader)
    del reader
    assert watched() is None
