"""Dividing a query set into training, validation and test by case."""

from __future__ import annotations

import hashlib
from collections import Counter
from collections.abc import Mapping, Sequence

from scrubline.domain.annotation import Answered, Split

SHARES = {Split.TEST: 0.24, Split.TRAIN: 0.59, Split.VALIDATION: 0.17}
"""Of the queries, as in the benchmark of action-driven twins."""


def split_cases(queries: Sequence[Answered], earlier: Mapping[str, Split]) -> dict[str, Split]:
    """A case stays where an earlier version put it, or a model trained on that one would be tested on what it saw."""
    sizes = Counter(case_id for answered in queries for case_id in answered.case_ids)
    splits = {case_id: earlier[case_id] for case_id in sizes if case_id in earlier}
    filled: Counter[Split] = Counter()
    for case_id, split in splits.items():
        filled[split] += sizes[case_id]
    for case_id in sorted(sizes.keys() - splits.keys(), key=lambda one: hashlib.sha256(one.encode()).digest()):
        splits[case_id] = emptiest = min(SHARES, key=lambda split: filled[split] / SHARES[split])
        filled[emptiest] += sizes[case_id]
    return splits
