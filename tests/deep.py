"""Fixtures for the full pass."""

import pytest

from scrubline.analysis.deep import job
from scrubline.analysis.deep.shots import Thing
from scrubline.analysis.deep.stages import PERSON, Stage
from scrubline.jobs.worker import Worker
from scrubline.models.packs import Role, models_folder
from tests.conftest import lacking

OUTLINE = (((0.25, 0.25), (0.5, 0.25), (0.5, 0.75)),)


@pytest.fixture
def own_models(models, tmp_path, monkeypatch):
    """A models folder to install into, with SAM and no other large model. Jobs run here, to import torch once."""
    if not (models_folder() / Role.MASKS).exists():
        lacking("run `scrubline models fetch --full small --only masks`")
    folder = tmp_path / "models"
    folder.mkdir()
    for role in (Role.FRAMES, Role.PEOPLE, Role.MASKS):
        (folder / role).symlink_to(models_folder() / role)
    monkeypatch.setenv("SCRUBLINE_MODELS", str(folder))
    run = Worker.run

    def here(worker, work, report, cancel, *arguments, **options):
        if work.__name__ in ("look_closely", "try_models"):
            return work(report, *arguments)
        return run(worker, work, report, cancel, *arguments, **options)

    monkeypatch.setattr(Worker, "run", here)
    monkeypatch.setattr(job, "give_way", lambda: None)
    return folder


@pytest.fixture
def looked_at(own_models, monkeypatch):
    """Numbered test video holds nobody, so a stand-in finds an outlined person in each picture, and lists them."""
    pictures = []

    def find(seen):
        pictures.extend(seen)
        return [(Thing(PERSON, (0.25, 0.25, 0.5, 0.75), 0.95, OUTLINE),) for _ in seen]

    placing = job.placing
    monkeypatch.setattr(job, "people_finder", lambda: Stage("Finding people", "stand-in", find))
    monkeypatch.setattr(job, "placing", lambda packs: placing({r: p for r, p in packs.items() if r != Role.MASKS}))
    return pictures
