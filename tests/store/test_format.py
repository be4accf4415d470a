import gzip
import tarfile
from pathlib import Path

from scrubline.analysis.pipeline import check_heads
from scrubline.domain.annotation import Relevance, Standing
from scrubline.domain.spans import OriginKind, Stroke, Track
from scrubline.jobs.progress import ignore_progress
from scrubline.library import Library
from tests.cases import OPERATION, seconds


def stored(version, folder):
    if version >= 3:
        with tarfile.open(Path(__file__).with_name(f"format-{version}.tar.xz")) as archive:
            archive.extractall(folder, filter="data")
        return Library(folder)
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


def test_a_library_of_format_3_opens_whole(tmp_path):
    with stored(3, tmp_path) as library:
        (query,), (draft,) = (library.queries("Study", one) for one in (Standing.ACCEPTED, Standing.DRAFT))
        assert (query.turns, query.kind, query.meaning) == (("the first part", "its start"), "direct", "a note")
        assert (draft.draft.model, draft.draft.evidence[0].text) == ("a model", "b")
        (item,) = library.items("Study")
        said = {one.author: one.relevance for one in item.judgements}
        assert said == {"first": Relevance.RELEVANT, "second": Relevance.NOT_RELEVANT}
        (version,) = library.versions("Study")
        assert version.queries[0].answers == (item.ruling.answer,) == ((library.case("c0").id, 1_000_000, 7_000_000),)
        assert (version.name, list(version.splits)) == ("v1", [library.case("c0").id])
        assert library.undo_judgement(by="first").settles


def test_a_library_of_format_4_opens_whole(tmp_path):
    with stored(4, tmp_path) as library:
        (span,) = library.timeline("renamed").spans(Track.ACTIONS)
        assert (span.entry.text, span.subject_attribute, span.object_attribute) == ("a b c", "open", "draped")
        (seen,) = span.sightings
        assert (seen.name, seen.location.depth, seen.polygons) == ("a", 0.25, [[(0.1, 0.2), (0.3, 0.2), (0.3, 0.4)]])
        assert (library.undo(), library.cases()[0].name) == ("Rename", "one")


def test_its_taught_procedure_is_still_usable(tmp_path, models):
    """Its weights were rounded afterwards, to keep the archive small."""
    with stored(3, tmp_path) as library:
        procedure = library.procedure("my own")
        assert (procedure.phases, library.model_source("mine")) == ({"a": ("opening",), "b": ()}, "taught")
        assert library.last_lesson("mine").adopted
        check_heads(ignore_progress, procedure)
        assert [library.go_back("mine"), library.go_back("mine")] == ["Teach", "Edit"]
