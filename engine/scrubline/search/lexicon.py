"""Words as search compares them: stemmed, spelling mended, and tagged with the synonym groups they belong to."""

from __future__ import annotations

import re
from collections.abc import Collection
from functools import cache, lru_cache
from itertools import groupby
from operator import itemgetter
from typing import NamedTuple

import snowballstemmer
from rapidfuzz import process
from rapidfuzz.distance import OSA

from scrubline.formats.procedure_pack import read_table
from scrubline_resources import ROOT

LONGEST_PHRASE = 4
LONGEST_STEM = 8
"""A general stemmer leaves medical endings on; cutting them joins "catheter" to "catheterisation"."""
_TEXTS_KEPT = 20_000


class Word(NamedTuple):
    stem: str
    groups: frozenset[int]
    """The lexicon's groups that hold this word, alone or as part of a phrase around it."""


@lru_cache(maxsize=50_000)
def _stem(word: str) -> str:
    return str(snowballstemmer.stemmer("english").stemWord(word))[:LONGEST_STEM]


def _split(text: str) -> list[str]:
    """Without possessives, and with initials such as "a/b" as one word."""
    return re.findall(r"[^\W_]+", re.sub(r"['\u2019]s\b|(?<=\b\w)[/&](?=\w\b)", "", text.casefold()))


class Lexicon:
    def __init__(self) -> None:
        self._stop_words = {word for row in read_table(ROOT / "stop-words.txt") for word in row}
        self._groups: dict[tuple[str, ...], set[int]] = {}
        spellings = set(self._stop_words)
        self._formal: list[str] = []
        for group, phrases in enumerate(read_table(ROOT / "lexicon.txt")):
            self._formal.append(phrases[0])
            for words in map(_split, phrases):
                spellings.update(words)
                self._groups.setdefault(tuple(map(_stem, words)), set()).add(group)
        self._stems = set(map(_stem, spellings))
        self._by_initial = {initial: list(own) for initial, own in groupby(sorted(spellings), itemgetter(0))}
        # Every label of a procedure is read again when one is added, and a transcript's lines for each question.
        self.read, self.stems = lru_cache(_TEXTS_KEPT)(self._read), lru_cache(_TEXTS_KEPT)(self._stems_in)

    def _read(self, text: str) -> tuple[Word, ...]:
        """The words that carry meaning."""
        words = _split(text)
        stems = [_stem(word) for word in words]
        groups: list[set[int]] = [set() for _ in words]
        for start in range(len(words)):
            for end in range(start + 1, min(start + LONGEST_PHRASE, len(words)) + 1):
                for own in groups[start:end]:
                    own.update(self._groups.get(tuple(stems[start:end]), ()))
        kept = [n for n, word in enumerate(words) if word not in self._stop_words]
        return tuple(Word(stems[n], frozenset(groups[n])) for n in kept)

    def formally(self, text: str) -> str:
        """`text` with each brand, abbreviation or piece of slang replaced by the first phrase of its group."""
        words, said = _split(text), []
        while words:
            phrases = (tuple(map(_stem, words[:length])) for length in range(LONGEST_PHRASE, 0, -1))
            phrase = next((phrase for phrase in phrases if phrase in self._groups), ())
            names = [self._formal[group] for group in sorted(self._groups.get(phrase, ()))]
            own, words = " ".join(words[: len(phrase) or 1]), words[len(phrase) or 1 :]
            said.append(names[0] if names and all(self.stems(name) != self.stems(own) for name in names) else own)
        return " ".join(said)

    def has_phrase(self, text: str) -> bool:
        return tuple(map(_stem, _split(text))) in self._groups

    def _stems_in(self, text: str) -> frozenset[str]:
        return frozenset(_stem(word) for word in _split(text) if word not in self._stop_words)

    def mend(self, text: str, spellings: Collection[str]) -> str:
        """`text` with each unknown word replaced by a known one that is a slip of the finger away."""
        mended = []
        for word in _split(text):
            if len(word) >= 5 and word not in spellings and _stem(word) not in self._stems:
                own = (known for known in spellings if known[0] == word[0])
                choices = sorted([*self._by_initial.get(word[0], ()), *own])
                found = process.extractOne(word, choices, scorer=OSA.distance, score_cutoff=1 + (len(word) >= 9))
                word = found[0] if found else word
            mended.append(word)
        return " ".join(mended)

    @staticmethod
    def spellings(texts: Collection[str]) -> set[str]:
        return {word for text in texts for word in _split(text)}


@cache
def shipped_lexicon() -> Lexicon:
    return Lexicon()
