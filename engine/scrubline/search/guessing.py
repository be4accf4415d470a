"""Guessing how a plan goes on, by counting what the training turns' plans made of each word.

The planner checks several guessed tokens in the time it takes to write three. A wrong guess costs only time.
"""

from __future__ import annotations

import re
from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable, Sequence
from functools import cache

from scrubline.domain.plan import plain_words
from scrubline.formats.procedure_pack import read_table
from scrubline_resources import ROOT

_PIECE = re.compile(r"([^\[]*)(?:\[([^=\]]*)([^\]]*)\]|$)")
"""A lead in the plan's own words, then a quotation and its twin. The last piece is only a lead, mostly empty."""
_OUTSIDE, _INSIDE = "outside", "inside"


class Guesser:
    def __init__(self, examples: Iterable[Sequence[str]]) -> None:
        """Each example is a procedure, a turn and its plan."""
        self._seen: dict[Hashable, list[str]] = defaultdict(list)
        for procedure, turn, plan in examples:
            self._learn(plain_words(procedure), plain_words(turn).split(), plan)

    def rest(self, procedure: str, turn: str, written: str) -> str:
        """What is likely to follow `written` in the plan for a turn in `plain_words`, spaced as the planner does."""
        words, position = turn.split(), 0
        *whole, begun = written.split("]")
        for piece in whole:
            quote = piece.partition("[ ")[2].partition(" =")[0]
            position = _find(words, quote, position) + len(quote.split())
        likely, position = self._piece(procedure, words, position, begun, not whole)
        if likely.endswith("]"):
            likely += self._piece(procedure, words, position, "", False)[0]
        return likely[len(begun) :] if likely.startswith(begun) else ""

    def _piece(self, procedure: str, words: list[str], position: int, begun: str, first: bool) -> tuple[str, int]:
        """A piece that starts with `begun` and is about the words from `position` on, and where it ends in them."""
        lead, opened, inside = begun.partition("[")
        quote, named, twin = inside.strip().partition(" =")
        starts = (n for n in range(position, len(words)) if self._is_quoted(_OUTSIDE, words, n))
        start = _find(words, quote, position) if quote else next(starts, len(words))
        if not opened:
            lead = self._vote(_lead_signs(first, words[position:start], start < len(words)), lead)
        if start == len(words):
            return lead, start
        end = start + max(1, len(quote.split()))
        while not named and end < len(words) and self._is_quoted(_INSIDE, words, end):
            end += 1
        quoted = words[start:end]
        imagined = [] if lead.endswith(" in ") else [self._vote(_twin_signs(procedure, quoted), f"={twin}")]
        return f"{lead}[ {' '.join(quoted + imagined)}]", end

    def _learn(self, procedure: str, words: list[str], plan: str) -> None:
        def note(signs: Iterable[Hashable], outcome: str) -> None:
            for sign in signs:
                self._seen[sign].append(outcome)

        position = 0
        for number, (lead, quote, twin) in enumerate(_PIECE.findall(plan)):
            start = _find(words, quote, position) if quote else len(words)
            end = start + len(quote.split())
            note(_lead_signs(not number, words[position:start], bool(quote)), lead)
            for n in range(min(position, start), min(end + 1, len(words))):
                before = _INSIDE if n > start else _OUTSIDE
                note(_quoting_signs(before, words, n), _INSIDE if start <= n < end else _OUTSIDE)
            if not quote:
                return
            note(_twin_signs(procedure, words[start:end]), twin)
            position = end

    def _is_quoted(self, before: str, words: list[str], n: int) -> bool:
        return self._vote(_quoting_signs(before, words, n), "") != _OUTSIDE

    def _vote(self, signs: Iterable[Hashable], begun: str) -> str:
        """The outcome that the signs point to most surely, of those that start so."""
        votes: dict[str, float] = defaultdict(float)
        for sign in signs:
            counts = {one: count for one, count in Counter(self._seen.get(sign, ())).items() if one.startswith(begun)}
            total = sum(counts.values()) + 1
            for outcome, count in counts.items():
                votes[outcome] += (count / total) ** 2
        return max(votes, key=votes.__getitem__, default=begun)


def _find(words: list[str], quote: str, position: int) -> int:
    """The word at which a quotation starts, from `position` on if it can; else the number of words."""
    places = (*range(position, len(words)), *range(min(position, len(words))))
    return next((n for n in places if " ".join(words[n:]).startswith(quote.strip())), len(words))


def _lead_signs(first: bool, skipped: list[str], quotes: bool) -> list[Hashable]:
    return [(first, quotes, sign) for sign in (tuple(skipped), *skipped)]


def _quoting_signs(before: str, words: list[str], n: int) -> list[Hashable]:
    return [(before, words[n]), (before, *words[n : n + 2], "")]


def _twin_signs(procedure: str, quote: list[str]) -> list[Hashable]:
    return [(procedure,), *((procedure, word) for word in quote), *quote]


def guess(prompt: str, written: str) -> str:
    """What is likely to follow `written`. A revision is too short to gain by it."""
    procedure, turn, to_revise = prompt.split("\n", 2)
    return "" if to_revise else _shipped_guesser().rest(procedure, turn, written)


@cache
def _shipped_guesser() -> Guesser:
    return Guesser(training_rows())


def training_rows() -> list[list[str]]:
    """The procedure, words and plan of each turn that was written for the planner."""
    return [row for path in sorted(ROOT.glob("training/conversations/*.txt")) for row in read_table(path)]
