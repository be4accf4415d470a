"""How much of a user's wording each label explains, by its own words, its pack's synonyms and the lexicon."""

from __future__ import annotations

import math
from collections import defaultdict
from collections.abc import Mapping, Sequence

import numpy as np
from numpy.typing import NDArray

from scrubline.search.lexicon import Word, shipped_lexicon

THROUGH_LEXICON = 0.9
PART_OF_NAME = 0.6
"""What a word earns for being in a label's name when the rest of the name is not said."""


class Wordings:
    """Terms, each with its phrases. A term's first phrase is its name, and may be empty."""

    def __init__(self, terms: Sequence[Sequence[str]]) -> None:
        self._lexicon = shipped_lexicon()
        self._count = len(terms)
        self._spellings = self._lexicon.spellings([phrase for phrases in terms for phrase in phrases])
        self._phrases: list[tuple[int, bool, Sequence[Word]]] = []
        self._places: dict[object, list[tuple[int, int]]] = defaultdict(list)
        users: dict[str, set[int]] = defaultdict(set)
        for term, phrases in enumerate(terms):
            for number, words in enumerate(map(self._lexicon.read, phrases)):
                for position, word in enumerate(words):
                    users[word.stem].add(term)
                    for sense in (word.stem, *word.groups):
                        self._places[sense].append((len(self._phrases), position))
                self._phrases.append((term, number == 0, words))
        self._rarity: Mapping[str, float] = {stem: 1 / math.sqrt(len(own)) for stem, own in users.items()}

    def mend(self, text: str) -> str:
        return self._lexicon.mend(text, self._spellings)

    def explained(self, text: str) -> NDArray[np.float64]:
        """(terms, words of `text`): from 0, to 1 where a whole phrase of the term is said and holds that word."""
        said = self._lexicon.read(text)
        touched: dict[int, list[tuple[int, int, float]]] = defaultdict(list)
        for column, word in enumerate(said):
            for sense in (word.stem, *word.groups):
                for phrase, position in self._places.get(sense, ()):
                    touched[phrase].append((position, column, 1 if sense == word.stem else THROUGH_LEXICON))

        explained = np.zeros((self._count, len(said)))
        for phrase, touches in touched.items():
            term, is_name, words = self._phrases[phrase]
            weights = [self._rarity[word.stem] for word in words]
            share = sum(weights[position] for position in {touch[0] for touch in touches}) / sum(weights)
            credit = PART_OF_NAME + (1 - PART_OF_NAME) * share if is_name else share**1.5
            for _, column, strength in touches:
                explained[term, column] = max(explained[term, column], strength * credit)
        return explained
