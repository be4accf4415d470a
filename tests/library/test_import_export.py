import json
from dataclasses import replace

import pytest

from scrubline.domain.errors import FormatError, LibraryError
from scrubline.domain.spans import OriginKind, Track
from scrubline.library import Library
from tests.cases import OPERATION, actions, labels, seconds, write_case

MODEL = {"kind": "model", "name": "net"}
PERSON = {"kind": "person", "name": "reviewer", "at": "2027-01-01T10:00:00"}


def content(timeline):
    return timeline.spans(), timeline.twins, {(one.track, one.origin, one.covered) for one in timeline.layers}


def round_trip(library, name, folder):
    library.export_case(name, folder / "out.json", identified=True)
    with Library(folder / "other") as other:
        other.import_files([folder / "out.json"])
        assert other.case(name).id == library.case(name).id
        return other.timeline(name)


def test_origins_coverage_and_locations_survive_export_and_import(library, tmp_path):
    guess = {**actions((1, 4, "hook//"))[0], "origin": MODEL, "confidence": 0.25}
    guess["subject_location"] = {"box": [0, 0.25, 0.5, 1]}
    path = write_case(
        tmp_path / "a.json",
        duration=100,
        tags=["x", "null", "a, 'b']"],
        phases=[{**labels((0, 100, "guess"))[0], "origin": MODEL}, {**labels((20, 30, "fix"))[0], "origin": PERSON}],
        actions=[guess],
        notes=[{"start": 2.000001, "end": 3, "text": "null"}],
        covered={"phases": [{"start": 20, "end": 50, "origin": PERSON}]},
    )
    library.import_files([path])
    timeline = library.timeline("one")
    # Where the person says nothing, the guess stays deleted.
    assert seconds(timeline.spans(Track.PHASES)) == [(0, 20, "guess"), (20, 30, "fix"), (50, 100, "guess")]
    assert timeline.twins[0].intervals[1].actions[0].subject.location.box == (0, 0.25, 0.5, 1)
    assert seconds(timeline.spans(Track.NOTES)) == [(2.000001, 3, "null")]
    again = round_trip(library, "one", tmp_path)
    assert content(again) == content(timeline)
    assert again.case.tags == ("x", "null", "a, 'b']")


@pytest.mark.parametrize("path", ["cases/chole-06", "cases/room-004", "cases/bypass-sbp01", "health/health-00"])
def test_real_cases_round_trip(library, shared, tmp_path, path):
    (outcome,) = library.import_files([shared / f"{path}.json"])
    assert content(round_trip(library, outcome.case.name, tmp_path)) == content(library.timeline(outcome.case))


def test_captions_cover_each_phase_in_tens_of_seconds_and_tell_the_twin(library, tmp_path):
    library.import_files([write_case(tmp_path / "a.json", **OPERATION)])
    captions = library.timeline("one").spans(Track.CAPTIONS)
    assert [(start, end) for start, end, _ in seconds(captions)] == [(t, t + 10) for t in range(0, 960, 10)]
    assert captions[0].entry.label == "Preparation."
    assert captions[42].entry.label == (
        "Clipping and cutting: the clipper clips the cystic duct; the grasper retracts the gallbladder."
    )
    assert {caption.origin.kind for caption in captions} == {OriginKind.MODEL}


def test_importing_a_source_again_replaces_it_undoably(library, tmp_path):
    library.import_files([write_case(tmp_path / "a.json", phases=labels((0, 9, "old")), steps=labels((0, 2, "s")))])
    (outcome,) = library.import_files([write_case(tmp_path / "a.json", phases=labels((0, 5, "new")))])
    assert not outcome.is_new
    assert seconds(library.timeline("one").spans(Track.PHASES, Track.STEPS)) == [(0, 5, "new")]
    assert library.undo() == "Import"
    assert seconds(library.timeline("one").spans(Track.PHASES, Track.STEPS)) == [(0, 2, "s"), (0, 9, "old")]


def test_nothing_merges_by_name_or_by_another_tools_id(library, tmp_path):
    paths = [write_case(tmp_path / f"{n}.json", id="1", phases=labels((0, 5, str(n)))) for n in range(2)]
    first, second = library.import_files(paths)
    assert "also named" in second.warnings[0]
    with pytest.raises(LibraryError, match=f"ambiguous.*{first.case.id}, {second.case.id}"):
        library.timeline("one")
    assert seconds(library.timeline(second.case.id).spans(Track.PHASES)) == [(0, 5, "1")]


def test_a_file_name_used_again_for_another_case_makes_another_case(library, tmp_path):
    library.import_files([write_case(tmp_path / "labels.json", "monday")])
    library.import_files([write_case(tmp_path / "labels.json", "tuesday")])
    assert [case.name for case in library.cases()] == ["monday", "tuesday"]


def test_files_can_be_gathered_into_one_named_case(library, tmp_path):
    paths = [write_case(tmp_path / f"{track}.json", **{track: labels((0, 5, track))}) for track in ("phases", "steps")]
    library.import_files(paths, case="both")
    assert [case.name for case in library.cases()] == ["both"]
    assert len(library.timeline("both").spans(Track.PHASES, Track.STEPS)) == 2


def test_one_bad_file_leaves_the_library_as_it_was(library, tmp_path):
    with pytest.raises(FormatError, match=r"bad\.json"):
        library.import_files([write_case(tmp_path / "a.json"), write_case(tmp_path / "bad.json", duration="soon")])
    assert (library.cases(), library.last_change()) == ([], None)


def test_labels_are_kept_when_their_video_is_missing(library, tmp_path):
    (outcome,) = library.import_files([write_case(tmp_path / "a.json", video="gone.mp4", phases=labels((0, 5, "a")))])
    assert "gone.mp4 is missing" in outcome.warnings[0]
    assert seconds(library.timeline("one").spans(Track.PHASES)) == [(0, 5, "a")]


def test_a_stripped_export_comes_back_without_harm(library, tmp_path):
    talk = [{"start": 1, "end": 2, "text": "Thank you, Zzyzx."}]
    phases = [{**labels((0, 50, "Zzyzx manoeuvre"))[0], "origin": MODEL}]
    doing = actions((1, 4, "hook/dissect/fat"), (2, 9, "grasper/retract/liver"))
    fields = {"surgeon": "Zzyzx", "procedure": "Zzyzx repair", "source": "Zzyzx", "phases": phases, "actions": doing}
    library.import_files([write_case(tmp_path / "a.json", transcript=talk, **fields)])
    library.add_span("one", Track.EVENTS, 5_000_000, None, "Zzyzx leaves", by="reviewer")
    library.delete_span("one", library.timeline("one").spans(Track.ACTIONS)[0], by="reviewer")
    before, out = library.timeline("one"), tmp_path / "out.json"
    library.export_case("one", out)
    assert "Zzyzx" not in out.read_text()
    with Library(tmp_path / "other") as other:
        for _ in range(2):
            fresh = other.timeline(other.import_files([out])[0].case)
            assert seconds(fresh.spans(Track.PHASES)) == [(0, 50, "[name] manoeuvre")]
            assert [span.entry.subject for span in fresh.spans(Track.ACTIONS)] == ["grasper"]

    library.import_files([out])
    assert content(library.timeline("one")) == content(before)
    assert replace(library.case("one"), import_keys=()) == replace(before.case, import_keys=())

    edited = json.loads(out.read_text())
    edited["transcript"].append(edited["transcript"][0] | {"start": 7, "end": 8, "text": "Done."})
    out.write_text(json.dumps(edited))
    library.import_files([out])
    assert [span.entry.label for span in library.timeline("one").spans(Track.TRANSCRIPT)] == [talk[0]["text"], "Done."]
