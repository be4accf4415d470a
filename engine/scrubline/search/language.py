"""The planner and the text encoder, run in a worker process."""

from __future__ import annotations

import json
import threading
from collections.abc import Sequence
from functools import cache
from typing import TYPE_CHECKING

from scrubline.domain.plan import Edit, Plan, Relation, Selector, parse_plan, plain_words
from scrubline.jobs.progress import Report, ignore_progress
from scrubline.jobs.worker import Worker
from scrubline.models.packs import ModelPack, Role, open_pack
from scrubline.models.planner import LanguageModel
from scrubline.models.text import TextEncoder

if TYPE_CHECKING:
    from scrubline.store.text_index import Vectors

LIBRARY_WIDE = "library"
"""What the planner is told in place of a procedure, for a search of every case."""

MOST_LINKS = 3


class Language:
    def __init__(self) -> None:
        self._worker = Worker()
        self.cancel: threading.Event | None = None
        """Stops the calls of the search in progress."""

    def plan(self, procedure: str, turn: str) -> Plan:
        words = plain_words(turn)
        if not words.strip(",? "):
            return Plan(Edit.NONE)
        pack = open_pack(Role.PLANNER)
        return parse_plan(self._worker.run(_plan, ignore_progress, self.cancel, pack, plain_words(procedure), words))

    def embed(self, texts: Sequence[str]) -> Vectors:
        return self._worker.run(_embed, ignore_progress, self.cancel, open_pack(Role.TEXT), texts)

    def close(self) -> None:
        self._worker.close()


def grammar(words: str) -> str:
    """GBNF for a plan whose quotations are consecutive words of this turn."""
    tokens = words.split()
    rules = {
        "root": f'"{Edit.NONE}" | edit " " ref link{{0,{MOST_LINKS}}} (" in [" quote "]")?',
        "edit": " | ".join(f'"{edit}"' for edit in Edit if edit != Edit.NONE),
        "link": f'" " relation " " ref | " {Relation.BETWEEN} " ref " and " ref',
        "relation": " | ".join(f'"{relation}"' for relation in Relation if relation != Relation.BETWEEN),
        "ref": '(selector " ")? ("any" | "that" | "[" quote " = " twin "]")',
        "selector": " | ".join(f'"{selector}"' for selector in Selector),
        "twin": 'name | name? "/" name? "/" name?',
        "name": "[a-z0-9] [a-z0-9 '-]{0,45}",
        "quote": " | ".join(f"from{n}" for n, token in enumerate(tokens) if token not in ",?"),
    }
    for n, token in enumerate(tokens):
        rest = f" from{n + 1}?" if n + 1 < len(tokens) else ""
        rules[f"from{n}"] = json.dumps(f" {token}", ensure_ascii=False) + rest
    return "".join(f"{name} ::= {body}\n" for name, body in rules.items())


_language_model = cache(LanguageModel)
_text_encoder = cache(TextEncoder)


def _plan(report: Report, pack: ModelPack, procedure: str, words: str) -> str:
    return _language_model(pack).write(procedure, words, grammar(words))


def _embed(report: Report, pack: ModelPack, texts: Sequence[str]) -> Vectors:
    return _text_encoder(pack).embed(texts)
