import threading

from scrubline.analysis.deep import job
from scrubline.domain.intervals import SECOND
from tests.deep import looked_at, own_models  # noqa: F401

# ruff: noqa: F811


def test_full_twins_of_the_marked_clip_stop_and_then_show(looked_at, user, video, tmp_path, monkeypatch):
    window, state, going = user.window, user.state, threading.Event()
    (tmp_path / "room.json").write_text('{"case": "room", "video": "first.mp4", "procedure": "knee replacement"}')
    user.open(tmp_path / "room.json")
    monkeypatch.setattr(job, "give_way", lambda: going.wait(10))
    for key, at in (("I", 2), ("O", 6)):
        state.seek(at * SECOND)
        user.press(key)
    state.seek(3 * SECOND)
    user.press("Ctrl+Shift+R")
    assert "Full twins of 0:02" in window.deep_bar.message.text()
    user.click(window.deep_bar.stop)
    going.set()
    assert not window.deep_bar.isVisible()

    user.press("Ctrl+Shift+R")
    user.notice("sighting")
    assert [outline.text for outline in user.wait(lambda: window.video.outlines)] == ["Person?"]
    drawn = window.video.grab().toImage()
    user.press("Shift+B")
    assert not window.video.outlines and window.video.grab().toImage() != drawn
    user.press("Shift+B")
    state.seek(10 * SECOND)
    assert "No outlines here. The nearest are at 0:0" in window.video.box_note.text()
