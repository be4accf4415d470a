"""The planner and the text encoder, run in a worker process."""

from __future__ import annotations

import json
import threading
from collections.abc import Sequence
from functools import cache, lru_cache, partial
from typing import TYPE_CHECKING

from scrubline.domain.plan import Edit, Plan, Relation, Selector, parse_plan, plain_words
from scrubline.domain.spans import Entry
from scrubline.jobs.progress import Report, ignore_progress
from scrubline.jobs.worker import Worker
from scrubline.models.packs import ModelPack, Role, open_pack
from scrubline.models.planner import NO_REVISION, LanguageModel, plan_prompt, revision_prompt
from scrubline.models.runtime import give_way
from scrubline.models.text import TextEncoder
from scrubline.search.guessing import guess
from scrubline.search.tidying import is_cued, tidied

if TYPE_CHECKING:
    from scrubline.store.text_index import Vectors

LIBRARY_WIDE = "library"
"""What the planner is told in place of a procedure, for a search of every case."""

MOST_LINKS = 3
LONGEST_FIELD = 60


class Language:
    def __init__(self, text: ModelPack | None = None) -> None:
        self.text = text
        """The text encoder; None is the installed one."""
        self._worker = Worker()
        self._write = lru_cache(4096)(self._ask_planner)
        self.cancel: threading.Event | None = None
        """Stops the calls of the search in progress."""

    def plan(self, procedure: str, turn: str) -> Plan:
        words = plain_words(turn)
        if not words.strip(",? "):
            return Plan(Edit.NONE)
        return tidied(parse_plan(self._write(plan_prompt(plain_words(procedure), words), grammar(words))), words)

    def revise(self, procedure: str, words: str, found: Sequence[Entry]) -> Entry | None:
        """What the words mean among the entries that a search found; None if they mean none of them."""
        plain = [Entry(*(plain_words(field)[:LONGEST_FIELD] for field in entry)) for entry in found]
        choices = {pattern.notation: pattern for entry in plain for pattern in entry.patterns()}
        options = " | ".join(json.dumps(f" {choice}", ensure_ascii=False) for choice in (*choices, NO_REVISION))
        prompt = revision_prompt(plain_words(procedure), words, [entry.notation for entry in plain])
        return choices.get(self._write(prompt, f"root ::= {options}\n").strip())

    def embed(self, texts: Sequence[str]) -> Vectors:
        return self._worker.run(_embed, ignore_progress, self.cancel, self.text or open_pack(Role.TEXT), texts)

    def give_way(self) -> None:
        self._worker.run(_give_way, ignore_progress, self.cancel)

    def close(self) -> None:
        self._worker.close()

    def _ask_planner(self, prompt: str, rules: str) -> str:
        return self._worker.run(_write, ignore_progress, self.cancel, open_pack(Role.PLANNER), prompt, rules)


def grammar(words: str) -> str:
    """GBNF for a plan whose quotations are consecutive words of this turn, and that asks only what they could."""
    tokens = words.split()
    relations = [relation for relation in Relation if relation != Relation.BETWEEN and is_cued(relation, words)]
    rules = {
        "root": f'"{Edit.NONE}" | edit " " ref link{{0,{MOST_LINKS}}} (" in [" quote "]")?',
        "edit": " | ".join(f'"{edit}"' for edit in Edit if edit != Edit.NONE),
        "link": f'" " relation " " ref | " {Relation.BETWEEN} " ref " and " ref',
        "relation": " | ".join(f'"{relation}"' for relation in relations),
        "ref": '(selector " ")? ("any" | "that" | "[" quote " = " twin "]")',
        "selector": " | ".join(f'"{selector}"' for selector in Selector if is_cued(selector, words)),
        "twin": 'name | name? "/" name? "/" name?',
        "name": "[a-z0-9] [a-z0-9 '-]{0,45}",
        "quote": " | ".join(f"from{n}" for n, token in enumerate(tokens) if token not in ",?"),
    }
    for n, token in enumerate(tokens):
        rest = f" from{n + 1}?" if n + 1 < len(tokens) else ""
        rules[f"from{n}"] = json.dumps(f" {token}", ensure_ascii=False) + rest
    return "".join(f"{name} ::= {body}\n" for name, body in rules.items())


_language_model = cache(LanguageModel)
_text_encoder = lru_cache(1)(TextEncoder)


def load() -> None:
    """In a worker, ahead of its first job."""
    _language_model(open_pack(Role.PLANNER))
    _text_encoder(open_pack(Role.TEXT))
    guess(plan_prompt(LIBRARY_WIDE, LIBRARY_WIDE), "")


def _give_way(report: Report) -> None:
    give_way()


def _write(report: Report, pack: ModelPack, prompt: str, rules: str) -> str:
    return _language_model(pack).write(prompt, rules, partial(guess, prompt))


def _embed(report: Report, pack: ModelPack, texts: Sequence[str]) -> Vectors:
    return _text_encoder(pack).embed(texts)
