from collections import Counter

import numpy as np
import pytest

from scrubline.domain.spans import Entry
from scrubline.learning.action_heads import ActionExample, Frame, blank_heads, fit_actions, sightings
from scrubline.models.frames import REGION_GRID, Features

CUT, HOLD = Entry("", "tool", "cut", "cord"), Entry("", "tool", "hold", "")


@pytest.mark.parametrize("with_boxes", [True, False])
def test_the_heads_learn_where_an_instrument_is_and_what_it_does(with_boxes):
    rng = np.random.default_rng(0)
    regions = rng.normal(0, 10, (240, REGION_GRID**2, 64)).astype(np.int8)
    frames, places = [], rng.integers(0, REGION_GRID - 1, (240, 2))
    for number, (row, column) in enumerate(places):
        entry = (None, CUT, None, HOLD)[number % 4]
        box = "tool", np.array([column, row, column + 2, row + 1]) / REGION_GRID
        frames.append(Frame([entry], [box] * with_boxes) if entry else Frame())
        regions[number, row * REGION_GRID + column :][:2, :16] += 40 * bool(entry)
        regions[number, row * REGION_GRID + column :][:2, 16:32] += 30 * (entry == CUT)
    features = Features(np.zeros((240, 64), np.float16), regions)

    blank = blank_heads([CUT, HOLD], [], 64, None)
    heads = fit_actions(blank, [ActionExample("seen", features[:200], frames[:200])], Counter(), 300)
    unseen = ActionExample("unseen", features[200:], frames[200:])
    truth = [(number, entry) for number, frame in enumerate(unseen.frames) for entry in frame.entries]
    assert [(one.frame, one.entry) for one in sightings(heads, unseen)] == truth
    heat, _ = heads.look(unseen.features.region_vectors())
    assert (heat[1::2, :, 0].argmax(1) // REGION_GRID).tolist() == places[201::2, 0].tolist()

    wider = blank_heads([Entry("", "another", "", "")], ["new phase"], 64, heads)
    built_on = fit_actions(wider, [ActionExample("few", features[:1], [Frame(is_complete=False)])], Counter(), 5)
    assert [(one.frame, one.entry) for one in sightings(built_on, unseen)] == truth
