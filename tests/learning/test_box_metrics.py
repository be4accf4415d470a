import pytest

from scrubline.learning.box_metrics import ap50, average_precisions
from scrubline.media.picture import iou

LEFT, RIGHT = (0, 0, 0.4, 0.5), (0.6, 0.5, 1, 1)


def test_overlap():
    assert iou(LEFT, (0.2, 0, 0.6, 0.5)) == pytest.approx(1 / 3)
    assert iou(LEFT, RIGHT) == iou((0, 0, 0, 0), (0, 0, 0, 0)) == 0


def test_a_case_worked_out_on_paper():
    truth = [[("a", LEFT), ("a", RIGHT)], [("a", LEFT), ("b", RIGHT)], [("a", RIGHT), ("never found", LEFT)]]
    found = [
        [("a", LEFT, 0.9), ("a", LEFT, 0.8), ("a", RIGHT, 0.5), ("never there", LEFT, 1)],
        [("a", (0.1, 0, 0.5, 0.5), 0.6), ("b", RIGHT, 0.2), ("b", LEFT, 0.3)],
        [("a", (0.8, 0.5, 1, 0.9), 0.7)],
    ]
    # By score, a's answers are right, a repeat, too small, right and right. Precision is 1, 2/4 and 3/5 at the right
    # ones, and the 2/4 is raised to the 3/5 that follows it. One of the four is missed.
    expected = {"a": (1 + 0.6 + 0.6) / 4, "b": 0.5, "never found": 0}
    assert average_precisions(found, truth) == pytest.approx(expected)
    assert ap50(found, truth) == pytest.approx(0.35)
    assert ap50([[]], [[]]) == 0
