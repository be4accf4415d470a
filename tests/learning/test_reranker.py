"""DATR's losses, network, training and ablations."""

import math
from dataclasses import replace

import numpy as np
import pytest
import torch

from scrubline.analysis.features import save_features
from scrubline.domain.annotation import Moment
from scrubline.domain.errors import Cancelled, LibraryError
from scrubline.domain.intervals import SECOND
from scrubline.domain.material import Example, Material
from scrubline.jobs.progress import ignore_progress
from scrubline.learning import loop
from scrubline.learning.reranker import TORCH, contrastive_loss, ranking_loss, train_reranker
from scrubline.learning.reranker_data import prepare
from scrubline.learning.reranker_eval import ablate
from scrubline.library import Library
from scrubline.models.frames import Features
from scrubline.models.packs import Role, open_pack, read_pack
from scrubline.models.reranker import Config, Reranker, load_reranker, shares_of
from scrubline.search.storyboard import Storyboard
from tests.cases import OPERATION, write_case
from tests.videos import write_video


@pytest.fixture(scope="module")
def material(models, tmp_path_factory):
    folder = tmp_path_factory.mktemp("reranker")
    with Library(folder / "library") as library:
        library.import_files([write_case(folder / f"{name}.json", name, **OPERATION) for name in ("one", "two")])
        cases = library._material(library.cases(), 0).cases
    asked = {
        ("dissecting the duct", "the first one"): (50, 120),
        ("dissecting the duct", "with the hook", "the last one"): (330, 380),
        ("clipping the artery",): (480, 500),
    }
    examples = [
        Example(turns, "any", case_id, (Moment(case_id, start * SECOND, end * SECOND),), drafted=True)
        for case_id in cases
        for turns, (start, end) in asked.items()
    ]
    return Material(cases, tuple(examples))


def test_the_contrastive_loss_is_the_mean_of_both_directions():
    logits = torch.tensor([[4.0, 1.0, 3.0], [2.0, 6.0, 8.0]]).log()  # The third moment answers neither query.
    none = torch.zeros(2, 3, dtype=torch.bool)
    to_video = -(math.log(4 / 8) + math.log(6 / 16)) / 2
    to_text = -(math.log(4 / 6) + math.log(6 / 7)) / 2
    assert contrastive_loss(logits, none, both_ways=False).item() == pytest.approx(to_video)
    assert contrastive_loss(logits, none).item() == pytest.approx((to_video + to_text) / 2)


def test_another_right_answer_is_no_negative():
    logits, right = torch.tensor([[4.0, 1.0], [2.0, 6.0]]).log(), torch.tensor([[True, False], [True, True]])
    assert contrastive_loss(logits, right).item() == pytest.approx(-(math.log(4 / 5) + math.log(6 / 7)) / 4)


def test_the_ranking_loss_sets_the_answer_against_its_real_negatives():
    logits = torch.tensor([[2.0, 1.0, 5.0], [3.0, 1.0, 9.0]]).log()
    padding = torch.tensor([[False, False, False], [False, False, True]])
    assert ranking_loss(logits, padding).item() == pytest.approx(-(math.log(2 / 8) + math.log(3 / 4)) / 2)


def test_search_and_training_run_the_same_network_on_any_number_of_turns(material):
    config, chance = Config(text_key="", text_width=12, width=16), np.random.default_rng(0)
    weights = {name: chance.normal(0, 0.2, shape).astype(np.float32) for name, shape in config.shapes().items()}
    one = next(iter(material.cases.values()))
    board = Storyboard(one.case, one.twins, one.passages)
    frames = board.frames(board.shots, chance.normal(size=(len(board.texts), 12)).astype(np.float32))
    turns = chance.normal(size=(1, 5, 12)).astype(np.float32)

    def scores(model, array, turns, shares):
        moments = model.moments(type(frames)(*map(array, frames)))[None]
        fused = model.fuse(array(turns), array(np.float32([shares])))
        return np.asarray(model.score(fused, moments, moments @ model.question(array(turns[0, -1]))))

    trained = Reranker(config, {name: torch.tensor(own) for name, own in weights.items()}, TORCH)
    for count in (1, 2, 4):
        served = scores(Reranker(config, weights), np.asarray, turns[:, -count:], shares_of(count))
        assert served == pytest.approx(scores(trained, torch.tensor, turns, shares_of(count, 5)), abs=1e-3)


def test_a_stopped_training_resumes_to_the_same_model(material, tmp_path, monkeypatch):
    text = open_pack(Role.TEXT)
    train_reranker(ignore_progress, material, text, tmp_path, tmp_path / "whole", 4)
    monkeypatch.setattr(loop, "CHECKPOINT_SECONDS", -1)

    def stop(logits, padding):
        if list(tmp_path.glob("parts.training/*-2.pt")):
            raise Cancelled("cancelled")
        return ranking_loss(logits, padding)

    with monkeypatch.context() as patch:
        patch.setattr("scrubline.learning.reranker.ranking_loss", stop)
        with pytest.raises(Cancelled):
            train_reranker(ignore_progress, material, text, tmp_path, tmp_path / "parts", 4)
    monkeypatch.setattr("scrubline.learning.reranker.contrastive_loss", None)  # Stage I is not trained again.
    train_reranker(ignore_progress, material, text, tmp_path, tmp_path / "parts", 4)
    assert read_pack(tmp_path / "parts", verify=True).key == read_pack(tmp_path / "whole").key
    assert sorted(path.name for path in tmp_path.iterdir()) == ["parts", "whole"]


def test_cached_pictures_are_read_beside_the_twins(material, library, tmp_path):
    write_video(tmp_path / "film.mp4")
    library.add_videos([tmp_path / "film.mp4"])
    (filmed,) = library.cases()
    (part,), text, frames = filmed.parts, open_pack(Role.TEXT), open_pack(Role.FRAMES)
    steps = -(-part.duration_us // SECOND)
    folder = tmp_path / "features" / part.content_id / f"{frames.key}-any-0-0-1000-1000-{SECOND}"
    folder.mkdir(parents=True)
    pooled = np.random.default_rng(0).normal(size=(steps, frames.width)).astype(np.float16)
    save_features(folder / "000000.npz", Features(pooled, np.zeros((steps, 1, 1), np.int8)))
    case_id, one = next(iter(material.cases.items()))
    mixed = replace(material, cases=material.cases | {case_id: replace(one, case=replace(one.case, parts=(part,)))})

    train_reranker(ignore_progress, mixed, text, tmp_path / "features", tmp_path / "out", 3)
    model = load_reranker(read_pack(tmp_path / "out"), text)
    assert model.config.frames_key == frames.key
    lessons = prepare(ignore_progress, mixed, text, tmp_path / "features")
    start = lessons.boards[case_id].shot_at(Moment(case_id, 0, part.duration_us))
    seen, blind = (model.moments(lessons.frames(own, [start])) for own in material.cases)
    assert not np.allclose(seen, blind, atol=1e-3)


def test_the_ablations_make_a_row_each(material, tmp_path):
    lines = ablate(ignore_progress, material, material.examples, open_pack(Role.TEXT), tmp_path, 1, 2, 2).splitlines()
    assert lines[0].split() == ["conversations", "(4)", "drafted", "conversations", "(4)", "single", "questions", "(2)"]
    assert [line.count("±") for line in lines[2:]] == [6] * 6


def test_training_without_answers_is_refused(material, tmp_path):
    with pytest.raises(LibraryError, match="no query has an answer"):
        train_reranker(ignore_progress, replace(material, examples=()), open_pack(Role.TEXT), tmp_path, tmp_path / "a")
