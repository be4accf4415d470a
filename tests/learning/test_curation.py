import cv2
import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st
from matplotlib.cbook import get_sample_data

from scrubline.cli import main
from scrubline.domain.intervals import SECOND
from scrubline.formats.pairs import read_pairs
from scrubline.learning import curation_pictures
from scrubline.learning.curation import TitleWords
from scrubline.learning.curation_pictures import Rule, Second, clear_crop, is_static, median_filtered
from scrubline.media.picture import area, common
from tests.narrated import FPS, sound_of, subrip, tissue, write_narrated

SIZE = (400, 300)
LINES = {
    0.5: "Welcome everyone, and thank you for watching.",
    5.5: "This slide shows the plan for today.",
    10.5: "We open the tissue with the hook and look for the artery.",
    15.5: "There is some bleeding, so please give me suction.",
    20.5: "Very good.",
}


def lecture(number):
    """Five seconds each of a presenter, a slide, the operation under a caption, and it under a large title."""
    scene, picture = number // FPS // 5, tissue(number, SIZE)
    if scene == 0:
        portrait = cv2.imread(str(get_sample_data("grace_hopper.jpg", asfileobj=False)))[..., ::-1]
        picture = cv2.resize(portrait[number * 6 :][:420], SIZE)
    elif scene == 1:
        picture = np.full_like(picture, 240)
    if scene in (1, 2, 3):
        place = (20, 285) if scene == 2 else (20, 160)
        cv2.putText(picture, "Teaching video number one", place, cv2.FONT_HERSHEY_SIMPLEX, 0.8, (0, 255, 255), 2)
    return picture


def test_a_narrated_video_becomes_pairs_and_a_second_run_resumes(models, tmp_path, capsys, monkeypatch):
    (folder := tmp_path / "videos").mkdir()
    write_narrated(folder / "Lap_chole, step by step.mp4", sound_of(23, LINES), lecture)
    write_narrated(folder / "Surgery podcast.mp4", None, seconds=3)
    (folder / "Surgery podcast.srt").write_text(subrip((0, 3, "Hello.")))
    write_narrated(folder / "Silent hepatectomy.mp4", None, seconds=4)
    (folder / "broken surgery.mp4").write_bytes(b"not video")
    arguments = ["train", "curate", str(folder), "--out", str(tmp_path / "out"), "--library", str(tmp_path / "none")]
    assert main([*arguments, "--language", "en"], None) == 0

    printed = capsys.readouterr()
    rows = {line[:28].strip().removeprefix("dropped: "): line[28:].split()[:2] for line in printed.out.splitlines()}
    assert [rows[rule][0] for rule in (Rule.TITLE, Rule.UNREADABLE, Rule.NO_SPEECH, "kept")] == ["1"] * 4
    assert [rows[rule][1] for rule in (Rule.FACE, Rule.STATIC, Rule.TEXT, Rule.SHORT, "kept")] == ["1"] * 5
    assert "broken surgery.mp4" in printed.err
    (pair,) = read_pairs(tmp_path / "out")
    assert "artery" in pair.text and 10 * SECOND <= pair.start_us < pair.end_us <= 15 * SECOND
    assert pair.crop[:3] == (0, 0, 1) and 224 <= pair.crop[3] * SIZE[1] <= 268

    monkeypatch.delattr(curation_pictures, "Inspector")
    assert main([*arguments, "--language", "en"], None) == 0
    assert capsys.readouterr().out == printed.out and read_pairs(tmp_path / "out") == [pair]


def test_titles_are_matched_by_whole_words():
    words = TitleWords(["eye", "*ectomy"], ["Q&A"])
    assert all(words.admit([title]) for title in ("Two EYES", "left_colectomy-2"))
    assert not any(words.admit([title]) for title in ("eyelid", "Eye Q&A"))
    assert TitleWords([], []).admit(["anything"])


def test_a_moving_picture_in_a_wide_black_border_is_not_a_slide():
    first, second = (np.pad(tissue(number), ((0, 0), (300, 300), (0, 0))) for number in (0, 2))
    assert not is_static(first, second)
    assert is_static(first, first + 1) and is_static(0 * first, 0 * first)


def test_the_median_filter_forgives_one_second_and_keeps_no_lone_one():
    rules = [None, Rule.FACE, None, None, Rule.STATIC, Rule.STATIC, None, Rule.TEXT, Rule.TEXT]
    filtered = median_filtered(dict(enumerate(map(Second, rules))))
    assert [bool(rule) for rule in filtered.values()] == [False] * 4 + [True] * 5


@settings(derandomize=True, max_examples=40, deadline=None)
@given(st.lists(st.tuples(st.floats(0, 0.8), st.floats(0, 0.9)), max_size=6))
def test_a_crop_is_clear_of_all_text_and_large_enough(corners):
    text = [(x, y, x + 0.2, y + 0.1) for x, y in corners]
    crop = clear_crop(text, (1280, 720))
    assert crop or len(text) > 1
    if crop:
        assert not any(area(common(crop, box)) for box in text)
        assert min((crop[2] - crop[0]) * 1280, (crop[3] - crop[1]) * 720) >= 224
