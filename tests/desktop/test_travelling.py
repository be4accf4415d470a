from scrubline.domain.case import Analysis
from scrubline.library import Library
from scrubline_desktop import analysis
from scrubline_desktop.commands.travelling import TravelCommand
from scrubline_desktop.window import Window
from tests.cases import OPERATION, write_case
from tests.desktop.user import User, texts
from tests.videos import read_number, write_video


def test_a_case_is_dropped_in_and_sent_on(user, library, video, tmp_path):
    (out := tmp_path / "out").mkdir()
    with Library(tmp_path / "other") as other:
        (sent,) = other.import_files([write_case(tmp_path / "a.json", video=video.name, **OPERATION)])
        other.export_analysed(sent.case, out / "a.scrubline-case")
    assert user.open(out).id == sent.case.id
    assert user.picture() is not None
    user.window.commands[TravelCommand.EXPORT_ANALYSED].trigger()
    assert any("identified patient data" in text for text in texts(user.dialog()))
    user.click(user.dialog().buttons["Export…"])
    user.pick(tmp_path / "b.scrubline-case")
    user.notice("Exported b.scrubline-case")
    assert not library.import_analysed([tmp_path / "b.scrubline-case"])[0].is_new


def test_the_queue_outlasts_the_window_and_a_lost_share(user, qtbot, library, models, tmp_path, monkeypatch):
    monkeypatch.setattr(analysis, "LOOK_AGAIN_MS", 20)
    (share := tmp_path / "net" / "share").mkdir(parents=True)
    case = library.add_videos([write_video(share / "a.mp4", 10)])[0].case
    user.window.analyses.start(case)
    user.window.close()
    away = share.rename(tmp_path / "away")

    qtbot.addWidget(window := Window(library))
    again = User(qtbot, window)
    again.wait(lambda: "when the video is back" in window.analyses.status(case).error, 60)
    away.rename(share)
    again.wait(lambda: window.state.cases[case.id].analysis != Analysis.NOT_RUN, 60)
    window.close()


def test_a_share_that_drops_out_plays_again_with_its_labels(user, library, video, tmp_path):
    (share := tmp_path / "net" / "share").mkdir(parents=True)
    (added,) = library.import_files(
        [write_case(share / "a.json", video=video.rename(share / "a.mp4").name, **OPERATION)]
    )
    before, away = library.timeline(added.case), share.rename(tmp_path / "away")
    user.window.workspace.refresh(lambda: user.state.open_case(added.case.id))
    user.wait(lambda: "a.mp4" in user.window.video.reason.text())
    assert library.relink([tmp_path / "net"]) == []
    away.rename(share)
    assert read_number(user.picture()) == 0
    assert (library.case(added.case), library.timeline(added.case).stored) == (before.case, before.stored)
