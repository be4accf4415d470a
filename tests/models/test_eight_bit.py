import shutil

import cv2
import numpy as np

from scrubline.jobs.progress import ignore_progress
from scrubline.models import fetch
from scrubline.models.lettering import FINDER, READER, LetteringDetector
from scrubline.models.packs import Role, open_pack, published, recipe


def test_an_older_pack_works_until_fetch_builds_a_quicker_one_that_finds_the_same(tmp_path, monkeypatch):
    monkeypatch.setenv("SCRUBLINE_MODELS", str(tmp_path))
    monkeypatch.setattr(fetch, "STANDARD", (role := Role.LETTERING,))
    source = fetch.source_folder(role)

    def build_older(out):
        shutil.copyfile(source / "PP-OCRv6_det_small.onnx", out / FINDER)
        shutil.copyfile(source / "PP-OCRv6_rec_small.onnx", out / READER)
        return 0

    older = published(role).model_copy(update={"recipe": recipe(role), "build": 0})
    fetch.write_pack(tmp_path / role, older, build_older)
    faint = np.full((96, 320, 3), (150, 70, 60), np.uint8)
    cv2.putText(faint, "MRN 4471-0293", (60, 50), cv2.FONT_HERSHEY_SIMPLEX, 0.6, (170, 100, 90), 1, cv2.LINE_AA)
    (before,) = LetteringDetector(open_pack(role)).find(faint, 1)

    fetch.fetch_models(ignore_progress)
    built = (tmp_path / role / FINDER).stat()
    assert built.st_size < (source / "PP-OCRv6_det_small.onnx").stat().st_size
    (after,) = LetteringDetector(open_pack(role)).find(faint, 1)
    assert np.allclose(before, after, atol=4)
    fetch.fetch_models(ignore_progress)
    assert (tmp_path / role / FINDER).stat().st_mtime_ns == built.st_mtime_ns
