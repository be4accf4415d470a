"""Holding cases out, judging, and keeping search's versions. tests/desktop/test_improve.py runs the whole loop."""

import json
import math

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from safetensors.numpy import save_file

from scrubline.cli import main
from scrubline.domain.annotation import Moment, Split
from scrubline.domain.errors import Cancelled, FormatError, LibraryError
from scrubline.domain.improvement import Recipe, Score, Share
from scrubline.domain.material import Example
from scrubline.learning.jobs import Models
from scrubline.learning.search_trial import verdict
from scrubline.library import Library, improving, studying
from scrubline.library.holding_out import Labelled, divide, share_of
from scrubline.models.packs import MANIFEST, Manifest, Role, open_pack, read_pack, sha256
from scrubline.models.reranker import CONFIG, WEIGHTS, Config
from tests.labelled import label_cases


def asked(*cases, own_words=True):
    answers = tuple(Moment(case, 0, 1) for case in cases)
    return Labelled(Example(("words",), "other", cases[0] if len(cases) == 1 else None, answers), own_words)


def shelve(library, cases=("a", "b"), **settings):
    """A version with a small reranker of zeros."""
    text = open_pack(Role.TEXT)
    config = Config(text_key=text.key, text_width=text.width, width=8, layers=1, **settings)
    (folder := library._search_shelf.work / "reranker").mkdir(parents=True, exist_ok=True)
    save_file({name: np.zeros(shape, np.float32) for name, shape in config.shapes().items()}, folder / WEIGHTS)
    (folder / CONFIG).write_text(config.model_dump_json())
    manifest = Manifest(
        source="test", licence="none", sha256={name: sha256(folder / name) for name in (CONFIG, WEIGHTS)}
    )
    (folder / MANIFEST).write_text(manifest.model_dump_json())
    models = Models(text, read_pack(folder))
    library._search_shelf.put(models, "2026-01-02", cases, dict.fromkeys(cases, Split.TRAIN))
    library._search_shelf.end()


def stop_at_training(library):
    def report(now):
        if "starting" in now.stage:
            raise Cancelled("cancelled")

    with pytest.raises(Cancelled):
        library.improve_search(None, report)


CASES = st.sampled_from("abcdefghijkl")


@settings(derandomize=True, max_examples=40, deadline=None)
@given(
    st.lists(st.tuples(st.lists(CASES, min_size=1, max_size=3, unique=True), st.booleans()), max_size=60),
    st.dictionaries(CASES, st.sampled_from(Split)),
)
def test_nothing_held_out_is_learned_from_and_earlier_splits_stay(rows, earlier):
    labelled = [asked(*cases, own_words=own) for cases, own in rows]
    division = divide(labelled, earlier)
    assert earlier.items() <= division.splits.items()
    assert not any(one.case_ids & division.held_out for one in division.training)
    tested = {case for case, split in division.splits.items() if split == Split.TEST}
    assert division.test.keys() <= tested
    assert not any(one.case_ids & tested for own in division.validation.values() for one in own)
    fair = [one for one in labelled if one.own_words and one.example.case_ids & tested]
    assert share_of(division.test).queries == len(fair)


def test_too_few_queries_say_how_many_more_and_that_many_are_enough():
    few = [asked(case) for case in "abcd" for _ in range(5)]
    assert (
        "there are 5 queries on 1 case. Label about 64 more queries, on about 9 more cases" in divide(few, {}).lacking
    )
    assert not divide(few + [asked(f"new {n % 9}") for n in range(64)], {}).lacking
    drafts = [asked(f"new {n % 20}", own_words=False) for n in range(400)]
    assert "only if they are reworded" in divide(few + drafts, {}).lacking


def test_a_large_test_is_cut_evenly():
    division = divide([asked(case) for case in "abc" for _ in range(400)], dict.fromkeys("abc", Split.TEST))
    assert [len(own) for own in division.test.values()] == [100] * 3


def test_only_a_steady_gain_wins():
    old = [[1, 2, math.inf]] * 4
    assert verdict(old, [[1, 1, 3]] * 4)[0]
    assert verdict(old, old) == (False, "it is no better than the present search")
    assert "luck" in verdict(old, [[1, 1, 1], *old[1:]])[1]
    assert "first result" in verdict([[1, math.inf, math.inf]] * 3, [[2, 2, 2]] * 3)[1]
    assert Score.of([1, 2, 10, math.inf]) == Score(0.25, 0.5, pytest.approx(0.4))


@pytest.mark.parametrize(
    ("plain", "encoder", "reranked", "chosen", "on"),
    [
        (0.5, 0.6, 0.7, Recipe.BOTH, "new"),
        (0.5, 0.6, 0.6, Recipe.ENCODER, "new"),
        (0.5, 0.5, 0.4, Recipe.RERANKER, "old"),
    ],
)
def test_validation_chooses_one_candidate(plain, encoder, reranked, chosen, on):
    class Parts:
        def encoder(self):
            return "new"

        def reranker(self, text):
            return f"for {text}"

        def score(self, models, queries, stage):
            return Score(0, 0, reranked if models.reranker else encoder if models.text == "new" else plain)

    recipe, models, _ = improving._choose(Recipe.BOTH, Models("old", "present"), Parts(), Parts(), {"case": []})
    assert (recipe, models) == (chosen, Models(on, None if chosen == Recipe.ENCODER else f"for {on}"))


def test_frozen_and_learned_splits_hold_each_other(library, tmp_path, models, monkeypatch):
    label_cases(library, tmp_path)
    outlook = library.search_outlook()
    assert (outlook.test, outlook.lacking) == (Share(24, 3), "")
    assert outlook.drafts.cases == outlook.training.cases == 7
    monkeypatch.setattr(studying, "MOST_CASES", 4)
    assert library.search_outlook("queries").drafts.cases == 4

    tested = [case for case, split in library.version_so_far("queries").splits.items() if split == Split.TEST]
    shelve(library, tested[:1])
    frozen = library.freeze("queries", by="First Labeller")
    assert frozen.splits[tested[0]] == Split.TRAIN
    library.create_query_set("empty")
    held_out = sum(split != Split.TRAIN for split in frozen.splits.values())
    monkeypatch.undo()
    assert library.search_outlook("empty").drafts.cases == 12 - held_out


def test_a_stopped_run_is_kept_until_its_material_changes(library, tmp_path, models, monkeypatch):
    monkeypatch.setattr(studying, "DRAFTS_PER_CASE", 2)
    cases = label_cases(library, tmp_path)
    stop_at_training(library)
    (checkpoint := library._search_shelf.work / "checkpoint").touch()
    library.rename(cases[0], "renamed")
    stop_at_training(library)
    assert checkpoint.exists()
    assert library.search_models().unfinished
    label_cases(library, tmp_path, "later", count=2)
    stop_at_training(library)
    assert not checkpoint.exists()


@pytest.mark.parametrize("harm", [WEIGHTS, MANIFEST, "../record.json", "another text model", "another frame encoder"])
def test_an_unfit_version_gives_way_to_the_one_before(tmp_path, models, harm):
    with Library(tmp_path) as library:
        shelve(library)
        shelve(library, frames_key="older" * (harm == "another frame encoder"))
    folder = tmp_path / "search" / "2"
    if harm == "another text model":
        record = json.loads((folder / "record.json").read_text())
        (folder / "record.json").write_text(json.dumps(record | {"built_on": "older"}))
    elif "another" not in harm:
        (folder / "reranker" / harm).write_text("{")
    with Library(tmp_path) as library:
        state = library.search_models()
        assert (state.version, state.latest) == (1, 2)
        assert (harm if "another" in harm else "is damaged") in state.notice
        state = library.go_back_search()
        assert (state.version, state.notice) == (1, "")
        assert library.go_back_search().version == 0
        with pytest.raises(LibraryError, match="has not been improved"):
            library.go_back_search()


def test_the_commands(tmp_path, models, capsys):
    def run(*words):
        code = main([*words, "--library", str(tmp_path / "library")], None)
        return code, "".join(capsys.readouterr())

    with Library(tmp_path / "library") as library:
        cases = label_cases(library, tmp_path, count=2)
        shelve(library, [cases[0].id, "gone"])
        with pytest.raises(FormatError, match="new or empty"):
            library.train_search(tmp_path)
    for recipe in ("search", "twin-encoder", "reranker"):
        code, said = run("train", recipe, "--queries", str(tmp_path / "queries.jsonl"))
        assert code == 1
        assert "Label about 68 more queries" in said
    assert "config.json" in run("eval", "twin-encoder", str(tmp_path / "queries.jsonl"), "--base", str(tmp_path))[1]
    assert "2 folds" in run("eval", "reranker", str(tmp_path / "queries.jsonl"), "--folds", "3")[1]
    assert "version 1: a reranker trained here on 2 cases" in run("models", "show")[1]
    assert run("models", "show", "--cases")[1] == f"{cases[0].id}\t{cases[0].name}\ngone\t(removed)\n"

    (tmp_path / "library" / "search" / "1" / "reranker" / WEIGHTS).unlink()
    code, said = run("search", "clipping the cystic duct", "--case", cases[0].name)
    assert code == 0
    assert "is damaged, so search uses its models as installed" in said
    assert "6:50-7:20" in said
    assert "as installed" in run("models", "back")[1]
