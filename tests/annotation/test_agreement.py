import random

import pytest
from sklearn.metrics import cohen_kappa_score

from scrubline.annotation.agreement import agreements, cohens_kappa
from scrubline.annotation.book import Book
from scrubline.annotation.consensus import items_of
from scrubline.domain.annotation import Judgement, Moment, Query, Relevance


@pytest.mark.parametrize("seed", range(10))
def test_kappa_is_scikit_learns(seed):
    rng = random.Random(seed)
    first, second = (rng.choices(list(Relevance), (4, 8, 1), k=30) for _ in range(2))
    assert cohens_kappa(list(zip(first, second, strict=True)))[1] == pytest.approx(cohen_kappa_score(first, second))


@pytest.mark.parametrize(("tolerance", "overlap"), [(0, 160 / 180), (10, 170 / 180), (20, 1)])
def test_overlap_forgives_what_lies_within_the_tolerance(tolerance, overlap):
    said = [
        Judgement("q", Moment("c", 0, 100), Relevance.RELEVANT, trimmed, author=author)
        for author, trimmed in (("a", None), ("b", (20, 100)))
    ]
    (agreement,) = agreements(items_of(Query("q", "s", ("?",)), said), tolerance)
    assert (agreement.kappa, agreement.overlap) == (None, pytest.approx(overlap))


@pytest.mark.parametrize("seed", range(10))
def test_judgements_come_to_the_same_in_whatever_order_they_are_merged(seed):
    rng = random.Random(seed)
    log = [
        Judgement(
            "q", Moment("c", rng.randrange(3), 9), rng.choice([*Relevance, None]), author=rng.choice("aAb"), at=at
        )
        for at in map("{:02}".format, range(40))
    ]
    assert set(Book(rng.sample(log, len(log))).judgements("q")) == set(Book(log).judgements("q"))
