"""Imagined twins: from a question through the planner, or made up from a real twin, which costs nothing."""

from __future__ import annotations

import random
from collections import defaultdict
from collections.abc import Mapping, Sequence
from contextlib import closing
from dataclasses import replace

from scrubline.domain.errors import FormatError, ModelError
from scrubline.domain.material import Example, Material
from scrubline.domain.plan import Edit, Plan, plain_words
from scrubline.domain.spans import Entry
from scrubline.domain.twin import Twin
from scrubline.domain.twin_reading import AFTER, BEFORE, Piece, Reading, read_plan, read_twin, spread, worded
from scrubline.jobs.progress import Meter, Report
from scrubline.search.dialogue import apply_turn
from scrubline.search.language import LIBRARY_WIDE, Language

MOST_IN_SKETCH = 4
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
        wanted.append(piece._replace(entry=rng.choice(patterns), weight=1, place=0))
    imagined = []
    for piece in wanted:
        words = rng.choice([piece.entry.text, *wordings.get(piece.entry, ())])
        entry = rng.choice(clip).entry if rng.random() < WILD_SHARE else piece.entry
        imagined += worded(piece._replace(entry=entry), words)
    return tuple(imagined), wanted


def sketched(twin: Twin, rng: random.Random) -> tuple[Reading, Reading] | None:
    """A few of the twin's actions in their order, without times; and a reordering of the twin that changes that order.

    None where there is no such reordering: every one then leaves the twin as it is, or is as right as the twin.
    """
    places = _places(read_twin(twin))
    entries = list(places)
    rng.shuffle(entries)
    apart = list({places[entry]: entry for entry in entries}.values())
    if len(apart) < 2:
        return None
    chosen = sorted(rng.sample(apart, rng.randint(2, min(MOST_IN_SKETCH, len(apart)))), key=places.__getitem__)
    for _ in range(10):
        reordered = read_twin(permuted(twin, rng))
        if sorted(chosen, key=_places(reordered).__getitem__) != chosen:
            return tuple(Piece(one, 1, at) for one, at in zip(chosen, spread(len(chosen)), strict=True)), reordered
    return None


def permuted(twin: Twin, rng: random.Random) -> Twin:
    intervals, start = [], twin.start_us
    for interval in rng.sample(twin.intervals, len(twin.intervals)):
        intervals.append(replace(interval, start_us=start, end_us=start + interval.end_us - interval.start_us))
        start = intervals[-1].end_us
    return replace(twin, intervals=tuple(intervals))


def _places(reading: Reading) -> dict[Entry, float]:
    """Where each action is, on average."""
    runs: dict[Entry, list[Piece]] = defaultdict(list)
    for piece in reading:
        if not piece.entry.label:
            runs[piece.entry].append(piece)
    return {
        entry: round(sum(run.place * run.weight for run in own) / sum(run.weight for run in own), 6)
        for entry, own in runs.items()
    }
