import json
import shutil
import threading
import zipfile
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from scrubline.analysis import ANALYSIS
from scrubline.analysis.features import CaseFeatures
from scrubline.domain.case import Analysis
from scrubline.domain.errors import Cancelled, FormatError
from scrubline.domain.intervals import SECOND
from scrubline.domain.spans import Entry, Layer, Location, Origin, OriginKind, Sighting, Span, Track, resolve, spans_of
from scrubline.formats.analysed_case import ANALYSED
from scrubline.formats.archive import HASHES, write_archive
from scrubline.library import Library
from scrubline.library.arriving import merge_layers
from scrubline.library.watching import Watch
from scrubline.models.frames import FrameEncoder
from scrubline.models.packs import Role
from scrubline.store.cases import Edit
from tests.cases import CHOLE, OPERATION, seconds, write_case
from tests.videos import write_video

MODEL = Origin(OriginKind.MODEL, "a head")
SEEN = Sighting(0, SECOND, "hook", Location((0.1, 0.1, 0.5, 0.5), 0.3), "1 2 30 4 5 60")
GUESS = Span(
    Track.ACTIONS, 0, SECOND, Entry("", "hook", "cut", "x"), MODEL, 0.7, subject_attribute="a", sightings=(SEEN,)
)


@pytest.fixture(scope="module")
def workstation(tmp_path_factory, models):
    """One watch, which is stopped part of the way and then loses its share. Its features are marked as CUDA's."""
    root, lines = tmp_path_factory.mktemp("workstation"), []
    (inbox := root / "share" / "in" / "Zielinski").mkdir(parents=True)
    for number in (1, 2):
        write_video(inbox / f"ch1_video_0{number}.mp4", 20, rate=10, first_number=20 * number)
    (inbox.parent / "Okafor.mp4").write_bytes(b"rubbish" * 100)

    def stop(progress):
        lines.append(progress.text)
        if progress.stage.startswith("Working"):
            raise Cancelled("cancelled")

    def drop_out(progress):
        if progress.stage.startswith("Working") and not any("Waiting" in line for line in lines):
            (root / "share").rename(root / "far" / "away")
        if progress.stage.startswith("Waiting"):
            (root / "far" / "away").rename(root / "share")
        lines.append(progress.text)

    def watch(library, report):
        return Watch(library, root / "share" / "in", root / "share" / "out", settle_seconds=0, report=report)

    (root / "far").mkdir()
    with Library(root / "library") as library, pytest.raises(Cancelled):
        watch(library, stop).run(once=True)
    with Library(root / "library") as library:
        watch(library, drop_out).run(once=True)
        (again := watch(library, stop)).run(once=True)
        assert (again.written, again.failed) == (0, 0)
        (case,) = library.cases()
        for folder in list(library.folder.glob("cache/features/*/*")):
            folder.rename(folder.with_name(folder.name.replace("int8", "float")))
        guesses = Layer(Track.ACTIONS, MODEL, ((0, 4 * SECOND),), (GUESS,), ANALYSIS)
        library._store.commit("Full twins", [Edit(case, [*library.timeline(case).stored, guesses])])
        library.add_span(case, Track.NOTES, 0, None, "seen", by="A Labeller")
        library.export_analysed(case, root / "share" / "out" / "sent.scrubline-case")
        return root, lines, again.failures(), library.timeline(case)


def test_a_watch_survives_a_stop_a_lost_share_and_a_bad_file(workstation):
    root, lines, failures, timeline = workstation
    assert (len(timeline.case.parts), timeline.case.analysis) == (2, Analysis.NO_PROCEDURE)
    assert (root / "share" / "out" / f"case-{timeline.case.id}.scrubline-case").exists()
    assert [file.name for file in failures] == ["Okafor.mp4"]
    assert sum(line.startswith("Failed") for line in lines) == lines.count("The folder is back") == 1
    kept = " ".join([*lines, *(file.read_text() for file in root.glob("library/watch/*"))])
    assert [word for word in ("Okafor", "Zielinski", "ch1", str(root)) if word in kept] == []


def test_a_growing_part_holds_back_its_case(library, models, tmp_path):
    (inbox := tmp_path / "in").mkdir()
    write_video(inbox / "ch1_video_01.mp4", 5)
    cancel, rests = threading.Event(), iter(range(8))

    def grow(seconds):
        with (inbox / "ch1_video_02.mp4").open("ab") as file:
            file.write(b"more")
        return threading.Event().wait(seconds) or next(rests, None) is None

    cancel.wait = grow
    with pytest.raises(Cancelled):
        Watch(library, inbox, tmp_path / "out", settle_seconds=0.1, cancel=cancel).run(once=True)
    assert library.cases() == []


def test_a_plain_pc_gets_everything_and_encodes_nothing(workstation, library, models, tmp_path, monkeypatch):
    root, _, _, sent = workstation
    mounted = shutil.copytree(root / "share", tmp_path / "mounted")
    (lone := tmp_path / "far" / "from" / "it").mkdir(parents=True)
    (root / "share").rename(root / "gone")
    try:
        (outcome,) = library.import_analysed([shutil.copy(mounted / "out" / "sent.scrubline-case", lone)])
        assert "is not here yet" in outcome.warnings[0]
        assert library.timeline(outcome.case).stored == sent.stored

        def pooled():
            encoder = FrameEncoder(models[Role.FRAMES])
            source = CaseFeatures(library.case(outcome.case), encoder, library.folder / "cache" / "features")
            return np.concatenate([features.pooled for features, _ in source.chunks()])

        monkeypatch.delattr(FrameEncoder, "encode")
        without_video = pooled()
        (again,) = library.import_analysed([mounted / "out" / "sent.scrubline-case"])
    finally:
        (root / "gone").rename(root / "share")
    assert (again.is_new, again.warnings, again.case.parts[0].path.is_relative_to(mounted)) == (False, (), True)
    assert np.array_equal(pooled(), without_video)
    assert "analysed" not in library.similar_frames(again.case, 0).note
    library.undo()
    assert library.cases() == []


def test_importing_again_keeps_corrections_and_nothing_merges_by_name(workstation, library, tmp_path):
    root, _, _, sent = workstation
    file = root / "share" / "out" / "sent.scrubline-case"
    library.import_files([write_case(tmp_path / "a.json", sent.case.name, **OPERATION)])
    case = library.import_analysed([file])[0].case
    assert len(library.cases()) == 2
    library.delete_span(case, GUESS)
    library.rename_span(case, library.timeline(case).spans(Track.NOTES)[0], "mine")
    library.rename(case, "renamed")
    library.import_analysed([file, file])
    timeline = library.timeline("renamed")
    assert (timeline.spans(Track.ACTIONS), seconds(timeline.spans(Track.NOTES))[0][2]) == ([], "mine")
    assert library.last_change() == "Rename"
    library.set_procedure(case, CHOLE)
    (outcome,) = library.import_analysed([file])
    assert (outcome.case.procedure, outcome.case.analysis) == (CHOLE, Analysis.NOT_RUN)
    assert "analysis was left out" in outcome.warnings[0]


def test_one_bad_file_imports_nothing(workstation, library, tmp_path):
    good, bad = workstation[0] / "share" / "out" / "sent.scrubline-case", tmp_path / "bad.scrubline-case"
    with zipfile.ZipFile(good) as archive:
        members = {name: archive.read(name) for name in archive.namelist() if name != HASHES}
    text, chunk = members["case.json"], list(members)[-1]
    faults = {
        "newer Scrubline": {"case.json": json.dumps({"format": 2}).encode()},
        "an id": {"case.json": text.replace(b'"content_id":"', b'"content_id":"../')},
        "an origin": {"case.json": text.replace(b'"kind":"model"', b'"kind":"person"', 1)},
        "a place": {"case.json": text.replace(b"1 2 30", b"1 x 30")},
        "features are damaged": {chunk: b"short"},
        "not among the features": {"0" * 64 + chunk[64:]: members[chunk]},
    }
    for cause, changed in faults.items():
        write_archive(bad, ANALYSED, (members | changed).items())
        with pytest.raises(FormatError, match=cause):
            library.import_analysed([good, bad])
    assert (library.cases(), list(library.folder.glob("cache/features/*"))) == ([], [])


@st.composite
def corrections(draw):
    origin = Origin(OriginKind.PERSON, "", f"2020-01-{draw(st.integers(10, 28))}")
    start, name = draw(st.integers(0, 8)), draw(st.sampled_from("ab"))
    span = Span(Track.EVENTS, start, start + draw(st.integers(1, 5)), Entry(name), origin)
    layer = Layer(Track.EVENTS, origin, (span.range,), draw(st.sampled_from([(), (span,)])))
    return replace(layer, only=draw(st.sampled_from(["", name])))


@settings(max_examples=60, derandomize=True, deadline=None, database=None)
@given(st.lists(corrections(), max_size=3), st.lists(corrections(), max_size=3))
def test_whatever_a_person_said_here_still_shows(own, brought):
    def shows(layers, time, name):
        return any(one.start_us <= time < one.end_us and one.entry.label == name for one in spans_of(resolve(layers)))

    merged = merge_layers(own, brought)[0]
    for layer in own:
        for time in range(*layer.covered[0]):
            assert all(shows(merged, time, name) == shows(own, time, name) for name in layer.only or "ab")
    assert merge_layers(merged, brought)[0] == merged
