"""Dividing labelled queries into those that search learns from, those that choose a model, and those that test it."""

from __future__ import annotations

import math
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import chain, zip_longest

from scrubline.annotation.splits import SHARES, split_cases
from scrubline.domain.annotation import Answered, Query, Split
from scrubline.domain.captions import counted
from scrubline.domain.improvement import Share
from scrubline.domain.material import Example

LEAST_TEST = Share(queries=20, cases=3)
MOST_QUERIES = {Split.TRAIN: 3000, Split.VALIDATION: 150, Split.TEST: 300}


@dataclass(frozen=True)
class Labelled:
    example: Example
    own_words: bool
    """It is not worded as a draft was. Models learn from drafts, so those would flatter them in a test."""


@dataclass(frozen=True)
class Division:
    splits: dict[str, Split]
    training: list[Example]
    validation: dict[str, list[Example]]
    test: dict[str, list[Example]]
    """Each query is under one of its test cases."""
    lacking: str

    @property
    def held_out(self) -> set[str]:
        return {case_id for case_id, split in self.splits.items() if split != Split.TRAIN}


def divide(labelled: Sequence[Labelled], earlier: Mapping[str, Split]) -> Division:
    """Cases keep their `earlier` splits, whether or not these queries ask about them."""
    fair = [one.example for one in labelled if one.own_words]
    dealt = split_cases([Answered(Query("", "", one.turns, case_id=one.case_id), one.answers) for one in fair], earlier)
    splits = {case_id: Split.TRAIN for one in labelled for case_id in one.example.case_ids} | dict(earlier) | dealt
    by_split: dict[Split, list[tuple[str, Example]]] = defaultdict(list)
    for one in labelled:
        case_id = max(sorted(one.example.case_ids), key=lambda case_id: list(Split).index(splits[case_id]))
        if one.own_words or splits[case_id] == Split.TRAIN:
            by_split[splits[case_id]].append((case_id, one.example))
    training, validation, test = (_by_case(by_split[split], MOST_QUERIES[split]) for split in Split)
    lacking = _lacking(share_of(test), Share(len(fair), len(dealt)), len(labelled) > len(fair))
    return Division(splits, [*chain(*training.values())], validation, test, lacking)


def share_of(queries: Mapping[str, Sequence[Example]]) -> Share:
    return Share(sum(map(len, queries.values())), len(queries))


def share_among(examples: Sequence[Example]) -> Share:
    return Share(len(examples), len({case_id for one in examples for case_id in one.case_ids}))


def _by_case(queries: Sequence[tuple[str, Example]], most: int) -> dict[str, list[Example]]:
    """If there are too many, from each case in turn."""
    every, kept = defaultdict(list), defaultdict(list)
    for pair in queries:
        every[pair[0]].append(pair)
    for case_id, example in [*filter(None, chain(*zip_longest(*every.values())))][:most]:
        kept[case_id].append(example)
    return dict(kept)


def _lacking(test: Share, whole: Share, has_drafts: bool) -> str:
    def more(least: int, tested: int, in_all: int) -> int:
        return max(least - tested, math.ceil(least / SHARES[Split.TEST]) - in_all) if tested < least else 0

    cases = more(LEAST_TEST.cases, test.cases, whole.cases)
    queries = max(cases, more(LEAST_TEST.queries, test.queries, whole.queries))
    if not queries:
        return ""
    return (
        f"a fair test needs {LEAST_TEST.text} that are held out, and there {'is' if test.queries == 1 else 'are'} "
        f"{test.text if test.queries else 'none'}. Label about {counted(queries, 'more query')}"
        + (f", on about {counted(cases, 'more case')}" if cases else ", spread over the cases")
        + "; accepted drafts count only if they are reworded" * has_drafts
    )
