"""Drives the window with the events that a user's mouse and keyboard would send."""

import json

import numpy as np
from PySide6.QtCore import QMimeData, QPointF, Qt, QUrl
from PySide6.QtGui import QDragEnterEvent, QDropEvent, QImage, QKeySequence
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QDialog, QFileDialog, QLabel, QLineEdit

from scrubline_desktop.widgets.dialogs import Dialog

LEFT, PLAIN = Qt.MouseButton.LeftButton, Qt.KeyboardModifier.NoModifier

LABELS = {
    "procedure": "laparoscopic cholecystectomy",
    "duration": 20,
    "phases": [
        {"start": 0, "end": 6, "label": "preparation"},
        {"start": 6, "end": 14, "label": "clipping and cutting"},
        {"start": 14, "end": 20, "label": "gallbladder dissection"},
    ],
    "actions": [
        {"start": 7, "end": 9, "subject": "clipper", "action": "clip", "object": "cystic duct"},
        {"start": 11, "end": 13, "subject": "scissors", "action": "cut", "object": "cystic duct"},
    ],
}


def write_case(folder, name="labelled", file="case.json", **fields):
    (folder / file).write_text(json.dumps({"case": name} | LABELS | fields))
    return folder / file


def pixels_of(image):
    image = image.convertToFormat(QImage.Format.Format_RGBX8888)
    return np.array(image.constBits()).reshape(image.height(), image.width(), 4)[..., :3]


def texts(widget):
    return [label.text() for label in widget.findChildren(QLabel) if label.isVisible() and label.text()]


class User:
    def __init__(self, qtbot, window):
        self.qtbot, self.window, self.state = qtbot, window, window.state

    def wait(self, condition, seconds=15):
        self.qtbot.waitUntil(lambda: bool(condition()), timeout=seconds * 1000)
        return condition()

    def activate(self):
        self.window.activateWindow()
        self.wait(lambda: QApplication.activeWindow() is self.window)

    def drop(self, *paths):
        data = QMimeData()
        data.setUrls([QUrl.fromLocalFile(str(path)) for path in paths])
        actions = Qt.DropAction.CopyAction | Qt.DropAction.MoveAction
        QApplication.sendEvent(self.window, QDragEnterEvent(QPointF(9, 99), actions, data, LEFT, PLAIN))
        drop = QDropEvent(QPointF(9, 99), actions, data, LEFT, PLAIN)
        QApplication.sendEvent(self.window, drop)
        assert drop.dropAction() == Qt.DropAction.CopyAction

    def open(self, path):
        """Drop one file, and pause at its start."""
        before = self.state.case
        self.drop(path)
        self.wait(lambda: self.state.case != before and self.state.timeline)
        self.state.set_playing(False)
        self.state.seek(0)
        return self.state.case

    def press(self, *keys):
        for key in keys:
            combination = QKeySequence(key)[0]
            QTest.keyClick(QApplication.focusWidget(), combination.key(), combination.keyboardModifiers())

    def type(self, text):
        QTest.keyClicks(QApplication.focusWidget(), text)

    def click(self, widget, at=None):
        assert widget.isVisible()
        QTest.mouseClick(widget, LEFT, PLAIN, at or widget.rect().center())

    def click_case(self, case, modifier=PLAIN):
        view = self.window.case_list.view
        at = view.visualRect(view.model().index(list(self.state.cases).index(case.id))).center()
        QTest.mouseClick(view.viewport(), LEFT, modifier, at)

    def dialog(self, kind=Dialog):
        dialog = self.wait(lambda: [one for one in self.window.findChildren(kind) if one.isVisible()])[0]
        if isinstance(dialog, QDialog):  # A menu is never the active window.
            dialog.activateWindow()
            self.wait(lambda: QApplication.activeWindow() is dialog)
        return dialog

    def choose(self, title):
        self.click(self.dialog().buttons[title])
        self.activate()

    def pick(self, path):
        dialog = self.dialog(QFileDialog)
        dialog.findChild(QLineEdit, "fileNameEdit").setText(str(path))
        dialog.accept()
        self.activate()

    def notice(self, words):
        return self.wait(lambda: [notice for notice in self.window.toasts.notices if words in notice.text])[0]

    def picture(self):
        """The pixels on screen, once they are those of the playhead."""
        player = self.window.player
        self.wait(lambda: player.picture and player.picture.covers(self.state.playhead_us))
        return pixels_of(player.picture.image)

    def ask(self, question):
        self.press("Ctrl+F")
        self.type(question)
        self.press("Return")
        return self.answered()

    def answered(self):
        """The latest exchange, once its answer is final."""
        exchange = self.window.chat.latest
        self.wait(lambda: not exchange.searching, 60)
        assert exchange.answer, exchange.note.text()
        return exchange
