"""Grounding: which of a procedure's labels and triplets a user's words can mean."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import lru_cache

import numpy as np

from scrubline.domain.plan import Mention
from scrubline.domain.procedure import Procedure
from scrubline.domain.spans import Entry, Track
from scrubline.search.scoring import Embed, Scorer, Scores, index_rows

Known = tuple[Track, Entry]

BACKGROUND_COST = 0.06
PHASE_COST = 0.06
"""A step or an action is a tighter answer than the phase around it."""
WRONG_TARGET = 0.07
EARLIER_TURN = 0.7
CONSISTENT = 0.9

FLOOR = 0.36
"""Below this, words mean nothing in the procedure."""
FLOOR_WITH_PACK = 0.44
"""With a pack's synonyms, words that do mean something score higher."""
SAME_READING = 0.035
SAME_WORDS = 0.12
"""Labels that account for just the same words are one reading within this: "stapling" is every kind of it."""
GIVE_WAY = 0.17
"""How much worse than the best conceivable reading another may be and still count."""
SAYS_IT_ALL = 0.1
"""How much worse again, for a label that accounts for every word."""
EXCLUDED_WITHIN = 0.05
MOST_READINGS = 5


@dataclass(frozen=True)
class Reading:
    """One meaning of some words: the entries on one track that fit them about equally well."""

    track: Track
    entries: frozenset[Entry]
    score: float
    name: str
    best: Entry | None = None
    fit: float = 1
    """The score from the words alone, without the preferences that order readings."""
    behind: Mapping[Entry, float] = field(default_factory=dict)
    """How much worse than the best each entry fits."""


@dataclass(frozen=True)
class Grounding:
    readings: tuple[Reading, ...]
    """Those that occur in the cases in scope, best first."""
    ceiling: float
    """The score of the best reading, whether or not it occurs."""
    name: str
    """Of that best reading. Empty when the words mean nothing in the procedure."""


class Grounder:
    """`known` is what any case of the procedure holds, and whether any of them has it as a guess.

    What is known but out of scope lets search say "not here" rather than offer the nearest thing.
    """

    def __init__(self, procedure: Procedure, known: Mapping[Known, bool], embed_labels: Embed, embed: Embed) -> None:
        self.procedure = procedure
        self._floor = FLOOR_WITH_PACK if procedure.synonyms else FLOOR
        deeds = sorted({_deed(entry) for (_, entry), guessed in known.items() if guessed and entry.object})
        conceivable = [
            *((Track.PHASES, Entry(label)) for label in procedure.phases),
            *((Track.STEPS, Entry(label)) for label in procedure.steps),
            *((Track.ACTIONS, Entry(action=action)) for action in procedure.actions),
            *((Track.ACTIONS, pattern) for pattern in procedure.activities),
            *((Track.ACTIONS, one._replace(object=name)) for one in (Entry(), *deeds) for name in procedure.entities),
        ]
        if known and not any(track == Track.ACTIONS for track, _ in known):
            # Where nobody has looked for actions, the lack of one says nothing, and its phase is the best answer.
            conceivable = [one for one in conceivable if one[0] != Track.ACTIONS]
        self._known = list(dict.fromkeys([*known, *conceivable]))
        self._rows_by_deed: dict[Entry, list[int]] = {}
        for row, (_, entry) in enumerate(self._known):
            self._rows_by_deed.setdefault(_deed(entry), []).append(row)
        self._costs = np.array(
            [BACKGROUND_COST * procedure.is_background(e) + PHASE_COST * (t == Track.PHASES) for t, e in self._known]
        )

        own_patterns = [entry.patterns() for _, entry in self._known]
        self._patterns = list(dict.fromkeys(pattern for own in own_patterns for pattern in own))
        self._patterns_of_known = index_rows(own_patterns, self._patterns)
        self._names_deed = np.array([bool(_deed(one).text) for one in self._patterns])[self._patterns_of_known]
        actors = {entry.subject for _, entry in known if entry.action and not procedure.is_background(entry)}
        self._fit = lru_cache(64)(Scorer(procedure, self._patterns, actors, embed_labels, embed).fit)

    def ground(self, mentions: Sequence[Mention], in_scope: Mapping[Known, bool], leeway: float = 0) -> Grounding:
        """`leeway` widens how far from the best conceivable reading the others may be."""
        weights = EARLIER_TURN ** np.arange(len(mentions))[::-1]
        weights /= weights.sum()
        fits = [self._fit(mention) for mention in mentions]
        # Each turn of several gives only a part of the meaning, so a label need only be consistent with its words.
        consistent = CONSISTENT * (len(fits) > 1)
        stacked = np.stack([np.maximum(fit.scores, consistent * fit.ceiling * fit.wording) for fit in fits])
        by_pattern = stacked[:, self._patterns_of_known]  # (mentions, known, 7)
        by_mention = self._allowing_for_wrong_targets(by_pattern, in_scope)
        scores = weights @ by_mention
        floor = self._floor if len(fits) == 1 else FLOOR  # A follow-up is only a fragment.
        if fits[-1].ceiling < floor:
            return Grounding((), float(scores.max()), "")

        def name(row: int) -> str:
            if (by_mention[:, row] > by_pattern[:, row].max(1)).any():
                alike = self._rows_by_deed[_deed(self._known[row][1])]
                return f"{pattern_name(alike[(weights @ by_pattern[:, alike].max(2)).argmax()])} (target uncertain)"
            return pattern_name(row)

        def pattern_name(row: int) -> str:
            said = [self._patterns[n] for n in self._patterns_of_known[row, by_pattern[:, row].argmax(1)]]
            return Entry(*(max(values) for values in zip(*said, strict=True))).text

        # A correction is free to contradict what came before it. A narrowing is not.
        binding = weights * [not mention.superseded for mention in mentions]
        shortfall = binding @ (np.array([[fit.ceiling] for fit in fits]) - by_mention) / (binding.sum() or 1)
        nearby = (weights @ np.stack([fit.nearby for fit in fits]))[self._patterns_of_known].max(1)
        ranks = scores - self._costs + nearby - nearby.max()
        touched = np.hstack([fit.touched for fit in fits])[self._patterns_of_known].max(1)
        says_it_all = touched.all(1) & touched.any(1)
        fitting = np.flatnonzero(
            (shortfall <= GIVE_WAY + leeway + SAYS_IT_ALL * says_it_all) & (by_mention[-1] >= floor)
        )

        def goes_with(best: int, row: int) -> bool:
            track, behind = self._known[best][0], ranks[best] - ranks[row]
            same_words = track != Track.ACTIONS and touched[best].any() and np.array_equal(touched[best], touched[row])
            return self._known[row][0] == track and bool(behind <= (SAME_WORDS if same_words else SAME_READING))

        left = sorted((int(row) for row in fitting if self._known[row] in in_scope), key=lambda row: -ranks[row])
        readings: list[Reading] = []
        while left and len(readings) < MOST_READINGS:
            rows = [row for row in left if goes_with(left[0], row)]
            names = " or ".join(list(dict.fromkeys(map(name, rows)))[:3])
            track, best = self._known[rows[0]]
            score, fit = float(ranks[rows[0]]), float(scores[rows[0]])
            behind = {self._known[row][1]: score - float(ranks[row]) for row in rows}
            readings.append(Reading(track, frozenset(behind), score, names, best, fit, behind))
            left = [row for row in left if row not in rows]
        return Grounding(tuple(readings), float(scores.max()), name(int(scores.argmax())))

    def named_by(self, mention: Mention) -> frozenset[Entry]:
        """What to leave out when the words are excluded: all that holds the thing they name, in whichever role."""
        fit = self._fit(mention)
        scores = fit.scores
        best = self._patterns[scores.argmax()]
        near = (scores >= scores.max() - EXCLUDED_WITHIN) | (fit.touched.all(1) & fit.touched.any(1))
        labels = {pattern for pattern, kept in zip(self._patterns, near, strict=True) if kept and pattern.label}
        named = {entry for _, entry in self._known if entry in labels or set(best) - {""} <= set(entry)}
        return frozenset(named if scores.max() >= self._floor else ())

    def _allowing_for_wrong_targets(self, by_pattern: Scores, in_scope: Mapping[Known, bool]) -> Scores:
        """Each entry's score for each mention.

        A model tells instruments and actions apart far better than their targets, so its guess also answers to the
        same deed on another target.
        """
        by_mention: Scores = by_pattern.max(2)
        for row, known in enumerate(self._known):
            if in_scope.get(known) and known[1].object:
                alike = self._rows_by_deed[_deed(known[1])]
                best = np.where(self._names_deed[alike], by_pattern[:, alike], 0).max((1, 2))
                by_mention[:, row] = np.maximum(by_mention[:, row], best - WRONG_TARGET)
        return by_mention


def _deed(entry: Entry) -> Entry:
    return entry._replace(object="")
