import json
import shutil
import zipfile
from dataclasses import replace
from fractions import Fraction

import cv2
import pytest

from scrubline.cli import main
from scrubline.domain.case import Analysis
from scrubline.domain.errors import LibraryError
from scrubline.domain.intervals import SECOND, overlap
from scrubline.domain.spans import OriginKind, Track
from scrubline.library import Library
from tests.cases import CHOLE, labels, write_case
from tests.videos import write_thinned, write_video

KNOT = "robotic knot tying"
TAUGHT, NEW = ("knot-c002", "knot-c003", "knot-c004"), "knot-c005"


@pytest.fixture(scope="module")
def taught(shared, models, tmp_path_factory):
    folder, files = tmp_path_factory.mktemp("taught"), tmp_path_factory.mktemp("knots")
    for name in (*TAUGHT, NEW):
        write_thinned(shared / "knot-tying" / f"{name}.avi", files / f"{name}.mp4", 1)
        fields = json.loads((shared / "knot-tying" / f"{name}.json").read_text())
        write_case(files / f"{name}.json", **fields | {"video": f"{name}.mp4"})
    with Library(folder) as library:
        library.import_files([files / f"{name}.json" for name in TAUGHT])
        library.set_details(TAUGHT, surgeon="Surname", date="2020-01-02")
        lesson = library.teach(KNOT, seconds=0)
        library.add_videos([files / f"{NEW}.mp4"], procedure=KNOT)
        library.analyse(NEW)
    return folder, lesson


@pytest.fixture
def knots(taught, tmp_path):
    with Library(shutil.copytree(taught[0], tmp_path / "knots")) as library:
        yield library


def test_three_cases_teach_a_new_procedure_at_a_rate_to_suit(taught, knots, shared):
    (verdict,) = taught[1].verdicts
    assert (taught[1].step_us, verdict.adopted, verdict.mean("old")) == (SECOND // 2, True, None)
    assert sum(map(sum, verdict.confusion)) == pytest.approx(sum(knots.case(n).duration_us for n in TAUGHT) / 1e6, 0.2)
    assert knots.last_lesson(KNOT) == taught[1]
    assert list(knots.procedure(KNOT).phases) == [label for label in verdict.labels if label]

    truth = json.loads((shared / "knot-tying" / f"{NEW}.json").read_text())["phases"]
    guesses = knots.timeline(NEW).spans(Track.PHASES)
    right_us = sum(
        overlap(span.range, (row["start"] * SECOND, row["end"] * SECOND))
        for span in guesses
        for row in truth
        if row["label"] == span.entry.label
    )
    assert right_us / SECOND / sum(row["end"] - row["start"] for row in truth) > 0.55
    assert all(span.origin.kind == OriginKind.MODEL and 0 < span.confidence <= 1 for span in guesses)


def test_other_footage_is_not_given_the_taught_phases(knots, shared, tmp_path):
    other = write_thinned(shared / "motion" / "clip-1.mp4", tmp_path / "other.mp4", Fraction(1, 4))
    knots.add_videos([other], "other", KNOT)
    case = knots.analyse("other")
    assert (case.analysis, case.suggested_procedure) == (Analysis.NOT_RECOGNISED, CHOLE)


def test_teaching_again_changes_nothing_and_going_back_forgets(knots, capsys, tmp_path):
    model, folder = knots.procedure(KNOT).heads, str(knots.folder)
    knots.close()
    assert main(["--library", folder, "teach", KNOT, "--minutes", "0"], None) == 0
    output = capsys.readouterr()
    assert "not adopted: it is no better than the present model" in output.out
    assert f"Check {NEW} at" in output.err
    assert model.exists()
    assert main(["--library", folder, "procedures", "back", KNOT], None) == 0
    with Library(folder) as library:
        brief = write_thinned(library.case(NEW).parts[0].path, tmp_path / "brief.mp4", Fraction(1, 12))
        assert library.analyse(library.add_videos([brief], procedure=KNOT)[0].case).analysis == Analysis.NO_MODEL


def test_a_pack_travels_with_nothing_about_its_cases(knots, library, tmp_path):
    knots.export_procedure(KNOT, pack := tmp_path / "knots.scrubline-pack")
    with zipfile.ZipFile(pack) as archive:
        contents = b"".join(map(archive.read, archive.namelist()))
    secrets = ["knot-c", "Surname", "2020-01", *(one for c in knots.cases() for one in (c.id, c.parts[0].content_id))]
    assert [secret for secret in secrets if secret.encode() in contents] == []

    library.import_procedure(pack)
    shutil.copytree(knots.folder / "cache", library.folder / "cache")
    library.add_videos([knots.case(NEW).parts[0].path], procedure=KNOT)
    assert library.timeline(library.analyse(NEW)).spans(Track.PHASES) == knots.timeline(NEW).spans(Track.PHASES)


def test_a_pack_whose_words_hold_a_known_name_stays_here(knots, tmp_path):
    knots.save_procedure(replace(knots.procedure(KNOT), phases={"surname's throw": ()}))
    with pytest.raises(LibraryError, match="surname's throw"):
        knots.export_procedure(KNOT, pack := tmp_path / "knots.scrubline-pack")
    assert not pack.exists()


def test_a_synonym_does_not_hide_another_procedure(library):
    library.save_procedure(replace(library.procedure("mine"), phases={"a": ()}))
    library.save_procedure(replace(library.procedure(CHOLE), synonyms=("mine",)))
    assert library.procedure("Mine").name == "mine"


def test_only_what_the_video_shows_is_learned_and_one_video_counts_once(library, models, tmp_path):
    write_video(tmp_path / "a.mp4", 4, rate=1)
    phases = labels((0, 2, "a"), (2, 4, "b"), (50, 100, "never seen"))
    for name in ("0123456789ab", "ba9876543210"):
        case = library.add_videos([tmp_path / "a.mp4"], name, "mine")[0].case
        library.import_files([write_case(tmp_path / f"{name}.json", name, phases=phases)], case)
    for own in library.labelled_cases("mine"):
        assert [span.entry.label for layer in own.layers for span in layer.spans] == ["a", "b"]
    with pytest.raises(LibraryError, match="has the same video"):
        library.teach("mine", seconds=0)


def test_eval_phases_gives_the_measures_and_a_learning_curve(knots, capsys):
    knots.close()
    assert main(["--library", str(knots.folder), "eval", "phases", KNOT, "--curve"], None) == 0
    rows = {line[:26].strip(): line[26:].split() for line in capsys.readouterr().out.splitlines()}
    assert rows["100 % of the cases"][0] == rows["Accuracy"][0]
    assert 30 < float(rows["1 % of the cases"][0]) < 100
    assert main(["--library", str(knots.folder), "eval", "phases", KNOT, "--by-surgeon"], None) == 1


def test_steps_and_actions_are_learned_from_spans_in_any_spelling(library, models, shared, tmp_path):
    """Each case is real frames with a hook, then a clipper or the other way round, so elapsed time says nothing."""
    rows = [json.loads(line) for line in (shared / "tool-boxes" / "boxes.jsonl").read_text().splitlines()]
    for number, tools in enumerate([("hook", "clipper"), ("clipper", "hook")] * 2):
        images = [[row["image"] for row in rows if tool in str(row["tools"])][number::12][:5] for tool in tools]
        pictures = [
            cv2.resize(cv2.imread(str(shared / "tool-boxes" / name), cv2.IMREAD_COLOR_RGB), (320, 180))
            for own in images
            for name in own
        ]
        write_video(tmp_path / f"{number}.mp4", rate=Fraction(1, 4), size=(320, 180), pictures=pictures)
        spell = str.upper if number == 1 else str
        times = [(0, 20), (20, 40)]
        fields = {
            "steps": labels(*((*when, spell(f"using {tool}")) for when, tool in zip(times, tools, strict=True))),
            "actions": [
                {"start": start, "end": end, "subject": spell(tool), "action": "work"}
                for (start, end), tool in zip(times, tools, strict=True)
            ],
        }
        case = {"case": str(number), "procedure": "mine", "video": f"{number}.mp4", "duration": 40}
        library.import_files([write_case(tmp_path / f"{number}.json", **case, **(fields if number < 3 else {}))])

    steps, actions = library.teach("mine", seconds=0).verdicts
    assert (steps.track, steps.adopted, len(steps.labels)) == (Track.STEPS, True, 2)
    assert (actions.track, actions.adopted) == (Track.ACTIONS, True)
    timeline = library.timeline(library.analyse("3"))
    assert [span.entry.label for span in timeline.spans(Track.STEPS)] == ["using clipper", "using hook"]
    longest = sorted(timeline.spans(Track.ACTIONS), key=lambda span: span.start_us - span.end_us)[:2]
    assert {(span.entry.subject, span.start_us < 15 * SECOND) for span in longest} == {
        ("clipper", True),
        ("hook", False),
    }
