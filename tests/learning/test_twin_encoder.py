import math
import random
import shutil
from dataclasses import replace

import numpy as np
import pytest
import torch
import transformers
from hypothesis import given, settings
from hypothesis import strategies as st
from safetensors.torch import load_file

from scrubline.domain.annotation import Moment
from scrubline.domain.errors import LibraryError, ModelError
from scrubline.domain.intervals import SECOND
from scrubline.domain.material import Example, Material
from scrubline.domain.plan import parse_plan
from scrubline.domain.spans import Entry
from scrubline.domain.twin import Entity, Interval, Primitive, Twin
from scrubline.domain.twin_reading import Piece, read_contexts, read_plan, read_twin
from scrubline.jobs.progress import ignore_progress
from scrubline.learning import loop
from scrubline.learning.twin_batches import Lessons, Recipe
from scrubline.learning.twin_encoder import fit, train_twin_encoder, twin_loss
from scrubline.learning.twin_eval import RECIPES, ablate
from scrubline.learning.twin_imagining import field_dropout, permuted, sketched
from scrubline.learning.twin_network import TwinNetwork
from scrubline.library.library import Library
from scrubline.models.packs import Role, open_pack
from scrubline.models.text import WINDOW_TOKENS, TextEncoder, TextTokenizer, plain
from tests.cases import OPERATION, write_case


def twin_of(*intervals, phase=None, start=0):
    """Each interval is a second long, and lists who is at work in it."""
    own = tuple(
        Interval(
            (start + n) * SECOND, (start + n + 1) * SECOND, tuple(Primitive(Entity(one), "cut", None) for one in who)
        )
        for n, who in enumerate(intervals)
    )
    return Twin(own[0].start_us, own[-1].end_us, phase, None, own)


@pytest.fixture(scope="module")
def material(tmp_path_factory):
    folder = tmp_path_factory.mktemp("twins")
    with Library(folder / "library") as library:
        for name in "ab":
            library.import_files([write_case(folder / f"{name}.json", name, **OPERATION)])
        return library._material(library.cases(), 0)


@pytest.fixture(scope="module")
def tiny(models, tmp_path_factory):
    """A BERT folder like a published one, small enough to train in a test."""
    folder = tmp_path_factory.mktemp("tiny")
    torch.manual_seed(0)
    config = transformers.BertConfig(hidden_size=16, num_hidden_layers=2, num_attention_heads=2, intermediate_size=16)
    transformers.BertModel(config).save_pretrained(folder)
    shutil.copy(models[Role.TEXT].folder / "tokenizer.json", folder)
    (folder / "README.md").write_text("---\nlicense: mit\n---\n")
    return folder


def asking(material, words, *ranges, drafted=True):
    case_id = next(iter(material.cases))
    answers = tuple(Moment(case_id, start * SECOND, end * SECOND) for start, end in ranges)
    return Example((words,), "direct", case_id, answers, drafted=drafted)


def test_the_loss_is_equation_2():
    imagined = torch.tensor([[1.0, 0], [0, 1]])
    real = torch.tensor([[0.8, 0.6], [0.6, 0.8], [0.96, 0.28], [1, 0]])
    # The last clip is a right answer to the first query too, so it is not counted against it.
    first = -math.log(math.exp(0.8 / 0.07) / (math.exp(0.8 / 0.07) + math.exp(0.6 / 0.07) + math.exp(0.96 / 0.07)))
    second = math.log(1 + math.exp((0.6 - 0.8) / 0.07))
    assert twin_loss(imagined, real, [0, 1], [[1, 2], [0]]).item() == pytest.approx((first + second) / 2, abs=1e-5)
    assert twin_loss(imagined, real, [0, 1], [[], []]).item() == 0


def test_long_text_is_read_to_its_end_and_in_its_order(models):
    pack = models[Role.TEXT]
    start, end, other = "hook cuts duct " * 90, "nurse holds saw " * 90, "drill on bone " * 90
    (windows,) = TextTokenizer(pack.folder)([start + end])
    assert max(map(len, windows)) == WINDOW_TOKENS and sum(len(one) - 2 for one in windows) >= 540
    whole, ends_otherwise, reversed_ = TextEncoder(pack).embed([start + end, start + other, end + start])
    assert whole @ ends_otherwise < 0.9 and whole @ reversed_ < 0.9


def test_every_second_of_a_ten_minute_twin_counts_alike_in_training_and_serving(models):
    busy = [[f"tool {n % 20}"] for n in range(599)]
    readings = [read_twin(twin_of(*busy, [last])) for last in ("hook", "saw")]
    assert len(readings[0]) == 600
    served = TextEncoder(models[Role.TEXT]).read([*readings, plain("hook cut"), plain("saw cut")])
    assert (served[0] - served[1]) @ (served[2] - served[3]) > 0.002
    with torch.no_grad():
        trained, _ = TwinNetwork(models[Role.TEXT])(readings)
    assert np.einsum("ij,ij->i", trained.numpy(), served[:2]) == pytest.approx(1, abs=1e-3)


def test_a_clip_is_read_with_its_neighbours_and_which_occurrence_it_is():
    twins = [twin_of(*[[]] * 20, phase=phase, start=20 * n) for n, phase in enumerate(["wash", "sew", "wash"])]
    _, middle, last = ({piece.text for piece in context} for context in read_contexts(twins))
    assert {"after first wash", "before last wash"} <= middle and "after last wash" not in middle
    assert {"second wash", "last wash", "after sew"} <= last and not any(text.startswith("before") for text in last)


def test_a_plan_is_imagined_in_the_same_words():
    plan = parse_plan("new any between first [rinse = wash] and [stitch = /sew/] not [nurse = nurse//]")
    assert {piece.text for piece in read_plan(plan, "the question")} == {
        *("the question", "after first rinse", "after first wash", "after rinse", "after wash"),
        *("before stitch", "before sew"),
    }


@settings(derandomize=True, max_examples=60, deadline=None)
@given(st.lists(st.sets(st.sampled_from("abc")).map(sorted), min_size=1, max_size=7), st.integers(0, 9))
def test_a_reordering_holds_the_same_actions_and_is_never_the_twin_itself(intervals, seed):
    twin, rng = twin_of(*intervals), random.Random(seed)
    assert permuted(twin, rng.sample(range(len(intervals)), len(intervals))).time_by_entry() == twin.time_by_entry()
    if sketch := sketched(twin, rng):
        assert sketch[0] and sketch[1] != read_twin(twin) and any(one != intervals[0] for one in intervals)


def test_field_dropout_empties_three_fields_in_ten():
    reading = tuple(Piece(Entry("", f"tool {n}", "cut", "duct")) for n in range(1000))
    left = [piece.entry for piece in field_dropout(0.3, random.Random(0))(reading)]
    assert [sum(not entry[field] for entry in left) for field in (1, 2, 3)] == pytest.approx([300] * 3, abs=45)


def test_neighbours_are_negatives_unless_they_are_right_too(material):
    example = asking(material, "both dissections", (40, 400), (600, 900))
    lessons = Lessons(ignore_progress, replace(material.only({example.case_id}), examples=(example,)))

    def against(recipe):
        batch = lessons.batch(replace(recipe, field_dropout=0), random.Random(0))
        assert batch.imagined[0][0].text == "both dissections" and batch.positives[0] == 1
        clips = [clip.reading for clip in lessons.clips(example.case_id)]
        return batch.negatives[0], any(batch.real[row] not in clips for rows in batch.negatives for row in rows)

    assert against(Recipe()) == ([0, 2, 4], True)
    assert against(Recipe(adjacent=False)) == ([4], True)
    assert against(Recipe(permutations=False)) == ([0, 2, 4], False)


def test_a_labelled_query_teaches_its_own_words_and_labels_stay_where_they_were(material, models):
    example = asking(material, "the zibber", (400, 600), drafted=False)
    lessons, network = Lessons(ignore_progress, replace(material, examples=(example,))), TwinNetwork(models[Role.TEXT])
    fit(ignore_progress, network, lessons, Recipe(), 6, 0)
    now, before = network([lessons.labelled[0].imagined, *(clip.reading for clip in lessons.clips(example.case_id))])
    assert twin_loss(now[:1], now[1:], [2], [[0, 1, 3, 4]]) < twin_loss(before[:1], before[1:], [2], [[0, 1, 3, 4]])
    (words, label), (old_words, old_label) = network([plain("the zibber"), plain("clipping and cutting")])
    assert words @ label > old_words @ old_label + 0.2 and label @ old_label > 0.9


def test_a_stopped_training_resumes_and_writes_a_pack_that_serves_and_trains(material, tiny, tmp_path, monkeypatch):
    monkeypatch.setattr(loop, "CHECKPOINT_SECONDS", -1)
    monkeypatch.setenv("SCRUBLINE_MODELS", str(tmp_path))

    def stop(progress):
        if progress.stage == "Training" and progress.fraction == 1:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        train_twin_encoder(stop, material, tiny, tmp_path / "text", 2)
    seen = []
    train_twin_encoder(seen.append, material, tiny, tmp_path / "text", 2)
    assert next(one.fraction for one in seen if one.stage == "Training") == 0.5
    pack = open_pack(Role.TEXT, verify=True)
    assert (pack.width, pack.built_here, [one.name for one in tmp_path.iterdir()]) == (16, False, ["text"])
    assert '"mit"' in (pack.folder / "manifest.json").read_text()
    name = "encoder.layer.1.output.dense.weight"
    assert (
        load_file(pack.folder / "model.safetensors")[name] != load_file(tiny / "model.safetensors")[name].half()
    ).any()
    again, _ = TwinNetwork(pack)([plain("cut")])
    assert TextEncoder(pack).embed(["cut"])[0] @ again[0].detach().numpy() == pytest.approx(1, abs=1e-3)


def test_the_ablations_make_a_table(material, tiny):
    tests = [asking(material, "the clipping", (400, 600)), asking(material, "the stapling")]
    _, *rows, counts = ablate(ignore_progress, material, tests, tiny, 1, 2, 1).splitlines()
    assert [row[:28].strip() for row in rows] == ["untrained", *RECIPES] and counts.startswith("1 queries")
    assert all(row.split()[-2] == "100.0" for row in rows)
    with pytest.raises(LibraryError, match="a case for each fold"):
        ablate(ignore_progress, material, tests, tiny, 1, 3, 1)


def test_what_cannot_be_trained_is_refused_by_name(material, tiny, tmp_path):
    (tmp_path / "notes.txt").touch()
    with pytest.raises(ModelError, match="not a model pack"):
        train_twin_encoder(ignore_progress, material, tiny, tmp_path)
    with pytest.raises(ModelError, match=r"no config\.json"):
        train_twin_encoder(ignore_progress, material, tmp_path, tmp_path / "out")
    with pytest.raises(LibraryError, match="nothing to learn from"):
        train_twin_encoder(ignore_progress, Material({}, ()), tiny, tmp_path / "out")
    shutil.copytree(tiny, tmp_path / "cut")
    (tmp_path / "cut" / "model.safetensors").write_bytes(b"half")
    with pytest.raises(ModelError, match="cannot be read"):
        train_twin_encoder(ignore_progress, material, tmp_path / "cut", tmp_path / "out")
