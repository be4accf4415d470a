import pytest
import torch
from safetensors.torch import load_file

from scrubline.jobs.progress import ignore_progress
from scrubline.learning import loop
from scrubline.learning.planner import train_planner
from scrubline.learning.text_encoder import train_text_encoder
from scrubline.models.networks import ADAPTER


def test_a_stopped_run_resumes_to_the_same_weights_and_no_other_run_resumes_it(tmp_path, monkeypatch):
    monkeypatch.setattr(loop, "CHECKPOINT_SECONDS", -1)

    def run(stop_at=None, **how):
        torch.manual_seed(0)
        model, steps = torch.nn.Linear(1, 1), []

        def loss_at(step, rng):
            if step == stop_at:
                raise KeyboardInterrupt
            steps.append(step)
            return (model(torch.ones(1)).float() - rng.random()).square().sum()

        loop.train(model, loss_at, 10, 0.1, tmp_path / "checkpoint", ignore_progress, **how)
        return model.weight.item(), steps[0]

    whole, _ = run()
    with pytest.raises(KeyboardInterrupt):
        run(stop_at=6)
    assert run() == (whole, 6)
    for other in ({"made_from": "other data"}, {"seed": 1}):
        with pytest.raises(KeyboardInterrupt):
            run(stop_at=6)
        weight, first = run(**other)
        assert first == 0 and (weight == whole) == ("seed" not in other)
    (tmp_path / "checkpoint").write_bytes(b"damaged")
    assert run() == (whole, 0)


@pytest.mark.parametrize(("recipe", "role"), [(train_planner, "planner"), (train_text_encoder, "text")])
def test_a_recipe_trains_an_adapter_like_the_shipped_one(models, tmp_path, recipe, role, monkeypatch):
    monkeypatch.setattr("scrubline.learning.planner.BATCH", 2)
    recipe(tmp_path, ignore_progress, steps=1)
    trained = load_file(tmp_path / ADAPTER)
    shipped = load_file(next(one for one in models if one == role).shipped / ADAPTER)
    assert {name: weight.shape for name, weight in trained.items()} == {n: w.shape for n, w in shipped.items()}
    assert all(weight.any() for weight in trained.values())
