"""The video-language model of "Watch and Learn", section 2.1, in either size."""

from __future__ import annotations

from collections.abc import Sequence
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import torch
from safetensors.torch import load_file
from tokenizers import Tokenizer
from torch import Tensor, nn
from torch.nn.utils import parametrize
from transformers import BertConfig, BertModel

from scrubline.domain.errors import ModelError
from scrubline.models.fetch import WEIGHTS
from scrubline.models.packs import read_pack
from scrubline.models.text import padded
from scrubline.models.video_language_pack import TOKENIZER, Config, whole_words

ALIGNING = "Project the inputs into common space"
DESCRIBING = "Describe the video with natural language"
MOST_TOKENS = 48
RANK = 8


def _bert(config: Config, layers: int, vocabulary: int, **more: Any) -> Any:
    sizes: dict[str, Any] = {
        "vocab_size": vocabulary,
        "hidden_size": config.width,
        "num_hidden_layers": layers,
        "num_attention_heads": config.heads,
        "intermediate_size": 4 * config.width,
        "attention_probs_dropout_prob": 0.0,
        "hidden_dropout_prob": 0.1 if config.side else 0.0,
        "use_cache": False,
        "attn_implementation": "eager",  # On so few tokens, a CPU's fused attention is far slower to train.
    }
    return BertModel(BertConfig(**sizes, **more), add_pooling_layer=False)


class StoredEncoder(nn.Module):
    mean: Tensor
    deviation: Tensor

    def __init__(self, config: Config) -> None:
        super().__init__()
        self.register_buffer("mean", torch.zeros(3 * config.feature_width))
        self.register_buffer("deviation", torch.ones(3 * config.feature_width))
        self.look = nn.Linear(2 * config.feature_width, config.width)
        self.peaks = nn.Linear(config.feature_width, config.width)
        self.over_time = _bert(config, 1, 1)

    def forward(self, clips: Tensor) -> Tensor:
        """(batch, frames, 3 * feature width) -> (batch, 2 * frames, width)"""
        rows = (clips.float() - self.mean) / self.deviation
        rows = rows * nn.functional.dropout(torch.ones_like(rows[:, :1]), 0.5, self.training)
        looks, peaks = rows[..., : self.look.in_features], rows[..., self.look.in_features :]
        tokens: Tensor = self.over_time(inputs_embeds=torch.cat([self.look(looks), self.peaks(peaks)], 1))[0]
        return tokens


class SwinEncoder(nn.Module):
    def __init__(self, config: Config) -> None:
        super().__init__()
        if not find_spec("torchvision"):
            raise ModelError("the paper's size needs torchvision, from the `full` extra")
        from torchvision.models.video import swin3d_b

        self.swin = swin3d_b()
        self.swin.head = nn.Identity()
        self.out = nn.Linear(self.swin.num_features, config.width)

    def forward(self, clips: Tensor) -> Tensor:
        """(batch, frames, side, side, 3) bytes -> (batch, frames / 2 * (side / 32) ** 2, width)"""
        mean, deviation = torch.tensor([[0.485, 0.456, 0.406], [0.229, 0.224, 0.225]], device=clips.device)
        patches = self.swin.patch_embed(((clips / 255 - mean) / deviation).permute(0, 4, 1, 2, 3))
        tokens: Tensor = self.out(self.swin.norm(self.swin.features(patches)).flatten(1, 3))
        return tokens


class CommonSpace(nn.Module):
    def __init__(self, config: Config) -> None:
        super().__init__()
        self.project, self.weigh = nn.Linear(config.width, config.common), nn.Linear(config.width, 1)

    def forward(self, tokens: Tensor, real: Tensor | None = None) -> tuple[Tensor, Tensor]:
        """Unit vectors (batch, tokens, common), and f of (2): weights that sum to 1, and are 0 for padding."""
        weights = self.weigh(tokens)[..., 0].float()
        weights = weights if real is None else weights.masked_fill(~real, -torch.inf)
        return nn.functional.normalize(self.project(tokens).float(), dim=-1), weights.softmax(-1)


def similarity(words: Tensor, word_weights: Tensor, views: Tensor, view_weights: Tensor) -> Tensor:
    """(2), as (texts, clips)."""
    cosines = torch.einsum("aic,bjc->abij", words, views).float()
    by_word = (cosines.amax(3) * word_weights[:, None]).sum(2)
    by_view = (cosines.masked_fill(word_weights[:, None, :, None] == 0, -1).amax(2) * view_weights).sum(2)
    return (by_word + by_view) / 2


class VideoLanguage(nn.Module):
    def __init__(self, config: Config, tokenizer: Tokenizer) -> None:
        super().__init__()
        self.config, self.tokenizer = config, tokenizer
        tokenizer.no_padding()
        tokenizer.enable_truncation(MOST_TOKENS)
        special = [one for one in map(tokenizer.token_to_id, ("[CLS]", "[SEP]", "[MASK]")) if one is not None]
        if len(special) < 3:
            raise ModelError("the text model's tokenizer is not BERT's")
        self.start, self.end, self.mask = special
        self.video = SwinEncoder(config) if config.side else StoredEncoder(config)
        # One network is the text encoder and, given video to attend to, the multimodal decoder.
        self.text = _bert(config, config.layers, config.vocabulary, is_decoder=True, add_cross_attention=True)
        self.video_space, self.text_space = CommonSpace(config), CommonSpace(config)
        self.log_temperature = nn.Parameter(torch.tensor(0.07).log())
        self.head = nn.Sequential(nn.Linear(config.width, config.width), nn.GELU(), nn.LayerNorm(config.width))

    @staticmethod
    def load(folder: Path) -> VideoLanguage:
        read_pack(folder, verify=True)
        model = VideoLanguage(Config.of(folder), Tokenizer.from_file(str(folder / TOKENIZER)))
        model.load_state_dict(load_file(folder / WEIGHTS))
        return model.eval()

    @property
    def device(self) -> torch.device:
        return self.log_temperature.device

    def ids(self, text: str) -> list[int]:
        return list(self.tokenizer.encode(text, add_special_tokens=False).ids)

    def tokens(self, prompt: str, texts: Sequence[str]) -> tuple[Tensor, Tensor, Tensor]:
        """(texts, length) each: the tokens, which are not padding, and which come after the prompt."""
        first = [self.start, *self.ids(prompt)]
        rows = padded([(*first, *self.ids(text), self.end) for text in texts])
        tokens, real = (torch.from_numpy(rows[name]).to(self.device) for name in ("tokens", "mask"))
        return tokens, real.bool(), real.bool() & (real.cumsum(1) > len(first))

    def read(self, tokens: Tensor, real: Tensor, video: Tensor | None = None) -> Tensor:
        """Without video, the encoder. With it, the decoder, in which a token sees none that come after it."""
        sees = real[:, None, None].expand(-1, 1, real.shape[1], -1)
        hidden = torch.where(sees if video is None else sees.tril(), 0.0, -1e9)
        states: Tensor = self.text(input_ids=tokens, attention_mask=hidden, encoder_hidden_states=video)[0]
        return states

    def word_logits(self, states: Tensor) -> Tensor:
        """Over `config.words`."""
        logits: Tensor = self.head(states) @ self.text.embeddings.word_embeddings.weight[list(self.config.words)].T
        return logits.float()

    def likeness(self, texts: Sequence[str], video: Tensor) -> Tensor:
        """(texts, clips), from the video encoder's tokens."""
        tokens, real, _ = self.tokens(ALIGNING, texts)
        return similarity(*self.text_space(self.read(tokens, real), real), *self.video_space(video))

    def describe(self, video: Tensor) -> list[str]:
        """A sentence for each clip, by filling in one mask after another. One that goes astray is empty."""
        words = torch.tensor(self.config.words, device=self.device)
        tokens = self.tokens(DESCRIBING, [""] * len(video))[0][:, :-1]
        first = tokens.shape[1]
        while tokens.shape[1] - first <= MOST_TOKENS and not (tokens == self.end).any(1).all():
            tokens = nn.functional.pad(tokens, (0, 1), value=self.mask)
            states = self.read(tokens, torch.ones_like(tokens, dtype=torch.bool), video)
            tokens[:, -1] = words[self.word_logits(states[:, -1]).argmax(1)]
        rows = tokens[:, first:].tolist()
        texts = (self.tokenizer.decode(row[: row.index(self.end)]) if self.end in row else "" for row in rows)
        # Pieces of words can be joined into words that do not exist.
        return [text if whole_words(text).issubset(self.config.spellings) else "" for text in texts]


class _LowRank(nn.Module):
    """Added to a weight. Swin keeps query, key and value in one, and reads it directly, which PEFT cannot adapt."""

    def __init__(self, weight: Tensor, *, fused: bool) -> None:
        super().__init__()
        count, width = 1 + fused, weight.shape[1]
        self.down = nn.Parameter(torch.randn(count, RANK, width, device=weight.device) / width**0.5)
        self.up = nn.Parameter(weight.new_zeros(count, width, RANK))

    def forward(self, weight: Tensor) -> Tensor:
        first, *value = self.up @ self.down
        return weight + (torch.cat([first, torch.zeros_like(first), *value]) if value else first)


def add_lora(model: nn.Module) -> None:
    """Section 2.4: everything is frozen, and every attention layer's query and value get a low-rank term."""
    model.requires_grad_(False)
    for name, layer in list(model.named_modules()):
        if isinstance(layer, nn.Linear) and (kind := name.rpartition(".")[2]) in ("query", "value", "qkv"):
            parametrize.register_parametrization(layer, "weight", _LowRank(layer.weight, fused=kind == "qkv"))


def merge_lora(model: nn.Module) -> None:
    for layer in list(model.modules()):
        if parametrize.is_parametrized(layer):
            parametrize.remove_parametrizations(layer, "weight")
