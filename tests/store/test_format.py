import gzip
from pathlib import Path

from scrubline.domain.spans import Track
from scrubline.library import Library
from tests.cases import OPERATION, seconds


def format_1(folder):
    stored = Path(__file__).with_name("format-1.duckdb.gz").read_bytes()
    (folder / "library.duckdb").write_bytes(gzip.decompress(stored))
    return Library(folder)


def test_a_library_of_format_1_opens_whole(tmp_path):
    with format_1(tmp_path) as library:
        timeline = library.timeline("renamed")
        assert seconds(timeline.spans(Track.PHASES)) == [tuple(phase.values()) for phase in OPERATION["phases"]]
        assert (len(timeline.spans(Track.ACTIONS)), len(timeline.twins)) == (12, 5)
        assert (library.undo(), library.cases()[0].name) == ("Rename", "one")


def test_its_conversation_is_still_there(tmp_path, models):
    with format_1(tmp_path) as library:
        (exchange,) = library.conversation("renamed", kept=True).exchanges
        assert (exchange.question, exchange.answer.hits[0].start_us) == ("clipping the cystic duct", 410_000_000)
