from PySide6.QtWidgets import QApplication

from scrubline_desktop.commands.window import WindowCommand
from scrubline_desktop.shell.doctor import COPY, DoctorDialog


def test_the_help_menu_checks_the_installation(user, tmp_path, monkeypatch):
    monkeypatch.setenv("SCRUBLINE_MODELS", str(tmp_path / "none"))
    user.window.commands[WindowCommand.DOCTOR].trigger()
    dialog = user.dialog(DoctorDialog)
    user.wait(dialog.buttons[COPY].isEnabled, 60)
    assert "of the checks failed" in dialog.status.text()
    user.choose(COPY)
    report = QApplication.clipboard().text()
    assert "ok     Video" in report and "FAILED Model frames" in report
