"""Where people agree on a query, where they differ, and what its answers then are."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace

from scrubline.annotation.book import distinct
from scrubline.domain.annotation import Answered, Judgement, Moment, Query, Relevance
from scrubline.domain.intervals import SECOND
from scrubline.domain.spans import fold

TOLERANCE_US = 3 * SECOND


@dataclass(frozen=True)
class Item:
    """One moment of one query, with each person's last word on it."""

    query: Query
    moment: Moment
    judgements: tuple[Judgement, ...]
    """Whoever said "no answer" is taken to have said "not relevant"."""
    ruling: Judgement | None = None

    @property
    def differs(self) -> bool:
        """Someone is unsure, or they say different things, or they trim it differently."""
        said = {one.relevance for one in self.judgements}
        answers = [answer.range for one in self.judgements if (answer := one.answer)]
        apart = any(max(edges) - min(edges) > TOLERANCE_US for edges in zip(*answers, strict=True))
        return len(said) > 1 or Relevance.UNSURE in said or apart

    @property
    def outcome(self) -> Judgement | None:
        """None while it is in dispute."""
        return self.ruling or (None if self.differs else self.judgements[0])


def items_of(query: Query, judgements: Sequence[Judgement]) -> list[Item]:
    in_turn, items = sorted(judgements, key=lambda one: one.at), []
    for moment in distinct(one.moment for one in judgements if one.moment):
        about = [one for one in in_turn if one.moment and one.moment.is_same(moment)]
        nothing = [replace(one, moment=moment, relevance=Relevance.NOT_RELEVANT) for one in in_turn if not one.moment]
        by_author = {fold(one.author): one for one in (*nothing, *about) if not one.settles}
        rulings = [one for one in (*nothing, *about) if one.settles]
        items.append(Item(query, moment, tuple(by_author.values()), rulings[-1] if rulings else None))
    return items


def answered(query: Query, judgements: Sequence[Judgement]) -> Answered | None:
    """None if anything is in dispute, or if no answer was found and nobody has said that there is none."""
    items = items_of(query, judgements)
    settled = [item.outcome for item in items if item.outcome]
    # One person may give two answers that are nearly the same, and both are kept.
    alike = [
        one
        for item in items
        for one in judgements
        if not item.ruling and one.moment and one.moment.is_same(item.moment) and item.judgements[0].answer
        if one.author == item.judgements[0].author
    ]
    answers = sorted({answer for one in (*settled, *alike) if (answer := one.answer)})
    if len(settled) < len(items) or not (answers or any(not one.moment for one in judgements)):
        return None
    others = sorted(outcome.moment for outcome in settled if outcome.moment and not outcome.answer)
    judges = len({fold(one.author) for one in judgements if not one.settles})
    return Answered(query, tuple(answers), tuple(others), judges)
