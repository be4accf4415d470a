import json
from dataclasses import replace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from scrubline.domain.errors import FormatError
from scrubline.domain.spans import Stroke, Track, spans_of
from scrubline.formats.case_file import read_case_file, write_case_file
from scrubline.formats.fields import parse_time
from scrubline.formats.queries import Query, read_queries
from tests.cases import labels, seconds, write_case


@pytest.mark.parametrize("spelling", [75.5, "75.5", " 75,5 ", "75.5 s", "1:15.5", "00:01:15,500", "7.55e1"])
def test_times_as_people_spell_them(spelling):
    assert parse_time(spelling) == 75_500_000


@settings(derandomize=True, database=None)
@given(st.integers(0, 48 * 3600 * 10**6))
def test_a_time_survives_being_written_as_seconds_or_as_a_clock(time_us):
    minutes, rest = divmod(time_us, 60 * 10**6)
    assert parse_time(time_us / 1e6) == parse_time(f"{minutes // 60}:{minutes % 60:02}:{rest / 1e6:09.6f}") == time_us


@settings(derandomize=True, database=None, deadline=None)
@given(
    st.recursive(
        st.none() | st.booleans() | st.floats() | st.text(max_size=4),
        lambda inner: st.lists(inner) | st.dictionaries(st.sampled_from(["start", "end", "label", "origin"]), inner),
    ),
    st.sampled_from(["phases", "actions", "covered", "video", "views", "notes", "duration", "tags"]),
)
def test_any_json_is_read_or_refused_with_its_place(tmp_path_factory, value, key):
    path = write_case(tmp_path_factory.getbasetemp() / "any.json", **{key: value})
    try:
        assert read_case_file(path).case.name == "one"
    except FormatError as error:
        assert key in str(error)


def test_a_file_as_people_save_it_reads_like_a_clean_one(tmp_path):
    text = '{"Case": " one ", "PHASES": [null, {"Start": "0:10", "End": "20", "Label": " a ", "x": 1}, {}], "x": 0}'
    (tmp_path / "one.JSON").write_text(text, "utf-8-sig")
    file = read_case_file(tmp_path / "one.JSON")
    assert (file.case.name, seconds(spans_of(file.layers, Track.PHASES))) == ("one", [(10, 20, "a")])


@pytest.mark.parametrize(
    ("fields", "cause"),
    [
        ({"phases": labels((0, 5, "a"), (9, 7, "b"))}, "phases 2: it ends at 7 s, before it starts at 9 s"),
        ({"phases": labels((-1, 5, "a"))}, "phases 1, start: -1 is not between 0 and 48 hours"),
        ({"phases": labels((0, "1,234", "a"))}, "could be 1234 or 1.234 seconds"),
        ({"phases": labels((0, float("nan"), "a"))}, "nan is not a time"),
        ({"phases": labels((0, 5, " "))}, "phases 1, label: is missing"),
        ({"duration": 1e12}, "48 hours"),
        ({"transcript": [{"start": 0, "end": 1, "words": "hello"}]}, "transcript: no row has a text"),
        ({"views": [{"name": "ch2"}]}, "views 1, video: is missing"),
        ({"notes": [{"start": 0, "end": 1, "drawing": [{"points": [[640, 0]]}]}]}, "notes 1, drawing 1, points 1"),
        ({"format": 99}, "newer Scrubline"),
        ({"case": None}, "case: is missing"),
    ],
)
def test_a_fault_is_named_with_its_place(tmp_path, fields, cause):
    with pytest.raises(FormatError, match=cause):
        read_case_file(write_case(tmp_path / "bad.json", **fields))


@pytest.mark.parametrize(
    ("content", "cause"),
    [(b"", "not valid JSON"), (b"[]", "JSON object"), (b"\xff\xfe{", "UTF-8"), (b'{"case":"a","case":"b"}', "twice")],
)
def test_a_file_that_is_no_case_file_is_refused(tmp_path, content, cause):
    (tmp_path / "bad.json").write_bytes(content)
    with pytest.raises(FormatError, match=cause):
        read_case_file(tmp_path / "bad.json")


def test_a_drawing_needs_no_text_and_survives_being_written(tmp_path):
    drawing = [{"points": [[0.1, 0.2], [1, 0.5]], "arrow": True}, {"points": [[0.3, 0.3]]}]
    file = read_case_file(write_case(tmp_path / "a.json", notes=[{"start": 1, "end": 2, "drawing": drawing}]))
    write_case_file(tmp_path / "b.json", file.case, [replace(one, covered=((0, 2_000_000),)) for one in file.layers])
    (note,) = spans_of(read_case_file(tmp_path / "b.json").layers)
    assert note.drawing == (Stroke(((0.1, 0.2), (1, 0.5)), arrow=True), Stroke(((0.3, 0.3),)))


def test_a_query_file_gives_only_id_case_and_turns(tmp_path):
    line = json.dumps({"id": 7, "case": None, "turns": ["a", "b"], "answers": [{"case": "x"}]})
    (tmp_path / "q.jsonl").write_text(f"\n{line}\r\n\n")
    (query,) = read_queries(tmp_path / "q.jsonl", Query)
    assert dict(query) == {"id": 7, "case": None, "turns": ["a", "b"]}
    (tmp_path / "q.jsonl").write_text(f'{line}\n{{"id": 8}}')
    with pytest.raises(FormatError, match="line 2, turns: is missing"):
        read_queries(tmp_path / "q.jsonl", Query)
