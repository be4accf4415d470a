"""The planner's quick way of writing, with the real model, and the guesses that it checks."""

from functools import partial

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from scrubline.domain.errors import ModelError
from scrubline.domain.plan import plain_words
from scrubline.models.packs import Role
from scrubline.models.planner import LanguageModel, plan_prompt
from scrubline.search.guessing import guess
from scrubline.search.language import grammar

TURN = "the last dissection before the first clip"
PROMPT = plan_prompt("laparoscopic cholecystectomy", TURN)
PLAN = "new last [ dissection = /dissect/] before first [ clip = /clip/]"


@pytest.fixture(scope="module")
def model(models):
    return LanguageModel(models[Role.PLANNER])


def test_guesses_save_passes_and_never_change_the_plan(model):
    asked = []
    assert model.write(PROMPT, grammar(TURN), lambda written: asked.append(written) or guess(PROMPT, written)) == PLAN
    assert len(asked) < 10
    assert model.write(PROMPT, grammar(TURN), lambda written: "" if written else "new first [ clip = /cut/]") == PLAN


def test_the_grammar_binds_whatever_the_model_or_the_guess_would_say(model):
    assert model.write(PROMPT, 'root ::= "naïve"', partial(guess, PROMPT)) == "naïve"


def test_a_prompt_that_does_not_fit_is_refused_and_the_next_is_answered(model):
    with pytest.raises(ModelError, match="too long"):
        model.write("clip " * 900, 'root ::= "none"')
    assert model.write("clip", 'root ::= "none"') == "none"


@settings(derandomize=True, database=None, deadline=None, max_examples=60)
@given(
    st.lists(st.sampled_from(["the", "clip", "before", ",", "x/y", "in", "胆"]), min_size=1).map(" ".join),
    st.lists(st.sampled_from(["new", " [", " clip", " cl", " =", " /", "]", " in", " after", " ", "胆"])).map("".join),
)
def test_a_guess_is_made_for_any_turn_and_beginning(turn, written):
    assert isinstance(guess(plan_prompt("library", plain_words(turn)), written), str)
