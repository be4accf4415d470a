import json
import os
import time

import numpy as np
import pytest

from scrubline.domain.errors import ModelError
from scrubline.models import verified
from scrubline.models.heads import Heads, Recogniser
from scrubline.models.packs import MANIFEST, read_pack, sha256


def test_weights_are_hashed_once_and_again_when_they_change(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    (weights := tmp_path / "model.onnx").write_bytes(bytes(2_000_000))
    (tmp_path / MANIFEST).write_text(
        json.dumps({"source": "", "licence": "", "sha256": {weights.name: sha256(weights)}})
    )
    hashed, before = [], weights.stat()
    monkeypatch.setattr(verified, "sha256", lambda path: hashed.append(path) or sha256(path))
    read_pack(tmp_path)
    monkeypatch.setattr(verified, "_passed", set())  # As in the next process.
    read_pack(tmp_path)
    assert hashed == [weights]

    time.sleep(0.02)
    weights.write_bytes(bytes(1_999_999) + b"\1")
    os.utime(weights, ns=(before.st_atime_ns, before.st_mtime_ns + (os.name == "nt") * 100))
    with pytest.raises(ModelError, match=r"model\.onnx is missing or damaged"):
        read_pack(tmp_path)


def test_no_flipped_bit_changes_a_taught_model_unnoticed(tmp_path):
    sound, path = Heads("a", ["b"], Recogniser(np.eye(2), 0.5), {}).to_bytes(), tmp_path / "heads"
    for at in range(len(sound)):
        path.write_bytes(sound[:at] + bytes([sound[at] ^ 1]) + sound[at + 1 :])
        try:
            assert Heads.load(path).to_bytes() == sound
        except ModelError as error:
            assert "damaged" in str(error)
