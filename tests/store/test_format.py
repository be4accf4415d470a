import gzip
from pathlib import Path

from scrubline.domain.spans import OriginKind, Stroke, Track
from scrubline.library import Library
from tests.cases import OPERATION, seconds


def stored(version, folder):
    packed = Path(__file__).with_name(f"format-{version}.duckdb.gz").read_bytes()
    (folder / "library.duckdb").write_bytes(gzip.decompress(packed))
    return Library(folder)


def test_a_library_of_format_1_opens_whole(tmp_path):
    with stored(1, tmp_path) as library:
        timeline = library.timeline("renamed")
        assert seconds(timeline.spans(Track.PHASES)) == [tuple(phase.values()) for phase in OPERATION["phases"]]
        assert (len(timeline.spans(Track.ACTIONS)), len(timeline.twins)) == (12, 5)
        assert (library.undo(), library.cases()[0].name) == ("Rename", "one")


def test_its_conversation_is_still_there(tmp_path, models):
    with stored(1, tmp_path) as library:
        (exchange,) = library.conversation("renamed", kept=True).exchanges
        assert (exchange.question, exchange.answer.hits[0].start_us) == ("clipping the cystic duct", 410_000_000)


def test_a_library_of_format_2_opens_whole(tmp_path):
    with stored(2, tmp_path) as library:
        timeline = library.timeline("one")
        first = timeline.spans(Track.PHASES)[0]
        assert (first.entry.label, first.origin.kind, first.origin.name) == ("set-up", OriginKind.PERSON, "reviewer")
        assert len(timeline.spans(Track.ACTIONS)) == 11
        assert timeline.spans(Track.NOTES)[0].drawing == (Stroke(((0.25, 0.25), (0.5, 0.75)), arrow=True),)
        assert [(view.name, view.offset_us) for view in timeline.case.views] == [("Room", -500_000)]
        assert (timeline.case.date, timeline.case.tags) == ("2027-01-01", ("teaching",))
        assert [clip.title for clip in library.collection("Best").excerpts] == ["Opening"]
        assert (library.redo(), library.cases()[0].name) == ("Rename", "renamed")
        while library.last_change():
            library.undo()
        assert not library.cases() and not library.collections()
