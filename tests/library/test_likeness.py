import threading

import pytest

from scrubline.domain.errors import Cancelled, LibraryError
from scrubline.domain.intervals import SECOND
from scrubline.library import likeness
from tests.cases import write_case
from tests.scenes import write_scenes

pytestmark = pytest.mark.usefixtures("models")


def places(answer):
    return sorted((hit.case_name, hit.start_us // (6 * SECOND)) for hit in answer.hits)


def test_similar_frames_in_a_case_and_across_the_library(library, tmp_path, monkeypatch):
    videos = {"a": ["disc word disc"], "b": ["stripes word", "disc"], "new": ["word disc"]}
    for name, parts in videos.items():
        files = [write_scenes(tmp_path / f"{name}{n}.mp4", *part.split()).name for n, part in enumerate(parts)]
        library.import_files([write_case(tmp_path / f"{name}.json", name, video=files)])
    library.analyse("a")
    library.analyse("b")

    assert places(library.similar_frames("a", SECOND, "a")) == [("a", 2)]
    assert library.similar_frames("a", 9 * SECOND, "a").note == "Nothing else looks like this frame."
    assert "not analysed" in library.similar_frames("new", 0, "new").note
    assert places(library.similar_frames("new", 0, ["a", "b"])) == [("a", 1), ("b", 1)]
    assert places(library.similar_frames("b", 13 * SECOND, "a")) == [("a", 0), ("a", 2)]
    exact = library.similar_frames("a", SECOND)
    assert places(exact) == [("a", 2), ("b", 2)] and exact.note.startswith("1 case is not analysed")

    monkeypatch.setattr(likeness, "CASES_READ_WHOLE", 2)
    assert library.similar_frames("a", SECOND) == exact
    assert list(library.folder.glob("cache/looks-*.hnsw"))
    monkeypatch.setattr(likeness, "CASES_READ_WHOLE", 1)
    assert places(library.similar_frames("b", 0)) == []
    library.remove("b")
    assert places(library.similar_frames("a", SECOND)) == [("a", 2)]

    for chunk in library.folder.glob("cache/features/*/*/*.npz"):
        chunk.write_bytes(chunk.read_bytes()[:999])
    assert "not analysed" in library.similar_frames("a", SECOND, "a").note
    with pytest.raises(LibraryError, match="runs from"):
        library.similar_frames("a", 99 * SECOND)
    (cancel := threading.Event()).set()
    with pytest.raises(Cancelled):
        library.similar_frames("a", 0, cancel=cancel)
