from datetime import date

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from scrubline.domain.case_filter import CaseFilter, parse_period
from scrubline.domain.collection import MOST_CLIPS, Collection, Excerpt
from scrubline.domain.errors import LibraryError
from scrubline.domain.intervals import SECOND
from scrubline.domain.spans import OriginKind
from scrubline.library import Library
from tests.cases import labels, write_case


@pytest.fixture
def pair(library, tmp_path):
    guessed = {"start": 10, "end": 30, "label": "open", "origin": {"kind": "model", "name": "m"}}
    one = write_case(
        tmp_path / "1.json",
        "one",
        duration=60,
        date="03/04/2024",
        tags=["a"],
        phases=[*labels((0, 10, "open")), guessed],
    )
    two = write_case(tmp_path / "2.json", "two", duration=60, date="13 May 2024", steps=labels((5, 9, "tie")))
    library.import_files([one, two])
    return library.case("one"), library.case("two")


def clip(case, start, end, title=""):
    return Excerpt(case.id, start * SECOND, end * SECOND, title)


def test_details_of_several_cases_are_one_step_to_undo(library, pair):
    one, two = library.set_details(pair, surgeon=" Surgeon  A ", add_tags=["A", "b", "B", " "])
    assert (one.date, one.surgeon, one.tags, two.tags) == ("03/04/2024", "Surgeon A", ("a", "b"), ("A", "b"))
    library.set_details(pair, surgeon="Surgeon A")
    library.undo()
    assert tuple(library.cases()) == pair
    (one,) = library.set_details("one", date="28/3/2024", remove_tags=["A"])
    assert (one.date, one.tags) == ("2024-03-28", ())
    for unclear in ("03/04/2024", "spring", "2024-02-30"):
        with pytest.raises(LibraryError, match="year-month-day"):
            library.set_details(pair, date=unclear, surgeon="lost")
    assert library.case("one") == one
    assert library.set_details("one", date="")[0].date == ""


def test_an_unclear_date_is_in_no_range(pair):
    assert CaseFilter(since=date(2024, 1, 1)).apply(pair) == [pair[1]]
    assert CaseFilter("ONE a").apply(pair) == CaseFilter(tag="A", surgeon="").apply(pair) == [pair[0]]
    assert parse_period("2024-2") == (date(2024, 2, 1), date(2024, 2, 29))
    assert parse_period("2024") == (date(2024, 1, 1), date(2024, 12, 31))


@settings(derandomize=True, deadline=None)
@given(st.text("0123456789-/. may", max_size=12))
def test_a_period_never_ends_before_it_starts(text):
    period = parse_period(text)
    assert period is None or period[0] <= period[1]


def test_a_strip_tells_a_guess_from_the_label_beside_it(library, pair):
    strips = library.phase_strips([case.id for case in pair])
    assert [[(one.entry.label, one.origin) for one in strip] for strip in strips.values()] == [
        [("open", OriginKind.IMPORT), ("open", OriginKind.MODEL)],
        [("tie", OriginKind.IMPORT)],
    ]


def test_a_removed_cases_clips_come_back_in_their_places(library, pair):
    a, b, c = clip(pair[0], 0, 5), clip(pair[1], 0, 5), clip(pair[0], 9, 20)
    library.create_collection("Talk", [a, b, c])
    library.remove(pair[1])
    assert library.move_clip("talk", a, 1).excerpts == (c, a)
    library.undo()
    library.undo()
    library.retitle_clip("Talk", b, "Second")
    library.remove_clip("Talk", a)
    library.rename_collection("Talk", "TALK")
    library.delete_collection("TALK")
    assert not library.collections()
    library.undo()
    library.close()
    with Library(library.folder) as again:
        assert again.collection("TALK").excerpts == (clip(pair[1], 0, 5, "Second"), c)


def test_bad_clips_and_names_are_refused(library, pair):
    kept = library.create_collection("Talk", [clip(pair[0], 0, 5)])
    for cause, attempt in {
        "already a collection": lambda: library.create_collection("talk"),
        "a name needs": lambda: library.rename_collection(kept, " "),
        "already in": lambda: library.add_clips(kept, [clip(pair[1], 0, 5), clip(pair[0], 0, 5, "Again")]),
        "within its case": lambda: library.add_clips(kept, [clip(pair[0], 50, 61)]),
        "end after": lambda: library.add_clips(kept, [clip(pair[0], 5, 5)]),
        "at most": lambda: library.add_clips(kept, [clip(pair[0], 1, 2)] * MOST_CLIPS),
        "no case": lambda: library.add_clips(kept, [Excerpt("gone", 0, 1)]),
        "not in the collection": lambda: library.remove_clip(kept, clip(pair[0], 1, 2)),
        "no collection": lambda: library.collection("other"),
    }.items():
        with pytest.raises(LibraryError, match=cause):
            attempt()
    assert library.collections() == [kept]


@settings(derandomize=True, deadline=None)
@given(st.lists(st.sampled_from("xy"), max_size=8), st.integers(0, 8), st.integers(-10, 10))
def test_moving_loses_no_clip_and_leaves_hidden_ones_alone(owners, at, places):
    owners.insert(at := min(at, len(owners)), "x")
    before = Collection("id", "name", tuple(Excerpt(owner, n, n + 1) for n, owner in enumerate(owners)))
    moved = before.excerpts[at]
    after = before.moved(moved, places, "x")
    assert set(after.excerpts) == set(before.excerpts)
    assert all(old == new for old, new in zip(before.excerpts, after.excerpts, strict=True) if old.case_id == "y")
    wanted = before.within("x").position(moved) + places
    assert after.within("x").position(moved) == max(0, min(wanted, owners.count("x") - 1))
