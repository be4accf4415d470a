from datetime import date

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from scrubline.domain.dates import parse_date


@pytest.mark.parametrize("text", ["", "03/04/2026", "13/04/26", "2026-02-30", "2026", "spring 2026", "1 Ju 2026"])
def test_a_date_is_never_guessed(text):
    assert parse_date(text) is None


@settings(derandomize=True, max_examples=60)
@given(st.dates(date(1950, 1, 1), date(2100, 1, 1)))
def test_a_date_that_can_mean_one_day_is_read(day):
    for form in ("%Y-%m-%d", "%Y-%m-%dT08:30", "%Y%m%d", "%d %B %Y", "%b %d, %Y"):
        assert parse_date(day.strftime(form)) == day
    for form in ("%d.%m.%Y", "%m/%d/%Y"):
        assert parse_date(day.strftime(form)) == (day if day.day > 12 or day.day == day.month else None)
