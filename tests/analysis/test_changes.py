import cv2
import numpy as np
import pytest

from scrubline.analysis.privacy.changes import FINE, ChangeWatcher


def view(*discs):
    tissue = np.random.default_rng(0).integers((90, 20, 20), (160, 70, 60), (27, 48, 3), np.uint8)
    picture = cv2.resize(tissue, FINE, interpolation=cv2.INTER_CUBIC)
    for across in discs:
        cv2.circle(picture, (across, 200), 50, (230, 230, 220), cv2.FILLED)
    return picture


@pytest.mark.parametrize(("discs", "has_moved"), [([220], True), ([200, 500], False), ([220, 500], False)])
def test_what_moves_is_told_from_what_appears(discs, has_moved):
    watcher = ChangeWatcher()
    watcher.see(view(200))
    watcher.judged()
    change = watcher.see(view(*discs))
    assert change.patch and change.has_moved == has_moved
