from scrubline_desktop.state import Tone
from scrubline_desktop.watching.commentary import Commentary
from tests.desktop.user import write_case


def test_a_hint_fades_and_a_warning_stays(user, tmp_path, monkeypatch):
    monkeypatch.setattr("scrubline_desktop.widgets.toasts._FADE_MS", 300)
    user.open(write_case(tmp_path))
    user.state.notify("A row was skipped.", Tone.WARNING)
    user.press("Shift+U")
    user.notice("There is no phase before")
    user.wait(lambda: [notice.text for notice in user.window.toasts.notices] == ["A row was skipped."])


def test_a_guessed_action_does_not_make_a_labelled_phase_look_guessed(user, tmp_path):
    action = {"start": 0, "end": 5, "subject": "grasper", "origin": {"kind": "model", "name": "m"}}
    user.open(write_case(tmp_path, actions=[action]))
    assert user.window.findChild(Commentary).origin.text() == "Actions: model\u2019s guess"
