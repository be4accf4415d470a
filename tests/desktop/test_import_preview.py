from scrubline.domain.spans import Track
from scrubline_desktop.intake.import_dialog import IMPORT, ImportDialog


def write(path, text):
    path.write_text(text)
    return path


def shown(user):
    dialog = user.dialog(ImportDialog)
    user.wait(dialog.buttons[IMPORT].isEnabled)
    return dialog


def labels(user, track):
    timeline = user.wait(lambda: user.state.timeline and user.state.timeline.spans(track) and user.state.timeline)
    return [(span.end_us, span.entry.label) for span in timeline.spans(track)]


def test_the_rate_is_asked_for_and_the_track_chosen(user, library, tmp_path):
    user.drop(write(tmp_path / "frames.csv", "Start frame;End frame;Label\n0;50;first\n50;100;second"))
    dialog = user.dialog(ImportDialog)
    user.wait(dialog.fps.hasFocus)
    assert "how many make a second" in dialog.message.text()
    assert not dialog.buttons[IMPORT].isEnabled()
    user.type("25")
    assert shown(user).strip.accessibleName() == "2 phases"
    user.press("Shift+Tab", "Down", "Down")
    assert shown(user).strip.accessibleName() == "2 steps"
    assert not library.cases()
    user.choose(IMPORT)
    assert labels(user, Track.STEPS) == [(2_000_000, "first"), (4_000_000, "second")]


def test_subtitles_are_offered_to_the_open_case(user, library, video, tmp_path):
    case = user.open(video)
    user.drop(write(tmp_path / "said.vtt", "WEBVTT\n\n00:01.000 --> 00:02.000\nHello\n"))
    assert shown(user).target.currentText() == "The open case: first"
    user.press("Return")
    assert labels(user, Track.TRANSCRIPT) == [(2_000_000, "Hello")]
    assert [one.id for one in library.cases()] == [case.id]


def test_labels_dropped_with_their_video_join_it(user, library, video):
    user.drop(
        video, write(video.with_suffix(".csv"), "start,end,phase\n0,5,first"), write(video.with_suffix(".txt"), "ok")
    )
    assert shown(user).target.currentText() == "Its case: first"
    user.choose(IMPORT)
    assert labels(user, Track.PHASES) == [(5_000_000, "first")]
    assert len(library.cases()) == 1


def test_a_bad_row_is_shown_and_cannot_be_imported(user, library, tmp_path):
    user.drop(write(tmp_path / "bad.csv", "start,end,label\n0,soon,a"))
    dialog = user.dialog(ImportDialog)
    user.wait(lambda: "bad.csv, line 2" in dialog.message.text())
    assert not dialog.buttons[IMPORT].isEnabled()
    user.choose("Cancel")
    assert not library.cases()


def test_a_dropped_query_file_goes_to_labelling(user, tmp_path):
    user.drop(write(tmp_path / "mine.jsonl", '{"id": "q1", "turns": ["the first clip"], "answers": []}\n'))
    user.notice("Imported 1 query")
