import numpy as np

from scrubline.learning.starter_data import Video
from scrubline.learning.starter_heads import fit_instruments
from scrubline.media.picture import WHOLE
from scrubline.models.frames import REGION_GRID, Features
from scrubline.models.heads import sight


def test_the_instrument_head_learns_from_boxes_where_an_instrument_is():
    rng = np.random.default_rng(0)
    regions = rng.normal(0, 10, (240, REGION_GRID**2, 64)).astype(np.int8)
    boxes, places = {}, rng.integers(0, REGION_GRID - 1, (240, 2))
    for frame, (row, column) in enumerate(places):
        boxes[frame] = [("tool", np.array([column, row, column + 2, row + 1]) / REGION_GRID)] if frame % 2 else []
        regions[frame, row * REGION_GRID + column :][:2, :16] += 40 * (frame % 2)
    features = Features(np.zeros((240, 64), np.float16), regions)

    head = fit_instruments([Video("seen", features, WHOLE, boxes=dict(list(boxes.items())[:200]))], ["tool"])
    unseen = sight(head, features[200:])
    assert unseen.presence[:, 0].round().tolist() == [0, 1] * 20
    assert (unseen.heat[1::2, :, 0].argmax(1) // REGION_GRID).tolist() == places[201::2, 0].tolist()
