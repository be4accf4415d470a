"""Shuttle, marks, loops, zoom, views, sound and the captions pane."""

import random
import time

import numpy as np
import pytest
from PySide6.QtCore import QPoint, QPointF, Qt
from PySide6.QtGui import QWheelEvent
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QLineEdit

from scrubline.domain.intervals import SECOND
from scrubline.domain.spans import Entry, Origin, OriginKind, Span, Track
from scrubline.media.audio import AUDIO_RATE, BYTES_PER_SAMPLE
from scrubline_desktop.playback import sound
from scrubline_desktop.playback.cues import SpanIndex
from tests.desktop.user import LEFT, PLAIN, pixels_of, texts, write_case
from tests.videos import read_number, write_video


@pytest.fixture
def case(user, video, tmp_path):
    return user.open(write_case(tmp_path, video=video.name))


def watch(user):
    """A list that gains the number of each frame as it is shown."""
    player, shown = user.window.player, []
    player.changed.connect(lambda: player.picture and shown.append(read_number(pixels_of(player.picture.image))))
    return shown


def test_j_k_l_shuttle_and_reverse_play_runs_back_to_the_start(user, case):
    state = user.state
    for key, motion in [("L", (False, 1)), ("L", (False, 2)), ("J", (True, 1)), ("J", (True, 2)), ("J", (True, 4))]:
        state.seek(10 * SECOND)
        user.press(key)
        assert state.playing
        assert (state.backwards, state.speed) == motion
    user.press("K")
    assert not state.playing
    state.seek(SECOND)
    user.picture()
    shown = watch(user)
    user.press("J")
    user.wait(lambda: not state.playing)
    assert read_number(user.picture()) == 0
    assert shown == sorted(shown, reverse=True)
    assert len(shown) > 3


def test_steps_cross_the_join_between_parts(user, tmp_path):
    parts = [write_video(tmp_path / f"{n}.{kind}", 5, first_number=5 * n) for n, kind in enumerate(("mp4", "ts"))]
    user.open(write_case(tmp_path, video=[part.name for part in parts], duration=None, phases=[], actions=[]))
    user.picture()
    shown = watch(user)
    user.press(*"." * 7)
    user.wait(lambda: len(shown) == 7)
    user.press(*"," * 4)
    user.wait(lambda: len(shown) == 11)
    assert shown == [1, 2, 3, 4, 5, 6, 7, 6, 5, 4, 3]
    user.wait(lambda: user.state.playhead_us == 100_000)


def test_play_pauses_at_the_out_mark_only_from_inside_the_marks(user, case):
    state, reached = user.state, []
    state.reached_out.connect(lambda: reached.append(state.playing))
    user.press("Right", "I", "Down", "O")
    assert state.marks == (5 * SECOND, 6 * SECOND)
    state.seek(5 * SECOND)
    user.press("]", "]", "]", "Space")
    user.wait(lambda: reached)
    assert read_number(user.picture()) == 59
    state.seek(4_900_000)
    user.press("Space")
    user.wait(lambda: len(reached) == 2)
    assert reached == [False, True]
    user.press("Shift+I")
    assert state.marks is None


@pytest.mark.parametrize(("marks", "frames"), [((8 * SECOND, 11 * SECOND), range(80, 110)), (None, range(60, 140))])
def test_a_loop_keeps_to_the_marks_or_else_the_phase(user, case, marks, frames):
    state, jumps = user.state, []
    state.set_marks(marks)
    state.seek(9 * SECOND)
    state.set_speed(16)
    user.picture()
    shown = watch(user)
    state.jumped.connect(lambda: jumps.append(state.playhead_us))
    user.click(user.window.transport.loop)
    user.press("Space")
    user.wait(lambda: len(jumps) > 1)
    assert set(jumps) == {frames[0] * 100_000}
    assert set(shown) <= set(frames)
    user.press("R")
    assert not user.window.transport.loop.isChecked()


def test_go_to_time_explains_a_bad_time(user, case):
    user.press("G")
    dialog = user.dialog()
    field = dialog.findChild(QLineEdit)
    user.wait(field.hasFocus)
    for typed, words in [("k m", "is not a time"), ("1:00", "ends at 0:20")]:
        field.selectAll()
        QTest.keyClicks(field, typed)
        QTest.keyClick(field, Qt.Key.Key_Return)
        assert any(words in text for text in texts(dialog))
    field.selectAll()
    QTest.keyClicks(field, "0:12.5")
    QTest.keyClick(field, Qt.Key.Key_Return)
    assert read_number(user.picture()) == 125
    assert not user.state.playing and not user.state.muted


def test_zoom_keeps_the_point_under_the_pointer_and_decodes_more(user, tmp_path):
    user.open(write_video(tmp_path / "large.mp4", 2, size=(1920, 1080)))
    screen, player = user.window.video, user.window.player
    assert len(user.picture()) < 1080
    at = QPointF(screen.rect().center() + QPoint(60, 30))
    before = screen.to_picture(at)
    phase = Qt.ScrollPhase.NoScrollPhase
    wheel = QWheelEvent(at, at, QPoint(), QPoint(0, 960), Qt.MouseButton.NoButton, PLAIN, phase, False)
    QApplication.sendEvent(screen, wheel)
    assert screen.zoom == 4
    assert (screen.from_picture(before) - at).manhattanLength() < 1
    user.wait(lambda: player.picture.image.height() == 1080)
    QTest.mousePress(screen, LEFT, pos=at.toPoint())
    QTest.mouseMove(screen, at.toPoint() + QPoint(50, 0))
    QTest.mouseRelease(screen, LEFT, pos=at.toPoint() + QPoint(50, 0))
    assert (screen.from_picture(before) - at - QPointF(50, 0)).manhattanLength() < 1
    assert not user.state.playing
    user.press(*["Ctrl+Left"] * 30)
    assert screen.to_picture(QPointF()).x() == pytest.approx(0, abs=1e-6)
    user.click(screen.fit_button)
    user.press("Z", "Z", "Shift+Z")
    assert screen.zoom == pytest.approx(1.414, abs=0.01)


def test_another_view_shows_the_same_moment(user, video, tmp_path):
    room = write_video(tmp_path / "room.mp4", 50, rate=10, first_number=1000)
    user.open(write_case(tmp_path, video=video.name, views=[{"name": "Room", "video": room.name, "offset": 3}]))
    state, screen = user.state, user.window.video
    user.press("Right", "W")
    assert read_number(user.picture()) == 1020
    user.press(".")
    user.wait(lambda: state.playhead_us == 5_100_000)
    user.press("Home")
    assert "This view starts at 0:03." in texts(screen)
    user.click(screen.view_buttons[0])
    assert read_number(user.picture()) == 0


def test_boxes_show_on_request_and_say_what_they_are(user, video, tmp_path):
    action = {"start": 4, "end": 9, "subject": "hook", "subject_location": {"box": [0.3, 0.3, 0.6, 0.6]}}
    user.open(write_case(tmp_path, video=video.name, actions=[action]))
    screen = user.window.video
    user.press("B")
    assert "No boxes at this moment" in texts(screen)
    user.press("Right")
    user.picture()
    assert "one frame" in screen.box_note.text()
    edge = screen.from_picture(QPointF(0.3, 0.45)).toPoint()
    drawn = screen.grab().toImage().pixelColor(edge)
    user.press("B")
    assert screen.grab().toImage().pixelColor(edge) != drawn


def test_captions_follow_the_playhead_and_seek_on_click(user, tmp_path):
    speech = [{"start": n, "end": n + 1, "text": f"<b>Line</b> {n} " * (1 + n % 9)} for n in range(3000)]
    note = {"start": 50.5, "end": 51, "text": "Look here"}
    user.open(write_case(tmp_path, duration=3000, transcript=speech, notes=[note]))
    state, pane = user.state, user.window.captions
    lines = pane.lines
    user.click(user.window.tabs["Captions"])
    state.seek(2000 * SECOND)
    below = lines.visualRect(lines.model().index(lines.current + 1)).center()
    assert lines.viewport().rect().contains(below)
    user.click(lines.viewport(), below)
    assert state.playhead_us == 2001 * SECOND
    user.press("Down", "Down", "Up", "Space")
    assert state.playhead_us == 2002 * SECOND
    user.wait(lambda: lines.spans[lines.current].start_us > 2002 * SECOND)
    user.click(pane.filters["Notes"])
    assert [span.entry.label for span in lines.spans] == ["Look here"]
    user.press("/")
    assert user.window.chat.question.hasFocus() and not pane.isVisible()


def test_the_index_finds_exactly_the_spans_at_a_time():
    rng, origin = random.Random(4), Origin(OriginKind.IMPORT)
    starts = [rng.randrange(2000) for _ in range(300)]
    spans = [Span(Track.NOTES, at, at + rng.randrange(2 ** rng.randrange(11)), Entry(), origin) for at in starts]
    index = SpanIndex(spans)
    for now in range(0, 3100, 3):
        expected = [span.range for span in spans if span.start_us <= now < span.end_us]
        assert sorted(span.range for span in index.at(now)) == sorted(expected)


class Speaker:
    """Stands in for a sound device: it plays what it is given in real time, and notes when each loud chunk is heard."""

    RATE = AUDIO_RATE * BYTES_PER_SAMPLE

    def __init__(self):
        self.until, self.loud, self.volume = 0, [], None

    def start(self):
        return self

    def stop(self):
        self.until = 0

    reset = stop

    def setVolume(self, volume):
        self.volume = volume

    def bufferSize(self):
        return self.RATE // 4

    def bytesFree(self):
        return self.bufferSize() - max(0, self.until - time.monotonic()) * self.RATE

    def write(self, data):
        heard = max(self.until, time.monotonic())
        self.until = heard + len(data) / self.RATE
        if np.abs(np.frombuffer(data, np.int16)).max() > 6000:
            self.loud.append(heard)


@pytest.mark.parametrize("speed", [0.5, 2])
def test_sound_is_heard_with_its_picture_at_other_speeds(user, tmp_path, monkeypatch, speed):
    speaker, clock = Speaker(), []
    monkeypatch.setattr(sound, "_open_sink", lambda: speaker)
    user.open(write_video(tmp_path / "beep.mp4", 300, beeps=list(np.arange(speed, 10, 0.1))))
    user.state.set_speed(speed)
    user.state.playhead_moved.connect(lambda: clock.append(time.monotonic() - user.state.playhead_us / SECOND / speed))
    user.press("Ctrl+[", "Space")
    user.wait(lambda: speaker.loud)
    assert speaker.loud[0] - min(clock) == pytest.approx(1, abs=0.25)
    assert speaker.volume == pytest.approx(0.81)
