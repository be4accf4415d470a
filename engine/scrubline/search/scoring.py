"""How well some words fit each pattern of a procedure's labels and triplets."""

from __future__ import annotations

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from scrubline.domain.plan import Mention
from scrubline.domain.procedure import Procedure
from scrubline.domain.spans import Entry
from scrubline.search.lexicon import shipped_lexicon
from scrubline.search.wording import Wordings
from scrubline.store.text_index import Vectors

Embed = Callable[[Sequence[str]], Vectors]
Scores = NDArray[np.float64]

# A pattern's score is a weighted sum of three signs, each at most 1.
WORDING_WEIGHT = 0.35
SIMILARITY_WEIGHT = 0.5
IMAGINED_WEIGHT = 0.15

REWORDED = 0.85
NEARBY_WEIGHT = 0.2
UNKNOWN_WORD = 0.3
"""The weight of a word that no label explains, against 1 for a word that one does."""
UNKNOWN_TERM = 0.7
"""The same for a word in the lexicon, which does name something: "mesh", where the procedure has none."""
NAMED = 0.85
SYNONYM_SIMILARITY = 0.35
"""The least for words that a label's synonyms account for. The encoder has never heard a hospital's own terms."""
TOUCHED = 0.5
FIELD_COST = 0.015
ACTOR_AS_OBJECT = 0.75


@dataclass(frozen=True)
class Fit:
    scores: Scores
    """(patterns,)"""
    wording: Scores
    """(patterns,) the share of the words that each accounts for."""
    nearby: Scores
    """(patterns,) a bonus from words that stood beside the mention. It orders readings and rules none out."""
    touched: NDArray[np.bool_]
    """(patterns, words): which of the words each pattern accounts for."""
    ceiling: float
    """The best score that any pattern could have, even one that nobody has seen."""


class Scorer:
    def __init__(
        self,
        procedure: Procedure,
        patterns: Sequence[Entry],
        actors: Collection[str],
        embed_labels: Embed,
        embed: Embed,
    ) -> None:
        self._procedure, self._embed = procedure, embed
        self._vectors = embed_labels([pattern.text for pattern in patterns])
        self._costs = FIELD_COST * np.array([_size(pattern) - 1 for pattern in patterns])
        # A term is what words can name: a label, one field of a triplet, or one of the pack's activities.
        terms = dict.fromkeys([*(pattern for pattern in patterns if _size(pattern) == 1), *procedure.activities])
        self._wordings = Wordings([self._phrases(term) for term in terms])
        self._terms_of_pattern = index_rows([[t for t in one.patterns() if t in terms] for one in patterns], [*terms])
        self._weights: Scores = np.array([[ACTOR_AS_OBJECT if term.object in actors else 1] for term in terms])
        self._fields = [[term[field] == term.text for term in terms] for field in (1, 2, 3)]

    def fit(self, mention: Mention) -> Fit:
        """Words that the plan left out count as its own where a pattern then fits better."""
        fit = self._fit(mention)
        if mention.nearby:
            whole = self._fit(replace(mention, words=f"{mention.nearby} {mention.words}"))
            if whole.scores.max() > fit.scores.max():
                return whole
        return fit

    def _fit(self, mention: Mention) -> Fit:
        lexicon, mended = shipped_lexicon(), self._wordings.mend(mention.words)
        by_term = self._explained(mended)
        by_pattern = by_term[self._terms_of_pattern].max(1)
        is_term = np.array([bool(word.groups) for word in lexicon.read(mended)])
        total = np.maximum(by_term.max(0), np.where(is_term, UNKNOWN_TERM, UNKNOWN_WORD)).sum() or 1
        wording = by_pattern.sum(1) / total
        formal = lexicon.formally(mended)
        texts = [mention.words, formal or mention.words, Entry.parse(mention.imagined).text or mention.words]
        said, reworded, imagined = self._embed(texts) @ self._vectors.T
        similarity = np.maximum(
            np.maximum(said, REWORDED * reworded), np.where(wording > NAMED, SYNONYM_SIMILARITY, -1)
        )
        # What a small planner imagines is often wild, so it may speak for a pattern but not against one.
        scores = WORDING_WEIGHT * wording + SIMILARITY_WEIGHT * similarity - self._costs
        scores += IMAGINED_WEIGHT * np.maximum(similarity, imagined)

        # Words may name a subject, an action and an object that no known triplet puts together.
        composed = np.zeros(by_term.shape[1])
        for field in self._fields:
            if len(named := np.where(by_term > NAMED, by_term, 0)[field]):
                composed = np.maximum(composed, named[np.maximum(named, composed).sum(1).argmax()])
        ceiling = scores.max() + WORDING_WEIGHT * max(0, composed.sum() / total - wording.max())

        beside = self._explained(self._wordings.mend(mention.nearby)) > NAMED
        nearby = beside[self._terms_of_pattern].max(1).sum(1) / max(1, beside.any(0).sum())
        return Fit(scores, wording, NEARBY_WEIGHT * nearby, by_pattern > TOUCHED, float(ceiling))

    def _explained(self, mended: str) -> Scores:
        return self._wordings.explained(mended) * self._weights

    def _phrases(self, term: Entry) -> list[str]:
        pack = self._procedure
        if _size(term) > 1:
            return ["", *pack.activities[term]]
        tables = [pack.phases, pack.steps] if term.label else [pack.actions] if term.action else [pack.entities]
        synonyms = [synonym for table in tables for synonym in table.get(term.text, ())]
        return [term.text, *synonyms, *pack.activities.get(term, ())]


def index_rows(rows: Sequence[Sequence[Entry]], entries: Sequence[Entry]) -> NDArray[np.intp]:
    """Positions in `entries`, seven a row. Short rows repeat themselves, which does no harm to a maximum."""
    position = {entry: n for n, entry in enumerate(entries)}
    return np.array([[position[row[n % len(row)]] for n in range(7)] for row in rows])


def _size(pattern: Entry) -> int:
    return sum(map(bool, pattern))
