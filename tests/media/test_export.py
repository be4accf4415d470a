from pathlib import Path

import cv2
import numpy as np
import pytest

from scrubline.domain.errors import MediaError
from scrubline.media.export import write_still

RED = np.full((20, 30, 3), (200, 40, 60), np.uint8)


@pytest.mark.parametrize(("name", "tolerance"), [("vésicule.png", 0), ("vésicule.JPG", 3)])
def test_a_still_reads_back(tmp_path: Path, name: str, tolerance: int) -> None:
    write_still(RED, tmp_path / name)
    pixels = cv2.imdecode(np.fromfile(tmp_path / name, np.uint8), cv2.IMREAD_COLOR_RGB)
    assert np.allclose(pixels, RED, rtol=0, atol=tolerance)
    assert [path.name for path in tmp_path.iterdir()] == [name]


@pytest.mark.parametrize(("name", "cause"), [("a.gif", "must end in"), ("no/a.png", "No such"), ("dir.png", "written")])
def test_a_failure_leaves_nothing(tmp_path: Path, name: str, cause: str) -> None:
    (tmp_path / "dir.png").mkdir()
    with pytest.raises(MediaError, match=cause):
        write_still(RED, tmp_path / name)
    assert [path.name for path in tmp_path.iterdir()] == ["dir.png"]
