from scrubline.domain.spans import Track
from tests.narrated import sound_of, write_narrated


def said(user):
    return " ".join(span.entry.label for span in user.state.timeline.spans(Track.TRANSCRIPT))


def test_speech_follows_analysis_and_can_be_corrected(user, models, tmp_path):
    window = user.window
    sound = sound_of(5, {1: "There is some bleeding, so please give me suction."})
    case = user.open(write_narrated(tmp_path / "spoken.mp4", sound))
    user.press("T")
    user.click(window.captions.transcribe)
    user.click(window.narration_bar.stop)
    assert not window.narration_bar.isVisible() and not window.narrations.is_active(case)

    user.press("Ctrl+R")
    user.type("None")
    user.press("Return")
    user.wait(lambda: user.state.timeline.spans(Track.SCENES), 90)
    assert not said(user)
    user.wait(lambda: "suction" in said(user), 90)
    assert not window.narration_bar.isVisible()

    user.click(window.captions.correct)
    dialog = user.dialog()
    user.type("suction")
    user.click(dialog.buttons["Save"])
    assert "both" in dialog.problem.text()
    user.press("Tab")
    user.type("the sucker")
    user.press("Return")
    assert dialog.table.item(0, 1).text() == "the sucker"
    user.choose("Save")
    user.notice("1 transcript changed")
    user.wait(lambda: "the sucker" in said(user))
