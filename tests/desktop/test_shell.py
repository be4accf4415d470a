"""Pages, panels, menus, keys and appearance."""

from collections import Counter

import pytest
from PySide6.QtCore import QSize, Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QLineEdit, QPlainTextEdit, QScrollArea

from scrubline.domain.intervals import SECOND
from scrubline_desktop import theme
from scrubline_desktop.commands.window import WindowCommand
from scrubline_desktop.shell import appearance
from scrubline_desktop.state import Page
from scrubline_desktop.widgets.basics import Line
from tests.desktop.user import LEFT, pixels_of, texts, write_case


@pytest.fixture
def window(user, video, tmp_path):
    user.open(write_case(tmp_path, video=video.name))
    return user.window


def test_no_two_commands_share_a_key(user):
    keys = Counter(key.toString() for action in user.window.commands.values() for key in action.shortcuts())
    assert "" not in keys
    assert [key for key, count in keys.items() if count > 1] == []


def test_menus_hold_every_command_and_fit_a_small_screen(user):
    menus = [action.menu() for action in user.window.menuBar().actions()]
    assert menus[0].actions()[-1].text() == "Quit"
    menus += [action.menu() for menu in menus for action in menu.actions() if action.menu()]
    assert all(menu.actions() and menu.sizeHint().height() < 700 for menu in menus)
    assert {action for menu in menus for action in menu.actions()} >= set(user.window.commands.values())


def test_the_key_sheet_shows_every_key_on_a_small_screen(user):
    user.press("?")
    sheet = user.dialog()
    assert sheet.size().boundedTo(QSize(1366, 740)) == sheet.size()
    assert not sheet.findChild(QScrollArea).verticalScrollBar().maximum()
    assert {c.value.title.removesuffix("…") for c in user.window.commands if c.value.keys} <= set(texts(sheet))
    assert [line.text() for line in sheet.findChildren(Line) if line.width() < line.sizeHint().width()] == []


def test_pages_are_built_when_shown_and_the_players_keys_stay_behind(user, window):
    assert not {"library_page", "compare_page"} & set(vars(window))
    user.click(window.rail.buttons[Page.LIBRARY])
    assert window.library_page.isVisible() and not window.video.isVisible()
    window.rail.setFocus()  # A widget that takes no keys for itself.
    user.press("Space", "Right", "I", "M", "V", "S")
    assert (user.state.playing, user.state.playhead_us, user.state.marks, user.state.muted) == (False, 0, None, False)
    user.press("Ctrl+3")
    assert window.compare_page.isVisible() and window.rail.buttons[Page.COMPARE].isChecked()
    user.press("Ctrl+1", "Right")
    assert user.state.playhead_us == 5 * SECOND


@pytest.mark.parametrize("kind", [QLineEdit, QPlainTextEdit])
def test_no_plain_key_is_a_command_in_a_text_field(user, window, kind):
    field, fired = kind(window.header), []
    field.show()
    field.setFocus()
    keys = [key.toString() for action in window.commands.values() for key in action.shortcuts()]
    for command, action in window.commands.items():
        action.triggered.connect(lambda _, command=command: fired.append(command))
    user.press(*(key for key in keys if "Ctrl" not in key and key not in ("Esc", "F1", "F11")))
    assert fired == []


def test_hiding_the_panels_gives_the_picture_their_room(user, window):
    assert window.minimumSizeHint().boundedTo(QSize(1366, 700)) == window.minimumSizeHint()
    user.press("Ctrl+B")
    user.wait(lambda: window.video.width() > 1250)
    assert not any(tab.isChecked() for tab in window.tabs.values())
    user.press("/")
    assert window.chat.question.hasFocus() and window.tabs["Search"].isChecked()
    user.click(window.tabs["Cases"])
    assert window.case_list.isVisible()


def test_full_screen_keeps_the_keys_and_the_controls(user, window):
    user.press("F")
    user.wait(lambda: window.video.size() == window.size())
    user.press("Right")
    assert user.state.playhead_us == 5 * SECOND
    user.click(window.floating.position)
    assert user.state.playhead_us == pytest.approx(10 * SECOND, rel=0.02)
    user.click(window.floating.transport.play)
    assert user.state.playing
    user.press("Esc")
    assert not window.isFullScreen() and window.chat.isVisible() and not window.floating.isVisible()
    QTest.mouseDClick(window.video, LEFT)
    assert window.isFullScreen()
    user.press("Ctrl+2")
    assert not window.isFullScreen() and window.rail.isVisible() and window.menuBar().isVisible()


def test_the_appearance_switches_at_once_and_is_remembered(user, window, library, monkeypatch):
    def lightness():
        icon = window.transport.loop.icon().pixmap(18).toImage()
        return pixels_of(window.grab().toImage())[:, :3].mean(), pixels_of(icon).max()

    dark = lightness()
    try:
        window.commands[WindowCommand.LIGHT_APPEARANCE].trigger()
        user.wait(lambda: lightness()[0] > 200 > 60 > dark[0])
        assert lightness()[1] < dark[1]
        assert appearance.Appearance(library.folder).choice == appearance.LIGHT
        window.commands[WindowCommand.SYSTEM_APPEARANCE].trigger()
        assert not window.commands[WindowCommand.LIGHT_APPEARANCE].isChecked()
        assert theme.colours() == theme.DARK
        with monkeypatch.context() as system:
            system.setattr(appearance, "system_is_light", lambda: True)
            QApplication.styleHints().colorSchemeChanged.emit(Qt.ColorScheme.Light)
        assert theme.colours() == theme.LIGHT
    finally:
        theme.apply(QApplication.instance())
