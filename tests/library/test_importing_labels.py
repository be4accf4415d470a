import json

import pympi
import pytest

from scrubline.domain.captions import COMPOSED
from scrubline.domain.errors import FormatError
from scrubline.domain.spans import Track
from scrubline.library import Library
from tests.cases import labels, write_case
from tests.videos import write_video

CUE = "1\n00:00:01,000 --> 00:00:02,000\n<i>Hello</i>\n"
GUESS = {"origin": {"kind": "model", "name": "starter"}, "confidence": 0.625}
PERSON = {"origin": {"kind": "person", "name": "Quillfeather"}}
CASE = {
    "case": "Zebedee 1",
    "surgeon": "Quillfeather",
    "duration": 60,
    "phases": [
        {"start": 0, "end": 10.125, "label": "=SUM(A1)"} | PERSON,
        {"start": 10.125, "end": 30, "label": "Gallbladder_Dissection"} | GUESS,
    ],
    "steps": [{"start": 1, "end": 2, "label": '\'=a; <b> & "c"'}],
    "events": [{"start": 3, "end": 9, "label": "-1"}, {"start": 4, "end": 4, "label": "a/b/c"}],
    "actions": [
        {"start": 1, "end": 9, "subject": "i/a \\ probe", "action": "cut", "object": "@duct"} | GUESS,
        {"start": 2, "end": 8, "subject": "grasper"} | GUESS,
    ],
    "transcript": [{"start": 5, "end": 6, "text": "Two\nlines, é"}],
    "notes": [{"start": 7, "end": 8, "text": "Ask Zebedee"} | PERSON],
}


def write(folder, name, text):
    (folder / name).parent.mkdir(exist_ok=True)
    (folder / name).write_text(text, "utf-8")
    return folder / name


def spans(library, case):
    return [span for span in library.timeline(case).spans() if span.origin != COMPOSED]


def said(library, case):
    return [(span.track, span.entry.text) for span in spans(library, case)]


@pytest.fixture
def case(library, tmp_path):
    return library.import_files([write(tmp_path, "case.json", json.dumps(CASE))])[0].case


@pytest.mark.parametrize("suffix", [".csv", ".eaf"])
def test_an_export_comes_back_whole(library, case, tmp_path, suffix):
    library.export_case(case, out := tmp_path / f"out{suffix}", identified=True)
    with Library(tmp_path / "other") as other:
        back = other.import_files([out])[0].case
        assert (back.name, back.surgeon, spans(other, back)) == (case.name, case.surgeon, spans(library, case))


@pytest.mark.parametrize("suffix", [".csv", ".eaf"])
def test_an_export_names_nobody_and_finds_its_case(library, case, tmp_path, suffix):
    before = library.timeline(case).layers
    library.export_case(case, out := tmp_path / f"out{suffix}")
    assert not any(name in out.read_text("utf-8") for name in ("Zebedee", "Quillfeather"))
    assert library.import_files([out])[0].case.id == case.id
    assert library.timeline(case).layers == before


def test_another_reader_opens_the_elan_export(library, case, tmp_path):
    library.export_case(case, out := tmp_path / "out.eaf")
    document = pympi.Eaf(out)
    assert document.get_annotation_data_for_tier("phases (by a person)") == [(0, 10125, "=SUM(A1)")]
    assert document.get_annotation_data_for_tier("actions 2 (model\u2019s guess)") == [(2000, 8000, "grasper//")]


def test_importing_again_replaces_and_can_be_undone(library, tmp_path):
    path = write(tmp_path, "a.csv", "start,end,label\n0,5,CalotTriangleDissection\n5,9,clipping_cutting")
    case = library.import_files([path])[0].case
    first = [(Track.PHASES, "calot triangle dissection"), (Track.PHASES, "clipping and cutting")]
    assert said(library, case) == first
    library.import_files([write(tmp_path, "a.csv", "start,end,label\n0,2,Trocar_Placement")])
    assert said(library, case) == [(Track.STEPS, "trocar placement")]
    library.undo()
    assert said(library, case) == first


def test_one_bad_row_imports_nothing(library, tmp_path):
    paths = [write(tmp_path, "a.srt", CUE), write(tmp_path, "b.csv", "start,end,label\n0,1,a\n1,x,b")]
    with pytest.raises(FormatError, match=r"b\.csv, line 3"):
        library.import_files(paths)
    assert not library.cases()


def test_a_table_hides_only_what_it_contradicts(library, case, tmp_path):
    before = said(library, case)
    library.import_files([write(tmp_path, "a.csv", "start,end,event\n0,60,smoke")], case)
    library.import_files([write(tmp_path, "b.csv", "start,end,label\n40,50,late")], case, track=Track.PHASES)
    assert sorted(said(library, case)) == sorted([*before, (Track.EVENTS, "smoke"), (Track.PHASES, "late")])
    assert library.timeline(case).uncovered(Track.PHASES) == [(30_000_000, 40_000_000), (50_000_000, 60_000_000)]


def test_a_tool_table_joins_its_phase_table(library, tmp_path):
    phases = "Frame\tPhase\n" + "".join(f"{frame}\tPreparation\n" for frame in range(100))
    library.import_files([write(tmp_path, "phase_annotations/video01-phase.txt", phases)])
    tools = "Frame\tGrasper\tSpecimenBag\n0\t1\t0\n25\t1\t0\n50\t0\t1\n"
    library.import_files([write(tmp_path, "tool_annotations/video01-tool.txt", tools)])
    assert [(span.range, span.entry.text) for span in spans(library, "video01")] == [
        ((0, 2_000_000), "grasper"),
        ((0, 4_000_000), "preparation"),
        ((2_000_000, 3_000_000), "specimen bag"),
    ]
    assert library.case("video01").procedure == "laparoscopic cholecystectomy"


def test_labels_join_the_case_whose_video_lies_beside_them(library, tmp_path):
    parts = [write_video(tmp_path / f"part{number}.mp4", 30 + number, rate=10) for number in range(3)]
    case = library.add_videos(parts[:2], "whole")[0].case
    library.import_files([write(tmp_path, "part1.en.srt", CUE)])
    assert [(span.range, span.entry.label) for span in spans(library, case)] == [((4_000_000, 5_000_000), "Hello")]
    made = library.import_files([write(tmp_path, "part2.srt", CUE)])[0].case
    assert (made.name, [part.path for part in made.parts]) == ("part2", parts[2:])


def test_a_case_column_and_label_studio_tasks_make_several_cases(library, tmp_path):
    table = write(tmp_path, "a.csv", "Video,Start,End,Instrument,Verb,Target\nx,0,1,Hook,cut,Cystic_Duct\ny,0,1,hook,,")
    assert [said(library, one.case) for one in library.import_files([table])] == [
        [(Track.ACTIONS, "hook cut cystic duct")],
        [(Track.ACTIONS, "hook")],
    ]
    result = [{"ranges": [{"start": 1, "end": 24}], "timelinelabels": ["a"]}]
    tasks = [{"annotation_id": 1, "video": f"/data/upload/1/0a1b2c3d-{name}.mp4", "steps": result} for name in "pq"]
    outcomes = library.import_files([write(tmp_path, "min.json", json.dumps(tasks))], fps=24)
    assert [(one.case.name, spans(library, one.case)[0].range) for one in outcomes] == [
        ("p", (0, 1_000_000)),
        ("q", (0, 1_000_000)),
    ]


def test_an_export_finds_its_case_though_a_clip_of_the_same_name_lies_beside_it(library, tmp_path):
    write_video(tmp_path / "a.mp4")
    (added,) = library.import_files([write_case(tmp_path / "a.json", video="a.mp4", phases=labels((0, 1, "first")))])
    library.export_case(added.case, tmp_path / "talk.eaf")
    write_video(tmp_path / "talk.mp4", first_number=7)
    (again,) = library.import_files([tmp_path / "talk.eaf"])
    assert (again.case.id, again.case.parts) == (added.case.id, added.case.parts)
