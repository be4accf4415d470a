import json
import os
import subprocess
import sys
import time

import cv2
import pytest
from PySide6.QtCore import Qt
from PySide6.QtGui import QTextDocumentFragment
from PySide6.QtWidgets import QLabel

from scrubline.domain.intervals import SECOND
from scrubline.domain.spans import Track
from scrubline.library.sample import add_sample
from scrubline_desktop.commands.edit import EditCommand
from scrubline_desktop.commands.spec import Command
from scrubline_desktop.comparing.preview import Preview
from scrubline_desktop.intake.proposal_dialog import ProposalDialog
from scrubline_desktop.state import Tone
from scrubline_desktop.widgets.basics import plain_tip
from tests.desktop.test_exporting import as_recorded, save
from tests.desktop.user import texts, write_case
from tests.videos import read_number, write_video


@pytest.fixture
def parts(tmp_path):
    (tmp_path / "recorder").mkdir()
    return [write_video(tmp_path / "recorder" / f"part{n}.mp4", 30, first_number=100 * n) for n in (2, 10)]


def test_several_videos_become_parts_in_counting_order(user, parts):
    user.drop(*reversed(parts))
    user.dialog(ProposalDialog)
    user.choose("Add")
    case = user.wait(lambda: user.state.case)
    assert [part.path for part in case.parts] == parts
    user.state.set_playing(False)
    user.state.seek(SECOND)
    assert read_number(user.picture()) == 1000


def test_a_folder_becomes_separate_cases(user, parts):
    (parts[0].parent / "recorder.json").write_text("{}")
    user.drop(parts[0].parent)
    user.click(user.dialog(ProposalDialog).buttons["Split"])
    user.choose("Add")
    user.wait(lambda: len(user.state.cases) == 2)
    assert user.state.case.name == "recorder"
    view = user.window.case_list.view
    user.click(view.viewport(), view.visualRect(view.model().index(0)).center())
    assert read_number(user.picture()) == 1000


def test_a_case_file_dropped_with_its_video_is_one_case(user, video, tmp_path):
    user.drop(video, write_case(tmp_path, video=video.name))
    user.wait(lambda: user.state.playhead_us)
    assert [case.name for case in user.state.cases.values()] == ["labelled"]


def test_bad_files_and_warnings_are_reported(user, library, tmp_path):
    (tmp_path / "empty.mp4").touch()
    user.drop(tmp_path / "empty.mp4")
    assert user.notice("empty.mp4").tone == Tone.ERROR
    assert not library.cases()
    user.drop(write_case(tmp_path, video="gone.mp4"))
    assert user.notice("gone.mp4").tone == Tone.WARNING


def test_rename_remove_and_undo(user, library, video, tmp_path):
    user.open(write_case(tmp_path, video=video.name))
    user.press("F2")
    user.dialog().focusWidget().setText("Monday")
    user.choose("Rename")
    user.wait(lambda: user.window.header.name.text() == "Monday")
    user.press("Del")
    assert "video file stays" in " ".join(texts(user.dialog()))
    user.choose("Remove")
    user.wait(user.window.welcome.isVisible)
    assert video.exists() and not library.cases()
    user.press("Ctrl+Z")
    user.wait(lambda: user.state.timeline)
    assert user.state.case.name == "Monday"


def test_import_export_and_still(user, video, tmp_path):
    user.press("Ctrl+I")
    user.pick(write_case(tmp_path, video=video.name))
    user.wait(lambda: user.state.timeline)
    user.press("Ctrl+E")
    preview = user.dialog(Preview)
    user.wait(preview.save_button.isEnabled)
    user.click(preview.save_button)
    user.pick(tmp_path / "out")
    user.notice("out.json")
    assert len(json.loads((tmp_path / "out.json").read_text())["phases"]) == 3
    user.state.set_playing(False)
    user.state.seek(7 * SECOND)
    user.press("Ctrl+S")
    save(user, as_recorded(user), tmp_path / "still.png")
    assert read_number(cv2.imread(str(tmp_path / "still.png"))) == 70


def test_any_procedure_may_be_typed(user, tmp_path):
    user.open(write_case(tmp_path))
    user.press("Ctrl+P")
    user.type("laparoscopic")
    user.press("Return")
    user.wait(lambda: user.state.case.procedure == "laparoscopic" and not user.window.procedure_bar.isVisible())
    user.press("Space")
    assert user.state.playing


def test_users_text_is_never_markup(user, tmp_path):
    markup = "<b>A & <img src='x'></b>"
    user.open(write_case(tmp_path, markup, phases=[{"start": 0, "end": 20, "label": markup}]))
    user.window.chat.ask(markup)
    user.press("Del")
    showing = [label for label in user.window.findChildren(QLabel) if markup in label.text()]
    assert len(showing) >= 4
    assert {label.textFormat() for label in showing} == {Qt.TextFormat.PlainText}
    assert QTextDocumentFragment.fromHtml(plain_tip(markup)).toPlainText() == markup


def test_the_key_sheet_lists_every_shortcut_once(user):
    keys = [key.toString() for action in user.window.commands.values() for key in action.shortcuts()]
    assert all(keys) and len(keys) == len(set(keys))
    user.press("F1")
    assert {command.value.title.removesuffix("…") for command in Command if command.value.keys} <= set(
        texts(user.dialog())
    )


def test_the_empty_window_offers_a_drawn_sample(user, library):
    user.click(user.window.welcome.sample)
    timeline = user.wait(lambda: user.state.timeline, 60)
    assert "not real surgery" in timeline.case.name
    assert 120 <= timeline.case.duration_us / SECOND == timeline.case.parts[0].duration_us / SECOND <= 180
    assert {span.entry.label for span in timeline.spans(Track.PHASES)} == set(timeline.procedure.phases)
    for span in timeline.spans(Track.ACTIONS):
        assert {span.entry.subject, span.entry.object} <= set(timeline.procedure.entities)
        assert span.entry.action in timeline.procedure.actions
    assert user.state.playing and not user.window.procedure_bar.isVisible()
    assert add_sample(library).id == timeline.case.id


def test_a_second_process_is_told_that_the_library_is_open(library):
    code = "import sys; from scrubline_desktop.app import run; sys.exit(run(sys.argv[1]))"
    environment = os.environ | {"QT_QPA_PLATFORM": "offscreen"}
    second = subprocess.run(
        [sys.executable, "-c", code, library.folder], env=environment, capture_output=True, text=True, timeout=60
    )
    assert second.returncode == 1
    assert "is open in another Scrubline" in second.stderr


def test_edits_that_are_waiting_when_the_window_closes_are_saved(user, library, tmp_path):
    case = user.open(write_case(tmp_path))
    workspace = user.window.workspace
    workspace.change(lambda _: time.sleep(0.2))
    for seconds in (3, 10):
        user.state.seek(seconds * SECOND)
        user.window.commands[EditCommand.SPLIT].trigger()
    user.window.close()
    assert len(library.timeline(case).spans(Track.PHASES)) == 5


def test_so_is_any_other_change(user, library, tmp_path):
    case = user.open(write_case(tmp_path))
    user.window.workspace.change(lambda _: time.sleep(0.2))
    user.window.workspace.change(lambda _: library.rename(case, "renamed"))
    user.window.close()
    assert library.case(case).name == "renamed"
