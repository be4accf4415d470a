"""The model-written text that the planner and the text encoder are tuned on."""

from __future__ import annotations

import random
import zlib
from dataclasses import dataclass
from functools import cache

from scrubline.domain.plan import Mention, Plan, parse_plan, plain_words
from scrubline.domain.procedure import find_procedure
from scrubline.domain.spans import Entry
from scrubline.formats.procedure_pack import read_table, shipped_packs
from scrubline.search.guessing import training_rows
from scrubline_resources import ROOT


@dataclass(frozen=True)
class Turn:
    procedure: str
    words: str
    plan: Plan

    @property
    def held_out(self) -> bool:
        """One turn in 25 is never trained on."""
        return zlib.crc32(self.words.encode()) % 25 == 0

    @property
    def mentions(self) -> list[Mention]:
        return [mention for ref in self.plan.refs() for mention in ref.mentions]


@cache
def read_turns() -> list[Turn]:
    rows = training_rows()
    return [Turn(plain_words(procedure), plain_words(turn), parse_plan(plan)) for procedure, turn, plan in rows]


@cache
def read_phrases() -> dict[str, list[Mention]]:
    """By procedure, every wording of a twin entry: in the phrase files, the training turns and the packs."""
    packs = shipped_packs()
    phrases: dict[str, list[Mention]] = {}

    def add(procedure: str, twin: str, wordings: list[str] | tuple[str, ...]) -> None:
        own = phrases.setdefault(find_procedure(procedure, packs).name, [])
        own += [Mention(plain_words(words), twin) for words in wordings]

    for path in sorted(ROOT.glob("training/phrases/*.txt")):
        for procedure, twin, wordings in read_table(path):
            add(procedure, twin, wordings.split(";"))
    for turn in read_turns():
        for mention in [] if turn.held_out else turn.mentions:
            add(turn.procedure, mention.imagined, [mention.words])
    for pack in packs:
        for label, synonyms in {**pack.phases, **pack.steps}.items():
            add(pack.name, label, synonyms)
        for action, synonyms in pack.actions.items():
            add(pack.name, f"/{action}/", synonyms)
        for pattern, synonyms in pack.activities.items():
            add(pack.name, pattern.notation, synonyms)
    return {procedure: list(dict.fromkeys(mentions)) for procedure, mentions in phrases.items()}


def is_happening(mention: Mention) -> bool:
    """A step or an action, and not only a person or a thing."""
    entry = Entry.parse(mention.imagined)
    return bool(entry.label or entry.action)


def mistype(words: str, rng: random.Random) -> str:
    """`words` with a letter dropped, doubled or swapped inside one long word, if there is one."""
    places = [n for n in range(2, len(words) - 3) if words[n - 2 : n + 4].isalpha()]
    if not places:
        return words
    n = rng.choice(places)
    return words[:n] + rng.choice([words[n + 1], words[n] * 2 + words[n + 1], words[n + 1] + words[n]]) + words[n + 2 :]
