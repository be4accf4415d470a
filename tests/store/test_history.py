import pytest

from scrubline.domain.collection import Collection, Excerpt
from scrubline.domain.errors import LibraryError
from scrubline.domain.spans import Track
from scrubline.library import Library
from tests.cases import OPERATION, write_case
from tests.store.test_format import stored


def test_redo_walks_forward_even_after_reopening_until_a_new_change(tmp_path):
    with Library(tmp_path) as library:
        library.import_files([write_case(tmp_path / f"{name}.json", name, **OPERATION) for name in "ab"])
        library.add_span("a", Track.NOTES, 0, None, "first")
        noted = library.timeline("a")
        library.remove("a")
        assert [library.undo() for _ in range(3)] == ["Remove", "Add note", "Import"]
    with Library(tmp_path) as library:
        assert (library.cases(), library.next_change()) == ([], "Import")
        assert [library.redo(), library.redo()] == ["Import", "Add note"]
        assert (library.timeline("a"), [case.name for case in library.cases()]) == (noted, ["a", "b"])
        library.undo()
        library.rename("b", "c")
        with pytest.raises(LibraryError, match="nothing to redo"):
            library.redo()
        assert not library._database.query("FROM spans WHERE label = 'first'")


def test_collections_keep_their_order_through_the_history(library):
    store = library._store
    one, two = Collection("1", "one", (Excerpt("case", 0, 5, "title"),)), Collection("2", "two")
    store.commit("Make", collections={"1": one, "2": two})
    store.commit("Delete", collections={"1": None})
    assert list(store.collections.values()) == [two]
    library.undo()
    assert list(store.collections.values()) == [one, two]
    library.undo()
    assert (store.collections, library.redo(), list(store.collections)) == ({}, "Make", ["1", "2"])


def test_a_library_of_format_1_can_be_corrected_and_its_old_changes_redone(tmp_path):
    with stored(1, tmp_path) as library:
        assert (library.next_change(), library.undo(), library.redo()) == (None, "Rename", "Rename")
        library.delete_span("renamed", library.timeline("renamed").spans(Track.ACTIONS)[0])
        assert len(library.timeline("renamed").spans(Track.ACTIONS)) == 11
