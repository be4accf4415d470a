"""The rules for grouping, on described files. tests/library/test_recorder_folders.py uses real ones."""

from datetime import datetime, timedelta
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from scrubline.domain.case import Part
from scrubline.domain.intervals import SECOND
from scrubline.library.grouping import group
from scrubline.library.proposals import Recorded
from scrubline.library.recorder_names import read_name
from scrubline.media.probe import VideoInfo


def file(name, seconds=600, *, made=None, modified=0, width=1920, study=""):
    path = Path("/card") / (name if study else f"{name}.mp4")
    made_at = None if made is None else datetime(2024, 3, 1, 8) + timedelta(seconds=made)
    info = VideoInfo(seconds * SECOND, width, 1080, "h264", False, None, made_at, study)
    return Recorded(Part(path, name, info.duration_us), info, read_name(path), modified)


def shape(files):
    """Parts are joined by +, views follow a |, and cases are apart."""
    cases = group([file(one) if isinstance(one, str) else one for one in files])
    return "  ".join(
        "|".join("+".join(one.part.content_id for one in channel.files) for channel in case.channels) for case in cases
    )


@pytest.mark.parametrize(
    "expected",
    [
        "ch1_video_01+ch1_video_03+ch1_video_10",
        "a/ch1_video_01+a/ch1_video_03  b/ch1_video_01+b/ch1_video_03",
        "ch1_video_01+ch1_video_03|ch2_video_01+ch2_video_03",
        "ch1_video_01+ch1_video_03|ch2_video_02+ch2_video_04",
        "p/CH1/001+p/CH1/002|p/CH2/001+p/CH2/002",
        "op_A|op_B",
        "left|right",
        "hip part 1+hip part 2  knee part 1+knee part 2",
        "20240301_080000_01+20240301_080000_02  20240301_130000_01",
        "20240301_080000+20240301_081000  20240301_090000",
        "rec 2024-03-01 08.00.00 ch1|rec 2024-03-01 08.00.01 ch2",
        "video01  video02  video03",
        "a  b",
        "A/ch1_video_01  B/ch1_video_01",
        "patient_A  patient_B",
        "ch1_case1  ch1_case2",
        "pt1  pt2",
        "ch1_48211  ch1_48212",
        "ch1_2024-03-01  ch1_2024-03-02",
        "ch1_video_01  ch1_video_77",
        "case1_ch1|case1_ch2  case2_ch1|case2_ch2",
        "video1_ch1|video1_ch2  video2_ch1|video2_ch2",
        "ch1_video_01  ch1_video_01 (2)",
    ],
)
def test_names_alone(expected):
    names = expected.replace("|", "+").replace("  ", "+").split("+")
    assert sorted(shape(reversed(names)).split("  ")) == sorted(expected.split("  "))


@pytest.mark.parametrize(
    ("files", "expected"),
    [
        ([file("ch1_1", made=0), file("ch1_2", made=900), file("ch1_3", made=4000)], "ch1_1+ch1_2  ch1_3"),
        ([file("ch1_1", modified=0), file("ch1_2", modified=4000)], "ch1_1  ch1_2"),
        ([file("ch1_1", modified=86400), file("ch1_3", modified=0)], "ch1_1  ch1_3"),
        ([file("ch1_1", made=9000), file("ch1_2", made=0)], "ch1_1  ch1_2"),
        ([file("ch1_1", made=5), file("ch1_2", made=5)], "ch1_1+ch1_2"),
        ([file("ch1_1"), file("ch1_2", width=720)], "ch1_1  ch1_2"),
        ([file("ch1_1"), file("ch1_2", 200), file("ch1_3"), file("ch1_4", 90)], "ch1_1+ch1_2  ch1_3+ch1_4"),
        ([file("MOV1", made=0), file("MOV2", 100, made=601), file("MOV3", made=1000)], "MOV1+MOV2  MOV3"),
        ([file("MOV1", made=600), file("MOV2", 100, made=700)], "MOV1+MOV2"),
        ([file("MOV1", modified=600), file("MOV2", modified=1201)], "MOV1+MOV2"),
        ([file("MOV1", made=0, modified=20), file("MOV2", made=40, modified=60)], "MOV1  MOV2"),
        ([file("ch1_1", made=0), file("ch2_1", made=7200)], "ch1_1  ch2_1"),
        ([file("knee_left"), file("knee_right", 640)], "knee_left  knee_right"),
        ([file("IM1", study="x"), file("IM2", study="y"), file("IM3", study="x")], "IM1+IM3  IM2"),
        ([file("ch1_1", study="x"), file("ch1_2", study="y"), file("ch2_1", study="z")], "ch1_1  ch2_1  ch1_2"),
        (
            [file(f"ch{c}_{n}", made=n * 7200) for c in (1, 2) for n in (1, 2)] + [file("ch2_0", made=0)],
            "ch2_0  ch1_1|ch2_1  ch1_2|ch2_2",
        ),
    ],
)
def test_clocks_lengths_and_formats(files, expected):
    assert sorted(shape(files).split("  ")) == sorted(expected.split("  "))


def test_a_view_is_placed_by_its_clock_or_its_number():
    (timed,) = group([file("ch1_1", made=0), file("ch1_2", made=800), file("ch2_7", 300, made=830)])
    assert [(view.name, view.offset_us) for view in timed.views] == [("ch2", 630 * SECOND)]
    (holed,) = group([file(name) for name in ("ch1_1", "ch1_2", "ch1_3", "ch2_1", "ch2_3")])
    assert [(view.name, view.offset_us) for view in holed.views] == [("ch2", 0), ("ch2 (2)", 1200 * SECOND)]
    (early,) = group([file("ch1", made=20), file("ch2", made=0)])
    assert early.views[0].offset_us == -20 * SECOND == -early.with_main(early.channels[1]).views[0].offset_us


def test_a_case_is_named_after_its_folder_when_its_files_say_nothing():
    names = ["Mon/VIDEO/ch1_video_01", "Tue/Hernia_part1", "Tue/Hernia_part2", "Wed/video01", "Wed/video02"]
    assert [case.name for case in group([*map(file, names)])] == ["Mon", "Hernia", "Wed video01", "Wed video02"]


_PIECES = st.sampled_from(
    ["ch1", "CH2", "_", " ", "01", "3", "part", "A", "left", "\u0130", "20240301_080000", "\u0663"]
)
_NAMES = st.tuples(st.sampled_from(["a/", "b/"]), st.lists(_PIECES, min_size=1, max_size=5).map("".join)).map("".join)


@settings(derandomize=True, database=None, deadline=None, max_examples=150)
@given(st.dictionaries(_NAMES, st.tuples(st.integers(1, 900), st.none() | st.integers(0, 2000)), max_size=8))
def test_every_file_is_proposed_once_and_folders_never_mix(described):
    files = [file(name, seconds, made=made) for name, (seconds, made) in described.items()]
    cases = group(files)
    assert sorted(one.part.content_id for case in cases for one in case.files) == sorted(described)
    for case in cases:
        assert case.name and len({one.part.path.parent for one in case.files}) == 1
        assert len(case.parts) + sum(len(view.parts) for view in case.views) == len(case.files)
        for at in case.files:
            assert {one for half in case.split(at) for one in half.files} == set(case.files)
