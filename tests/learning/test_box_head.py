from dataclasses import replace

import numpy as np
import pytest
import torch

from scrubline.analysis.actions import action_spans
from scrubline.analysis.observations import observe
from scrubline.domain.intervals import SECOND
from scrubline.domain.procedure import Procedure
from scrubline.domain.spans import Entry, Origin, OriginKind, Span, Track
from scrubline.learning.action_heads import Frame, blank_heads
from scrubline.learning.box_head import BoxNetwork, fit_boxes
from scrubline.learning.box_metrics import ap50
from scrubline.learning.starter_data import Video
from scrubline.learning.starter_sightings import CaptionScores
from scrubline.media.picture import iou
from scrubline.models.boxes import CENTRES
from scrubline.models.frames import Features
from scrubline.models.heads import Heads, Recogniser
from scrubline_resources import STARTER_PACK

NAMES, WIDTH = ["left", "right"], 16
MODEL = Origin(OriginKind.MODEL, "test")


def scenes(count, seed):
    """Each instrument lights its own channels in the regions that its box covers."""
    rng = np.random.default_rng(seed)
    low, size = rng.uniform(0, 0.5, (count, 2, 2)), rng.uniform(0.25, 0.5, (count, 2, 2))
    boxes = np.concatenate([low, low + size], -1)
    covered = (np.minimum(CENTRES - low[:, :, None], (low + size)[:, :, None] - CENTRES) * 7 + 0.5).clip(0, 1).prod(-1)
    regions = 60 * covered.transpose(0, 2, 1).repeat(WIDTH // 2, -1) + rng.normal(0, 5, (count, len(CENTRES), WIDTH))
    features = Features(np.ones((count, WIDTH), np.float16), regions.astype(np.int8))
    return features, [list(zip(NAMES, frame, strict=True)) for frame in boxes.tolist()]


@pytest.fixture(scope="module")
def heads():
    blank = blank_heads([Entry("", name, "", "") for name in NAMES], [], WIDTH, None)
    actions = replace(blank, instrument=-blank.instrument, boxes=fit_boxes(*scenes(200, 0), NAMES, 60))
    return Heads("test", [], Recogniser(np.ones((1, WIDTH), np.float32), 0), {}, actions)


def test_boxes_are_learned_saved_and_placed_within_the_picture(heads, tmp_path):
    features, truth = scenes(30, 1)
    (tmp_path / "heads").write_bytes(heads.to_bytes())
    seen = observe(Heads.load(tmp_path / "heads"), features)
    found = [list(zip(NAMES, *frame, strict=True)) for frame in zip(seen.boxes, seen.box_scores, strict=True)]
    assert ap50(found, truth) > 0.9
    assert observe(heads, features, (0.5, 0, 1, 1)).boxes == pytest.approx(
        seen.boxes * [0.5, 1, 0.5, 1] + [0.5, 0, 0.5, 0]
    )


def test_numpy_answers_as_torch_does():
    torch.manual_seed(0)
    network, regions = BoxNetwork(WIDTH, 2).eval(), torch.randn(3, len(CENTRES), WIDTH)
    for parameter in (network.places, network.own):
        torch.nn.init.normal_(parameter)
    head = network.head(NAMES, np.full(WIDTH, 1.0), np.full(WIDTH, 2.0))
    assert head.answer(regions.numpy() * 2 + 1) == pytest.approx(network(regions).detach().numpy(), abs=1e-3)


def test_teaching_another_instrument_keeps_the_boxes_and_gives_it_a_rough_one(heads):
    features, _ = scenes(3, 1)
    wider = blank_heads([Entry("", "another", "", "")], [], WIDTH, heads.actions)
    boxes = observe(replace(heads, actions=wider), features).boxes
    rough = observe(replace(heads, actions=replace(wider, boxes=None)), features).boxes
    assert boxes[:, 1:] == pytest.approx(observe(heads, features).boxes)
    assert boxes[:, 0] == pytest.approx(rough[:, 0])


def test_a_span_has_the_box_where_its_instrument_mostly_is_and_each_frames_own(heads):
    features, truth = scenes(2, 3)
    seen = observe(heads, features)[np.array([0, 1, 1, 1])]
    span = action_spans(heads.actions, seen, [], SECOND, 4 * SECOND, MODEL)[0]
    assert iou(span.subject_location.box, truth[1][0][1]) > 0.5 > iou(span.subject_location.box, truth[0][0][1])
    assert iou(span.sightings_at(SECOND // 2)[0].location.box, truth[0][0][1]) > 0.5


def test_the_starter_has_boxes_for_all_its_instruments():
    actions = Heads.load(STARTER_PACK / "heads.safetensors").actions
    assert actions.boxes.instruments == actions.instruments


def test_captions_are_judged_where_a_frame_is_labelled():
    left, right = (Entry("", name, "", "") for name in NAMES)
    frames = {0: Frame([left]), 1: Frame([right]), 2: Frame([right])}
    video = Video("", 0, scenes(3, 0)[0], np.array([1, 9, 20]) * SECOND, np.zeros(3, int), frames)
    spans = {
        track: [Span(track, 0, 30 * SECOND, entry, MODEL)]
        for track, entry in ((Track.PHASES, Entry("phase")), (Track.ACTIONS, left))
    }
    scores = CaptionScores(Procedure("test", instruments=tuple(NAMES)))
    scores.add(video, spans, 30 * SECOND)
    assert [line.split(": ")[1] for line in scores.lines()] == ["50.0% (1 of 2)", "33.3% (1 of 3)"]
