import zipfile
from dataclasses import replace

import pytest

from scrubline.domain.errors import FormatError, LibraryError, ModelError
from scrubline.domain.intervals import SECOND
from scrubline.domain.procedure import Procedure
from scrubline.domain.spans import Track
from scrubline.formats.procedure_pack import HEADS, PACK, shipped_packs
from scrubline.library import Library
from scrubline.models.heads import Heads
from tests.cases import CHOLE, labels, write_case
from tests.videos import write_video

MINE = Procedure("Widget_Repair", synonyms=("wr",), phases={"Open": ("access",), 'cl"ose': ()})


def test_a_procedure_is_made_changed_kept_and_taken_back(tmp_path):
    with Library(tmp_path / "l") as library:
        saved = library.save_procedure(MINE)
        assert (saved.name, list(saved.phases)) == ("widget repair", ["open", 'cl"ose'])
        library.save_procedure(replace(saved, steps={"look": ()}))
    with Library(tmp_path / "l") as library:
        assert list(library.procedure("WR").steps) == ["look"]
        assert library.go_back("wr") == "Edit"
        assert library.procedure("wr") == saved
        library.go_back("wr")
        assert library.packs() == shipped_packs()
        with pytest.raises(LibraryError, match="has not been taught or changed"):
            library.go_back(CHOLE)


def test_editing_a_shipped_procedure_keeps_its_model_and_the_rest_of_its_words(library):
    for shipped in shipped_packs():
        changed = replace(shipped, steps={**shipped.steps, "ours": ()})
        assert library.save_procedure(changed) == changed


@pytest.mark.parametrize(
    ("phases", "cause"),
    [({"a": (), "A": ()}, "twice"), ({" ": ()}, "at least 1 char"), (dict.fromkeys(map(str, range(201)), ()), "200")],
)
def test_a_bad_procedure_is_refused_and_changes_nothing(library, phases, cause):
    with pytest.raises(FormatError, match=cause):
        library.save_procedure(replace(MINE, phases=phases))
    assert library.packs() == shipped_packs()


def test_search_uses_a_procedures_words_as_soon_as_it_is_saved(library, models, tmp_path):
    phases = labels((0, 30, "stage a"), (30, 60, "stage b"))
    library.import_files([write_case(tmp_path / "a.json", procedure="widget repair", phases=phases)])
    for label in ("stage a", "stage b"):
        library.save_procedure(replace(MINE, phases={label: ("mesh fixation",)}))
        assert library.conversation().ask("mesh fixation").hits[0].title == label


def write_zip(path, **members):
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, data in members.items():
            archive.writestr(name, data)
    return path


def test_a_pack_that_was_zipped_as_a_folder_imports_and_writes_nothing_else(library, tmp_path):
    pack = write_zip(tmp_path / "p.zip", **{f"mine/{PACK}": 'name = "Mine"', "other.txt": "x"})
    assert library.import_procedure(pack).name == "mine"
    with pytest.raises(FormatError, match="outside its folder"):
        library.import_procedure(write_zip(pack, **{PACK: 'name = "Mine"', "../other.txt": "x"}))
    assert not list(tmp_path.rglob("other.txt"))


def test_a_bad_pack_names_its_fault_and_changes_nothing(library, models, tmp_path):
    heads = Heads.load(library.procedure(CHOLE).heads)
    segmenter = heads.segmenters[Track.PHASES]
    faults = {
        "holds no pack.toml": {HEADS: b""},
        "not valid TOML": {PACK: "name = "},
        "name: is missing": {PACK: ""},
        "larger than 1 MB": {PACK: " " * 2_000_000},
        "is damaged": {PACK: 'name = "x"', HEADS: b"rubbish"},
        "other frame features": {PACK: 'name = "x"', HEADS: replace(heads, feature_keys=["other"]).to_bytes()},
        "do not fit together": {
            PACK: 'name = "x"',
            HEADS: replace(heads, segmenters={Track.PHASES: replace(segmenter, labels=["one"])}).to_bytes(),
        },
    }
    for cause, members in faults.items():
        with pytest.raises((FormatError, ModelError), match=cause):
            library.import_procedure(write_zip(tmp_path / "p.scrubline-pack", **members))
    with pytest.raises(FormatError, match="not a usable procedure pack"):
        library.import_procedure(write_case(tmp_path / "a.json"))
    assert library.packs() == shipped_packs()


def test_corrections_alone_and_a_models_guesses_are_not_enough_to_teach(library, tmp_path):
    for number, name in enumerate("abc"):
        write_video(tmp_path / f"{name}.mp4", 100, rate=1, first_number=number)
        guess = {"start": 0, "end": 100, "label": "open", "origin": "model", "confidence": 0.9 - 0.3 * number}
        case = {"case": name, "procedure": "mine", "video": f"{name}.mp4", "phases": [guess]}
        library.import_files([write_case(tmp_path / f"{name}.json", **case)])
    assert library.labelled_cases("mine") == []
    library.add_span("a", Track.PHASES, 0, 10 * SECOND, "shut")
    with pytest.raises(LibraryError, match=r"at least 2 cases .* mine has 0"):
        library.teach("mine")
    with pytest.raises(LibraryError, match="no case in the library has the procedure"):
        library.teach("yours")

    checks = library.suggest_checks("mine")
    assert [check.case.name for check in checks] == ["a", "c", "b"]
    assert ("10% labelled" in checks[0].reason, checks[0].span.start_us) == (True, 10 * SECOND)
    library.confirm_track("a", Track.PHASES, library.timeline("a").spans(Track.PHASES))
    assert [check.case.name for check in library.suggest_checks("mine")] == ["c", "b"]
