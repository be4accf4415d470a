import csv
import json

import pytest
from PySide6.QtPdfWidgets import QPdfView
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QToolTip

from scrubline.domain.intervals import SECOND
from scrubline.domain.spans import Track
from scrubline_desktop.commands.documents import DocumentCommand
from scrubline_desktop.comparing.preview import Preview
from scrubline_desktop.state import Page
from tests.cases import labels
from tests.desktop.user import pixels_of, write_case
from tests.videos import read_number, write_video

SECOND_PHASES = labels((0, 2, "clipping and cutting"), (2, 14, "preparation"), (14, 20, "gallbladder packaging"))


@pytest.fixture
def page(user, video, tmp_path):
    write_video(tmp_path / "second.mp4", 200, rate=10, first_number=200)
    fields = {"phases": SECOND_PHASES, "surgeon": "Surgeon B", "date": "2026-01-01"}
    user.open(write_case(tmp_path, "earlier", "b.json", video="second.mp4", **fields))
    user.open(write_case(tmp_path, "Zzyzx", video=video.name, surgeon="Surgeon A", date="2026-02-01"))
    user.press("Ctrl+3")
    user.wait(lambda: user.window.compare_page.side_by_side.pairing.pair)
    return user.window.compare_page


def showing(user, view, *numbers):
    viewers = (view.first.viewer, view.second.viewer)
    user.wait(lambda: tuple(one.picture and read_number(pixels_of(one.picture.image)) for one in viewers) == numbers)


def pick(user, chooser, index):
    chooser.setFocus()
    while chooser.currentIndex() != index:
        user.press("Down" if chooser.currentIndex() < index else "Up")
    user.window.compare_page.setFocus()


def open_charts(user, page):
    user.click(page.tabs, page.tabs.tabRect(1).center())
    user.wait(lambda: page.charts.against.heading.text())
    return page.charts


def test_both_cases_go_to_the_same_point_of_the_same_phase(user, page):
    view = page.side_by_side
    showing(user, view, 0, 220)
    user.press("Right")
    showing(user, view, 50, 320)
    pick(user, view.phases, 1)
    showing(user, view, 60, 200)
    user.press("Down")
    assert "gallbladder dissection" in view.second.viewer.heading.text()
    user.click(view.strips, view.strips.point_at(1, 8_100_000).toPoint())
    showing(user, view, 30, 280 + (view.pairing.second_us >= 8_100_000))
    user.click(view.strips, view.strips.point_at(1, 16_050_000).toPoint())
    showing(user, view, 30, 360)
    assert "Only in this case" in view.second.remark.text()
    user.click(view.swap)
    user.wait(lambda: view.pairing.pair and view.pairing.pair.second.case.name == "Zzyzx")
    assert user.state.case.name == "earlier"


def test_the_quicker_case_waits_at_the_end_of_the_phase(user, page):
    view = page.side_by_side
    user.press("Down", "]", "]", "Space")
    user.wait(lambda: view.pairing.waiting)
    user.press("Space")
    assert 8 * SECOND <= user.state.playhead_us < 14 * SECOND
    showing(user, view, user.state.playhead_us * 10 // SECOND, 219)


def test_a_lone_case_and_cases_without_video_or_phases(user, tmp_path):
    first = user.open(write_case(tmp_path))
    user.press("Ctrl+3")
    page = user.window.compare_page
    user.wait(lambda: "Nothing to compare" in page.side_by_side.second.viewer.heading.text())
    assert "No other case" in open_charts(user, page).over_time.empty.text()
    user.open(write_case(tmp_path, "between", "b.json"))
    last = user.open(write_case(tmp_path, "bare", "c.json", phases=[], procedure=""))
    user.state.show_page(Page.REVIEW)
    user.state.select([first.id, last.id])
    user.press("Ctrl+3")
    user.click(page.tabs, page.tabs.tabRect(0).center())
    user.wait(lambda: "by the clock" in page.side_by_side.second.remark.text())
    assert page.side_by_side.pairing.pair.second.case == first
    assert page.side_by_side.second.viewer.heading.text() == "No video"


def test_charts_give_values_and_open_cases(user, page):
    charts = open_charts(user, page)
    assert charts.against.heading.text() == "Against 1 other case"
    user.click(charts.bars, charts.bars.row_box(0).center().toPoint())
    user.wait(lambda: [point.time_us for point in charts.trend.points] == [12 * SECOND, 6 * SECOND])
    pick(user, charts.surgeons, 1)
    user.wait(lambda: "by this surgeon" in charts.over_time.empty.text())
    pick(user, charts.surgeons, 0)
    user.click(charts.tracks[Track.ACTIONS])
    user.wait(lambda: [figure.name for figure in charts.bars.comparison.figures] == ["clipper", "scissors"])
    assert "lower bounds" in charts.against.note.text()
    user.click(charts.tracks[Track.PHASES])
    user.wait(lambda: charts.trend.points)
    QTest.mouseMove(charts.trend, charts.trend.point_at(0).toPoint())
    user.wait(lambda: "earlier" in QToolTip.text() and "0:20" in QToolTip.text())
    user.click(charts.trend, charts.trend.point_at(0).toPoint())
    assert (user.state.case.name, user.state.page) == ("earlier", Page.REVIEW)


def save(user, preview, path):
    user.wait(preview.save_button.isEnabled)
    user.click(preview.save_button)
    user.pick(path)
    user.notice(path.name)


def test_a_document_is_previewed_and_its_ticks_are_not_remembered(user, page, tmp_path):
    user.press("Ctrl+E")
    preview = user.dialog(Preview)
    assert b"Zzyzx" not in user.wait(lambda: preview.document)
    user.click(preview.identified)
    user.wait(lambda: b"Zzyzx" in preview.document)
    save(user, preview, tmp_path / "named.json")
    assert json.loads((tmp_path / "named.json").read_text())["video"] == "first.mp4"
    user.press("Ctrl+E")
    preview = user.dialog(Preview)
    assert not preview.identified.isChecked()
    user.click(preview.tabs, preview.tabs.tabRect(2).center())
    save(user, preview, tmp_path / "captions.vtt")
    assert "Preparation." in (tmp_path / "captions.vtt").read_text()


def test_a_report_and_the_times_of_many_cases(user, tmp_path):
    user.open(write_case(tmp_path, "one"))
    user.open(write_case(tmp_path, "two", "b.json"))
    user.press("Ctrl+Shift+E")
    preview = user.dialog(Preview)
    user.wait(preview.pdf.pageCount)
    assert "Clipping and cutting" in preview.pdf.getAllText(0).text()
    shown = preview.document
    save(user, preview, tmp_path / "report.pdf")
    assert (tmp_path / "report.pdf").read_bytes() == shown
    user.window.commands[DocumentCommand.TIMES].trigger()
    save(user, user.dialog(Preview), tmp_path / "times.csv")
    rows = csv.DictReader((tmp_path / "times.csv").read_text("utf-8-sig").splitlines())
    assert [row["phase: preparation"] for row in rows] == ["6", "6"]


def test_a_report_is_read_by_keyboard_and_is_not_made_twice(user, tmp_path):
    user.open(write_case(tmp_path))
    user.press("Ctrl+Shift+E")
    preview = user.dialog(Preview)
    report, bar = user.wait(lambda: preview.document), preview.findChild(QPdfView).verticalScrollBar()
    user.wait(bar.maximum)
    user.press("PgDown")
    assert bar.value()
    user.click(preview.tabs, preview.tabs.tabRect(1).center())
    user.click(preview.tabs, preview.tabs.tabRect(0).center())
    assert preview.document is report


def test_a_report_says_how_far_the_check_of_its_stills_has_come(user, video, models, tmp_path):
    user.open(write_case(tmp_path, video=video.name))
    user.press("Ctrl+Shift+E")
    preview = user.dialog(Preview)
    user.wait(lambda: "%" in preview.message.text(), 60)
    user.press("Esc")
