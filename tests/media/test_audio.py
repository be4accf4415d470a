from pathlib import Path
from typing import Any

import av
import numpy as np
import pytest

from scrubline.media.audio import AUDIO_RATE
from scrubline.media.probe import probe
from scrubline.media.recording import Recording
from scrubline.media.tempo import at_speed
from tests.videos import write_video


def listen(paths: list[Path], start_us: int) -> tuple[list[float], float]:
    """When each beep starts and when the sound ends, in seconds on the timeline."""
    with Recording([(path, probe(path).duration_us) for path in paths]) as recording:
        left = np.frombuffer(b"".join(recording.audio(start_us)), np.int16)[::2]
    loud = np.flatnonzero(np.abs(left) > 6000)
    onsets = loud[np.diff(loud, prepend=-AUDIO_RATE) > AUDIO_RATE // 10]
    return (onsets / AUDIO_RATE + start_us / 1e6).tolist(), len(left) / AUDIO_RATE + start_us / 1e6


@pytest.mark.parametrize(
    ("name", "settings"),
    [
        ("a.mp4", {}),
        ("a.ts", {"ticks": range(500, 650)}),
        ("a.mkv", {"sound_codec": "pcm_s16le", "ticks": range(500, 650)}),
        ("a.avi", {"sound_codec": "pcm_s16le", "codec": "mpeg4", "b_frames": 0}),
        ("a.mpg", {"sound_codec": "mp2", "codec": "mpeg2video"}),
    ],
)
def test_sound_keeps_time_with_the_picture(tmp_path: Path, name: str, settings: dict[str, Any]) -> None:
    path = write_video(tmp_path / name, 150, rate=25, beeps=[0.5, 3, 5], **settings)
    for start_us, expected in [(0, [0.5, 3, 5]), (1_234_000, [3, 5]), (4_900_000, [5])]:
        beeps, end = listen([path], start_us)
        assert beeps == pytest.approx(expected, abs=0.005)
        assert end == pytest.approx(6)


def test_a_soundless_part_is_silence(tmp_path: Path) -> None:
    beeping, silent = write_video(tmp_path / "a.mp4", beeps=[1]), write_video(tmp_path / "b.mp4")
    beeps, end = listen([beeping, silent, beeping], 500_000)
    assert beeps == pytest.approx([1, 5], abs=0.005)
    assert end == pytest.approx(6)


def test_a_gap_in_the_sound_is_silence(tmp_path: Path) -> None:
    whole = write_video(tmp_path / "a.mkv", 100, rate=25, beeps=[0.5, 1.5, 3])
    with av.open(whole) as source, av.open(tmp_path / "b.mkv", "w") as output:
        streams = [output.add_stream_from_template(stream) for stream in source.streams]
        for packet in source.demux():
            if packet.pts is not None and not (packet.stream.type == "audio" and 1000 < packet.pts < 2000):
                packet.stream = streams[packet.stream.index]
                output.mux(packet)
    assert listen([tmp_path / "b.mkv"], 0)[0] == pytest.approx([0.5, 3], abs=0.005)


@pytest.mark.parametrize("speed", [0.25, 0.5, 1, 1.5, 2, 4, 8, 16])
def test_sound_at_any_speed_keeps_its_pitch_and_its_time(speed: float) -> None:
    seconds = np.arange(round(4 * speed * AUDIO_RATE)) / AUDIO_RATE
    tone = 16_000 * np.sin(2 * np.pi * 440 * seconds) * (seconds >= 3 * speed)
    sound = np.repeat(tone.astype(np.int16), 2).tobytes()
    chunks = (sound[at : at + 4096] for at in range(0, len(sound), 4096))
    left = np.frombuffer(b"".join(at_speed(chunks, speed)), np.int16)[::2]
    assert len(left) / AUDIO_RATE == pytest.approx(4, abs=0.15)
    assert np.argmax(np.abs(left) > 6000) / AUDIO_RATE == pytest.approx(3, abs=0.1)
    assert np.argmax(np.abs(np.fft.rfft(left))) * AUDIO_RATE / len(left) == pytest.approx(440, abs=5)
