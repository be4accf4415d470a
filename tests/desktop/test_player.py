import sys

from PySide6.QtCore import QPoint, QPointF
from PySide6.QtTest import QTest

from scrubline.domain.errors import MediaError
from scrubline.domain.intervals import SECOND
from scrubline_desktop.playback.pictures import Footage
from scrubline_desktop.timeline.rows import Look
from tests.desktop.user import LEFT, pixels_of, texts, write_case
from tests.videos import read_number, write_video


def test_a_dropped_video_plays_at_once_and_space_pauses(user, video):
    assert user.window.welcome.isVisible()
    user.drop(video)
    user.wait(lambda: user.state.playing and user.state.playhead_us > SECOND // 4)
    user.press("Space")
    assert not user.state.playing
    number = read_number(user.picture())
    assert number == user.state.playhead_us // 100_000
    painted = pixels_of(user.window.video.grab().toImage())
    margin = (painted.shape[1] - painted.shape[0] * 4 // 3) // 2
    assert read_number(painted[:, margin:-margin]) == number


def test_frame_steps_are_exact_at_a_variable_rate_and_none_is_lost(user, tmp_path):
    user.open(write_video(tmp_path / "uneven.mkv", ticks=[0, 1, 2, 9, 10, 30, 31, 32, 60, 61], rate=10))
    user.press(*"......")
    user.wait(lambda: user.state.playhead_us == 3_100_000)
    assert read_number(user.picture()) == 6
    user.press(*",,,")
    user.wait(lambda: user.state.playhead_us < SECOND)
    assert read_number(user.picture()) == 3


def test_keys_seek_and_change_speed_and_play_stops_at_the_end(user, video, tmp_path):
    user.open(write_case(tmp_path, video=video.name))
    for key, second in [("Right", 5), ("Down", 6), ("Down", 14), ("Down", 14), ("Up", 6), ("Left", 1), ("Left", 0)]:
        user.press(key)
        assert read_number(user.picture()) == 10 * second
    user.press("M", *"]]]]]]", "Space")
    assert (user.state.muted, user.state.speed) == (True, 16)
    user.wait(lambda: not user.state.playing)
    assert read_number(user.picture()) == 199


def test_keys_are_inert_while_typing(user, video, tmp_path):
    user.open(write_case(tmp_path, video=video.name))
    user.press("/")
    user.type("m k, [.] /?")
    user.press("Left", "Down", "Home", "PgDown")
    assert user.window.chat.question.text() == "m k, [.] /?"
    assert (user.state.playing, user.state.muted, user.state.playhead_us) == (False, False, 0)
    user.press("Esc", "M")
    assert user.state.muted


def test_dragging_on_the_timeline_seeks_and_the_words_follow(user, video, tmp_path):
    user.open(write_case(tmp_path, video=video.name, transcript=[{"start": 7, "end": 9, "text": "Clip, please."}]))
    tracks = user.window.timeline.tracks
    assert [row.title for row in tracks.rows] == ["Phases", "Clipper", "Scissors"]
    QTest.mousePress(tracks, LEFT, pos=QPoint(round(tracks.x_at(2_050_000)), 40))
    assert read_number(user.picture()) == 20
    for time_us in (19_000_000, 12_000_000, 8_050_000):
        QTest.mouseMove(tracks, QPoint(round(tracks.x_at(time_us)), 40))
    QTest.mouseRelease(tracks, LEFT, pos=QPoint(round(tracks.x_at(8_050_000)), 40))
    assert read_number(user.picture()) == 80
    words = user.window.commentary
    assert (words.phase.text(), words.twin.text()) == ("Clipping and cutting", "The clipper clips the cystic duct")
    assert "Clip, please." in words.caption.text()


def test_a_caption_is_shown_only_if_it_adds_to_the_twin(user, tmp_path):
    words = user.window.commentary
    user.open(write_case(tmp_path, captions=[{"start": 0, "end": 5, "text": "Ports are in."}]))
    assert "Ports are in." in texts(words)
    user.state.seek(8 * SECOND)
    assert words.twin.text() and not words.caption.text()
    user.open(write_case(tmp_path, "other", "other.json"))
    user.wait(lambda: words.twin.y() > words.phase.y())


def test_a_guess_looks_different_and_says_so(user, tmp_path):
    guess = {"start": 10, "end": 20, "label": "preparation", "origin": "model", "confidence": 0.6}
    user.open(write_case(tmp_path, phases=[{"start": 0, "end": 10, "label": "preparation"}, guess]))
    tracks = user.window.timeline.tracks
    labelled, guessed = (tracks.block_at(QPointF(tracks.x_at(second * SECOND), 40)) for second in (5, 15))
    assert (labelled.look, guessed.look) == (Look.LABELLED, Look.GUESSED)
    assert labelled.colour == guessed.colour
    assert guessed.tip == ("Preparation", "0:10 \u2013 0:20", "Model\u2019s guess, confidence 60%")


def test_a_case_without_video_says_so_and_its_playhead_moves(user, tmp_path):
    user.open(write_case(tmp_path))
    assert "No video" in texts(user.window.video)
    user.press("Space")
    user.wait(lambda: user.state.playhead_us > SECOND // 10)


def move_far(video):
    """To where the window does not look by itself."""
    far = video.parent / "a" / "b" / "c" / "d" / "e"
    far.mkdir(parents=True)
    return video.rename(far / "renamed.mp4")


def test_a_missing_video_gives_a_message_until_it_is_back(user, video, tmp_path):
    case = user.open(write_case(tmp_path, video=video.name))
    user.open(write_case(tmp_path, "other", "other.json"))
    away = move_far(video)
    user.press("PgDown")
    assert user.state.case == case
    user.wait(lambda: video.name in user.window.video.reason.text())
    away.rename(video)
    assert read_number(user.picture()) == 0


def test_the_notice_leads_to_a_moved_video_and_the_picture_returns(user, video, tmp_path):
    user.open(write_case(tmp_path, video=video.name))
    user.open(write_case(tmp_path, "other", "other.json"))
    assert not user.window.video.find_video.isVisible()
    moved = move_far(video)
    user.press("PgDown")
    user.wait(user.window.video.find_video.isVisible)
    user.click(user.window.video.find_video)
    user.click(user.dialog().buttons["Choose a file…"])
    user.pick(moved)
    assert read_number(user.picture()) == 0


def test_a_video_that_is_in_its_place_is_not_looked_for(user, video, monkeypatch):
    def fail(*_):
        raise MediaError("the frame is damaged")

    monkeypatch.setattr(Footage, "read", fail)
    user.open(video)
    user.wait(lambda: "damaged" in user.window.video.reason.text())
    assert not user.window.video.find_video.isVisible()


def test_play_is_silent_without_qt_multimedia(user, tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "PySide6.QtMultimedia", None)
    user.drop(write_video(tmp_path / "sound.mp4", beeps=[0.1]))
    user.wait(lambda: user.state.playhead_us > SECOND // 2)
