import os
from pathlib import Path

import pytest

from scrubline.domain.errors import FormatError
from scrubline.jobs.writing import write_whole


@pytest.mark.skipif(not hasattr(os, "mkfifo"), reason="there are no named pipes")
def test_only_a_file_is_replaced(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    os.mkfifo(pipe := Path("pipe"))
    with pytest.raises(FormatError, match="it is not a file"):
        write_whole(pipe, b"results")
    with pytest.raises(FormatError, match="it is a folder"):
        write_whole(Path(), b"results")
    assert pipe.is_fifo() and list(Path().iterdir()) == [pipe]
