import itertools

import pytest
from PySide6.QtCore import QPoint, Qt
from PySide6.QtTest import QTest

from scrubline.domain.intervals import SECOND
from scrubline.library import folders
from scrubline_desktop.commands.files import FileCommand
from scrubline_desktop.intake.proposal_dialog import ProposalDialog
from scrubline_desktop.state import Tone
from tests.desktop.user import LEFT, texts
from tests.dicom import wrap
from tests.recorder import names, write_card
from tests.videos import read_number, write_video


@pytest.fixture
def card(tmp_path):
    return write_card(tmp_path / "card")


def propose(user, *paths):
    user.drop(*paths)
    dialog = user.dialog(ProposalDialog)
    dialog.activateWindow()
    user.wait(dialog.tree.hasFocus)
    return dialog


def click_row(user, dialog, case, file=None, x=200, modifier=Qt.KeyboardModifier.NoModifier):
    item = dialog.tree.topLevelItem(case)
    place = dialog.tree.visualItemRect(item if file is None else item.child(file))
    QTest.mouseClick(dialog.tree.viewport(), LEFT, modifier, QPoint(x, place.center().y()))


def added(user, library, count):
    user.wait(lambda: len(user.state.cases) == count)
    user.activate()
    return library.cases()


def test_a_card_is_confirmed_with_one_key_and_plays_across_the_join(user, library, card):
    (card / "second" / "broken.mp4").write_bytes(b"broken")
    dialog = propose(user, card)
    assert "broken.mp4" in " ".join(texts(dialog)) and dialog.buttons["Add"].text() == "Add 2 cases"
    item = dialog.tree.topLevelItem(0).child(0)
    user.wait(lambda: item.icon(0).pixmap(64).toImage().pixelColor(14, 4).lightness() > 128)
    user.press("Return")
    first, _ = added(user, library, 2)
    assert (user.state.case, len(first.views)) == (first, 1)
    user.state.set_playing(False)
    user.state.seek(SECOND - 1)
    assert read_number(user.picture()) == 109
    user.press(".")
    user.wait(lambda: user.state.playhead_us == SECOND)
    assert read_number(user.picture()) == 200


def test_regrouping_by_keyboard(user, library, card):
    dialog = propose(user, card)
    user.press("Down", "Down", "S")
    assert [len(case.files) for case in dialog.draft.cases] == [2, 2, 2]
    user.press("J", "Ctrl+Z", "J", "Down", "Down", "Down", "M", "F2")
    user.type("Jam <b>")
    user.press("Return")
    user.wait(lambda: dialog.draft.cases[0].name == "Jam <b>")
    user.press("End", "Alt+Up", "Return")
    first, second = added(user, library, 2)
    assert (first.name, names(first.parts)) == ("Jam <b>", ["ch2_video_01", "ch2_video_03"])
    assert [(view.name, len(view.parts)) for view in first.views] == [("ch1", 2)]
    assert names(second.parts) == ["ch1_video_02", "ch1_video_01"]


def test_regrouping_by_mouse(user, library, tmp_path):
    videos = [write_video(tmp_path / f"video0{n}.mp4", 10, first_number=n) for n in range(4)]
    (tmp_path / "recorder.json").write_text('{"firmware": 2}')
    dialog = propose(user, *videos, tmp_path / "recorder.json")
    assert len(dialog.draft.cases) == 4 and not dialog.buttons["Join"].isEnabled()
    click_row(user, dialog, 2, modifier=Qt.KeyboardModifier.ControlModifier)
    user.click(dialog.buttons["Join"])
    click_row(user, dialog, 1)
    user.click(dialog.buttons["Make a view"])
    click_row(user, dialog, 1, 0, x=15)
    user.wait(lambda: dialog.buttons["Add"].text() == "Add 1 case")
    click_row(user, dialog, 0, 2)
    assert dialog.buttons["Make a view"].text() == "Make a part"
    user.choose("Add")
    (case,) = added(user, library, 1)
    assert (names(case.parts), names(case.views[0].parts)) == (["video00", "video02"], ["video01"])


def test_cancelling_adds_nothing(user, library, card):
    propose(user, card)
    user.press("Esc")
    user.activate()
    assert not library.cases()


def test_a_dicom_file_without_a_suffix_plays_at_once(user, tmp_path):
    user.open(wrap(write_video(tmp_path / "a.mp4", first_number=7), tmp_path / "IM0001"))
    assert read_number(user.picture()) == 7


def test_a_renamed_video_is_found_when_its_case_is_opened(user, library, card):
    library.add_cases(library.propose_cases([card]).proposals)
    (card / "second" / "VIDEO" / "ch1_video_01.mp4").rename(card / "second" / "VIDEO" / "new.mp4")
    user.window.workspace.refresh(lambda: None)
    user.notice("Found the moved video of second")
    assert read_number(user.picture()) == 500


def test_finding_one_video_finds_the_others_there(user, library, card, tmp_path):
    library.add_cases(library.propose_cases([card]).proposals)
    (tmp_path / "far" / "away").mkdir(parents=True)
    moved = card.rename(tmp_path / "far" / "away" / "archive")
    user.window.workspace.refresh(lambda: None)
    user.wait(lambda: user.state.case and user.window.player.notice)
    user.window.commands[FileCommand.RELINK].trigger()
    assert "ch1_video_02.mp4" in " ".join(texts(user.dialog()))
    user.click(user.dialog().buttons["Choose a file…"])
    user.pick(write_video(tmp_path / "ch1_video_01.mp4"))
    assert user.notice("is not there").tone == Tone.WARNING
    user.window.commands[FileCommand.RELINK].trigger()
    user.click(user.dialog().buttons["Search a folder…"])
    user.pick(moved.parent)
    user.notice("Found the video of 2 cases")
    assert read_number(user.picture()) == 500


def test_a_slow_search_can_be_cancelled(user, library, card, monkeypatch):
    watched = folders.watched
    monkeypatch.setattr(folders, "watched", lambda _, *rest: watched(itertools.repeat(card), *rest))
    user.drop(card)
    user.wait(lambda: "Looked at" in " ".join(texts(user.dialog())))
    user.choose("Cancel")
    monkeypatch.undo()
    user.open(card / "first" / "ch1_video_01.mp4")
    assert len(library.cases()) == 1
