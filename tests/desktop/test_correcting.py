import pytest
from PySide6.QtCore import QPoint, QPointF, Qt
from PySide6.QtGui import QContextMenuEvent, QWheelEvent
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QMenu

from scrubline.domain.intervals import SECOND
from scrubline.domain.spans import OriginKind, Track
from scrubline_desktop.commands.edit import EditCommand
from scrubline_desktop.editing.editors import EntryEditor
from scrubline_desktop.timeline.rows import Look
from tests.cases import seconds
from tests.desktop.user import LABELS, LEFT, PLAIN, pixels_of, write_case
from tests.videos import read_number, write_video

PHASES, ACTIONS = Track.PHASES, Track.ACTIONS


@pytest.fixture
def tracks(user, video, tmp_path):
    phases = [{**phase, "origin": "model", "confidence": 0.8} for phase in LABELS["phases"]]
    user.open(write_case(tmp_path, video=video.name, phases=phases))
    user.picture()
    return user.window.timeline.tracks


def point(tracks, second, title="Phases"):
    band = next(band for row, band in tracks.bands() if row.title == title)
    return QPoint(round(tracks.x_at(second * SECOND)), round(band.center().y()))


def drag(widget, first, *rest, keys=PLAIN, release=True):
    QTest.mousePress(widget, LEFT, keys, first)
    for place in rest:
        QTest.mouseMove(widget, place)
    if release:
        QTest.mouseRelease(widget, LEFT, keys, rest[-1])


def shown(user, track):
    editing = user.window.editing
    user.wait(lambda: not editing.saving and not editing.moving)
    return seconds(user.state.timeline.spans(track))


def answer(user, *steps):
    """In the editor, press each key that is given in a list and type each text; then Enter."""
    editor = user.dialog(EntryEditor)
    user.wait(lambda: QApplication.activeWindow() is editor)
    for step in steps:
        user.press(*step) if isinstance(step, list) else user.type(step)
    user.press("Return")
    user.activate()


def test_a_dragged_boundary_shows_its_frame_snaps_and_is_one_step_to_undo(user, tracks, library):
    user.state.person = "reviewer 1"
    drag(tracks, point(tracks, 6), point(tracks, 4), point(tracks, 3.05), release=False)
    assert read_number(user.picture()) == 30
    near_the_clipper = point(tracks, 7) + QPoint(-3, 0)
    QTest.mouseMove(tracks, near_the_clipper)
    QTest.mouseRelease(tracks, LEFT, PLAIN, near_the_clipper)
    assert shown(user, PHASES)[:2] == [(0, 7, "preparation"), (7, 14, "clipping and cutting")]
    assert [span.origin.name for span in library.timeline(user.state.case).spans(PHASES)] == ["reviewer 1"] * 2 + [""]
    user.press("Ctrl+Z")
    user.wait(lambda: shown(user, PHASES)[0][1] == 6)
    user.press("Ctrl+Shift+Z")
    user.wait(lambda: shown(user, PHASES)[0][1] == 7)


def test_a_click_on_a_boundary_an_escaped_drag_and_scrubbing_edit_nothing(user, tracks):
    user.click(tracks, point(tracks, 6))
    drag(tracks, point(tracks, 6), point(tracks, 3), release=False)
    user.press("Esc")
    QTest.mouseRelease(tracks, LEFT, PLAIN, point(tracks, 3))
    drag(tracks, point(tracks, 7, "Clipper"), point(tracks, 12, "Clipper"))
    assert (shown(user, PHASES)[0][1], user.state.last_change) == (6, "Import")


def test_keys_split_rename_merge_confirm_and_delete_without_waiting(user, tracks):
    user.state.seek(10 * SECOND)
    user.press("S", "Return")
    answer(user, "bagging", ["Down"])
    assert shown(user, PHASES)[1:3] == [(6, 10, "clipping and cutting"), (10, 14, "gallbladder packaging")]
    user.press("U", "Alt+Left", "Alt+Left")
    user.wait(lambda: shown(user, PHASES)[2:] == [(8, 20, "gallbladder packaging")])
    user.press("Alt+Up", "Alt+Up", "C")
    user.wait(lambda: tracks.block_at(QPointF(point(tracks, 2))).vouched)
    user.press("Shift+Down", "Backspace")
    assert shown(user, ACTIONS) == [(11, 13, "scissors cut cystic duct")]


def test_enter_and_backspace_stay_with_the_question_being_typed(user, tracks):
    user.click(tracks, point(tracks, 3))
    user.press("Ctrl+F")
    user.type("spa")
    user.press("Backspace", "Backspace", "Backspace", "Backspace", "Return")
    assert len(shown(user, PHASES)) == 3
    assert not user.window.findChildren(EntryEditor)


def test_a_bare_case_is_labelled_with_p_and_enter(user, tmp_path):
    user.open(write_case(tmp_path, phases=None, actions=None))
    assert "press P" in user.window.timeline.tracks.rows[0].empty
    for second, typed in ((0, ""), (5, ""), (12, "my own <b>")):
        user.state.seek(second * SECOND)
        user.press("P")
        answer(user, typed)
    assert shown(user, PHASES) == [(0, 5, "preparation"), (5, 12, "calot triangle dissection"), (12, 20, "my own <b>")]


def test_an_action_an_event_and_a_note_are_added(user, tracks):
    drag(tracks, point(tracks, 7), point(tracks, 11), keys=Qt.KeyboardModifier.ShiftModifier)
    assert user.state.marks == (7 * SECOND, 11 * SECOND)
    user.click(user.window.timeline.tools[EditCommand.ACTION])
    answer(user, "grasp", ["Down", "Tab"], "retract", ["Tab"], "liver")
    assert shown(user, ACTIONS)[:2] == [(7, 9, "clipper clip cystic duct"), (7, 11, "grasper retract liver")]
    for key, words in (("V", "smoke"), ("N", "Good view")):
        user.press(key)
        answer(user, words)
    assert shown(user, Track.EVENTS) + shown(user, Track.NOTES) == [(11, 11.001, "smoke"), (11, 11.001, "Good view")]
    assert [row.title for row in tracks.rows][:3] == ["Phases", "Events", "Notes"]


def test_the_context_menu_confirms_a_whole_track(user, tracks):
    place = point(tracks, 10)
    QApplication.sendEvent(tracks, QContextMenuEvent(QContextMenuEvent.Reason.Mouse, place, tracks.mapToGlobal(place)))
    menu = user.dialog(QMenu)
    item = next(action for action in menu.actions() if action.text() == "Confirm all phases")
    user.click(menu, menu.actionGeometry(item).center())
    user.notice("All phases are confirmed")
    assert {span.origin.kind for span in user.state.timeline.spans(PHASES)} == {OriginKind.PERSON}


def test_a_drawing_is_saved_and_shows_on_its_frame_alone(user, tracks):
    video, sketch = user.window.video, user.window.editing.sketch
    user.state.seek(2_030_000)
    user.picture()
    user.press("D")
    first, middle, last = (video.from_picture(QPointF(x, 0.7)).toPoint() for x in (0.2, 0.5, 0.8))
    drag(sketch, first, middle, last)
    user.click(sketch.arrow)
    drag(sketch, last, middle, first)
    user.press("Esc")
    assert shown(user, Track.NOTES) == [(2.03, 2.031, "Drawing")]
    pen, arrow = user.state.timeline.spans(Track.NOTES)[0].drawing
    assert (len(pen.points), arrow.arrow, arrow.points[0]) == (3, True, pytest.approx((0.8, 0.7), abs=0.01))
    user.state.seek(3 * SECOND)
    user.picture()
    assert not sketch.isVisible()
    user.click(tracks, point(tracks, 2.03, "Notes") + QPoint(4, 0))
    assert read_number(user.picture()) == 20
    middle = video.from_picture(QPointF(0.5, 0.7)).toPoint()
    assert list(pixels_of(video.grab().toImage())[middle.y(), middle.x()]) == [0x5C, 0xF2, 0xFF]


def test_zoom_keeps_its_point_follows_the_playhead_and_pans(user, tracks):
    zoom, place, overview = tracks.zoom, QPointF(point(tracks, 15)), user.window.timeline.overview
    turn = QPoint(), QPoint(0, 480), Qt.MouseButton.NoButton, PLAIN, Qt.ScrollPhase.NoScrollPhase, False
    QApplication.sendEvent(tracks, QWheelEvent(place, place, *turn))
    assert zoom.length_us < 6 * SECOND
    assert tracks.x_at(15 * SECOND) == pytest.approx(place.x(), abs=3)
    user.state.seek(SECOND)
    assert zoom.start_us == 0
    user.click(overview, QPoint(overview.width() - 4, 8))
    assert zoom.range[1] == 20 * SECOND
    user.press("0", "=")
    assert zoom.length_us == 10 * SECOND


def test_hovering_shows_that_picture_and_span(user, tracks):
    QTest.mouseMove(tracks, point(tracks, 12))
    QTest.mouseMove(tracks, point(tracks, 12.55))
    user.wait(lambda: tracks.card.isVisible() and tracks.card.exact)
    assert (read_number(pixels_of(tracks.card.image)), tracks.card.lines[0]) == (125, "Clipping and cutting")
    assert user.state.playhead_us == 0


def test_unsure_and_not_analysed_stretches_are_told_apart(user, tmp_path):
    guess = {"label": "preparation", "origin": "model"}
    phases = [{"start": 0, "end": 5, "confidence": 0.9, **guess}, {"start": 5, "end": 10, "confidence": 0.3, **guess}]
    user.open(write_case(tmp_path, phases=phases, covered={"phases": [{"start": 0, "end": 12, "origin": "model"}]}))
    row = user.window.timeline.tracks.rows[0]
    assert [(row.block(n).look, row.block(n).text[0]) for n in (0, 1)] == [(Look.GUESSED, "P"), (Look.UNSURE, "?")]
    assert row.uncovered == [(12 * SECOND, 20 * SECOND)]


def test_scrubbing_lands_on_a_keyframe_under_the_pointer_and_steps_on_from_there(user, tmp_path):
    user.open(write_video(tmp_path / "long.mp4", 1500, rate=1, gop=2, b_frames=0))
    user.picture()
    tracks, state = user.window.timeline.tracks, user.state
    for x in (300, 451, 222, 223):
        user.click(tracks, QPoint(x, 8))
        assert read_number(user.picture()) == state.playhead_us // SECOND
        assert tracks.time_at(x) <= state.playhead_us <= tracks.time_at(x + 1)
        assert state.playhead_us // SECOND % 2 == 0
    landed = state.playhead_us // SECOND
    user.press(".")
    user.wait(lambda: read_number(user.picture()) == landed + 1)


def test_the_hover_card_follows_a_correction(user, tracks):
    drag(tracks, point(tracks, 6), point(tracks, 4), point(tracks, 3.05))
    QTest.mouseMove(tracks, point(tracks, 10))
    shown(user, PHASES)
    assert OriginKind.PERSON.wording in tracks.card.lines[2]
