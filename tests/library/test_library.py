from collections import Counter

import duckdb
import pytest

from scrubline.domain.errors import LibraryError
from scrubline.domain.spans import Track
from scrubline.library import Library
from scrubline.store import cases
from tests.cases import CHOLE, OPERATION, labels, write_case


def test_rename_remove_and_undo_last_across_opening(tmp_path):
    name = "x'); DROP TABLE cases; -- <b>"
    with Library(tmp_path / "library") as library:
        library.import_files([write_case(tmp_path / "a.json", **OPERATION)])
        library.rename("one", name)
        before = library.timeline(name)
        library.remove(name)
        assert library.cases() == []
    with Library(tmp_path / "library") as library:
        assert library.undo() == "Remove"
        assert library.timeline(name) == before
        assert [library.undo(), library.undo(), library.cases()] == ["Rename", "Import", []]
        with pytest.raises(LibraryError, match="nothing to undo"):
            library.undo()


def test_changes_that_fall_out_of_undo_take_only_their_own_spans(library, tmp_path, monkeypatch):
    monkeypatch.setattr(cases, "UNDO_DEPTH", 2)
    for label in "abcde":
        library.import_files([write_case(tmp_path / "a.json", phases=labels((0, 1, label)))])
    library.undo()
    library.undo()
    assert library.last_change() is None
    assert library.timeline("one").spans(Track.PHASES)[0].entry.label == "c"


def test_a_procedure_can_be_named_by_its_synonym(library, tmp_path):
    library.import_files([write_case(tmp_path / "a.json")])
    assert library.set_procedure("one", "Lap Chole").procedure == CHOLE


def test_a_blank_name_is_refused(library, tmp_path):
    library.import_files([write_case(tmp_path / "a.json")])
    with pytest.raises(LibraryError, match="name"):
        library.rename("one", " \n")


def test_a_newer_library_is_refused_and_left_unlocked(tmp_path):
    Library(tmp_path).close()
    with duckdb.connect(tmp_path / "library.duckdb") as connection:
        connection.execute("INSERT INTO migrations VALUES (999)")
    for _ in range(2):
        with pytest.raises(LibraryError, match="newer Scrubline"):
            Library(tmp_path)


def test_no_two_parts_of_the_library_use_one_name():
    names = Counter(name for part in Library.__mro__ for name in vars(part) if not name.startswith("__"))
    assert {name for name, count in names.items() if count > 1} == {"close", "_with_video"}  # These extend the core's.
