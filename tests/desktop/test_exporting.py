import cv2
import pytest
from PySide6.QtCore import QPoint
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QFileDialog, QLineEdit

from scrubline.domain.collection import Excerpt
from scrubline.domain.intervals import SECOND
from scrubline_desktop.exporting.dialog import ExportDialog
from tests.desktop.user import LEFT, PLAIN, pixels_of
from tests.library.test_exports import add, decode, numbers
from tests.videos import read_number


def open_video(user, library, path):
    case = add(library, path)
    user.window.workspace.refresh(lambda: None)
    user.wait(lambda: user.state.timeline)
    return case


def opened(user):
    dialog = user.dialog(ExportDialog)
    dialog.activateWindow()
    user.wait(lambda: QApplication.activeWindow() is dialog)
    return dialog


def as_recorded(user):
    dialog = opened(user)
    assert not dialog.as_recorded.isChecked() and not dialog.save.isEnabled()
    user.click(dialog.as_recorded, QPoint(8, dialog.as_recorded.height() // 2))
    user.wait(lambda: dialog.preview.picture)
    return dialog


def save(user, dialog, path):
    user.click(dialog.save)
    picker = user.dialog(QFileDialog)
    field = picker.findChild(QLineEdit, "fileNameEdit")
    suggested = field.text()
    field.setText(str(path))
    picker.accept()
    user.notice(path.name)
    user.activate()
    return suggested


def test_a_clip_is_previewed_trimmed_and_saved(user, library, video, tmp_path):
    open_video(user, library, video)
    user.state.set_marks((2 * SECOND, 9 * SECOND))
    user.press("Ctrl+Shift+S")
    dialog = as_recorded(user)
    assert read_number(pixels_of(dialog.preview.picture.image)) == 20

    user.click(dialog.end)
    user.press("Ctrl+A")
    user.type("soon")
    assert not dialog.save.isEnabled()
    user.press("Return")
    assert "not a time" in dialog.problem.text()
    user.click(dialog.end)
    user.press("Ctrl+A")
    user.type("2.5")
    user.press("Return")
    user.wait(lambda: dialog.preview.picture)
    user.press("Space")
    user.wait(lambda: read_number(pixels_of(dialog.preview.picture.image)) == 24)
    assert save(user, dialog, tmp_path / "out.mp4") == "clip-0-02.mp4"
    assert numbers(tmp_path / "out.mp4") == [20, 21, 22, 23, 24]

    user.press("Ctrl+Shift+S")
    assert not opened(user).as_recorded.isChecked()
    user.press("Esc")


def test_boxes_are_drawn_and_removed_and_the_still_is_what_was_shown(user, library, video, tmp_path):
    open_video(user, library, video)
    user.press("Ctrl+S")
    dialog = as_recorded(user)
    canvas, place = dialog.canvas, dialog.canvas.picture_place().toRect()
    QTest.mousePress(canvas, LEFT, PLAIN, place.center())
    QTest.mouseMove(canvas, place.bottomRight() + QPoint(9, 9))
    QTest.mouseRelease(canvas, LEFT, PLAIN, place.bottomRight())
    user.click(dialog.add_box)
    user.press("Left", "Shift+Down")
    assert canvas.boxes[1] == pytest.approx((0.39, 0.49, 0.59, 0.6))
    user.press("Del")
    assert canvas.boxes == [pytest.approx((0.5, 0.5, 1, 1), abs=0.01)]
    user.wait(lambda: (pixels_of(dialog.preview.picture.image)[[52, 90], [55, 120], 0] > 0).tolist() == [True, False])
    shown = pixels_of(dialog.preview.picture.image)
    save(user, dialog, tmp_path / "out.png")
    assert (cv2.imread(tmp_path / "out.png", cv2.IMREAD_COLOR_RGB) == shown).all()


def test_a_reel_hides_what_is_outside_the_body(user, library, shared, models, tmp_path):
    case = open_video(user, library, shared / "footage" / "footage-03.mp4")
    user.window.exporting.save_reel([Excerpt(case.id, start * SECOND, (start + 2) * SECOND) for start in (400, 624)])
    dialog = opened(user)
    user.wait(dialog.save.isEnabled, 90)
    assert "outside the body at 2.0\u20134.0 s" in dialog.findings.text()
    user.click(dialog.transport.strip, QPoint(dialog.transport.strip.width() - 20, 15))
    user.wait(lambda: dialog.preview.picture and not pixels_of(dialog.preview.picture.image).any())
    assert save(user, dialog, tmp_path / "out.mp4") == "reel.mp4"
    assert [pixels.max() > 10 for _, pixels in decode(tmp_path / "out.mp4")] == [True, False]


def test_what_cannot_be_previewed_cannot_be_saved_until_it_can(user, library, video, tmp_path):
    open_video(user, library, video)
    user.state.set_marks((2 * SECOND, 9 * SECOND))
    user.press("Ctrl+Shift+S")
    dialog = as_recorded(user)
    screening, content = dialog.preview.screening, video.read_bytes()
    dialog.preview.close()
    video.write_bytes(b"")
    dialog.preview.set_screening(screening)
    user.wait(dialog.problem.isVisible)
    assert not dialog.save.isEnabled()
    video.write_bytes(content)
    user.wait(lambda: dialog.save.isEnabled() and dialog.preview.picture)
    assert not dialog.problem.isVisible()
    user.press("Esc")


def test_saving_starts_where_the_last_export_went_and_not_among_the_recordings(user, library, video, tmp_path):
    open_video(user, library, video)
    (slides := tmp_path / "slides").mkdir()
    user.press("Ctrl+S")
    save(user, as_recorded(user), slides / "one.png")
    user.press("Ctrl+O")
    picker = user.dialog(QFileDialog)
    picker.setDirectory(str(video.parent))
    picker.reject()
    user.activate()
    user.press("Ctrl+S")
    user.click(as_recorded(user).save)
    assert user.dialog(QFileDialog).directory().path() == str(slides)
