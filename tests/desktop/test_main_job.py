import os
import threading

import av
import numpy as np
import pytest
from PySide6.QtCore import QPoint

from scrubline.domain.case import Analysis
from scrubline.domain.intervals import SECOND, overlap
from scrubline.domain.spans import OriginKind
from scrubline.media.recording import Recording
from scrubline_desktop.analysis import Stage
from scrubline_desktop.asking.answer import FIRST_HITS
from tests.desktop.user import texts, write_case
from tests.videos import read_number, write_video

pytestmark = pytest.mark.usefixtures("models")


def stage(user, case):
    return user.window.analyses.status(case).stage


def test_from_real_footage_to_the_frame_of_a_search_hit(user, shared, tmp_path):
    # From 760 s to 1160 s, at a frame every 4 s. The clipping is labelled from 900 s to 964 s.
    with av.open(shared / "footage" / "footage-04.mp4") as source:
        pictures = [frame.to_ndarray(format="rgb24") for frame in source.decode(video=0)][190:290]
        rate = source.streams.video[0].average_rate
    video = write_video(tmp_path / "tuesday.mp4", pictures=pictures, rate=rate, size=pictures[0].shape[1::-1], gop=1)
    window = user.window
    user.drop(video)
    user.wait(lambda: user.state.playing and window.player.picture)
    user.wait(lambda: window.procedure_bar.choice.currentText(), 60)
    assert window.procedure_bar.choice.currentText() == "laparoscopic cholecystectomy"
    user.click(window.procedure_bar.confirm)
    user.wait(lambda: "left" in window.analysis_bar.message.text(), 60)
    assert user.state.playing
    user.press("Space")
    user.wait(lambda: "first timeline is ready" in window.analysis_bar.message.text() and user.state.segments(), 60)
    assert user.state.case.analysis == Analysis.FIRST_LOOK
    user.click(window.analysis_bar.button)
    assert stage(user, user.state.case) == Stage.CANCELLED and user.state.segments()
    user.click(window.analysis_bar.button)
    user.wait(lambda: not window.analysis_bar.isVisible() and user.state.segments(), 240)
    assert user.state.case.analysis == Analysis.RECOGNISED

    card = user.ask("clipping the cystic duct").cards[0]
    assert card.hit.origin == OriginKind.MODEL
    user.wait(lambda: card.thumbnail.image)
    user.click(card)
    assert user.state.playhead_us == card.hit.start_us
    with Recording(user.state.case.videos) as recording:
        assert np.array_equal(user.picture(), recording.frame_at(card.hit.start_us).pixels)
    assert overlap((card.hit.start_us, card.hit.end_us), (140 * SECOND, 204 * SECOND))


def test_analysis_is_queued_and_can_fail_be_cancelled_and_start_again(user, tmp_path):
    videos = [write_video(tmp_path / f"{n}.mp4", first_number=100 * n) for n in (1, 2)]
    first, second = map(user.open, videos)
    bar, ask = user.window.analysis_bar, user.window.procedure_bar
    user.press("Ctrl+P")
    user.type("None")
    user.click(ask.for_all, QPoint(8, ask.for_all.height() // 2))
    user.click(ask.confirm)
    user.wait(lambda: (stage(user, second), stage(user, first)) == (Stage.RUNNING, Stage.QUEUED))
    content = videos[0].read_bytes()
    videos[0].unlink()  # Renamed, it would be found again.
    user.click(bar.button)
    assert (bar.message.text(), bar.button.text()) == ("Analysis was cancelled.", "Start again")
    user.press("PgDown")
    user.wait(lambda: stage(user, first) == Stage.FAILED, 60)
    assert videos[0].name in bar.message.text()
    videos[0].write_bytes(content)
    user.click(bar.button)
    user.wait(lambda: "unnamed scenes" in bar.message.text(), 60)
    user.wait(lambda: user.window.timeline.tracks.rows[0].title == "Scenes")


def test_a_suggestion_does_not_replace_the_users_choice(user, video):
    case = user.open(video)
    user.press("Ctrl+P")
    user.type("hernia repair")
    user.wait(lambda: case.id in user.window.analyses.suggestions, 60)
    assert user.window.procedure_bar.choice.currentText() == "hernia repair"


def test_search_follows_up_switches_case_and_cancels(user, video, tmp_path):
    chat = user.window.chat
    filmed = user.open(write_case(tmp_path, "filmed", video=video.name))
    many = [{"start": 60 * n, "end": 60 * n + 9, "subject": "hook", "action": "dissect"} for n in range(8)]
    user.open(write_case(tmp_path, "other", "other.json", actions=many))
    chat.ask("the hook")
    user.press("Esc")
    assert "Cancelled." in texts(chat)

    exchange = user.ask("the hook")
    assert len(exchange.cards) == FIRST_HITS
    user.click(exchange.more)
    assert len(exchange.cards) >= 8

    user.click(chat.whole_library)
    exchange = user.ask("clipping the cystic duct")
    assert exchange.answer.understood in " ".join(texts(exchange.understanding))
    user.press("Down", "Return")
    assert (user.state.case, read_number(user.picture())) == (filmed, 70)
    user.wait(lambda: [row.title for row in user.window.timeline.tracks.rows][:1] == ["Results"])

    chat.start_over()
    chat.ask("clipping the cystic duct")
    user.click(user.ask("what happened next?").cards[0])
    assert read_number(user.picture()) == 110
    assert user.window.timeline.tracks.rows[1].title == "Related to"


@pytest.mark.skipif(os.name == "nt", reason="finds child processes with waitpid")
def test_closing_during_analysis_and_search_leaves_nothing_running(user, library, video):
    case = user.open(video)
    user.window.analyses.confirm(case, "")
    user.window.workspace.keep_search_ready()
    user.window.chat.ask("anything at all")
    user.wait(lambda: stage(user, case) == Stage.RUNNING)
    user.window.close()
    assert library.case(case).analysis == Analysis.NOT_RUN
    library.close()
    assert not [thread for thread in threading.enumerate() if thread.name.startswith("scrubline")]
    with pytest.raises(ChildProcessError):
        os.waitpid(-1, os.WNOHANG)
