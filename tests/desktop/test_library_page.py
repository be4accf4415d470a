import pytest
from PySide6.QtCore import QPoint, Qt
from PySide6.QtGui import QTextDocumentFragment
from PySide6.QtTest import QTest

from scrubline_desktop.browsing.case_table import Column
from scrubline_desktop.state import Page
from tests.desktop.user import LEFT, PLAIN, pixels_of, texts, write_case

GUESSED = [{"start": 0, "end": 20, "label": "preparation", "origin": {"kind": "model", "name": "m"}}]
CASES = {
    "case 10": {"date": "2 Jan 2025", "surgeon": "Surgeon A", "tags": ["audit", "teaching"]},
    "case 2": {"date": "28/12/2024", "surgeon": "surgeon a", "tags": ["audit"], "phases": GUESSED},
    "<b>unclear</b>": {"date": "03/04/2024", "procedure": "other"},
    "early": {"date": "2023-06-01", "surgeon": "Surgeon B"},
}


@pytest.fixture
def pane(user, library, tmp_path):
    library.import_files([write_case(tmp_path, name, f"{n}.json", **CASES[name]) for n, name in enumerate(CASES)])
    user.window.workspace.refresh(lambda: None)
    user.wait(lambda: user.state.timeline)
    user.press("Ctrl+2")
    return user.window.library_page.cases


def names(pane):
    return [case.name for case in pane.table.cases]


def cell(pane, name, column=Column.CASE):
    return pane.table.model().index(names(pane).index(name), column)


def select(pane, *chosen):
    for number, name in enumerate(chosen):
        keys = Qt.KeyboardModifier.ControlModifier if number else PLAIN
        QTest.mouseClick(pane.table.viewport(), LEFT, keys, pane.table.visualRect(cell(pane, name)).center())


def sort(user, pane, column):
    header = pane.table.horizontalHeader()
    user.click(header.viewport(), QPoint(header.sectionViewportPosition(column) + 30, 10))


def test_sorting_and_filtering(user, pane):
    assert names(pane) == list(CASES)[::-1]
    select(pane, "case 2")
    sort(user, pane, Column.DATE)
    assert names(pane) == ["early", "case 2", "case 10", "<b>unclear</b>"]
    sort(user, pane, Column.DATE)
    assert names(pane) == ["case 10", "case 2", "early", "<b>unclear</b>"]
    sort(user, pane, Column.CASE)
    assert names(pane)[1:3] == ["case 2", "case 10"]
    assert [case.name for case in pane.table.chosen()] == ["case 2"]
    pane.sort.menu().actions()[1 + Column.SURGEON].trigger()
    assert names(pane)[2:] == ["early", "<b>unclear</b>"]
    pane.sort.menu().actions()[1 + Column.CASE].trigger()
    tip = cell(pane, "<b>unclear</b>").data(Qt.ItemDataRole.ToolTipRole)
    assert QTextDocumentFragment.fromHtml(tip).toPlainText() == "<b>unclear</b>"

    user.click(pane.since)
    user.type("2024")
    assert names(pane) == ["case 2", "case 10"] and "1 without a clear date" in pane.summary.text()
    user.click(pane.clear)
    for choice, wanted in ((pane.surgeon, 2), (pane.tag, 2), (pane.procedure, 3)):
        choice.setFocus()
        user.press("Down")
        assert len(names(pane)) == wanted
        user.click(pane.clear)
    user.press("Ctrl+F")
    user.type("nobody")
    assert "No case fits" in texts(pane) and not pane.search.isEnabled()
    user.press("Esc")
    user.type("teach")
    user.press("Down", "Return")
    assert (user.state.page, user.state.case.name) == (Page.REVIEW, "case 10")


def test_a_guessed_strip_is_hatched(user, pane):
    def shades(name):
        box = pane.table.visualRect(cell(pane, name, Column.PHASES))
        line = pixels_of(pane.table.viewport().grab(box).toImage())[box.height() // 2 - 4, 14:40]
        return len({tuple(pixel) for pixel in line})

    user.wait(lambda: shades("case 2") > 1)
    assert shades("case 10") == 1


def test_several_cases_are_edited_removed_and_brought_back(user, pane, library):
    before = library.cases()
    select(pane, "case 2", "case 10")
    user.press("Ctrl+D")
    dialog = user.dialog()
    dialog.activateWindow()
    user.wait(dialog.isActiveWindow)
    user.type("3/4/2024")
    assert not dialog.buttons["Save"].isEnabled()
    user.press("Ctrl+A")
    user.type("2024-04-03")
    user.press("Tab", "Tab")
    user.type("talk")
    user.choose("Save")
    user.wait(lambda: cell(pane, "case 2", Column.DATE).data() == "2024-04-03")
    assert (library.case("case 10").tags, library.case("case 2").surgeon) == (("teaching", "talk"), "surgeon a")

    user.press("Del")
    assert "Remove 2 cases?" in texts(user.dialog())
    user.choose("Remove")
    user.wait(lambda: len(names(pane)) == 2)
    user.press("Ctrl+Z")
    user.wait(lambda: len(names(pane)) == 4)
    user.press("Ctrl+Z")
    user.wait(lambda: library.cases() == before)


def test_the_filtered_cases_are_searched_and_two_are_compared(user, pane):
    user.press("Ctrl+F")
    user.type("audit")
    user.click(pane.search)
    assert {user.state.cases[key].name for key in user.state.selection} == {"case 2", "case 10"}
    assert user.window.chat.question.hasFocus() and "these 2 cases" in user.window.chat.question.placeholderText()

    user.press("Ctrl+2")
    user.click(pane.clear)
    assert not pane.compare.isEnabled()
    select(pane, "early", "case 2")
    user.click(pane.compare)
    assert user.state.page == Page.COMPARE
    assert {user.state.cases[key].name for key in user.state.selection} == {"case 2", "early"}


def test_the_side_list_is_filtered(user, pane):
    user.press("Ctrl+1")
    side = user.window.case_list
    user.click(side.filter)
    user.type("teaching")
    assert side.view.model().rowCount() == 1 and user.state.case.name == "early"
    user.press("Return")
    assert user.state.case.name == "case 10"


def test_enter_opens_the_row_that_has_the_focus(user, pane):
    user.wait(pane.table.hasFocus)
    user.press("Return")
    assert (user.state.page, user.state.case.name) == (Page.REVIEW, names(pane)[0])
