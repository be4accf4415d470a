import pytest
from PySide6.QtCore import QMimeData, QPointF, Qt
from PySide6.QtGui import QDropEvent

from scrubline.domain.collection import Excerpt
from scrubline.domain.intervals import SECOND
from scrubline_desktop.state import Page
from tests.desktop.user import LEFT, PLAIN, texts, write_case
from tests.videos import read_number, write_video


@pytest.fixture
def talk(user, library, video, tmp_path):
    other = write_video(tmp_path / "other.mp4", 200, rate=10, first_number=1000)
    files = {"one": {"video": video.name}, "bare": {}, "two": {"video": other.name}}
    library.import_files([write_case(tmp_path, name, f"{name}.json", **files[name]) for name in files])
    places = {"A": ("one", 2, 2.4), "B": ("bare", 0, 9), "C": ("two", 19.5, 20), "D": ("one", 8, 8.4)}
    clips = [Excerpt(case, int(a * SECOND), int(b * SECOND), title) for title, (case, a, b) in places.items()]
    library.create_collection("Talk", clips)
    user.window.workspace.refresh(lambda: None)
    user.wait(lambda: user.state.timeline)
    user.press("Ctrl+2")
    page = user.window.library_page
    user.click(page.shelves.viewport(), page.shelves.visualItemRect(page.shelves.item(1)).center())
    return page.collection


def titles(pane):
    return "".join(clip.title for clip in pane.clips.excerpts)


def test_the_segment_or_the_marks_are_collected(user, library, video, tmp_path):
    case = user.open(write_case(tmp_path, video=video.name))
    user.state.seek(7 * SECOND)
    user.press("Ctrl+K")
    assert not user.dialog().buttons["Add"].isEnabled()
    user.dialog().activateWindow()
    user.wait(user.dialog().isActiveWindow)
    user.type("Talk")
    user.press("Return")
    user.activate()
    user.notice("1 clip")
    user.state.set_marks((SECOND, 2 * SECOND))
    for outcome in ("2 clips", "already in"):
        user.press("Ctrl+K")
        user.choose("Add")
        user.notice(outcome)
    assert library.collection("Talk").excerpts == (
        Excerpt(case.id, 6 * SECOND, 14 * SECOND, "Clipping and cutting"),
        Excerpt(case.id, SECOND, 2 * SECOND, "Preparation"),
    )


def test_clips_are_arranged_and_every_change_is_undone(user, talk):
    user.press("Alt+Down", "Alt+Down")
    user.wait(lambda: titles(talk) == "BCAD")
    user.press("F2")
    user.dialog().focusWidget().setText("a")
    user.choose("Save")
    user.wait(lambda: titles(talk) == "BCaD")
    talk.clips.dropEvent(QDropEvent(QPointF(50, 2), Qt.DropAction.MoveAction, QMimeData(), LEFT, PLAIN))
    user.wait(lambda: titles(talk) == "aBCD")
    user.press("Down", "Del")
    user.wait(lambda: titles(talk) == "aCD")
    user.window.library_page.shelves.setFocus()
    user.press("F2")
    user.dialog().focusWidget().setText("Lecture")
    user.choose("Rename")
    user.wait(lambda: talk.name.text() == "Lecture")
    user.press("Del")
    user.wait(user.window.library_page.cases.isVisible)
    user.press(*["Ctrl+Z"] * 7)
    user.wait(lambda: talk.isVisible() and titles(talk) == "ABCD")

    user.click(user.window.library_page.new)
    user.dialog().focusWidget().setText("Next")
    user.choose("Create")
    user.wait(lambda: "No clips yet" in texts(talk))
    assert not talk.play.isEnabled()


def test_a_collection_plays_through_its_cases(user, talk):
    bar, playthrough, seen = user.window.header.playthrough, user.window.organising.playthrough, []
    playthrough.changed.connect(lambda: playthrough.clip and seen.append((bar.count.text(), user.state.case.name)))
    user.click(talk.play)
    assert user.state.page == Page.REVIEW and bar.isVisible()
    user.notice("last clip")
    assert seen == [("Clip 1 of 4", "one"), ("Clip 3 of 4", "two"), ("Clip 4 of 4", "one")]
    assert not bar.isVisible() and not user.state.playing and not user.state.marks
    assert read_number(user.picture()) == 83

    user.press("Ctrl+2", "Return")
    user.click(bar.next)
    assert user.state.case.name == "two"
    user.press("PgUp")
    assert bar.count.text() == "Clip 1 of 4" and not bar.previous.isEnabled()
    user.click(bar.stop)
    assert not bar.isVisible() and not user.state.playing
    user.press("Ctrl+2", "Return")
    user.click_case(list(user.state.cases.values())[1])
    assert not bar.isVisible()


def test_a_collection_is_searched_and_outlives_a_removed_case(user, talk, library):
    user.window.workspace.change(lambda _: library.remove("bare"))
    user.wait(lambda: titles(talk) == "ACD")
    user.press("Ctrl+Z")
    user.wait(lambda: titles(talk) == "ABCD")
    user.press("Home", "Down", "Del")
    user.wait(lambda: titles(talk) == "ACD")
    user.click(talk.search)
    assert "these 2 cases" in user.window.chat.question.placeholderText()


def test_the_clips_that_have_video_go_to_the_reel(user, talk, monkeypatch):
    monkeypatch.setattr(user.window.exporting, "save_reel", (reel := []).extend)
    user.click(talk.reel)
    assert [clip.title for clip in reel] == ["A", "C", "D"]
