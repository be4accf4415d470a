"""`scrubline train text-encoder`: a LoRA adapter that brings clinicians' wording close to the labels it means."""

from __future__ import annotations

import random
from collections.abc import Sequence
from pathlib import Path

import torch

from scrubline.domain.spans import Entry
from scrubline.formats.procedure_pack import read_table, shipped_packs
from scrubline.jobs.progress import Report
from scrubline.learning.corpus import mistype, read_phrases
from scrubline.learning.loop import device, tensor, train
from scrubline.models.fetch import source_folder
from scrubline.models.networks import TextNetwork, load_text_encoder, save_adapter, with_adapter
from scrubline.models.packs import Role
from scrubline.models.text import TextTokenizer, padded
from scrubline_resources import ROOT

STEPS = 2400
PHRASES_PER_GROUP = 16
GROUPS_PER_STEP = 3
RIVALS_PER_GROUP = 6
RANK = 32
LEARNING_RATE = 6e-4
TEMPERATURE = 0.07
TYPO_SHARE = 0.08

Pair = tuple[str, str]


def train_text_encoder(out: Path, report: Report, steps: int = STEPS) -> None:
    source = source_folder(Role.TEXT)
    torch.manual_seed(0)
    encoder = with_adapter(load_text_encoder(source), RANK).to(device())
    network, tokenize = TextNetwork(encoder), TextTokenizer(source)
    groups = phrase_groups()
    known = {pair for group in groups for pair in group}

    def embed(texts: Sequence[str]) -> torch.Tensor:
        batch = padded([window for (window,) in tokenize(texts)])  # A phrase fits in one window.
        inputs = {name: tensor(array) for name, array in batch.items()}
        vectors: torch.Tensor = network(**inputs)
        return vectors

    def loss_at(step: int, rng: random.Random) -> torch.Tensor:
        # The hard negatives of a phrase are the other labels of its own procedure.
        chosen = rng.choices(groups, [len(group) for group in groups], k=GROUPS_PER_STEP)
        pairs = [pair for group in chosen for pair in rng.choices(group, k=PHRASES_PER_GROUP)]
        rivals = [pair for group in chosen for pair in rng.choices(group, k=RIVALS_PER_GROUP)]
        labels = list(dict.fromkeys(label for _, label in pairs + rivals))
        typed = [mistype(words, rng) if rng.random() < TYPO_SHARE else words for words, _ in pairs]
        logits = (embed(typed) @ embed(labels).T).float() / TEMPERATURE
        right = torch.tensor([[(words, label) in known for label in labels] for words, _ in pairs], device=device())
        return (logits.logsumexp(1) - logits.masked_fill(~right, -torch.inf).logsumexp(1)).mean()

    train(network, loss_at, steps, LEARNING_RATE, out / "text-encoder.checkpoint", report)
    save_adapter(encoder, out)


def phrase_groups() -> list[list[Pair]]:
    """Pairs of wording and label, a list for each procedure and one for the lexicon."""
    groups = {
        procedure: [(mention.words, Entry.parse(mention.imagined).text) for mention in mentions]
        for procedure, mentions in read_phrases().items()
    }
    for pack in shipped_packs():
        groups[pack.name] += [(words, entity) for entity, synonyms in pack.entities.items() for words in synonyms]
    lexicon = [(words, first) for first, *others in read_table(ROOT / "lexicon.txt") for words in others]
    return [[pair for pair in group if len(pair[0]) <= 60] for group in [*groups.values(), lexicon]]
