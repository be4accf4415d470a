"""Files past a limit, and others that fuzzing has found."""

import json

import pytest

from scrubline.domain.errors import LONGEST_MESSAGE, FormatError
from scrubline.formats.limits import LONGEST_TEXT, MOST_LINES, MOST_TAGS, MOST_VALUES
from tests.cases import labels, write_case

CUE = "00:00:01,000 --> 00:00:02,000"
REFUSED = {
    "10,000,000 values": lambda: '{"case": "a", "phases": [' + "[]," * (MOST_VALUES // 2) + "[]]}",
    "nested too deeply": lambda: '{"case": ' + "[" * 100_000,
    "4,000,000 tags": lambda: "<a>" * (MOST_TAGS + 1),
    "1,000,000 lines": lambda: "WEBVTT" + "\n" * (MOST_LINES + 1),
    "too long to be a time": lambda: json.dumps({"case": "a", "duration": "1" * 1_000_000 + "x"}),
    "line 2.*too long to be a time": lambda: f"start,end,label\n{'1' * 100_000}x,5,a",
    "at most 20000 characters": lambda: json.dumps({"case": "a", "phases": labels((0, 1, "a" * (LONGEST_TEXT + 1)))}),
    "more than 20,000 characters": lambda: f"start,end,label\n0,5,{'a' * (LONGEST_TEXT + 1)}",
    "number or time is too large": lambda: f"1\n{CUE}\na\n\n{'9' * 5000}\n{CUE}\nb\n",
    "fps: .* 1000": lambda: '{"fps": 1e308, "categories": {}, "annotations": {"0": []}}',
    "given twice": lambda: f'{{"case": "a", "{"k" * 9000}": 1, "{"K" * 9000}": 2}}',
}


def test_each_is_refused_with_its_cause_in_a_few_lines(library, tmp_path):
    for cause, text in REFUSED.items():
        (tmp_path / "file").write_text(text())
        with pytest.raises(FormatError, match=cause) as refusal:
            library.import_files([tmp_path / "file"])
        assert len(str(refusal.value)) <= LONGEST_MESSAGE
    assert not library.cases()


def test_a_video_whose_name_no_disk_could_hold_is_only_missing(library, tmp_path):
    (outcome,) = library.import_files([write_case(tmp_path / "a.json", video="v" * 5000)])
    assert "is missing" in outcome.warnings[0]


def test_a_cholect50_file_without_frames_holds_no_labels(library, tmp_path):
    (tmp_path / "VID01.json").write_text('{"categories": {}, "annotations": {}}')
    with pytest.raises(FormatError, match="holds no labels"):
        library.import_files([tmp_path / "VID01.json"])
