import pytest
from PySide6.QtCore import QTimer
from PySide6.QtWidgets import QApplication

from scrubline.library import policy
from scrubline_desktop.commands.documents import DocumentCommand
from scrubline_desktop.commands.safekeeping import EraseCommand, SafekeepingCommand
from scrubline_desktop.comparing.preview import Preview
from scrubline_desktop.shell.opening import RESTORE, open_library
from tests.desktop.user import texts, write_case


@pytest.fixture
def rules(tmp_path, monkeypatch):
    monkeypatch.setattr(policy, "PATH", tmp_path / "policy.toml")
    return policy.PATH


def test_erasing_asks_first_and_search_works_afterwards(user, library, tmp_path, models):
    kept = user.open(write_case(tmp_path, "kept", "kept.json"))
    user.open(write_case(tmp_path, "gone", duration=21))
    user.click(user.window.chat.whole_library)
    user.ask("clipping the cystic duct")
    user.window.commands[EraseCommand.ERASE].trigger()
    assert "Video files are never touched" in " ".join(texts(user.dialog()))
    user.press("Return")
    user.activate()
    assert len(library.cases()) == 2
    user.window.commands[EraseCommand.ERASE].trigger()
    user.choose("Erase")
    user.notice("Erased 1 case")
    user.wait(lambda: not user.window.chat.exchanges)
    user.ask("clipping the cystic duct")
    assert {hit.case_id for hit in user.state.hits} == {kept.id} == set(user.state.cases)


def test_backing_up_and_checking(user, library):
    user.window.commands[SafekeepingCommand.BACK_UP].trigger()
    user.notice("Backed up")
    user.window.commands[SafekeepingCommand.CHECK].trigger()
    dialog = user.dialog()
    user.wait(lambda: "is sound" in " ".join(texts(dialog)))
    user.choose("Close")


def test_what_the_policy_forbids_is_off_and_says_why(user, rules, tmp_path):
    user.open(write_case(tmp_path))
    rules.write_text("exports = 'de-identified'")
    user.press("Ctrl+E")
    preview = user.dialog(Preview)
    assert not preview.identified.isEnabled() and "policy" in preview.identified.text()
    preview.reject()
    rules.write_text("exports = 'none'\nretention_days = 5")
    user.window.safekeeping.look_again()
    export = user.window.commands[DocumentCommand.EXPORT]
    assert not export.isEnabled() and "forbidden by policy" in export.text()
    assert "1 case will be erased" in " ".join(texts(user.dialog()))
    user.choose("Close")


def test_a_damaged_library_offers_its_backup(qapp, themed, library, tmp_path):
    library.import_files([write_case(tmp_path)])
    library.back_up()
    library.close()
    (library.folder / "library.duckdb").write_bytes(b"ruined")
    QTimer.singleShot(0, lambda: QApplication.activeModalWidget().buttons[RESTORE].click())
    with open_library(qapp, library.folder, ask=True) as restored:
        assert [case.name for case in restored.cases()] == ["labelled"]
