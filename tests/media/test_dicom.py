import random

import numpy as np
import pytest
from pydicom import uid

from scrubline.domain.errors import MediaError
from scrubline.media.audio import AUDIO_RATE
from scrubline.media.probe import probe
from scrubline.media.recording import Recording
from tests.dicom import PATIENT, wrap, write_dicom, write_jpegs
from tests.videos import read_number, write_video

FRAMES, FRAME_US = 400, 40_000


def assert_every_frame_is_found(path):
    info = probe(path)
    assert (info.duration_us, info.warning) == (FRAMES * FRAME_US, None)
    numbers = [0, FRAMES - 1, *random.Random(1).sample(range(FRAMES), 25), *range(30, 10, -1)]
    with Recording([(path, info.duration_us)]) as recording:
        assert [read_number(recording.frame_at(n * FRAME_US).pixels) for n in numbers] == numbers
        sampled = [frame for _, frame in recording.sample(2_000_000, 48)]
    assert len(sampled) == 8
    assert all(read_number(frame.pixels) * FRAME_US == frame.start_us for frame in sampled)


@pytest.mark.parametrize(
    ("syntax", "codec", "container"),
    [
        (uid.MPEG4HP41, "libx264", "mp4"),
        (uid.MPEG4HP41F, "libx264", "mpegts"),
        (uid.HEVCMP51, "libx265", "mp4"),
        (uid.MPEG2MPML, "mpeg2video", "vob"),
        (uid.MPEG2MPHLF, "mpeg2video", "mpegts"),
        (uid.MPEG2MPML, "mpeg2video", "mpeg2video"),
    ],
)
def test_a_stream_in_fragments_plays_frame_for_frame(tmp_path, syntax, codec, container):
    # FFmpeg mistimes a program stream whose frames are so small that dozens share one timestamp.
    size = (352, 288) if container == "vob" else (128, 96)
    video = write_video(tmp_path / "stream", FRAMES, rate=25, size=size, codec=codec, container_format=container)
    assert_every_frame_is_found(wrap(video, tmp_path / "IM0001", syntax, fragment_bytes=3002))
    assert [path.name for path in tmp_path.iterdir()] == ["IM0001"]


def test_a_run_of_jpeg_pictures_plays_at_its_stated_rate(tmp_path):
    assert_every_frame_is_found(write_jpegs(tmp_path / "cine.dcm", FRAMES, FrameTime=40))


def test_the_sound_is_in_step(tmp_path):
    path = wrap(write_video(tmp_path / "a.mp4", 90, beeps=[2]), tmp_path / "a.dcm")
    with Recording([(path, probe(path).duration_us)]) as recording:
        samples = np.frombuffer(b"".join(recording.audio(0)), np.int16)[::2]
    assert np.argmax(np.abs(samples) > 4000) / AUDIO_RATE == pytest.approx(2, abs=0.03)


def test_what_is_not_video_is_refused_by_name(tmp_path):
    bare = write_video(tmp_path / "bare", container_format="h264")
    for path, cause in {
        write_jpegs(tmp_path / "still", 1): "a single DICOM image",
        write_jpegs(tmp_path / "stack", 3): "no frame rate",
        write_dicom(tmp_path / "raw", [bytes(8)], uid.ExplicitVRLittleEndian, NumberOfFrames=2): "Explicit VR",
        wrap(bare, tmp_path / "bare.dcm"): "bare stream",
    }.items():
        with pytest.raises(MediaError, match=f"{path.name}.*{cause}"):
            probe(path)


def test_damage_is_named_and_never_quotes_a_tag(tmp_path, caplog, recwarn):
    whole = wrap(write_video(tmp_path / "a.ts", 24), tmp_path / "a.dcm", StudyInstanceUID="1.2").read_bytes()
    chance, said = random.Random(2), []
    for attempt in range(120):
        data = bytearray(whole[: chance.randrange(132, 700)] if attempt % 3 == 0 else whole)
        data[chance.randrange(131, min(len(data), 460))] = chance.randrange(256)
        (path := tmp_path / f"{attempt}.dcm").write_bytes(data)
        try:
            said.append(repr(probe(path)))
        except MediaError as error:
            assert path.name in str(error)
            said.append(str(error))
    assert PATIENT[:6] not in " ".join([*said, caplog.text, *(str(warning.message) for warning in recwarn)])
