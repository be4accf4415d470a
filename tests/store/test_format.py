import gzip
from pathlib import Path

from scrubline.domain.spans import Track
from scrubline.library import Library
from tests.cases import OPERATION, seconds


def test_a_library_of_format_1_opens_whole(tmp_path):
    stored = Path(__file__).with_name("format-1.duckdb.gz").read_bytes()
    (tmp_path / "library.duckdb").write_bytes(gzip.decompress(stored))
    with Library(tmp_path) as library:
        timeline = library.timeline("renamed")
        assert seconds(timeline.spans(Track.PHASES)) == [tuple(phase.values()) for phase in OPERATION["phases"]]
        assert (len(timeline.spans(Track.ACTIONS)), len(timeline.twins)) == (12, 5)
        assert (library.undo(), library.cases()[0].name) == ("Rename", "one")
