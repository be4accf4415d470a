"""Default exports, on real footage with things burnt into it and spliced into it."""

import threading
from dataclasses import replace
from itertools import islice

import av
import cv2
import numpy as np
import pytest
from matplotlib.cbook import get_sample_data

from scrubline.analysis.privacy.screening import Found, Mask, Screening
from scrubline.domain.collection import Excerpt
from scrubline.domain.errors import Cancelled, LibraryError, MediaError, ModelError
from scrubline.domain.intervals import SECOND
from scrubline.domain.spans import Stroke, Track
from scrubline.media.picture import WHOLE
from tests.videos import read_number, write_video

WIDTH, HEIGHT = 640, 360
BT709 = {"x264-params": "colormatrix=bt709"}


def add(library, *paths):
    return library.add_videos(paths, paths[0].stem)[0].case


def decode(path, count=None):
    with av.open(path) as container:
        return [(frame.time, frame.to_ndarray(format="rgb24")) for frame in islice(container.decode(video=0), count)]


def numbers(path):
    return [read_number(pixels) for _, pixels in decode(path)]


@pytest.fixture
def tissue(shared):
    return [cv2.resize(pixels, (WIDTH, HEIGHT)) for _, pixels in decode(shared / "motion" / "clip-3.mp4", 50)]


@pytest.fixture
def portrait():
    return cv2.imread(get_sample_data("grace_hopper.jpg", asfileobj=False), cv2.IMREAD_COLOR_RGB)


def film(library, tmp_path, pictures):
    options = {"crf": "16"}
    return add(
        library, write_video(tmp_path / "a.mp4", pictures=pictures, rate=25, size=(WIDTH, HEIGHT), options=options)
    )


def test_a_clip_has_its_frames_and_nothing_else(library, tmp_path):
    source = write_video(tmp_path / "a.mp4", 90, title="Patient 4471", beeps=[1], rotation=90)
    library.export_clip(add(library, source), 1_033_333, 2_066_667, tmp_path / "out.mp4", as_recorded=True)
    assert numbers(tmp_path / "out.mp4") == list(range(31, 62))
    data = (tmp_path / "out.mp4").read_bytes()
    assert b"Patient" not in data and data.index(b"moov") < data.index(b"mdat")
    with av.open(tmp_path / "out.mp4") as container:
        (stream,) = container.streams
        assert (stream.codec.name, stream.pix_fmt, stream.width, stream.height) == ("h264", "yuv420p", 96, 128)
        assert {*container.metadata} <= {"major_brand", "minor_version", "compatible_brands"}
        assert "creation_time" not in stream.metadata
        assert stream.average_rate == pytest.approx(30, abs=0.01)


@pytest.mark.parametrize(
    ("stored", "is_plain"),
    [({}, True), ({"rotation": 180}, False), ({"mirrored": True}, False), ({"pix_fmt": "yuvj420p"}, False)],
)
def test_a_saved_clip_is_what_its_preview_shows(library, tmp_path, stored, is_plain):
    """Whether or not its frames go by way of RGB."""
    picture = cv2.resize(np.random.default_rng(0).integers(100, 220, (3, 4, 3), np.uint8), (162, 98))
    source = write_video(tmp_path / "a.mp4", pictures=[picture] * 3, size=(162, 98), options=BT709, **stored)
    (cut,) = library.screen([Excerpt(add(library, source).id, 0, 100_000)], as_recorded=True).cuts
    view = cv2.circle(np.zeros((144, 256), np.uint8), (141, 70), 80, 1, -1) > 0
    masks = (Mask(Found.TEXT, (40_000, 50_000), (0.33, 0.21, 0.62, 0.4)),)
    cut, boxes = replace(cut, view=view, hidden=((70_000, 100_000),), masks=masks), [(0.5, 0.75, 0.71, 0.9)]
    library.save_screened_video(Screening((cut,)), tmp_path / "out.mp4", masks=boxes)
    for shot, (_, saved) in zip(cut.shots(), decode(tmp_path / "out.mp4"), strict=True):
        assert bool(shot.planes) == is_plain
        assert cv2.absdiff(shot.sampled(WHOLE, (162, 98)), shot.pixels()).mean() < 2
        shown = cut.render(shot.frame(), boxes)
        luma, kept = cv2.cvtColor(saved, cv2.COLOR_RGB2GRAY), shown.any(axis=2)
        assert luma[~kept].max() < 50 < luma[kept].min(initial=255)
        assert cv2.absdiff(saved, shown).mean() < 4


def test_a_replaced_video_is_not_saved_under_an_earlier_check(library, tmp_path):
    case = add(library, write_video(tmp_path / "a.mp4"))
    screening = library.screen([Excerpt(case.id, 0, SECOND)], as_recorded=True)
    write_video(tmp_path / "a.mp4", first_number=500)
    with pytest.raises(MediaError, match="has changed"):
        library.save_screened_video(screening, tmp_path / "out.mp4")
    assert not (tmp_path / "out.mp4").exists()


def test_uneven_frames_keep_their_times_across_a_join_of_odd_sizes(library, tmp_path):
    first = write_video(tmp_path / "a1.mp4", ticks=[0, 1, 5, 6, 8, 9], rate=10, b_frames=0)
    second = write_video(tmp_path / "a2.mkv", 10, rate=2, first_number=100, size=(161, 121), pix_fmt="yuv444p")
    case, out = add(library, first, second), tmp_path / "out.mp4"
    join_us = case.parts[0].duration_us
    library.export_clip(case, 300_000, join_us + SECOND, out, as_recorded=True)
    assert numbers(out) == [1, 2, 3, 4, 5, 100, 101]
    assert [time for time, _ in decode(out)][:5] == pytest.approx([0, 0.2, 0.3, 0.5, 0.6])
    with av.open(out) as container:
        assert container.duration == pytest.approx(join_us + 700_000, abs=1000)
    library.export_clip(case, join_us - 300, join_us + SECOND, out, as_recorded=True)
    assert numbers(out) == [100, 101]


def test_a_reel_fits_its_clips_in_one_frame(library, tmp_path):
    a = add(library, write_video(tmp_path / "a.mp4", 30))
    b = add(library, write_video(tmp_path / "b.mp4", 30, rate=10, first_number=200, size=(256, 192)))
    excerpts = [Excerpt(b.id, SECOND, 1_200_000, "Patient 4471"), Excerpt(a.id, 0, 100_000)]
    library.export_reel(excerpts, tmp_path / "out.mp4", as_recorded=True)
    assert numbers(tmp_path / "out.mp4") == [210, 211, 0, 1, 2]
    assert b"Patient" not in (tmp_path / "out.mp4").read_bytes()


def test_refusals_leave_no_file(library, tmp_path, monkeypatch):
    (folder := tmp_path / "videos").mkdir()
    case, out = add(library, source := write_video(folder / "a.mp4")), folder / "out.mp4"
    (folder / "link.mp4").symlink_to(source)
    (cancel := threading.Event()).set()
    monkeypatch.setenv("SCRUBLINE_MODELS", str(tmp_path))
    for error, cause, arguments, options in (
        (LibraryError, "own video", (0, SECOND, folder / "link.mp4"), {}),
        (LibraryError, "end after", (SECOND, SECOND, out), {}),
        (MediaError, "lasts 2 s", (0, 9 * SECOND, out), {}),
        (MediaError, "must end in", (0, SECOND, folder / "out.avi"), {}),
        (LibraryError, "between 0 and 1", (0, SECOND, out), {"masks": [(0, 0, 300, 100)]}),
        (Cancelled, "cancelled", (0, SECOND, out), {"cancel": cancel}),
        (ModelError, "models fetch", (0, SECOND, out), {"as_recorded": False}),
    ):
        with pytest.raises(error, match=cause):
            library.export_clip(case, *arguments, **{"as_recorded": True} | options)
    assert {path.name for path in folder.iterdir()} == {"a.mp4", "link.mp4"}


def test_a_still_takes_a_drawing_under_the_masks(library, tmp_path):
    case, line = add(library, write_video(tmp_path / "a.mp4")), Stroke(((0.1, 0.5), (0.9, 0.5)), arrow=True)
    library.export_still(case, 0, tmp_path / "a.png", as_recorded=True, masks=[(0, 0, 0.5, 1)], drawing=[line])
    pixels = cv2.imread(tmp_path / "a.png", cv2.IMREAD_COLOR_RGB)
    assert not pixels[:, :64].any() and pixels[48, 80, 2] > 200


def test_what_shows_for_one_frame_is_hidden_or_masked(library, tmp_path, models, tissue, portrait):
    cv2.putText(tissue[7], "MRN 4471-0293", (250, 90), cv2.FONT_HERSHEY_SIMPLEX, 0.5, (255, 255, 255), 1, cv2.LINE_AA)
    tissue[13][220:320, 200:285] = cv2.resize(portrait, (85, 100), interpolation=cv2.INTER_AREA)
    tissue[44] = cv2.resize(portrait, (WIDTH, HEIGHT))
    screening = library.export_clip(film(library, tmp_path, tissue), 0, 2 * SECOND, tmp_path / "out.mp4")
    frames = [pixels for _, pixels in decode(tmp_path / "out.mp4")]
    left, top = round(screening.cuts[0].box[0] * WIDTH), round(screening.cuts[0].box[1] * HEIGHT)

    def brightest(number, x0, y0, x1, y1):
        return frames[number][y0 - top : y1 - top, x0 - left : x1 - left].max()

    assert len(frames) == 50
    assert brightest(7, 250, 79, 350, 91) < 25
    assert brightest(13, 225, 230, 262, 280) < 25
    assert max(frame.max() for frame in frames[33:]) < 10
    assert (frames[20].max(axis=2) > 25).mean() > 0.6
    assert len(screening.summary()) == 5


def test_stills_are_cropped_left_clean_or_withheld(library, tmp_path, models, tissue, shared):
    pictures = [np.zeros((HEIGHT, WIDTH, 3), np.uint8) for _ in range(2)]
    room = decode(shared / "footage" / "footage-03.mp4", 157)[-1][1]
    for picture, seen in zip(pictures, (tissue[0][:, 140:500], room[:, 100:350]), strict=True):
        picture[:, 280:] = cv2.resize(seen, (360, 360))
        cv2.putText(picture, "MRN 4471", (10, 40), cv2.FONT_HERSHEY_SIMPLEX, 0.7, (255, 255, 255))
    inside, outside = library.shareable_stills(film(library, tmp_path, pictures), [0, 40_000])
    assert outside is None
    assert inside.shape[1] < 370 and (inside.max(axis=2) > 0).mean() > 0.97


def test_video_with_no_view_inside_the_body_is_refused(library, tmp_path, models):
    with pytest.raises(LibraryError, match=r"inside the body.*--as-recorded"):
        library.export_clip(add(library, write_video(tmp_path / "a.mp4", 5)), 0, 100_000, tmp_path / "out.mp4")
    assert not (tmp_path / "out.mp4").exists()


def test_an_event_hides_frames_that_the_models_would_show(library, tmp_path, models, tissue):
    case = film(library, tmp_path, tissue[:30])
    library.add_span(case, Track.EVENTS, 0, 200_000, "Out of body")
    library.export_clip(case, 400_000, 1_200_000, tmp_path / "out.mp4")
    assert [frame.max() > 10 for _, frame in decode(tmp_path / "out.mp4")] == [False] * 7 + [True] * 13
    with pytest.raises(LibraryError, match="would be hidden"):
        library.export_still(case, 100_000, tmp_path / "out.png")


def test_an_inset_of_the_room_is_hidden_whole(library, tmp_path, models, tissue, shared, monkeypatch):
    picture = cv2.resize(tissue[0][85:275, 150:490], (WIDTH, HEIGHT))
    room = decode(shared / "footage" / "footage-03.mp4", 157)[-1][1]
    picture[20:130, 470:620] = cv2.resize(room[40:210, 110:330], (150, 110))
    (still,) = library.shareable_stills(case := film(library, tmp_path, [picture] * 2), [0])
    assert not still[20:130, 470:620].any()
    assert still.any(axis=2).mean() > 0.85

    # The check is not run again, until the case says something new of what to hide.
    monkeypatch.setenv("SCRUBLINE_MODELS", str(tmp_path))
    assert (library.shareable_stills(case, [0])[0] == still).all()
    library.add_span(case, Track.EVENTS, 0, 40_000, "Out of body")
    with pytest.raises(ModelError, match="models fetch"):
        library.shareable_stills(case, [0])
