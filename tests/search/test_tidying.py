"""Squaring plans with their turns, and what the grammar lets the planner write. No model is needed."""

import pytest

from scrubline.domain.plan import Selector, format_plan, parse_plan
from scrubline.learning.corpus import read_turns
from scrubline.search.lexicon import shipped_lexicon
from scrubline.search.tidying import is_cued, tidied


@pytest.mark.parametrize(
    ("words", "written", "meant"),
    [
        (
            "knots tied by the student",
            "new [knots tied = /tie/] response [student = student//]",
            "new [knots tied by the student = student/tie/]",
        ),
        (
            "knots tied while the student cuts",
            "new [knots tied = /tie/] during [student cuts = student/cut/]",
            "new [knots tied = /tie/] during [student cuts = student/cut/]",
        ),
        ("saw for the third time", "new [saw = //saw] during third any", "new third [saw = //saw]"),
        ("not the first", "narrow any not first any", "narrow again any"),
        ("the one before", "move any previous that", "narrow any previous that"),
        ("what came before", "move any previous that", "move any previous that"),
        ("hammering , not the nurse", "new [hammering = /hammer/]", "new [hammering = /hammer/] not [the nurse = ]"),
        ("drilling late on", "new [drilling = /drill/] after [drilling = /drill/]", "new [drilling = /drill/]"),
    ],
)
def test_a_plan_is_squared_with_its_turn(words, written, meant):
    assert format_plan(tidied(parse_plan(written), words)) == meant


def test_cues_allow_nearly_every_written_plan_and_still_rule_something_out():
    asked = [
        is_cued(term, turn.words)
        for turn in read_turns()
        for term in (
            *(ref.selector for ref in turn.plan.refs() if ref.selector),
            *(x.relation for x in turn.plan.links),
        )
    ]
    assert sum(asked) / len(asked) > 0.995
    assert not is_cued(Selector.SECOND, "clipping the duct")


def test_slang_is_put_formally_and_formal_words_are_left_alone():
    assert shipped_lexicon().formally("snip the qwxz") == "cut the qwxz"
    assert shipped_lexicon().formally("cut the qwxz") == "cut the qwxz"
