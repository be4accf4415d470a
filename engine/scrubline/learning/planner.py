"""`scrubline train planner`: a LoRA adapter that teaches the small language model to write and revise plans."""

from __future__ import annotations

import random
from itertools import count
from pathlib import Path

import torch
from tokenizers import Tokenizer
from torch.nn.utils.rnn import pad_sequence

from scrubline.domain.plan import Mention, format_plan
from scrubline.domain.procedure import find_procedure
from scrubline.domain.spans import Entry
from scrubline.formats.procedure_pack import shipped_packs
from scrubline.jobs.progress import Report
from scrubline.learning.corpus import Turn, is_happening, mistype, read_phrases, read_turns
from scrubline.learning.loop import device, fast_dtype, fingerprint, train
from scrubline.models.fetch import source_folder
from scrubline.models.networks import load_adapter, load_language_model, save_adapter, with_adapter
from scrubline.models.packs import Role
from scrubline.models.planner import NO_REVISION, plan_prompt, revision_prompt

STEPS = 2000
BATCH = 16
RANK = 16
LEARNING_RATE = 1e-3
FURTHER_LEARNING_RATE = 7e-4
KEPT_SHARE = 0.35
SWAP_SHARE = 0.35
TYPO_SHARE = 0.04
PASSES_BEFORE_REVISION = 3
REVISIONS_PER_PASS = 800
ABSENT_SHARE = 0.15

Example = tuple[list[int], list[int]]


def train_planner(out: Path, report: Report, steps: int = STEPS, *, further: bool = False) -> None:
    """`further` starts from the shipped adapter, which is far quicker when only some of the turns are new."""
    source = source_folder(Role.PLANNER)
    torch.manual_seed(0)
    base = load_language_model(source).to(device(), fast_dtype())
    tokenizer = Tokenizer.from_file(str(source / "tokenizer.json"))
    batches = _batches(tokenizer, base.config.eos_token_id, steps, 0 if further else PASSES_BEFORE_REVISION)
    model = load_adapter(base, Role.PLANNER.shipped) if further else with_adapter(base, RANK)

    def loss_at(step: int, rng: random.Random) -> torch.Tensor:
        batch = batches[step]
        tokens = pad_sequence([torch.tensor(prompt + plan) for prompt, plan in batch], True).to(device())
        in_plan = pad_sequence([torch.arange(len(a + b)) >= len(a) for a, b in batch], True)[:, 1:].to(device())
        states = base.model(input_ids=tokens[:, :-1], use_cache=False).last_hidden_state
        # Only the plan is predicted, which spares most of the work of the vocabulary's matrix.
        return torch.nn.functional.cross_entropy(base.lm_head(states[in_plan]).float(), tokens[:, 1:][in_plan])

    trained = [parameter for parameter in model.parameters() if parameter.requires_grad]
    firsts = [parameter.detach().clone() for parameter in trained]
    rate = FURTHER_LEARNING_RATE if further else LEARNING_RATE
    train(model, loss_at, steps, rate, out / "planner.checkpoint", report, made_from=fingerprint(batches))
    if further:  # Two stopping places each get some turns wrong that the point between them gets right.
        for parameter, first in zip(trained, firsts, strict=True):
            parameter.data.lerp_(first, KEPT_SHARE)
    save_adapter(model, out)


def _batches(tokenizer: Tokenizer, end_token: int, steps: int, passes_before_revision: int) -> list[list[Example]]:
    rng = random.Random(0)
    turns = [turn for turn in read_turns() if not turn.held_out]
    phrases = read_phrases()
    happenings = {name: list(filter(is_happening, mentions)) for name, mentions in phrases.items()}
    twins = {name: sorted({Entry.parse(one.imagined) for one in mentions}) for name, mentions in phrases.items()}
    wordings = [(name, mention) for name, mentions in phrases.items() for mention in mentions if len(twins[name]) > 8]
    batches: list[list[Example]] = []
    for number in count():
        if len(batches) >= steps:
            break
        texts = [_planning(turn, happenings, rng) for turn in turns]
        if number >= passes_before_revision:
            texts += [_revising(name, one, twins[name], rng) for name, one in rng.sample(wordings, REVISIONS_PER_PASS)]
        examples = [(tokenizer.encode(a).ids, [*tokenizer.encode(b).ids, end_token]) for a, b in texts]
        examples.sort(key=lambda example: len(example[0]) + len(example[1]) + rng.uniform(0, 8))
        epoch = [examples[start : start + BATCH] for start in range(0, len(examples), BATCH)]
        rng.shuffle(epoch)
        batches += epoch
    return batches


def _planning(turn: Turn, happenings: dict[str, list[Mention]], rng: random.Random) -> tuple[str, str]:
    """Some things in the turn are swapped for others, so that no sentence is tied to its filling."""
    words, plan = f" {turn.words} ", format_plan(turn.plan)
    others = happenings[find_procedure(turn.procedure, shipped_packs()).name] if turn.mentions else []
    for old in turn.mentions:
        if sum(old.words in other.words for other in turn.mentions) > 1 or words.count(f" {old.words} ") != 1:
            continue
        new = rng.choice(others) if is_happening(old) and rng.random() < SWAP_SHARE else old
        quote = mistype(new.words, rng) if rng.random() < TYPO_SHARE else new.words
        words = words.replace(f" {old.words} ", f" {quote} ")
        plan = plan.replace(f"[{old.words} = {old.imagined}]", f"[{quote} = {new.imagined}]")
    # After a space, a quoted word has the same tokens as in the turn, so it is easy to copy.
    return plan_prompt(turn.procedure, words.strip()), plan.replace("[", "[ ")


def _revising(procedure: str, mention: Mention, twins: list[Entry], rng: random.Random) -> tuple[str, str]:
    """What a search might find for the words: entries that share words with them, and usually the right one."""
    meant = Entry.parse(mention.imagined)
    said = {*mention.words.split(), *meant.text.split()}
    rivals = [twin for twin in twins if not meant.matches(twin) and (twin.label or twin.action)]
    rivals.sort(key=lambda twin: -len(said.intersection(twin.text.split())) - rng.uniform(0, 1.5))
    found = rivals[: rng.randint(1, 4)]
    present = rng.random() > ABSENT_SHARE
    if present:
        found.append(rng.choice([twin for twin in twins if meant.matches(twin)]))
    rng.shuffle(found)
    prompt = revision_prompt(procedure, mention.words, [twin.notation for twin in found])
    return prompt, f" {meant.notation if present else NO_REVISION}"
