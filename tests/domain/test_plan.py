import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from scrubline.domain.errors import FormatError
from scrubline.domain.plan import Relation, Selector, format_plan, parse_plan, plain_words
from scrubline.learning.corpus import read_turns


def test_a_plan_reads_into_its_parts():
    plan = parse_plan("new last [ wash = /irrigate/] between first [ clip = /clip/] and that in [ choles]")
    assert (plan.target.selector, plan.target.mentions[0].words, plan.procedure_words) == ("last", "wash", "choles")
    (link,) = plan.links
    assert link.relation == Relation.BETWEEN
    assert link.anchors[0].selector == Selector.FIRST
    assert link.anchors[1].is_last_answer


@pytest.mark.parametrize("text", ["", "new", "new any between any", "new any sideways any", "new [a = b] extra"])
def test_a_broken_plan_is_refused(text):
    with pytest.raises(FormatError):
        parse_plan(text)


def test_every_training_turn_round_trips_and_quotes_its_own_words():
    turns = read_turns()
    assert len(turns) > 3000
    for turn in turns:
        assert parse_plan(format_plan(turn.plan)) == turn.plan
        assert all(f" {plain_words(mention.words)} " in f" {turn.words} " for mention in turn.mentions)


@settings(derandomize=True, database=None)
@given(st.text(st.sampled_from('ab <|>[]="\\\n\x00é?')) | st.text())
def test_a_turn_cannot_carry_control_tokens_or_plan_syntax(text):
    assert not set(plain_words(text)) & set('<|>[]="\\\n\x00')
