"""Imagined twins: from a question through the planner, or made up from a real twin, which costs nothing."""

from __future__ import annotations

import random
from collections.abc import Callable, Mapping, Sequence
from contextlib import closing
from dataclasses import replace
from functools import cache

from scrubline.domain.errors import FormatError, ModelError
from scrubline.domain.material import Example, Material
from scrubline.domain.plan import Edit, Plan, plain_words
from scrubline.domain.spans import Entry
from scrubline.domain.twin import Twin
from scrubline.domain.twin_reading import (
    AFTER,
    BEFORE,
    THROUGHOUT,
    Piece,
    Reading,
    read_plan,
    read_twin,
    spread,
    worded,
)
from scrubline.jobs.progress import Meter, Report
from scrubline.search.dialogue import apply_turn
from scrubline.search.language import LIBRARY_WIDE, Language

MOST_IN_SKETCH = 4
SKETCH_DROPOUT = 0.3
TRIES = 10
WILD_SHARE = 0.15
"""How often a made-up twin is as wrong about a thing as the small planner can be."""
_SHAPES = {("",): 4, ("", ""): 1, (AFTER,): 2, (BEFORE,): 2, ("", AFTER): 1, ("", BEFORE): 1, (AFTER, BEFORE): 1}


def imagine(report: Report, material: Material, examples: Sequence[Example]) -> list[Reading]:
    """A question that the planner cannot plan is read as its words alone, as search does."""
    readings, meter = [], Meter(report, "Reading the queries", len(examples))
    with closing(Language()) as language:
        for example in examples:
            procedure = material.cases[example.case_id].procedure if example.case_id else ""
            try:
                plan = _planned(language, procedure or LIBRARY_WIDE, example.turns)
            except (ModelError, FormatError):
                plan = None
            readings.append(read_plan(plan, question_of(example)))
            meter.reach(len(readings))
    return readings


def question_of(example: Example) -> str:
    return plain_words(" ".join(example.turns))


def _planned(language: Language, procedure: str, turns: Sequence[str]) -> Plan | None:
    plan: Plan | None = None
    for turn in turns:
        now = apply_turn(plan, language.plan(procedure, turn), None, language.embed)
        if plan and now.edit == Edit.NONE:
            continue
        # Matching alone has no last answer, so "that" stands for what the last turn looked for.
        plan = now.with_refs(plan.target if plan and ref.is_last_answer else ref for ref in now.refs())
    return plan


def made_up(clip: Reading, wordings: Mapping[Entry, Sequence[str]], rng: random.Random) -> tuple[Reading, list[Piece]]:
    """The twin of a question that the clip would answer, and what any right answer must hold."""
    wanted = []
    for side in rng.choices([*_SHAPES], [*_SHAPES.values()])[0]:
        pieces = [piece for piece in clip if piece.side == side] or clip
        piece = rng.choices(pieces, [piece.weight for piece in pieces])[0]
        patterns = [one for one in piece.entry.patterns() if one.action or not piece.entry.action]
        wanted.append(piece._replace(entry=rng.choice(patterns), weight=1, place=THROUGHOUT))
    imagined = []
    for piece in wanted:
        words = rng.choice([piece.entry.text, *wordings.get(piece.entry, ())])
        entry = rng.choice(clip).entry if rng.random() < WILD_SHARE else piece.entry
        imagined += worded(piece._replace(entry=entry), words)
    return tuple(imagined), wanted


def sketched(twin: Twin, rng: random.Random) -> tuple[Reading, Reading] | None:
    """The twin shortened to a few intervals, masked and without times; and the whole twin with those in another order.

    None where there is no such order: every permutation then leaves the twin as it is, or is as right as the twin.
    """
    count = len(twin.intervals)
    parts = min(MOST_IN_SKETCH, count)
    chosen = [rng.randrange(part * count // parts, (part + 1) * count // parts) for part in range(parts)]
    masked = field_dropout(SKETCH_DROPOUT, rng)
    pieces = {n: masked(tuple(Piece(action.entry) for action in twin.intervals[n].actions)) for n in chosen}
    told = {n: {piece.entry for piece in pieces[n] if piece.text} for n in chosen}
    for _ in range(TRIES):
        order = rng.sample(range(count), count)
        if [told[n] for n in order if n in told] != [told[n] for n in chosen] and (
            reordered := read_twin(permuted(twin, order))
        ) != read_twin(twin):
            throughout = set.intersection(*told.values())
            rows = zip(chosen, spread(parts), strict=True)
            return tuple(Piece(entry, 1, at) for n, at in rows for entry in sorted(told[n] - throughout)), reordered
    return None


def permuted(twin: Twin, order: Sequence[int]) -> Twin:
    intervals, start = [], twin.start_us
    for interval in (twin.intervals[n] for n in order):
        intervals.append(replace(interval, start_us=start, end_us=start + interval.end_us - interval.start_us))
        start = intervals[-1].end_us
    return replace(twin, intervals=tuple(intervals))


def field_dropout(share: float, rng: random.Random) -> Callable[[Reading], Reading]:
    """Empties each field of each entry with this probability, the same way wherever the entry comes.

    An entry that would lose every field keeps them: a clip without the very thing that was asked for is no positive.
    """

    @cache
    def masked(entry: Entry) -> Entry:
        left = Entry(*("" if rng.random() < share else name for name in entry))
        return left if left.text else entry

    return lambda reading: tuple(piece._replace(entry=masked(piece.entry)) for piece in reading)
