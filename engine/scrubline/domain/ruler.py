"""Round times for the marks on an axis."""

from __future__ import annotations

from scrubline.domain.intervals import SECOND

_STEPS_S = (1, 2, 5, 10, 15, 30, 60, 120, 300, 600, 900, 1800, 3600, 7200, 14400, 43200)


def ruler_step_us(length_us: int, most_marks: int) -> int:
    fitting = (step for step in _STEPS_S if step * SECOND * most_marks >= length_us)
    return next(fitting, _STEPS_S[-1]) * SECOND
