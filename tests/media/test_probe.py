import os
import shutil
from fractions import Fraction
from pathlib import Path
from typing import Any

import pytest

from scrubline.domain.errors import MediaError
from scrubline.media.export import write_still
from scrubline.media.probe import VideoInfo, content_id, probe
from tests.videos import number_picture, write_sound, write_video


def test_reports_what_plays(tmp_path: Path) -> None:
    assert probe(write_video(tmp_path / "a.mov", 60, beeps=[1])) == VideoInfo(2_000_000, 128, 96, "h264", True, None)


@pytest.mark.parametrize(
    ("settings", "size"),
    [
        ({"rotation": 90}, (96, 128)),
        ({"pixel_aspect": Fraction(3, 2)}, (192, 96)),
        ({"rotation": 270, "pixel_aspect": Fraction(3, 2)}, (96, 192)),
    ],
)
def test_size_is_as_displayed(tmp_path: Path, settings: dict[str, Any], size: tuple[int, int]) -> None:
    info = probe(write_video(tmp_path / "a.mp4", 5, **settings))
    assert (info.width, info.height) == size


@pytest.mark.parametrize("suffix", [".mp4", ".mkv", ".avi"])
def test_a_single_frame_is_a_video(tmp_path: Path, suffix: str) -> None:
    assert probe(write_video(tmp_path / f"a{suffix}", 1, rate=25)).duration_us == 40_000


@pytest.mark.parametrize("name", ["vésicule 胆.mp4", "10:30.mp4", "case%d.mp4", "concat:a.mp4", "file:a.mp4", "-"])
def test_any_file_name_is_only_a_name(tmp_path: Path, monkeypatch: pytest.MonkeyPatch, name: str) -> None:
    write_video(tmp_path / "a.mp4", 3)
    write_video(tmp_path / "b.mp4", 30).rename(tmp_path / name)
    monkeypatch.chdir(tmp_path)
    assert probe(Path(name)).duration_us == 1_000_000


@pytest.mark.parametrize("suffix", [".mp4", ".avi", ".mkv"])
def test_tags_need_not_be_utf8(tmp_path: Path, suffix: str) -> None:
    path = write_video(tmp_path / f"a{suffix}", 25, rate=25, title="vXsicule")
    path.write_bytes(path.read_bytes().replace(b"vXsicule", "vésicule".encode("latin-1")))
    assert probe(path).duration_us == 1_000_000


def test_a_header_that_claims_too_many_frames(tmp_path: Path) -> None:
    path = write_video(tmp_path / "a.avi", 60, codec="mpeg4")
    data = bytearray(path.read_bytes())
    length_at = data.index(b"strh") + 40
    data[length_at : length_at + 4] = (9000).to_bytes(4, "little")
    path.write_bytes(data)
    info = probe(path)
    assert info.duration_us == 2_000_000
    assert info.warning is not None
    assert "300.0 s" in info.warning


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "is empty"),
        (b"Operative note\n" * 500, "not a video"),
        (b"ffconcat version 1.0\nfile real.ts\n", "playlist"),
        (b"#EXTM3U\n#EXT-X-TARGETDURATION:2\n#EXTINF:2,\nreal.ts\n#EXT-X-ENDLIST\n", "playlist"),
    ],
    ids=["empty", "text", "concat", "hls"],
)
def test_other_content_named_mp4(tmp_path: Path, content: bytes, cause: str) -> None:
    write_video(tmp_path / "real.ts")
    (tmp_path / "a.mp4").write_bytes(content)
    with pytest.raises(MediaError, match=f"a.mp4 .*{cause}"):
        probe(tmp_path / "a.mp4")


@pytest.mark.parametrize(("name", "cover_art"), [("a.wav", False), ("a.mp4", False), ("a.mp3", True), ("a.mp4", True)])
def test_sound_alone(tmp_path: Path, name: str, cover_art: bool) -> None:
    with pytest.raises(MediaError, match="sound but no video"):
        probe(write_sound(tmp_path / name, cover_art=cover_art))


@pytest.mark.parametrize("name", ["a.png", "a.jpg", "a%d.png"])
def test_still_images(tmp_path: Path, name: str) -> None:
    write_still(number_picture(1), tmp_path / name)
    with pytest.raises(MediaError, match="still image"):
        probe(tmp_path / name)


def test_mp4_without_its_index(tmp_path: Path) -> None:
    path = write_video(tmp_path / "a.mp4")
    os.truncate(path, path.stat().st_size // 2)
    with pytest.raises(MediaError, match="index is missing"):
        probe(path)


@pytest.mark.parametrize(("name", "codec"), [("a.ts", "libx264"), ("a.vob", "mpeg2video")])
def test_streams_joined_end_to_end(tmp_path: Path, name: str, codec: str) -> None:
    path = write_video(tmp_path / name, 300, codec=codec, size=(320, 240), gop=1, b_frames=0)
    path.write_bytes(path.read_bytes() * 2)
    with pytest.raises(MediaError, match="restarts"):
        probe(path)


def test_paths_that_are_not_files(tmp_path: Path) -> None:
    for read in (probe, content_id):
        with pytest.raises(MediaError, match="missing"):
            read(tmp_path / "a.mp4")
        with pytest.raises(MediaError, match="folder"):
            read(tmp_path)


@pytest.mark.parametrize("size", [1000, 9_000_000])
def test_content_id_follows_content(tmp_path: Path, size: int) -> None:
    path = tmp_path / "a"
    path.write_bytes(bytes(size))
    original = content_id(path)
    assert content_id(shutil.copyfile(path, tmp_path / "b")) == original
    for changed in (b"x" + bytes(size - 1), bytes(size - 1) + b"x", bytes(size + 1)):
        path.write_bytes(changed)
        assert content_id(path) != original
