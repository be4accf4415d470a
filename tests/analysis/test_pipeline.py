import threading
from dataclasses import replace

import numpy as np
import pytest

from scrubline.analysis.features import STEP_US
from scrubline.domain.case import Analysis
from scrubline.domain.errors import Cancelled, MediaError, ModelError
from scrubline.domain.intervals import SECOND
from scrubline.domain.spans import OriginKind, Track
from scrubline.formats.procedure_pack import read_pack
from scrubline.media.picture import bounding_box, find_picture
from scrubline.models.algebra import unit
from scrubline.models.frames import FrameEncoder, Precision
from scrubline.models.heads import Heads
from scrubline.models.packs import Role
from scrubline_resources import STARTER_PACK
from tests.cases import CHOLE, labels, seconds, write_case
from tests.videos import frames_of, write_slow_video, write_video

pytestmark = pytest.mark.usefixtures("models")


@pytest.fixture(scope="module")
def clipping(shared):
    """Five minutes around the clipping, which is labelled from 120 s to 184 s of them."""
    return frames_of(shared / "footage" / "footage-04.mp4", 780, 1080)


def test_a_letterboxed_case_in_two_parts_from_no_procedure_to_a_corrected_timeline(library, tmp_path, clipping):
    boxed = [np.pad(frame, ((56, 54), (150, 46), (0, 0))) for frame in clipping]
    parts = [write_slow_video(tmp_path / "a.mp4", boxed[:33]), write_slow_video(tmp_path / "b.mp4", boxed[33:])]
    library.add_videos(parts, "op")
    assert library.suggest_procedure("op") == CHOLE

    case = library.analyse("op")
    assert (case.analysis, case.suggested_procedure) == (Analysis.NO_PROCEDURE, CHOLE)
    assert {span.track for span in library.timeline("op").spans()} == {Track.SCENES}

    reports = []
    library.analyse(library.set_procedure("op", CHOLE), reports.append)
    assert next(report.fraction for report in reports if report.fraction is not None) == 1  # All from the cache.
    timeline = library.timeline("op")
    (phase,) = [row for row in seconds(timeline.spans(Track.PHASES)) if row[2] == "clipping and cutting"]
    assert phase[:2] == pytest.approx((120, 184), abs=20)
    clip = next(span for span in timeline.spans(Track.ACTIONS) if span.entry.action == "clip")
    assert 100 * SECOND <= clip.start_us <= 184 * SECOND
    assert clip.subject_location.box[0] >= 0.2  # In the whole frame, whose left quarter is border.
    assert any("the clipper clips" in span.entry.label for span in timeline.spans(Track.CAPTIONS))
    assert {span.origin.kind for span in timeline.spans()} == {OriginKind.MODEL}

    library.import_files([write_case(tmp_path / "l.json", phases=labels((0, 50, "mine")))], case="op")
    library.analyse("op")
    assert seconds(library.timeline("op").spans(Track.PHASES)) == [(0, 50, "mine")]
    library.set_procedure("op", "appendectomy")
    assert not library.timeline("op").spans(Track.ACTIONS)


def test_an_excerpt_from_the_middle_is_not_given_the_usual_first_phase(library, shared):
    library.add_videos([shared / "motion" / "clip-3.mp4"], "excerpt", CHOLE)
    (phase,) = library.timeline(library.analyse("excerpt")).spans(Track.PHASES)
    assert "dissection" in phase.entry.label


def test_other_footage_never_gets_the_procedures_phases(library, shared):
    library.add_videos([shared / "knot-tying" / "knot-b001.avi"], "bench", CHOLE)
    assert library.suggest_procedure("bench") == ""
    case = library.analyse("bench")
    assert "Not recognised as laparoscopic cholecystectomy" in case.analysis_note
    spans = library.timeline(case).spans()
    assert {span.track for span in spans} == {Track.SCENES}
    assert (spans[0].start_us, spans[-1].end_us) == (0, case.duration_us)


def test_a_long_stretch_away_from_the_operation_has_no_phase_and_is_its_own_scene(library, tmp_path, clipping):
    library.add_videos([write_slow_video(tmp_path / "a.mp4", [clipping[0] * 0] * 26 + clipping[:24])])
    assert 104 * SECOND in [span.start_us for span in library.timeline(library.analyse("a")).spans(Track.SCENES)]
    case = library.analyse(library.set_procedure("a", CHOLE))
    assert library.timeline(case).spans()[0].start_us == pytest.approx(104 * SECOND, abs=STEP_US)


def test_a_cancelled_analysis_changes_nothing_and_resumes(library, tmp_path):
    write_video(tmp_path / "a.mp4", 140, rate=1)
    library.add_videos([tmp_path / "a.mp4"])
    cancel, reports = threading.Event(), []
    with pytest.raises(Cancelled):
        library.analyse("a", lambda progress: progress.seconds_left and cancel.set(), cancel)
    assert (library.case("a").analysis, library.last_change()) == (Analysis.NOT_RUN, "Add")
    library.analyse("a", reports.append)
    assert 0 < next(report.fraction for report in reports if report.fraction is not None) < 1


def test_a_file_replaced_since_it_was_added_is_neither_analysed_nor_shown(library, tmp_path):
    write_video(tmp_path / "a.mp4")
    library.add_videos([tmp_path / "a.mp4"])
    write_video(tmp_path / "a.mp4", first_number=7)
    with pytest.raises(MediaError, match="has changed"):
        library.analyse("a")
    with pytest.raises(MediaError, match="has changed"):
        library.export_still("a", 0, tmp_path / "a.png", as_recorded=True)


def test_the_gpus_code_path_gives_the_features_that_the_heads_know(models, clipping):
    heads = Heads.load(read_pack(STARTER_PACK).heads)
    encoders = [FrameEncoder(models[Role.FRAMES], precision) for precision in Precision]
    small, exact = (unit(encoder.encode(clipping[:2]).pooled.astype(np.float32)) for encoder in encoders)
    assert (small * exact).sum(1).min() > 0.995
    assert {encoder.key for encoder in encoders} == set(heads.feature_keys)
    with pytest.raises(ModelError, match="other frame features"):
        replace(heads, feature_keys=["another"]).require(encoders[0].key)


def test_the_crop_ignores_borders_and_side_panels():
    frame = np.zeros((360, 640, 3), np.uint8)
    frame[:, 200:560], frame[20:60, 20:120] = 120, 255
    assert bounding_box(find_picture([frame])) == pytest.approx((200 / 640, 0, 560 / 640, 1), abs=0.01)
    assert bounding_box(find_picture([frame * 0])) == (0, 0, 1, 1)
