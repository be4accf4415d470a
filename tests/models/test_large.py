import cv2
import numpy as np
import pytest
import torch

from scrubline.analysis.deep.shots import Thing
from scrubline.analysis.deep.stages import Seen, placing, with_depth
from scrubline.domain.errors import ModelError
from scrubline.models.large import Batches
from scrubline.models.packs import Role, open_pack
from scrubline.models.profiles import fetch_profile, install_folder, installed, profiles
from scrubline.models.seeing import TextDetector
from scrubline.models.vlm import Question, Vlm
from tests import tiny_models
from tests.deep import own_models  # noqa: F401

pytestmark = pytest.mark.usefixtures("own_models")
PICTURES = list(np.random.default_rng(0).integers(0, 255, (2, 48, 64, 3), np.uint8))


def test_running_out_of_memory_halves_the_batch():
    sizes = []

    def work(batch, most=2):
        sizes.append(len(batch))
        if len(batch) > most:
            raise torch.OutOfMemoryError("CUDA out of memory")
        return [-item for item in batch]

    assert Batches(8).run(work, range(9)) == [-item for item in range(9)]
    assert sizes == [8, 4, 2, 2, 2, 2, 1]
    with pytest.raises(ModelError, match="not enough memory"):
        Batches(8).run(lambda batch: work(batch, 0), range(9))
    with pytest.raises(RuntimeError, match="size"):
        Batches(8).run(lambda _: torch.ones(2) @ torch.ones(3), range(9))


def test_sam_outlines_a_disc_from_a_rough_box():
    picture = cv2.circle(np.full((180, 320, 3), 60, np.uint8), (96, 90), 45, (240, 200, 40), -1)
    (stage,) = placing(installed())
    (thing,), nothing = stage.work([Seen(picture, (Thing("disc", (0.12, 0.2, 0.48, 0.82), 1),)), Seen(picture)])
    assert thing.box == pytest.approx((51 / 320, 0.25, 141 / 320, 0.75), abs=0.015)
    assert (len(thing.outline), nothing) == (1, ())


def test_depth_is_read_at_the_centroid():
    thing = Thing("", (0, 0, 0.9, 1), 1, (((0, 0), (0.9, 0.5), (0, 1)),))
    assert with_depth(thing, np.tile(np.linspace(0, 1, 101), (9, 1))).depth == 0.3


@pytest.mark.parametrize("make", [tiny_models.owl, tiny_models.dino, tiny_models.sam3])
def test_each_kind_of_detector_answers_with_the_names_it_was_given(make, tmp_path):
    with TextDetector(install_folder(Role.DETECTOR, tiny_models.saved(make, tmp_path), "none")) as detector:
        detector.threshold, detector.batches.size = 0, 2
        found = detector.find(PICTURES, ["A", "B C"])
    assert len(found) == 2 and any(found)
    assert all(one.name in ("A", "B C") and 0 <= one.box[0] < one.box[2] <= 1 for own in found for one in own)


def test_the_vlm_writes_and_chooses_alike_alone_and_in_a_batch(tmp_path):
    with Vlm(install_folder(Role.VLM, tiny_models.saved(tiny_models.qwen, tmp_path), "none")) as vlm:
        questions = [Question(PICTURES[:1], "<|image_pad|> which", ["A", "B"]), Question(PICTURES, "or", ["C"] * 30)]
        alone = [vlm.choose(*one) for one in questions]
        vlm.batches.size = 4
        assert vlm.choose_each(questions) == [pytest.approx(one, abs=0.01) for one in alone]
        assert [(len(one), round(sum(one), 3)) for one in alone] == [(2, 1), (30, 1)]
        assert len(vlm.write(PICTURES, "say", 3).split()) <= 3


@pytest.mark.parametrize(
    ("files", "cause"),
    [
        ({}, "no config.json"),
        ({"config.json": '{"model_type": "depth_anything"}', "pytorch_model.bin": ""}, "pickles"),
        ({"config.json": '{"auto_map": {}}', "model.safetensors": ""}, "own code"),
        ({"config.json": "[", "model.safetensors": ""}, "not a JSON object"),
        ({"config.json": '{"model_type": "bert"}', "model.safetensors": ""}, "cannot be the depth"),
    ],
)
def test_an_unfit_folder_is_refused(files, cause, tmp_path):
    for name, text in files.items():
        (tmp_path / name).write_text(text)
    with pytest.raises(ModelError, match=cause):
        install_folder(Role.DEPTH, tmp_path, "none")
    assert Role.DEPTH not in installed()


def test_an_own_pack_holds_only_data_and_fetch_leaves_it_alone(tmp_path):
    for name in ("model.safetensors", "extra.py", "extra.bin"):
        (tmp_path / name).write_text("x")
    (tmp_path / "config.json").write_text('{"model_type": "depth_anything"}')
    pack = install_folder(Role.DEPTH, tmp_path, "none")
    assert {path.name for path in pack.folder.iterdir()} == {"config.json", "manifest.json", "model.safetensors"}
    fetch_profile("workstation", print, [Role.DEPTH])
    assert open_pack(Role.DEPTH, verify=True) == pack
    assert all(wanted.sha256 for wanted in profiles()["small"].values())
