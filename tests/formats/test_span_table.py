import csv
import datetime as dt
import io
import json
import zipfile

import openpyxl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from scrubline.domain.errors import FormatError
from scrubline.formats.label_files import open_labels, read_labels
from scrubline.formats.labels import Source
from scrubline.formats.phase_lists import read_phase_lists
from scrubline.formats.table import csv_bytes

HEADERS = [("start", "end", "label"), ("BEGIN", "Stop", "Name"), ("Start time (s)", "end_sec", "Phase")]
SPELLINGS = [
    lambda tenths: f"{tenths / 10}",
    lambda tenths: f"{tenths / 10:.2f}".replace(".", ","),
    lambda tenths: f"{tenths // 600}:{tenths % 600 / 10:04.1f}",
    lambda tenths: f"{tenths // 36000}:{tenths // 600 % 60:02}:{tenths % 600 / 10:06.3f}".replace(".", ","),
]
WORDS = st.text("ab é,;\"'=+-@\t\n1", min_size=1).map(str.strip).filter(bool)


def read(path, content, fps=None):
    if content is not None:
        path.write_bytes(content.encode() if isinstance(content, str) else content)
    cases = read_labels(open_labels(path), Source(path, fps))
    return [(mark.start_us / 1e6, mark.end_us / 1e6, mark.entry.text) for case in cases for mark in case.marks]


@pytest.fixture(scope="module")
def path(tmp_path_factory):
    return tmp_path_factory.mktemp("tables") / "table"


@settings(derandomize=True, deadline=None, max_examples=150)
@given(
    rows=st.lists(
        st.tuples(st.integers(0, 99_999), st.integers(1, 9999), WORDS.map("x{}".format)), min_size=1, max_size=5
    ),
    header=st.sampled_from(HEADERS),
    spelt=st.sampled_from(SPELLINGS),
    order=st.permutations(range(3)),
    delimiter=st.sampled_from(",;\t"),
    encoding=st.sampled_from(["utf-8", "utf-8-sig", "utf-16"]),
    above=st.sampled_from(["", "Phases, second try; checked\r\n\r\n", "sep=;\r\n"]),
    by_duration=st.booleans(),
)
def test_any_way_of_saving_gives_the_same_spans(
    path, rows, header, spelt, order, delimiter, encoding, above, by_duration
):
    table = [(header[0], "Duration", header[2]) if by_duration else header]
    for start, length, label in rows:
        table += [(spelt(start), spelt(length if by_duration else start + length), label), ("", "", "")]
    text = io.StringIO()
    csv.writer(text, delimiter=delimiter).writerows([row[at] for at in order] for row in table)
    found = read(path, (above + text.getvalue()).encode(encoding))
    assert found == [(start / 10, (start + length) / 10, label) for start, length, label in rows]


@settings(derandomize=True, deadline=None)
@given(WORDS)
def test_the_guard_before_a_formula_comes_off(path, label):
    assert read(path, csv_bytes([["start", "end", "label"], [0, 1, label]])) == [(0, 1, label)]


@pytest.mark.parametrize(
    "text",
    [
        "start (ms),end (ms),label\n90000,3723000,a",
        "Start [min];End [min];Label\n1,5;62,05;a",
        "startTime,endTime,label\n1:30,62:03,a",
        "start frame,end frame,label,fps\n900,37230,a,10",
        "from;to;label\n90,0;3.723,0;a",
        "start,end,label\n1 min 30 s,1h2m3s,a",
        "90\t3723\ta",
        "label,start,end\na,90,3723\nTotal,90,3723",
    ],
)
def test_units_and_spellings(path, text):
    assert read(path, text) == [(90, 3723, "a")]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("Title\n\nstart,end,label\n0,1,a\n\n5,soon,b", "line 6: 'soon' is not a time"),
        ("start,end,label\n5,1,a", "line 2: it ends at 1 s"),
        ("start,end,label\n0,1,", "line 2: it has no label"),
        ("start,end,label\n0,5,1,5,a", "line 2: it has more cells"),
        ('start,end,label\n0,1,"a\n1,2,b', "line 2: a quotation mark"),
        ("start;end;label\n0;1,234;a", "could be 1234 or 1.2340"),
        ("start;end;label\n0,5;1.234;a", "could be 1234 or 1.2340"),
        ("start,end,label\n01:02:03,25:10:00,a", "what a spreadsheet made of 25:10"),
        ("start,end,label\n01:30:00,12:05:00,a", "what a spreadsheet made of 12:05"),
        ("start,end,label\n0,0.008391204,a", "part of a day"),
        ("Start (min:sec),End (min:sec),label\n0.00,1.30,a", "'1.30' could be seconds, or minutes and seconds"),
        ("start,duration (min),label\n0,2,a\n2,10,b", "the start could be in seconds or min"),
        ("start,label\n0,a", "no column for the end"),
        ("start,end,start,label\n0,1,2,a", "two columns could be the start"),
        ("start frame,end frame,label\n0,25,a", "how many make a second"),
        ("start,end,label\n00:00:00:00,00:00:01:12,a", "how many make a second"),
        ("start,end,label\n0,1,é".encode("cp1252"), "save it as UTF-8"),
        ("a,b\nc,d", "in no format"),
        ('<!DOCTYPE a [<!ENTITY b "c">]><annotations>&b;</annotations>', "XML entities"),
        ("WEBVTT\n\n00:01.000 --> 00:02.000\na\n\n00:03.000 --> later\nb\n", "line 6"),
        ("1\n00:00:01,000 --> 00:00:02,000\na\n\n2\n00:00:03,000 --> later\nb\n", "line 6"),
    ],
)
def test_a_fault_is_named(path, text, cause):
    with pytest.raises(FormatError, match=cause):
        read(path, text)


def test_a_phase_written_once_goes_with_all_of_its_steps(path):
    merged = read(path, "Phase,Step,Start,End\nP,a,0,4\n,b,4,9\n,c,9,10\nQ,d,10,20")
    assert [row for row in merged if row[2] in "PQ"] == [(0, 4, "P"), (4, 9, "P"), (9, 10, "P"), (10, 20, "Q")]
    assert len(read(path, "Phase,Step,Start,End\nP,,0,9\n,a,0,4\n,b,9,12")) == 3


def test_each_sheet_of_a_workbook_is_a_case_or_a_track(path):
    for titles, expected in {("One", "Two"): [1, 1], ("Phases", "Steps"): [2]}.items():
        book = openpyxl.Workbook()
        book.active.append(["Read me first"])
        for sheet in map(book.create_sheet, titles):
            sheet.append(["Start", "End", "Label"])
            sheet.append([0, 90, "a"])
        book.save(path)
        assert [len(case.marks) for case in read_labels(open_labels(path), Source(path, None))] == expected


def test_a_boris_time_offset_is_taken_off(path):
    observation = {"time offset": 100, "events": [[110, "", "a", "", ""], [125.5, "", "a", "", ""]]}
    project = {"behaviors_conf": {"0": {"code": "a", "type": "State event"}}, "observations": {"one": observation}}
    assert read(path, json.dumps(project)) == [(10, 25.5, "a")]


def test_label_studios_full_export_gives_only_what_people_submitted(path):
    def result(label):
        value = {"ranges": [{"start": 1, "end": 50}], "timelinelabels": [label]}
        return {"result": [{"type": "timelinelabels", "value": value}]}

    annotations = [result("a"), result("skipped") | {"was_cancelled": True}]
    task = {"id": 1, "data": {"video": "a.mp4"}, "annotations": annotations, "predictions": [result("guess")]}
    assert read(path, json.dumps([task | {"drafts": [result("draft")]}]), 25) == [(0, 2, "a")]


def test_time_cells_read_as_a_spreadsheet_shows_them(path):
    book = openpyxl.Workbook()
    for row in (["Phases"], [], ["Start", "End", "Label"], [dt.time(0, 1, 30), dt.timedelta(seconds=3723), "a"]):
        book.active.append(row)
    book.active.append([dt.time(12, 30), 800.5, "=b"])
    book.active["A5"].number_format, book.active["C5"].data_type = "h:mm", "s"
    book.save(path)
    assert read(path, None) == [(90, 3723, "a"), (750, 800.5, "=b")]


def test_a_workbook_that_unpacks_too_far_is_refused(path):
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("xl/workbook.xml", bytes(51_000_000))
    with pytest.raises(FormatError, match="unpacks to more than 50 MB"):
        read(path, None)


def test_a_phase_list_with_thousands_separators_is_refused(tmp_path):
    (tmp_path / "a.txt").write_text("0\ta\n1,250\tb\n")
    with pytest.raises(FormatError, match="line 2: write the frame number without"):
        read_phase_lists(tmp_path, tmp_path)
