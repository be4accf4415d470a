"""Candidates for people to judge, from several ways of searching, so that labels do not favour any one."""

from __future__ import annotations

from collections.abc import Sequence

from scrubline.domain.annotation import Moment
from scrubline.learning.search_eval import EMBEDDING, PAPER, PRODUCT, SearchEvaluation
from scrubline.search.engine import Scope, SearchEngine

DEPTHS = {PRODUCT: 4, EMBEDDING: 3, PAPER: 2}
MOST_WITH_NEIGHBOURS = 2


class Pooling:
    def __init__(self, engine: SearchEngine) -> None:
        self._store, self._methods = engine.store, SearchEvaluation(engine, str).methods

    def candidates(self, turns: Sequence[str], scope: Scope, attached: Sequence[Moment]) -> list[Moment]:
        """Each method's best, and the clips on either side of the likeliest answers, which are the hardest to tell."""
        found = [moment for method, depth in DEPTHS.items() for moment in self._methods[method](turns, scope)[:depth]]
        likeliest = list(dict.fromkeys([*attached, *found[:1]]))[:MOST_WITH_NEIGHBOURS]
        return found + [neighbour for moment in likeliest for neighbour in self._neighbours(moment)]

    def _neighbours(self, moment: Moment) -> list[Moment]:
        clips = [Moment(moment.case_id, twin.start_us, twin.end_us) for twin in self._store.twins(moment.case_id)]
        before = [clip for clip in clips if clip.end_us <= moment.start_us]
        return before[-1:] + [clip for clip in clips if clip.start_us >= moment.end_us][:1]
