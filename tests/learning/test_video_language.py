import math
import random
from copy import deepcopy
from dataclasses import dataclass

import numpy as np
import pytest
import torch

from scrubline.analysis.footage import Footage, descriptions, likeness
from scrubline.domain.errors import ModelError
from scrubline.domain.procedure import Procedure
from scrubline.domain.spans import Entry
from scrubline.jobs.progress import ignore_progress
from scrubline.learning import video_language as recipe
from scrubline.learning.video_language_data import Clip, Source, sentences, without
from scrubline.learning.video_language_features import better_of
from scrubline.models.video_language import DESCRIBING, VideoLanguage, add_lora, merge_lora, similarity
from scrubline.models.video_language_pack import SIZES

TINY = SIZES["small"].model_copy(update={"width": 32, "layers": 1, "frames": 2, "batch": 6, "learning_rate": 1e-2})
TEXTS, WINDOWS = ("a red door", "the blue sky"), [(0, 1), (1, 2)]


@pytest.fixture(scope="module")
def sources(models):
    footage = Footage(np.arange(2), np.random.default_rng(0).normal(size=(2, 3 * 768)).astype(np.float16))
    return [
        Source("a", frozenset("k"), [Clip(footage, one, (text,)) for one, text in zip(WINDOWS, TEXTS, strict=True)])
    ]


@pytest.fixture(scope="module")
def model(sources):
    recipe.fit(ignore_progress, made := recipe.new_model(TINY, sources), sources, 60)
    return made


def test_the_similarity_is_equation_two():
    words, views = torch.tensor([[[1, 0], [0.6, 0.8], [0, 1]]]), torch.tensor([[[1.0, 0], [0, 1]]])
    # The third word is padding. The words' best are 1 and 0.8, and so are the views'.
    found = similarity(words, torch.tensor([[0.25, 0.75, 0]]), views, torch.tensor([[0.5, 0.5]]))
    assert found.item() == pytest.approx(((0.25 + 0.75 * 0.8) + (0.5 + 0.5 * 0.8)) / 2)


def test_the_alignment_loss_is_equation_one():
    scores, half, e = torch.tensor([[1, 0.5], [0, 0.5]]), torch.tensor(0.5), math.e
    shares = e**2 / (e**2 + e), e / (1 + e), e**2 / (e**2 + 1), 1 / 2
    assert recipe.alignment_loss(scores, half, torch.eye(2).bool()) == pytest.approx(-sum(map(math.log, shares)) / 4)
    first_fits_both = torch.tensor([[True, True], [False, True]])
    assert recipe.alignment_loss(scores, half, first_fits_both) == pytest.approx(-math.log(shares[1] * shares[2]) / 4)


def test_the_shares_masked_are_the_papers():
    maskable = torch.arange(24).expand(3, -1) >= torch.tensor([[4], [14], [22]])
    for share, counts in ((recipe.CAPTION_MASKING, [12, 6, 1]), (recipe.LANGUAGE_MASKING, [2, 1, 1])):
        masked = recipe.choose_masked(maskable, share)
        assert masked.sum(1).tolist() == counts
        assert not (masked & ~maskable).any()


@pytest.mark.parametrize("captioning", [True, False])
@torch.no_grad()
def test_a_masked_loss_is_the_mean_surprise_at_the_hidden_words(model, captioning):
    """Worked out a sentence at a time, unpadded. For captioning, what follows a word is cut off and not masked."""
    texts, video = ["the red sky a door", "blue door"], torch.randn(2, 4, 32, generator=torch.manual_seed(1))
    tokens, real, maskable = model.tokens(DESCRIBING, texts)
    masked, surprises = maskable & (torch.arange(tokens.shape[1]) % 2 == 0), []
    for row, at in masked.nonzero().tolist():
        own = torch.where(masked[row], model.mask, tokens[row])[None, : at + 1 if captioning else real[row].sum()]
        state = model.read(own, torch.ones_like(own).bool(), video[row][None] if captioning else None)[0, at]
        odds = [
            math.exp(model.head(state) @ model.text.embeddings.word_embeddings.weight[w]) for w in model.config.words
        ]
        surprises.append(-math.log(odds[model.config.words.index(tokens[row, at])] / sum(odds)))
    loss = recipe.masked_loss(model, tokens, real, masked, video if captioning else None)
    assert loss.item() == pytest.approx(np.mean(surprises), rel=1e-3)


def test_the_encoder_reads_both_ways(model):
    tokens, real, _ = model.tokens("", ["a red door", "a red sky"])
    assert not torch.allclose(*model.read(tokens, real)[:, 1], atol=1e-4)


def test_it_learns_to_match_and_to_write_and_survives_saving(model, sources, tmp_path):
    recipe.save(model, tmp_path / "pack")
    loaded, footage = VideoLanguage.load(tmp_path / "pack"), sources[0].footage
    assert likeness(loaded, footage, WINDOWS, TEXTS).argmax(1).tolist() == [0, 1]
    assert (descriptions(loaded, footage, WINDOWS), loaded.config.seen) == (list(TEXTS), ("k",))
    with (tmp_path / "pack" / "model.safetensors").open("ab") as file:
        file.write(b"0")
    with pytest.raises(ModelError, match="damaged"):
        VideoLanguage.load(tmp_path / "pack")


def test_lora_changes_queries_and_values_alone_by_rank_eight(model, sources):
    adapted = deepcopy(model)
    assert recipe.fit(ignore_progress, adapted, sources, 3, lora=True) == 3 * 2 * (2 * 8 * 32)
    changes = {name: one - model.state_dict()[name] for name, one in adapted.state_dict().items()}
    changed = {name: one for name, one in changes.items() if one.any()}
    assert sorted(name.split(".")[-2] for name in changed) == ["query"] * 3 + ["value"] * 3
    assert all(torch.linalg.matrix_rank(one, atol=1e-5) <= 8 for one in changed.values())


def test_video_swin_learns_from_pixels_and_its_keys_stay(model, monkeypatch):
    """A narrow Swin of the same class: `python -m tests.bench.video_language` takes a step at the paper's size."""
    video = pytest.importorskip("torchvision.models.video")
    narrow = video.SwinTransformer3d([2, 4, 4], 8, [1, 2], [1, 2], [2, 2, 2])
    monkeypatch.setattr(video, "swin3d_b", lambda: narrow)
    swin = VideoLanguage(model.config.model_copy(update={"side": 16}), model.tokenizer)
    monkeypatch.setattr(Footage, "pictures", lambda *_: [np.full((20, 30, 3), 99, np.uint8)] * 2)
    clips = [Clip(Footage(np.arange(2), np.zeros(0)), (0, 1), (text,)) for text in TEXTS]
    add_lora(swin)
    recipe.total_loss(swin.eval(), clips, random.Random(0)).backward()
    fused = narrow.features[0][0].attn.qkv
    before, low_rank = fused.weight.detach().clone(), fused.parametrizations.weight[0]
    assert low_rank.up.grad.any()
    torch.nn.init.ones_(low_rank.up)
    merge_lora(swin)
    assert [bool(part.any()) for part in (fused.weight - before).chunk(3)] == [True, False, True]


def test_labels_become_sentences_and_a_video_is_left_out_under_any_name():
    assert sentences(Procedure("baking"), "mixing", [Entry("", "spoon"), Entry("", "whisk", "beat", "egg")]) == (
        "The surgeon is using the whisk to beat the egg.",
        "The surgeon is using the whisk during the mixing phase of baking.",
        "The surgeon is using the spoon during the mixing phase of baking.",
        "The surgeon is in the mixing phase of baking.",
    )
    case, narrated, other = (Source(name, frozenset(key), []) for name, key in ("ak", "bk", "cl"))
    assert without([case, narrated, other], [case]) == [other]


def test_teach_takes_the_features_only_on_the_word_of_cases_that_they_never_saw():
    @dataclass
    class Answers:
        held_out: dict

    truths = {key: np.ones(4, int) for key in "abcd"}
    plain, learned = Answers({key: np.array([1, 1, 0, 0]) for key in truths}), Answers(truths)
    assert not better_of(plain, learned, truths, "a")[1]
    for unseen, right in (("ab", ""), ("abc", "abc")):
        chosen, won, _ = better_of(plain, learned, truths, unseen)
        assert (won, "".join(key for key, own in chosen.held_out.items() if own.all())) == (True, right)
