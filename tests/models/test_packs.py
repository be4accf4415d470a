import json

import pytest

from scrubline.domain.errors import ModelError
from scrubline.jobs.progress import ignore_progress
from scrubline.models.fetch import fetch_models
from scrubline.models.packs import MANIFEST, Role, open_pack, sha256


@pytest.fixture
def weights(tmp_path, monkeypatch):
    monkeypatch.setenv("SCRUBLINE_MODELS", str(tmp_path))
    (tmp_path / "frames").mkdir()
    path = tmp_path / "frames" / "model.onnx"
    path.write_bytes(b"weights")
    write_manifest(path)
    return path


def write_manifest(weights, **fields):
    manifest = {"source": "own", "licence": "own", "sha256": {weights.name: sha256(weights)}, **fields}
    weights.with_name(MANIFEST).write_text(json.dumps(manifest))


def test_a_pack_built_by_another_version_is_refused(weights):
    write_manifest(weights, recipe="older")
    with pytest.raises(ModelError, match="another version"):
        open_pack(Role.FRAMES)


def test_a_users_own_pack_is_never_overwritten_even_when_damaged(weights):
    assert open_pack(Role.FRAMES, verify=True).source == "own"
    weights.write_bytes(b"changed")
    with pytest.raises(ModelError, match="your own pack"):
        fetch_models(ignore_progress)
    assert weights.read_bytes() == b"changed"
