"""What a change to the library costs search, and questions about more cases than are read at once."""

import pytest

from scrubline.domain.intervals import SECOND
from scrubline.domain.plan import Link, Mention, Plan, Ref, Relation, Selector
from scrubline.library import Library
from scrubline.search import matching
from scrubline.search.engine import Context, Watch
from scrubline.search.language import Language
from tests.cases import labels, write_case


@pytest.fixture
def embedded(models, monkeypatch):
    texts, embed = [], Language.embed
    monkeypatch.setattr(Language, "embed", lambda self, new: texts.extend(new) or embed(self, new))
    return texts


def test_a_new_case_costs_only_its_new_words_and_rewrites_no_index(embedded, tmp_path):
    def add(name, phase, step, said):
        fields = {"phases": labels((0, 9, phase)), "steps": labels((0, 9, step)), "transcript": labels((0, 9, said))}
        library.import_files([write_case(tmp_path / f"{name}.json", name, **fields)])
        embedded.clear()
        library.index_search()
        return sorted(embedded)

    def files():
        return {path: path.stat().st_mtime_ns for path in library.folder.glob("cache/*.hnsw")}

    with Library(tmp_path / "library") as library:
        assert add("one", "access", "incision", "here we go") == ["access", "here we go", "incision"]
        before = files()
        assert add("two", "closure", "incision", "all done") == ["all done", "closure"]
    with Library(tmp_path / "library") as library:
        assert add("three", "incision", "access", "all done") == []
    assert len(before) == 2
    assert files() == before


def test_the_rare_and_the_longest_are_found_among_many(models, library, tmp_path, monkeypatch):
    def found(target, *links):
        answer, _ = library._search_engine().answer(Context(Plan(target=target, links=links), "it"), None, Watch(), 0)
        return [(hit.case_name, hit.start_us // SECOND) for hit in answer.hits if not hit.alternative]

    monkeypatch.setattr(matching, "ENOUGH", 3)
    steps = {str(n): labels((0, 50, "incision"), (100, 150 + n, "washout")) for n in range(40)}
    steps["reversed"] = labels((0, 30, "washout"), (100, 150, "incision"))
    steps["twice"] = labels((0, 50, "incision"), (100, 150, "washout"), (200, 250, "washout"))
    library.import_files([write_case(tmp_path / f"{name}.json", name, steps=own) for name, own in steps.items()])
    washout, incision = (Mention("washout"),), Ref((Mention("incision"),))
    assert found(Ref(washout, Selector.LONGEST))[:2] == [("39", 100), ("38", 100)]
    assert found(Ref(washout, Selector.SHORTEST))[0] == ("reversed", 0)
    assert found(Ref(washout, Selector.SECOND)) == [("twice", 200)]
    assert found(Ref(washout), Link(Relation.BEFORE, (incision,))) == [("reversed", 0)]
