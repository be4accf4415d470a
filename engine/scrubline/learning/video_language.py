"""Training the video-language model: the three losses of "Watch and Learn", section 2.1, and LoRA."""

from __future__ import annotations

import random
from collections import Counter
from collections.abc import Sequence
from itertools import accumulate
from pathlib import Path
from typing import Any

import numpy as np
import torch
from safetensors.torch import load_file, save_file
from tokenizers import Tokenizer
from torch import Tensor, nn

from scrubline.domain.errors import ModelError
from scrubline.jobs.progress import Report
from scrubline.learning.loop import device, fingerprint, train
from scrubline.learning.video_language_data import Clip, Source
from scrubline.models.algebra import Floats
from scrubline.models.fetch import WEIGHTS, write_pack
from scrubline.models.frames import FrameEncoder
from scrubline.models.networks import load_text_encoder
from scrubline.models.packs import Manifest, Role, open_pack
from scrubline.models.video_language import (
    DESCRIBING,
    StoredEncoder,
    SwinEncoder,
    VideoLanguage,
    add_lora,
    merge_lora,
)
from scrubline.models.video_language_pack import CONFIG, TOKENIZER, Config, whole_words

CAPTION_MASKING = 0.6
LANGUAGE_MASKING = 0.1
LORA_LEARNING_RATE = 1e-2
_SAMPLED_CLIPS = 2000


def alignment_loss(similarities: Tensor, temperature: Tensor, also_true: Tensor) -> Tensor:
    """(1), over the batch size. Labels make few sentences, so one that is `also_true` of a clip is no negative."""
    own = torch.arange(len(similarities), device=similarities.device)
    logits = (similarities / temperature).masked_fill(also_true & (own != own[:, None]), -torch.inf)
    return (nn.functional.cross_entropy(logits, own) + nn.functional.cross_entropy(logits.T, own)) / 2


def choose_masked(maskable: Tensor, share: float) -> Tensor:
    """That share of each sentence's tokens, and at least one."""
    places = torch.rand(maskable.shape, device=maskable.device).masked_fill(~maskable, 2).argsort(1).argsort(1)
    return places < (share * maskable.sum(1, keepdim=True)).round().clamp(min=1)


def masked_loss(model: VideoLanguage, tokens: Tensor, real: Tensor, masked: Tensor, video: Tensor | None) -> Tensor:
    """With video, the captioning loss; without, masked language modelling."""
    states = model.read(tokens.masked_fill(masked, model.mask), real, video)
    truth = torch.searchsorted(torch.tensor(model.config.words, device=tokens.device), tokens[masked])
    return nn.functional.cross_entropy(model.word_logits(states[masked]), truth)


def total_loss(model: VideoLanguage, clips: Sequence[Clip], rng: random.Random, looks: Sequence[Floats] = ()) -> Tensor:
    """`looks` are videos' mean features. Moving a clip by the gap between two makes it another patient's."""
    pictures = np.stack([clip.footage.clip(clip.window, model.config) for clip in clips])
    if looks:
        pictures = pictures + np.stack([rng.random() * (rng.choice(looks) - rng.choice(looks)) for _ in clips])[:, None]
    video = model.video(torch.from_numpy(pictures).to(model.device))
    texts = [rng.choice(clip.texts) for clip in clips]
    distinct = list(dict.fromkeys(texts))
    similarities = model.likeness(distinct, video)[[distinct.index(text) for text in texts]]
    also_true = torch.tensor([[text in clip.texts for clip in clips] for text in texts], device=model.device)
    aligning = alignment_loss(similarities, model.log_temperature.exp().clamp(min=0.01), also_true)

    half = (len(clips) + 1) // 2  # Decoding is most of a step's cost, and only alignment needs a large batch.
    tokens, real, maskable = model.tokens(DESCRIBING, [clip.texts[0] for clip in clips[:half]])
    captioning = masked_loss(model, tokens, real, choose_masked(maskable, CAPTION_MASKING), video[:half])
    tokens, real, maskable = model.tokens("", distinct[:half])
    language = masked_loss(model, tokens, real, choose_masked(maskable, LANGUAGE_MASKING), None)
    return (aligning + captioning + language) / 3


def new_model(
    config: Config, sources: Sequence[Source], text: Path | None = None, video: Path | None = None
) -> VideoLanguage:
    """`text` and `video` are folders of published weights. The small size takes only word vectors from `text`."""
    frames, text = open_pack(Role.FRAMES), text or open_pack(Role.TEXT).folder
    if not (text / TOKENIZER).is_file():
        raise ModelError(f"{text} has no {TOKENIZER}, so it is not the folder of a BERT model")
    torch.manual_seed(0)
    base, keys = load_text_encoder(text), tuple(FrameEncoder(frames).like_keys)
    table = base.get_input_embeddings().weight.detach()
    config = config.model_copy(update={"vocabulary": len(table), "feature_width": frames.width, "feature_keys": keys})
    model = VideoLanguage(config, Tokenizer.from_file(str(text / TOKENIZER)))
    if isinstance(model.video, StoredEncoder):
        clips = [clip for source in sources for clip in source.clips]
        rows = np.vstack([one.footage.clip(one.window, config) for one in clips[:: len(clips) // _SAMPLED_CLIPS + 1]])
        deviation, mean = torch.std_mean(torch.from_numpy(rows).float(), 0)
        model.video.mean, model.video.deviation = mean, deviation + 0.05 * deviation.mean() + 1e-3
        table = table - table.mean(0)
        narrowed = table @ torch.linalg.eigh(table.T @ table)[1][:, -config.width :]
        model.text.set_input_embeddings(nn.Embedding.from_pretrained(nn.functional.normalize(narrowed)))  # type: ignore[no-untyped-call]
        nn.init.normal_(model.text.embeddings.position_embeddings.weight, std=config.width**-0.5)
    else:
        _load_published(model, model.video, base, video)
    return model


def fit(
    report: Report,
    model: VideoLanguage,
    sources: Sequence[Source],
    steps: int | None = None,
    checkpoint: Path | None = None,
    *,
    lora: bool = False,
) -> int:
    """Returns how many parameters were trained."""
    clips, config = [clip for source in sources for clip in source.clips], model.config
    texts = sorted({text for clip in clips for text in clip.texts})
    words = {model.end, *config.words, *(word for text in texts for word in model.ids(text))}
    seen = {*config.seen, *(key for source in sources for key in source.keys)}
    terms = next(({"credit": one.credit, "licence": one.licence} for one in sources if one.licence), {})
    known: dict[str, set[Any]] = {
        "words": words,
        "spellings": whole_words(" ".join(texts)).union(config.spellings),
        "seen": seen,
    }
    model.config = config.model_copy(update={name: tuple(sorted(own)) for name, own in known.items()} | terms)
    # A long phase, or a long video, counts for less than its length.
    counts = Counter((source.name, clip.texts[-1]) for source in sources for clip in source.clips)
    shares = list(accumulate(counts[one.name, clip.texts[-1]] ** -0.5 for one in sources for clip in one.clips))

    torch.manual_seed(0)
    made_from = fingerprint(config, model.config, lora, model.log_temperature.item(), [clip[1:] for clip in clips])
    if lora:
        add_lora(model)
    trained = sum(one.numel() for one in model.parameters() if one.requires_grad)

    looks = [] if config.side else [source.footage.rows.mean(0, np.float32) for source in sources]

    def loss_at(step: int, rng: random.Random) -> Tensor:
        return total_loss(model, rng.choices(clips, cum_weights=shares, k=config.batch), rng, looks)

    rate = LORA_LEARNING_RATE if lora else config.learning_rate
    train(model.to(device()), loss_at, steps or config.steps, rate, checkpoint, report, made_from=made_from)
    merge_lora(model)
    return trained


def save(model: VideoLanguage, out: Path) -> None:
    def build(folder: Path) -> int:
        save_file({name: one.cpu().contiguous() for name, one in model.state_dict().items()}, folder / WEIGHTS)
        (folder / CONFIG).write_text(model.config.model_dump_json(), "utf-8")
        model.tokenizer.save(str(folder / TOKENIZER))
        return model.config.common

    licence = model.config.licence or "as its training data"
    write_pack(out, Manifest(source="Watch and Learn", licence=licence, sha256={}), build)


def _load_published(model: VideoLanguage, encoder: SwinEncoder, bert: nn.Module, folder: Path | None) -> None:
    files = [*folder.glob("*.safetensors"), *folder.glob("*.pth")] if folder else []
    if len(files) != 1:
        raise ModelError("the paper's size needs a folder with one .pth or .safetensors file of swin3d_b's weights")
    try:
        weights = load_file(files[0]) if files[0].suffix != ".pth" else torch.load(files[0], "cpu", weights_only=True)
        encoder.swin.load_state_dict({name: one for name, one in weights.items() if not name.startswith("head.")})
    except Exception as error:  # A damaged file fails in many ways.
        raise ModelError(f"{files[0].name} does not hold the weights of torchvision's swin3d_b") from error
    try:
        lacking = model.text.load_state_dict(bert.state_dict(), strict=False).missing_keys
    except RuntimeError:
        lacking = ["all"]
    if any("crossattention" not in name for name in lacking):
        raise ModelError("the paper's size needs a text model of BERT-base's shape")
    for layer in model.text.encoder.layer:
        nn.init.zeros_(layer.crossattention.output.dense.weight)  # The video's say then grows from nothing.
