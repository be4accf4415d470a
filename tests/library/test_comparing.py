import random

import pytest

from scrubline.domain.errors import LibraryError
from scrubline.domain.intervals import SECOND, merge
from scrubline.domain.spans import Track
from tests.cases import CHOLE, actions, labels, write_case


@pytest.fixture
def add(library, tmp_path):
    def add(name, a=None, **fields):
        phases = {"phases": labels((0, a, "A"), (a, 90, "b"), (90, 100, "c"))} if a else {}
        fields = {"procedure": CHOLE, "duration": 100} | phases | fields
        library.import_files([write_case(tmp_path / f"{name}.json", name, **fields)])

    return add


def test_a_case_is_set_against_the_others_of_its_procedure(library, add):
    for name, seconds in {"own": 80, "p": 10, "q": 20, "r": 30, "s": 40}.items():
        add(name, seconds, surgeon="Surgeon A" if seconds < 25 else "Surgeon B")
    add("synonym", 50, procedure="Cholecystectomy")
    add("another operation", 1, procedure="hernia repair")
    figure = library.compare("own").figures[0]
    assert (figure.name, figure.own.time_us) == ("a", 80 * SECOND)
    assert figure.others == (5, 20 * SECOND, 30 * SECOND, 40 * SECOND, 0)
    assert library.compare("own", surgeon="surgeon a").figures[0].others.median_us == 15 * SECOND
    library.undo()
    library.undo()
    assert library.compare("own").others == 4
    with pytest.raises(LibraryError, match="not for notes"):
        library.compare("own", Track.NOTES)


def test_missing_and_partial_labels_are_not_zeros(library, add):
    add("own", 80)
    add("whole", 40)
    add("unlabelled")
    add("given up", phases=labels((0, 5, "a"), (5, 9, "b")))
    add("excerpt", duration=3, phases=labels((0, 3, "a")))
    person = [{**row, "origin": "person"} for row in labels((0, 2, "a"), (98, 100, "c"))]
    add("two ends", phases=person, covered={"phases": person})
    comparison = library.compare("own")
    assert (comparison.others, comparison.left_out, comparison.figures[0].others.median_us) == (1, 3, 40 * SECOND)
    assert [point.case.name for point in library.trend("own", name="A")] == ["own", "whole"]
    partial = library.compare("given up")
    assert [partial.own_text(figure) for figure in partial.figures] == ["\u2265 0:05", "\u2265 0:04", "no label"]
    assert not any(figure.own for figure in library.compare("unlabelled").figures)


def test_guesses_are_said_to_be_guesses(library, add):
    add("own", 80)
    add("guess", phases=[{**row, "origin": "model"} for row in labels((0, 50, "a"), (50, 100, "b"))])
    assert "1 of 1 other case rest on a model" in library.compare("own").caveats[0]
    assert library.compare("guess").figures[0].own.guessed
    assert [point.guessed for point in library.trend("own")] == [False, True]


def test_an_instruments_overlaps_count_once(library, add):
    chance = random.Random(4)
    for number in range(5):
        starts = [chance.randrange(90) for _ in range(25)]
        rows = [(start, start + chance.randint(1, 10), f"Hook/{chance.choice('xyz')}/") for start in starts]
        add(str(number), actions=actions(*rows))
        (figure,) = library.compare(str(number), Track.ACTIONS).figures
        assert figure.own.time_us == SECOND * sum(end - start for start, end in merge(row[:2] for row in rows))


def test_the_trend_goes_by_date_and_then_by_order_added(library, add):
    for name, day in {"none": "", "late": "14 May 2026", "unclear": "03/04/2026", "early": "2026-01-02"}.items():
        add(name, 10, date=day)
    assert [point.case.name for point in library.trend("none")] == ["early", "late", "none", "unclear"]


def test_cases_without_a_procedure_are_not_compared(library, add):
    add("own", 10, procedure="")
    add("other", 20, procedure="")
    assert library.compare("own").others == 0
