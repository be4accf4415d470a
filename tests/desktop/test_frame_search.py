import pytest

from scrubline.domain.intervals import SECOND
from scrubline_desktop.asking.transcript import Transcript
from tests.cases import write_case
from tests.desktop.user import texts
from tests.scenes import write_scenes

pytestmark = pytest.mark.usefixtures("models")


def test_a_frame_is_searched_for_and_its_results_are_used(user, library, tmp_path):
    chat = user.window.chat
    video = write_scenes(tmp_path / "a.mp4", "disc", "word", "disc", "stripes", "disc")
    case = user.open(write_case(tmp_path / "a.json", video=video.name))
    user.click(chat.by_frame)
    assert "not analysed" in user.answered().note.text()

    library.analyse(case)
    user.window.video.setFocus()
    user.press("Ctrl+Shift+F")
    found = user.answered()
    assert sorted(hit.start_us // (6 * SECOND) for hit in user.state.hits) == [2, 4]
    assert "Looks like one at 0:00" in texts(found) and "Understood as" not in texts(found)
    user.click(found.cards[0])
    assert user.state.playhead_us == found.hits[0].start_us
    user.press("X")
    assert user.answered().hits == found.hits[1:]
    user.click(found.cards[0].like)
    assert 0 in [hit.start_us // (6 * SECOND) for hit in user.answered().hits]

    user.click(chat.latest.cards[0].collect)
    user.dialog().focusWidget().setEditText("Discs")
    user.choose("Add")
    user.notice("Added to Discs")
    assert library.collection("Discs").excerpts[0].start_us == chat.latest.hits[0].start_us

    again = Transcript(user.window.workspace, (case.id,))
    user.qtbot.addWidget(again)
    assert user.wait(lambda: again.exchanges)[-1].by_frame and again.hits == chat.latest.hits
    again.stop()
