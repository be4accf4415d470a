"""`scrubline train planner`: a LoRA adapter that teaches the small language model to write plans."""

from __future__ import annotations

import random
from pathlib import Path

import torch
from tokenizers import Tokenizer
from torch.nn.utils.rnn import pad_sequence

from scrubline.domain.plan import format_plan
from scrubline.domain.procedure import find_procedure
from scrubline.formats.procedure_pack import shipped_packs
from scrubline.jobs.progress import Report
from scrubline.learning.corpus import is_happening, mistype, read_phrases, read_turns
from scrubline.learning.loop import device, fast_dtype, train
from scrubline.models.fetch import source_folder
from scrubline.models.networks import load_language_model, save_adapter, with_adapter
from scrubline.models.packs import Role
from scrubline.models.planner import tuned_prompt

STEPS = 1200
BATCH = 16
RANK = 16
LEARNING_RATE = 1e-3
SWAP_SHARE = 0.35
TYPO_SHARE = 0.04

Example = tuple[list[int], list[int]]


def train_planner(out: Path, report: Report, steps: int = STEPS) -> None:
    source = source_folder(Role.PLANNER)
    torch.manual_seed(0)
    base = load_language_model(source).to(device(), fast_dtype())
    batches = _batches(Tokenizer.from_file(str(source / "tokenizer.json")), base.config.eos_token_id, steps)
    model = with_adapter(base, RANK)

    def loss_at(step: int, rng: random.Random) -> torch.Tensor:
        batch = batches[step]
        tokens = pad_sequence([torch.tensor(prompt + plan) for prompt, plan in batch], True).to(device())
        in_plan = pad_sequence([torch.arange(len(a + b)) >= len(a) for a, b in batch], True)[:, 1:].to(device())
        states = base.model(input_ids=tokens[:, :-1], use_cache=False).last_hidden_state
        # Only the plan is predicted, which spares most of the work of the vocabulary's matrix.
        return torch.nn.functional.cross_entropy(base.lm_head(states[in_plan]).float(), tokens[:, 1:][in_plan])

    train(model, loss_at, steps, LEARNING_RATE, out / "planner.checkpoint", report)
    save_adapter(model, out)


def _batches(tokenizer: Tokenizer, end_token: int, steps: int) -> list[list[Example]]:
    """Passes over the turns. In each, some things are swapped for others, so that no frame is tied to its filling."""
    rng = random.Random(0)
    turns = [turn for turn in read_turns() if not turn.held_out]
    happenings = {name: list(filter(is_happening, mentions)) for name, mentions in read_phrases().items()}
    batches: list[list[Example]] = []
    while len(batches) < steps:
        examples = []
        for turn in turns:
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
            texts = (tuned_prompt(turn.procedure, words.strip()), plan.replace("[", "[ "))
            prompt, answer = (tokenizer.encode(text).ids for text in texts)
            examples.append((prompt, [*answer, end_token]))
        examples.sort(key=lambda example: len(example[0]) + len(example[1]) + rng.uniform(0, 8))
        epoch = [examples[start : start + BATCH] for start in range(0, len(examples), BATCH)]
        rng.shuffle(epoch)
        batches += epoch
    return batches
