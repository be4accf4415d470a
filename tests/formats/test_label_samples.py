"""Every sample of another tool's labels, against counts made here without the readers."""

import json
import re
from collections import Counter
from itertools import groupby
from xml.etree import ElementTree

import pytest

from scrubline.domain.captions import COMPOSED
from scrubline.domain.errors import FormatError, LibraryError
from scrubline.domain.spans import Entry, Track
from scrubline.formats.case_file import read_case_file
from scrubline.formats.labels import NeedsFrameRate


@pytest.fixture
def samples(shared):
    return shared / "formats"


def spans(library, case, *tracks):
    return [span for span in library.timeline(case).spans(*tracks) if span.origin != COMPOSED]


def imported(library, path, **options):
    return [span for one in library.import_files([path], **options) for span in spans(library, one.case)]


def said(some):
    return sorted((span.track, span.range, span.entry) for span in some)


def stated(path):
    return said(span for layer in read_case_file(path).layers for span in layer.spans)


def test_subtitles(library, samples):
    for path in sorted((samples / "subtitles").iterdir()):
        cues = len(re.findall(r"-->|^ *[\d.]+,[\d.]+$", path.read_text("utf-8"), re.MULTILINE))
        found = imported(library, path)
        assert Counter(span.track for span in found) == {Track.TRANSCRIPT: cues}, path.name
        assert not any("<" in span.entry.label or "}" in span.entry.label for span in found)


def test_cholec80_phases(library, samples):
    path = samples / "cholec80" / "phase-layout.txt"
    labels = [line.split()[1] for line in path.read_text().splitlines()[1:]]
    found = imported(library, path)
    assert [span.end_us - span.start_us for span in found] == [40_000 * len(list(run)) for _, run in groupby(labels)]
    pack = library.timeline("phase-layout").procedure
    assert {span.entry.label for span in found} == {*pack.phases, "trocar placement"}


def test_cholect50_covers_only_its_frames(library, shared):
    for path in sorted((shared / "cholect50-frames" / "labels").iterdir()):
        frames = {int(frame): rows for frame, rows in json.loads(path.read_text())["annotations"].items()}
        found = Counter(span.track for span in imported(library, path))
        for track, column in ((Track.ACTIONS, 0), (Track.PHASES, 14)):
            seen = {(frame, row[column]) for frame, rows in frames.items() for row in rows}
            assert found[track] == sum((frame - 1, number) not in seen for frame, number in seen)
        timeline = library.timeline(path.stem)
        silent = sum(end - start for start, end in timeline.uncovered(Track.ACTIONS))
        assert timeline.case.duration_us - silent == len(frames) * 1_000_000
        assert {span.entry.label for span in timeline.spans(Track.PHASES)} <= set(timeline.procedure.phases)


def test_cataract_101_gives_the_case_files(library, samples, shared):
    folder = samples / "cataract-101"
    outcomes = library.import_files(sorted(folder.iterdir()))
    assert len(outcomes) == len((folder / "videos.csv").read_text().split()) - 1
    assert (
        sum(len(spans(library, one.case)) for one in outcomes)
        == (folder / "annotations.csv").read_text().count(";") / 2 - 1
    )
    for path in (shared / "cases").glob("cataract-*.json"):
        assert said(spans(library, path.stem.replace("cataract-", "case_"))) == stated(path)
    with pytest.raises(LibraryError, match="holds 101 cases"):
        library.import_files([folder / "annotations.csv"], "mine")
    assert len(library.import_files([folder / "annotations.csv"], "case_270")) == 1


def test_multibypass(library, samples):
    for path in sorted((samples / "multibypass140").iterdir()):
        file = json.loads(path.read_text())
        events = sum(row["label_id"] > 11 for row in file["phases"])
        counts = {Track.PHASES: len(file["phases"]) - events, Track.STEPS: len(file["steps"]), Track.EVENTS: events}
        assert Counter(span.track for span in imported(library, path)) == counts
    timeline = library.timeline("BBP21")
    assert {span.entry.label for span in timeline.spans(Track.STEPS)} <= set(timeline.procedure.steps)


def test_mm_or_gives_the_case_file_once_its_rate_is_given(library, samples, shared):
    path = samples / "mm-or" / "relationships_009.json"
    with pytest.raises(NeedsFrameRate, match="--fps"):
        library.import_files([path])
    assert said(imported(library, path, fps=1 / 3)) == stated(shared / "cases" / "knee-009.json")


def test_elan(library, samples):
    path = samples / "elan" / "sample_2.8.eaf"
    values = [one.text for one in ElementTree.parse(path).iter("ANNOTATION_VALUE") if one.text]
    assert Counter(span.entry.label for span in imported(library, path)) == Counter(values)


def test_boris_projects(library, samples):
    for path in sorted((samples / "boris").glob("*.boris")):
        project = json.loads(path.read_text())
        points = {one["code"] for one in project["behaviors_conf"].values() if one["type"] == "Point event"}
        scored = {
            name: Counter(tuple(row[1:4]) for row in one["events"]) for name, one in project["observations"].items()
        }
        counts = {
            name: sum(n if key[1] in points else -(-n // 2) for key, n in own.items()) for name, own in scored.items()
        }
        found = {one.case.name: len(spans(library, one.case)) for one in library.import_files([path])}
        assert found == {name: count for name, count in counts.items() if count}


def test_boris_exports(library, samples):
    for path in sorted((samples / "boris").glob("*sv")):
        if count := len(re.findall(r"\b(STATE|POINT|START)\b", path.read_text())):
            found = imported(library, path)
            assert len(found) == count, path.name
            assert {(span.entry.action or span.entry.label)[0] for span in found} <= {"s", "p"}


def test_cvat_for_video(library, samples):
    path = samples / "cvat" / "for_video" / "annotations.xml"
    assert library.preview_import([path]).question
    assert [(span.range, span.entry.subject) for span in imported(library, path, fps=10)] == [
        ((1_000_000, 1_300_000), "II"),
        ((1_000_000, 1_300_000), "klhg"),
        ((1_300_000, 1_600_000), "II"),
    ]


def test_label_studio_counts_frames_from_one(library, samples):
    found = imported(library, samples / "label-studio" / "test_timeline_labels_1.json")
    assert [(span.range, span.entry) for span in found] == [
        ((0, 400_000), Entry("Car")),
        ((160_000, 600_000), Entry("croquet_ball")),
    ]


@pytest.mark.parametrize(
    ("name", "cause"),
    [
        ("cvat/for_images/export_task/train.xml", "CVAT for images"),
        ("cvat/for_images/export_project/annotations.xml", "CVAT for images"),
        ("elan/EAFv3.0.xsd", "nor in another format"),
        ("boris/test_export_aggregated_events_test_full_6.tsv", "is empty"),
        ("cataract-101/videos.csv", "only describes"),
    ],
)
def test_what_holds_no_timeline_says_so(library, samples, name, cause):
    with pytest.raises(FormatError, match=cause):
        library.import_files([samples / name])
