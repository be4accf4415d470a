"""What is left of a damaged file plays, at the right times."""

import random
from pathlib import Path
from typing import Any

import av
import pytest

from scrubline.media.probe import probe
from scrubline.media.recording import Recording
from tests.videos import read_number, write_video

FRAMES, FRAME_US = 500, 40_000
KINDS: dict[str, dict[str, Any]] = {
    "a.mp4": {"container_options": {"movflags": "faststart"}},
    "a.mkv": {},
    "a.avi": {"codec": "mpeg4", "b_frames": 0},
    "a.ts": {},
}


@pytest.fixture(scope="module", params=KINDS)
def intact(request: pytest.FixtureRequest, tmp_path_factory: pytest.TempPathFactory) -> Path:
    return write_video(tmp_path_factory.mktemp("intact") / request.param, FRAMES, rate=25, **KINDS[request.param])


def packet_spans(path: Path) -> list[tuple[int, int]]:
    with av.open(path) as container:
        return [(packet.pos or 0, packet.size) for packet in container.demux(video=0) if packet.size]


@pytest.mark.parametrize("zero_filled", [False, True])
def test_the_start_of_an_interrupted_copy_plays(intact: Path, tmp_path: Path, zero_filled: bool) -> None:
    data = intact.read_bytes()
    position, size = packet_spans(intact)[200]
    kept = data[: position + size // 2]
    path = tmp_path / intact.name
    path.write_bytes(kept.ljust(len(data), b"\0") if zero_filled else kept)
    info = probe(path)
    assert info.duration_us == pytest.approx(200 * FRAME_US, abs=3 * FRAME_US)
    assert info.warning is not None or path.suffix == ".ts"  # A transport stream claims no length.
    with Recording([(path, info.duration_us)]) as recording:
        assert recording.frame_at(info.duration_us - 1).end_us == info.duration_us
        assert read_number(recording.frame_at(195 * FRAME_US).pixels) == 195
        assert len(list(recording.sample(FRAME_US, 48))) == info.duration_us // FRAME_US


@pytest.mark.parametrize("seed", range(3))
def test_damage_in_the_middle_stays_there(intact: Path, tmp_path: Path, seed: int) -> None:
    rng = random.Random(seed)
    data = bytearray(intact.read_bytes())
    for position, size in packet_spans(intact)[200:260]:
        at = position + rng.randrange(size)
        data[at : at + 8] = rng.randbytes(8)
    path = tmp_path / intact.name
    path.write_bytes(data)
    assert probe(path).duration_us == FRAMES * FRAME_US
    with Recording([(path, FRAMES * FRAME_US)]) as recording:
        samples = list(recording.sample(200_000, 48))
        assert [cell_us for cell_us, _ in samples] == list(range(0, FRAMES * FRAME_US, 200_000))
        for cell_us, frame in samples:
            assert frame.start_us < cell_us + 200_000
            assert frame.end_us > cell_us
            if not 7_000_000 < cell_us < 16_000_000:
                assert read_number(frame.pixels) * FRAME_US == frame.start_us
        for number in rng.sample(range(190, 280), 20):
            frame = recording.frame_at(number * FRAME_US)
            assert frame.start_us <= number * FRAME_US < frame.end_us
        assert read_number(recording.frame_at(450 * FRAME_US).pixels) == 450


def test_a_stream_that_starts_between_keyframes(tmp_path: Path) -> None:
    path = write_video(tmp_path / "a.ts", 60, rate=25)
    path.write_bytes(path.read_bytes()[packet_spans(path)[5][0] :])
    assert probe(path).duration_us == 48 * FRAME_US
    with Recording([(path, 48 * FRAME_US)]) as recording:
        assert [read_number(recording.frame_at(n * FRAME_US).pixels) for n in (30, 0, 47)] == [42, 12, 59]


@pytest.mark.parametrize("packet", [30, 90, 99])
def test_a_wild_timestamp_costs_only_its_own_frames(tmp_path: Path, packet: int) -> None:
    path = write_video(tmp_path / "a.ts", 100, rate=25)
    data = bytearray(path.read_bytes())
    data[data.index(b"\0\0\1\xe0", packet_spans(path)[packet][0]) + 10] ^= 0x10  # The pts gains 12 minutes.
    path.write_bytes(data)
    info = probe(path)
    assert info.duration_us == pytest.approx(100 * FRAME_US, abs=FRAME_US)
    with Recording([(path, info.duration_us)]) as recording:
        numbers = [read_number(recording.frame_at(number * FRAME_US).pixels) for number in range(80)]
    assert numbers[40:] == list(range(40, 80))
