import shutil

import cv2
import numpy as np
import pytest

from scrubline.domain.errors import LibraryError, MediaError
from scrubline.domain.spans import Track
from scrubline.library import Library
from scrubline.media.recording import Recording
from tests.cases import labels, write_case
from tests.videos import read_number, write_video


def still(library, case, time_us, folder, as_recorded=True):
    library.export_still(case, time_us, folder / "still.png", as_recorded=as_recorded)
    return cv2.imread(folder / "still.png", cv2.IMREAD_COLOR_RGB)


def test_a_folder_becomes_the_parts_of_one_case_in_counting_order(library, tmp_path):
    (tmp_path / "op").mkdir()
    for number, name in enumerate(["part2.mp4", "part10.mkv"]):
        write_video(tmp_path / "op" / name, 30, first_number=100 * number)
    (outcome,) = library.add_videos([tmp_path / "op"], "Opération")
    assert [part.path.name for part in outcome.case.parts] == ["part2.mp4", "part10.mkv"]
    shown = [read_number(still(library, "opération", t, tmp_path)) for t in (0, 999_999, 1_000_000, 1_510_000)]
    assert shown == [0, 29, 100, 115]
    with pytest.raises(MediaError):
        still(library, "Opération", 3_000_000, tmp_path)


def test_a_video_is_known_by_its_content(library, tmp_path):
    write_video(tmp_path / "a.mp4")
    (first,) = library.add_videos([tmp_path / "a.mp4"])
    shutil.move(tmp_path / "a.mp4", tmp_path / "moved.mp4")
    (second,) = library.add_videos([tmp_path / "moved.mp4"])
    assert (second.is_new, second.case.id, second.case.name) == (False, first.case.id, "a")
    assert read_number(still(library, "a", 0, tmp_path)) == 0

    library.import_files([write_case(tmp_path / "l.json", "other", video="moved.mp4", phases=labels((0, 1, "x")))])
    assert len(library.cases()) == len(library.timeline("a").spans(Track.PHASES)) == 1


def test_an_exported_case_finds_its_video_from_another_folder(library, tmp_path):
    write_video(tmp_path / "a.mp4")
    library.add_videos([tmp_path / "a.mp4"])
    (tmp_path / "out").mkdir()
    library.export_case("a", tmp_path / "out" / "a.json", identified=True)
    with Library(tmp_path / "other") as other:
        assert other.import_files([tmp_path / "out" / "a.json"])[0].case.parts == library.case("a").parts


def test_labels_for_another_video_are_refused(library, tmp_path):
    for number in range(2):
        write_video(tmp_path / f"{number}.mp4", first_number=number)
    library.add_videos([tmp_path / "0.mp4"])
    with pytest.raises(LibraryError, match="different video"):
        library.import_files([write_case(tmp_path / "l.json", video="1.mp4")], case="0")


@pytest.mark.parametrize("content", [b"", b"not a video", b"#EXTM3U\n#EXTINF:1,\ngood.mp4\n"])
def test_one_bad_video_leaves_the_library_as_it_was(library, tmp_path, content):
    write_video(tmp_path / "good.mp4")
    (tmp_path / "bad.mp4").write_bytes(content)
    with pytest.raises(MediaError, match=r"bad\.mp4"):
        library.add_videos([tmp_path / "good.mp4", tmp_path / "bad.mp4"])
    assert library.cases() == []


def test_a_still_hides_what_the_recorder_wrote_beside_the_picture(library, tmp_path, shared, models):
    picture = np.zeros((360, 720, 3), np.uint8)
    with Recording([(shared / "footage" / "footage-01.mp4", 10**9)]) as recording:
        picture[55:305, 260:704] = recording.frame_at(600_000_000).pixels
    cv2.putText(picture, "NAME 1234", (10, 40), cv2.FONT_HERSHEY_SIMPLEX, 0.9, (0, 255, 0), 2)
    write_video(tmp_path / "a.mp4", 10, size=(720, 360), pictures=[picture] * 10)
    library.add_videos([tmp_path / "a.mp4"])
    masked, recorded = (still(library, "a", 0, tmp_path, flag).astype(int) for flag in (False, True))
    assert [bool((image[..., 1] - image[..., 0] > 120).any()) for image in (masked, recorded)] == [False, True]
    assert masked.mean() > 20
