import threading

import numpy as np
import pytest

from scrubline.analysis import sampling
from scrubline.analysis.features import STEP_US, CaseFeatures
from scrubline.analysis.pipeline import FIRST_LOOK_STEP_US, MOST_FIRST_LOOKS, first_look_step_us
from scrubline.cli import main
from scrubline.domain.case import Analysis
from scrubline.domain.errors import Cancelled
from scrubline.domain.intervals import SECOND
from scrubline.domain.spans import Track
from scrubline.library import Library
from scrubline.media.recording import sample_file
from scrubline.models.frames import Features, FrameEncoder
from scrubline.models.packs import Role, open_pack
from tests.cases import CHOLE, seconds
from tests.videos import frames_of, write_slow_video, write_video

pytestmark = pytest.mark.usefixtures("models")


@pytest.fixture(scope="module")
def clipping(shared, tmp_path_factory):
    """The clipping is labelled from 60 s to 124 s."""
    pictures = frames_of(shared / "footage" / "footage-04.mp4", 840, 1020)
    return write_slow_video(tmp_path_factory.mktemp("first-look") / "op.mp4", pictures)


class Counting(FrameEncoder):
    """Stands in for the network, where only the choice of frames is in question."""

    def __init__(self):
        super().__init__(open_pack(Role.FRAMES))
        self.count = 0

    def encode(self, pictures):
        rows = np.array([picture[::8, ::8].ravel() for picture in pictures])
        self.count += len(rows)
        return Features(rows.astype(np.float16), rows[:, None].astype(np.int8))


def noisy_case(library, path, frames, **options):
    pictures = np.random.default_rng(0).integers(40, 256, (frames, 6, 8, 3), np.uint8).repeat(8, 1).repeat(8, 2)
    write_video(path, frames, rate=2, size=(64, 48), pictures=list(pictures), **options)
    return library.add_videos([path])[0].case


def pooled(source):
    return np.concatenate([features.pooled for features, _ in source.chunks()])


def test_a_first_look_is_searchable_and_says_what_it_lacks_until_the_analysis_is_finished(tmp_path, clipping, capsys):
    assert not main(["--library", str(tmp_path), "add", str(clipping), "--procedure", CHOLE, "--first-look"], None)
    assert "Only a first look" in capsys.readouterr().err
    with Library(tmp_path) as library:
        assert library.case("op").analysis == Analysis.FIRST_LOOK
        timeline = library.timeline("op")
        (phase,) = [row for row in seconds(timeline.spans(Track.PHASES)) if row[2] == "clipping and cutting"]
        assert phase[0] < 70 and phase[1] > 110 and not timeline.spans(Track.ACTIONS)
        answer = library.conversation("op").ask("clipping and cutting")
        assert answer.hits[0].start_us == phase[0] * SECOND and "first look" in answer.note

        assert library.analyse("op", first=pytest.fail).analysis == Analysis.RECOGNISED
        whole = library.timeline("op").spans()
        assert Track.ACTIONS in {span.track for span in whole}
        assert "first look" not in library.conversation("op").ask("clipping and cutting").note
        assert library.first_look("op").analysis == Analysis.RECOGNISED
        assert library.timeline("op").spans() == whole


def test_the_first_look_stays_when_the_rest_is_cancelled(library, clipping):
    library.add_videos([clipping], procedure=CHOLE)
    cancel, seen = threading.Event(), []
    with pytest.raises(Cancelled):
        library.analyse("op", cancel=cancel, first=lambda case: (seen.append(case.analysis), cancel.set()))
    assert seen == [Analysis.FIRST_LOOK] == [library.case("op").analysis]
    assert library.timeline("op").spans(Track.PHASES) and library.undo() == "First look"


@pytest.mark.parametrize("keyframe_every", [2, 7, 20, 50])
@pytest.mark.parametrize("cores", [2, 12])
def test_no_frame_is_encoded_twice_and_the_features_are_the_same(library, tmp_path, monkeypatch, keyframe_every, cores):
    case = noisy_case(library, tmp_path / "a.mp4", 555, gop=keyframe_every)
    plain = pooled(CaseFeatures(case, Counting(), tmp_path / "plain"))
    monkeypatch.setattr(sampling, "cores", lambda: cores)
    source = CaseFeatures(case, encoder := Counting(), tmp_path / "skimmed")
    times = np.concatenate([times for times, _, _ in source.skim(FIRST_LOOK_STEP_US)])
    assert (times // FIRST_LOOK_STEP_US).tolist() == list(range(35))
    assert np.array_equal(pooled(source), plain) and encoder.count == len(plain) == 139


def test_a_paused_picture_is_encoded_once_but_a_small_change_is_seen(library, tmp_path):
    pictures = np.full((40, 96, 128, 3), 120, np.uint8)
    pictures[20:, 40:46, 60:66] = 160
    write_video(tmp_path / "a.mp4", 40, rate=1, size=(128, 96), pictures=list(pictures))
    case = library.add_videos([tmp_path / "a.mp4"])[0].case
    rows = pooled(CaseFeatures(case, encoder := Counting(), tmp_path))
    assert (len(rows), encoder.count) == (20, 2) and not np.array_equal(rows[0], rows[-1])


def test_without_the_card_the_processor_decodes_the_same_frames(library, tmp_path):
    video, cells = noisy_case(library, tmp_path / "a.mp4", 30).videos[0], range(0, 15 * SECOND, STEP_US)
    frames = (sample_file(video, cells, STEP_US, None, device) for device in ("", "cuda"))
    assert [np.abs(a.pixels - b.pixels.astype(int)).mean() < 2 for a, b in zip(*frames, strict=True)] == [True] * 8


def test_short_recordings_get_no_first_look_and_long_ones_a_bounded_one():
    assert first_look_step_us(None, 60 * SECOND) is None
    assert first_look_step_us(None, 3600 * SECOND) == FIRST_LOOK_STEP_US
    for hours in (3, 8, 48):
        step_us = first_look_step_us(None, hours * 3600 * SECOND)
        assert step_us % STEP_US == 0 and hours * 3600 * SECOND / step_us <= MOST_FIRST_LOOKS
