"""Grounding: which of a procedure's labels and triplets a user's words can mean."""

from __future__ import annotations

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from scrubline.domain.plan import Mention
from scrubline.domain.procedure import Procedure
from scrubline.domain.spans import Entry, Track
from scrubline.search.wording import Wordings
from scrubline.store.text_index import Vectors

Embed = Callable[[Sequence[str]], Vectors]
Scores = NDArray[np.float64]
Known = tuple[Track, Entry]

# A pattern's score is a weighted sum of three signs, each at most 1.
WORDING_WEIGHT = 0.35
SIMILARITY_WEIGHT = 0.5
IMAGINED_WEIGHT = 0.15

UNKNOWN_WORD = 0.3
"""The weight of a word that no label explains, against 1 for a word that one does."""
FIELD_COST = 0.015
BACKGROUND_COST = 0.06
ACTOR_AS_OBJECT = 0.75
EARLIER_TURN = 0.7

FLOOR = 0.36
"""Below this, words mean nothing in the procedure."""
SAME_READING = 0.035
GIVE_WAY = 0.17
"""How much worse than the best conceivable reading another may be and still count."""
MOST_READINGS = 5


@dataclass(frozen=True)
class Reading:
    """One meaning of some words: the entries on one track that fit them about equally well."""

    track: Track
    entries: frozenset[Entry]
    score: float
    name: str
    best: Entry | None = None


@dataclass(frozen=True)
class Grounding:
    readings: tuple[Reading, ...]
    """Those that occur in the cases in scope, best first."""
    ceiling: float
    """The score of the best reading, whether or not it occurs."""
    name: str
    """Of that best reading. Empty when the words mean nothing in the procedure."""


class Grounder:
    """`known` is what any case of the procedure holds. What is known but out of scope lets search say "not here"."""

    def __init__(self, procedure: Procedure, known: Collection[Known], embed_labels: Embed, embed: Embed) -> None:
        self.procedure = procedure
        self._embed = embed
        from_pack = [
            *((Track.PHASES, Entry(label)) for label in procedure.phases),
            *((Track.STEPS, Entry(label)) for label in procedure.steps),
            *((Track.ACTIONS, Entry(action=action)) for action in procedure.actions),
            *((Track.ACTIONS, Entry(object=entity)) for entity in procedure.entities),
            *((Track.ACTIONS, pattern) for pattern in procedure.activities),
        ]
        self._known = list(dict.fromkeys([*known, *from_pack]))
        own_patterns = [entry.patterns() for _, entry in self._known]
        self._patterns = list(dict.fromkeys(pattern for own in own_patterns for pattern in own))
        self._patterns_of_known = _index_rows(own_patterns, self._patterns)
        self._vectors = embed_labels([pattern.text for pattern in self._patterns])
        self._costs = FIELD_COST * np.array([sum(map(bool, pattern)) - 1 for pattern in self._patterns])
        self._background = np.array([procedure.is_background(entry) for _, entry in self._known])

        # A term is what words can name: a label, one field of a triplet, or one of the pack's activities.
        fields = [pattern for pattern in self._patterns if sum(map(bool, pattern)) == 1]
        self._terms = list(dict.fromkeys([*fields, *procedure.activities]))
        self._wordings = Wordings([self._phrases(term) for term in self._terms])
        terms = set(self._terms)
        self._terms_of_pattern = _index_rows([[*terms.intersection(p.patterns())] for p in self._patterns], self._terms)
        actors = {entry.subject for _, entry in known if entry.action and not procedure.is_background(entry)}
        self._term_weights = np.array([ACTOR_AS_OBJECT if term.object in actors else 1 for term in self._terms])

    def ground(self, mentions: Sequence[Mention], in_scope: Collection[Known]) -> Grounding:
        weights = EARLIER_TURN ** np.arange(len(mentions))[::-1]
        weights /= weights.sum()
        scored = [self._score(mention) for mention in mentions]
        by_pattern = np.stack([scores for scores, _ in scored])[:, self._patterns_of_known]  # (mentions, known, 7)
        by_mention = by_pattern.max(2)
        scores = weights @ by_mention
        # A correction is free to contradict what came before it. A narrowing is not.
        binding = np.array([not mention.superseded for mention in mentions])
        ceilings = np.array([ceiling for _, ceiling in scored])
        shortfall = weights[binding] @ (ceilings[binding, None] - by_mention[binding]) / weights[binding].sum()
        if ceilings[-1] < FLOOR:
            return Grounding((), float(scores.max()), "")

        def name(row: int) -> str:
            said = [self._patterns[n] for n in self._patterns_of_known[row, by_pattern[:, row].argmax(1)]]
            return Entry(*(max(values) for values in zip(*said, strict=True))).text

        ranks = scores - BACKGROUND_COST * self._background
        fitting = np.flatnonzero((shortfall <= GIVE_WAY) & (by_mention[-1] >= FLOOR))
        left = sorted((int(row) for row in fitting if self._known[row] in in_scope), key=lambda row: -ranks[row])
        readings: list[Reading] = []
        while left and len(readings) < MOST_READINGS:
            best = left[0]
            track = self._known[best][0]
            rows = [row for row in left if self._known[row][0] == track and ranks[best] - ranks[row] <= SAME_READING]
            names = " or ".join(list(dict.fromkeys(map(name, rows)))[:3])
            entries = [self._known[row][1] for row in rows]
            readings.append(Reading(track, frozenset(entries), float(ranks[best]), names, entries[0]))
            left = [row for row in left if row not in rows]
        return Grounding(tuple(readings), float(scores.max()), name(int(scores.argmax())))

    def _score(self, mention: Mention) -> tuple[Scores, float]:
        """Each pattern's score, and the best score that any pattern could have, even one that nobody has seen."""
        words = self._wordings.mend(mention.words)
        explained = self._wordings.explained(words) * self._term_weights[:, None]
        total = np.maximum(explained.max(0), UNKNOWN_WORD).sum() or 1
        wording = explained[self._terms_of_pattern].max(1).sum(1) / total
        said, imagined = self._embed([mention.words, Entry.parse(mention.imagined).text or mention.words])
        scores = (
            WORDING_WEIGHT * wording
            + SIMILARITY_WEIGHT * (self._vectors @ said)
            + IMAGINED_WEIGHT * (self._vectors @ imagined)
            - self._costs
        )
        composed = np.zeros(explained.shape[1])
        for field in ("subject", "action", "object"):
            named = np.where(explained > 0.85, explained, 0)[
                [getattr(term, field) == term.text for term in self._terms]
            ]
            if len(named):
                composed = np.maximum(composed, named[np.maximum(named, composed).sum(1).argmax()])
        unexplained = max(0, composed.sum() / total - wording.max())
        return scores, float(scores.max() + WORDING_WEIGHT * unexplained)

    def _phrases(self, term: Entry) -> list[str]:
        pack = self.procedure
        if sum(map(bool, term)) > 1:
            return ["", *pack.activities[term]]
        tables = [pack.phases, pack.steps] if term.label else [pack.actions] if term.action else [pack.entities]
        synonyms = [synonym for table in tables for synonym in table.get(term.text, ())]
        return [term.text, *synonyms, *pack.activities.get(term, ())]


def _index_rows(rows: Sequence[Sequence[Entry]], entries: Sequence[Entry]) -> NDArray[np.intp]:
    """Positions in `entries`. Short rows repeat themselves, which does no harm to a maximum."""
    position = {entry: n for n, entry in enumerate(entries)}
    return np.array([[position[row[n % len(row)]] for n in range(7)] for row in rows])
