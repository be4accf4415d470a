"""The test that a new model must pass to replace the present one."""

from __future__ import annotations

from collections.abc import Mapping, Sequence

import numpy as np

LEAST_GAIN = 0.01
_ROUNDING = 1e-9
"""A gain on one case alone equals its standard error exactly, and must not pass by rounding."""


def judge(new: Sequence[float], rivals: Mapping[str, Sequence[float]]) -> tuple[bool, str]:
    """Whether to adopt, and why. Scores are fractions, on the same two or more held-out cases.

    The mean gain over every rival must be more than `LEAST_GAIN`, and more than its standard error.
    """
    for name, scores in rivals.items():
        gains = np.subtract(new, scores)
        if gains.mean() <= LEAST_GAIN:
            return False, f"it is no better than {name}"
        if gains.mean() <= gains.std(ddof=1) / len(gains) ** 0.5 + _ROUNDING:
            return False, f"it beats {name} on too few of the cases to rule out luck"
    return True, f"it is better than {' and than '.join(rivals)}"
