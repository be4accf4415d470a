from itertools import accumulate, pairwise

from hypothesis import given, settings
from hypothesis import strategies as st

from scrubline.analysis.privacy.screening import Found
from scrubline.analysis.privacy.verdicts import Look, hidden_ranges, masks
from scrubline.domain.intervals import SECOND, overlap

FRAMES = st.lists(st.tuples(st.integers(1, 4 * SECOND), st.sampled_from([None, False, True])), min_size=1, max_size=30)


@settings(derandomize=True, max_examples=100)
@given(FRAMES)
def test_a_frame_is_shown_only_between_two_good_looks(drawn):
    frames = list(pairwise(accumulate((length for length, _ in drawn), initial=0)))
    answers = [answer for _, answer in drawn]
    answers[0], answers[-1] = bool(answers[0]), bool(answers[-1])
    hidden = hidden_ranges(list(map(Look, frames, answers)), frames)
    for number, frame in enumerate(frames):
        nearest = [next(a for a in side if a is not None) for side in (answers[number:], answers[number::-1])]
        covered = sum(overlap(frame, one) for one in hidden)
        assert covered == frame[1] - frame[0] if any(nearest) else covered in (0, frame[1] - frame[0])
    assert bool(hidden) == any(answers)


def test_a_marked_stretch_is_hidden_whatever_the_models_say():
    frames = [(0, 4 * SECOND), (4 * SECOND, 8 * SECOND)]
    assert hidden_ranges([Look(frame, False) for frame in frames], frames, [(0, SECOND)]) == frames[:1]


def looks_at(boxes):
    return [Look((second * SECOND, second * SECOND + 1), False, ((Found.TEXT, box),)) for second, box in boxes.items()]


def test_writing_stays_masked_through_looks_that_missed_it():
    (mask,) = masks(looks_at(dict.fromkeys([3, 11], (0.1, 0.1, 0.4, 0.2))), (0, 12 * SECOND))
    assert mask.range == (0, 12 * SECOND)


def test_moving_writing_is_masked_along_its_way():
    found = masks(looks_at({1: (0.1, 0.1, 0.3, 0.2), 2: (0.6, 0.1, 0.8, 0.2)}), (0, 9 * SECOND))
    assert (0.1, 0.1, 0.8, 0.2) in [mask.box for mask in found]
