import shutil
import threading
from dataclasses import replace

import av
import pytest

from scrubline.cli import main
from scrubline.domain.errors import Cancelled, MediaError
from scrubline.library import Library, relinking
from scrubline.store.cases import Edit
from tests.cases import write_case
from tests.dicom import PATIENT, wrap, write_jpegs
from tests.recorder import names, write_card
from tests.videos import write_video


@pytest.fixture
def card(tmp_path):
    return write_card(tmp_path / "card")


@pytest.fixture
def filled(library, card):
    library.add_cases(library.propose_cases([card]).proposals)
    return library


def test_a_card_becomes_a_case_for_each_patient(library, card):
    (card / "first" / "ch1_video_05.mp4").write_bytes(b"broken")
    survey = library.propose_cases([card])
    assert not library.cases()
    assert len(survey.unreadable) == 1 and "first: ch1_video_05.mp4" in survey.unreadable[0]
    first, second = (outcome.case for outcome in library.add_cases(survey.proposals))
    assert (first.name, names(first.parts), first.duration_us) == ("first", ["ch1_video_01", "ch1_video_03"], 2_000_000)
    assert [(view.name, names(view.parts)) for view in first.views] == [("ch2", ["ch2_video_01", "ch2_video_03"])]
    assert (second.name, len(second.parts), second.views) == ("second", 2, ())
    again = library.propose_cases([card])
    assert (again.proposals, again.known) == ((), (first, second))
    library.undo()
    assert not library.cases()


def test_the_headers_clock_parts_two_operations_in_one_folder(library, tmp_path):
    for number, time in enumerate(["08:00:00", "08:00:01", "11:00:00"]):
        plain = write_video(tmp_path / "plain.tmp", 10, rate=10, first_number=number, container_format="mp4")
        with av.open(plain) as source, av.open(tmp_path / f"ch1_video_0{number}.mp4", "w") as copy:
            copy.metadata["creation_time"] = f"2024-03-01T{time}Z"
            stream = copy.add_stream_from_template(source.streams.video[0])
            for packet in filter(lambda packet: packet.size, source.demux()):
                packet.stream = stream
                copy.mux(packet)
    morning, later = library.propose_cases([tmp_path]).proposals
    assert (len(morning.parts), len(later.parts)) == (2, 1)
    assert "2:59:58 after" in later.reason


def test_a_proposal_never_joins_a_case_by_its_name(library, card, tmp_path):
    library.import_files([write_case(tmp_path / "labels.json", "first")])
    assert library.add_cases(library.propose_cases([card / "first"]).proposals)[0].is_new


def test_a_named_case_has_its_channels_as_views_which_survive_export(library, card, tmp_path):
    case = library.add_videos([card / "first"], "one")[0].case
    assert (len(case.parts), len(case.views[0].parts)) == (2, 2)
    case = replace(case, views=(replace(case.views[0], offset_us=-1_500_000),))
    library._store.commit("Shift", [Edit(case)])
    library.export_case(case, tmp_path / "one.json", identified=True)
    library.export_case(case, tmp_path / "plain.json")
    assert "ch2" not in (tmp_path / "plain.json").read_text()
    with Library(tmp_path / "other") as other:
        assert other.import_files([tmp_path / "one.json"])[0].case.views == case.views
        other.undo()
        (card / "first" / "ch2_video_03.mp4").unlink()
        (outcome,) = other.import_files([tmp_path / "one.json"])
        assert (outcome.case.parts, outcome.case.views) == (case.parts, ())
        assert "the view ch2 was left out" in outcome.warnings[0]


def test_dicom_files_group_by_study_and_leave_no_tag_behind(library, tmp_path):
    (folder := tmp_path / "disc" / "DICOM").mkdir(parents=True)
    for number, study in enumerate(["1.2.777", "1.2.888", "1.2.777"]):
        wrap(write_video(folder / "a.mp4", 10, first_number=number), folder / f"IM{number}", StudyInstanceUID=study)
    write_jpegs(folder / "IM9", 1)
    survey = library.propose_cases([tmp_path / "disc"])
    assert ([names(one.parts) for one in survey.proposals], survey.unreadable) == ([["IM0", "IM2"], ["IM1"]], ())
    case = library.add_cases(survey.proposals)[0].case
    library.export_still(case, 0, tmp_path / "still.png", as_recorded=True)
    assert len(library.add_videos([folder])) == 3 and len(library.cases()) == 2
    stored = b"".join(path.read_bytes() for path in library.folder.glob("library.duckdb*"))
    assert not any(tag.encode() in stored for tag in (PATIENT[:9], "ZZ4711", "1.2.777"))


def test_moved_videos_are_found_by_content_and_undo_leaves_them_found(filled, card, tmp_path, monkeypatch):
    filled.rename("first", "renamed")
    (elsewhere := tmp_path / "far" / "away").mkdir(parents=True)
    for number, video in enumerate(sorted(card.rglob("ch*.mp4"))):
        video.rename(elsewhere / f"{number}.bak")
    write_video(elsewhere / "stranger.mp4", 50)
    read = []
    monkeypatch.setattr(
        relinking, "content_id", lambda path, real=relinking.content_id: read.append(path) or real(path)
    )
    assert [case.name for case in filled.relink([tmp_path / "far"])] == ["renamed", "second"]
    assert elsewhere / "stranger.mp4" not in read
    assert filled.undo() == "Rename"
    assert filled.missing_videos("first") == []
    filled.redo()
    assert names(filled.case("renamed").all_parts) == ["0", "1", "2", "3"]
    filled.close()
    with Library(filled.folder) as reopened:
        assert reopened.missing_videos("second") == []


@pytest.mark.parametrize("sizes_known", [True, False])
def test_another_patients_file_under_the_old_name_is_not_taken(filled, card, tmp_path, sizes_known):
    if not sizes_known:
        case = filled.case("second")
        filled._store.commit("Age", [Edit(replace(case, parts=tuple(replace(one, size=0) for one in case.parts)))])
    old = card / "second" / "VIDEO" / "ch1_video_01.mp4"
    (tmp_path / "far").mkdir()
    old.rename(kept := tmp_path / "far" / old.name)
    shutil.copy(card / "first" / old.name, old)
    assert filled.relink([card]) == []
    with pytest.raises(MediaError, match="has changed"):
        filled.export_still("second", 0, tmp_path / "still.png", as_recorded=True)
    assert [case.parts[0].path for case in filled.relink([kept.parent])] == [kept]
    assert filled.case("first").parts[0].path.parent.name == "first"


def test_a_copy_does_not_take_the_place_of_a_video_that_is_still_there(filled, card, tmp_path):
    assert filled.relink([shutil.copytree(card, tmp_path / "backup")]) == []


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("first/ch1_video_01.mp4", "first/renamed.mp4"),
        ("first/ch1_video_01.mp4", "second/VIDEO/misfiled.mp4"),
        ("first", "renamed"),
    ],
)
def test_using_a_case_finds_its_video_in_the_obvious_places(filled, card, tmp_path, old, new):
    (card / old).rename(card / new)
    filled.export_still("first", 0, tmp_path / "still.png", as_recorded=True)
    assert (filled.missing_videos("first"), filled.last_change()) == ([], "Add")


def test_adding_one_moved_part_again_finds_the_whole_case(filled, card, tmp_path):
    (tmp_path / "far").mkdir()
    moved = (card / "first").rename(tmp_path / "far" / "away")
    (outcome,) = filled.add_videos([moved / "ch1_video_03.mp4"])
    assert (outcome.is_new, outcome.case.name, filled.missing_videos("first")) == (False, "first", [])
    filled.undo()
    assert not filled.cases()


def test_looking_through_folders_can_be_cancelled(filled, card):
    (cancel := threading.Event()).set()
    for look in (filled.relink, filled.propose_cases):
        with pytest.raises(Cancelled):
            look([card], cancel=cancel)


def test_the_commands(card, tmp_path, capsys):
    def run(*arguments):
        code = main([*map(str, arguments), "--library", str(tmp_path / "own")], None)
        out, err = capsys.readouterr()
        return code, [line.split("\t")[1] for line in out.splitlines()], err

    code, _, err = run("add", card, "--no-analyse")
    assert code == 1 and "--group" in err
    (card / "second" / "empty.mp4").touch()
    code, cases, err = run("add", card, "--group", "--no-analyse")
    assert (code, cases) == (1, ["first", "second"]) and "empty.mp4 is empty" in err
    moved = card.rename(tmp_path / "moved")
    code, cases, err = run("relink", moved / "second")
    assert (code, cases) == (0, ["second"]) and "still missing" in err
    assert run("relink", moved / "second")[0] == run("relink", tmp_path / "nowhere")[0] == 1
    assert run("relink", moved)[:2] == (0, ["first"])
