from itertools import pairwise
from pathlib import Path

import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

from scrubline.domain.case import Case, Part
from scrubline.domain.intervals import SECOND
from scrubline.search.frames import ALIKE, distinct_moments


def moments(likeness, asked=None):
    duration_us = 2 * SECOND * len(likeness)
    case = Case("id", "name", duration_us, parts=(Part(Path("video"), "content", duration_us),))
    times_us = np.arange(0, duration_us, 2 * SECOND)
    return distinct_moments(case, times_us, np.array(likeness, np.float32), asked and asked * SECOND)


def test_the_slopes_around_the_frame_and_a_long_still_view_are_not_many_moments():
    hill = [1 - abs(step) / 1000 for step in range(-100, 100)]
    found = moments([*hill, *[0.5] * 50, *[0.97] * 200, *[0.5] * 50], asked=200)
    assert [(one.start_us / SECOND, one.end_us / SECOND) for one in found] == [(500, 900)]


@settings(derandomize=True, deadline=None)
@given(st.lists(st.floats(0.875, 1), min_size=1, max_size=80), st.integers(1, 160))
def test_moments_are_alike_apart_and_never_the_frame_itself(likeness, asked):
    asked = min(asked, 2 * len(likeness) - 1)
    found = moments(likeness, asked)
    assert all(one.likeness >= ALIKE and one.start_us < one.end_us <= 2 * SECOND * len(likeness) for one in found)
    assert not any(one.start_us <= asked * SECOND < one.end_us for one in found)
    assert all(a.end_us <= b.start_us for a, b in pairwise(sorted(found)))
    assert all(a.likeness >= b.likeness for a, b in pairwise(found))
