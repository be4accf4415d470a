"""Keeping the window's plain keys quiet while the user types, or holds one down."""

from __future__ import annotations

from PySide6.QtCore import Qt
from PySide6.QtGui import QKeyEvent
from PySide6.QtWidgets import QAbstractSpinBox, QApplication, QComboBox, QLineEdit, QPlainTextEdit, QTextEdit

_FIELDS = (QLineEdit, QPlainTextEdit, QTextEdit, QAbstractSpinBox, QComboBox)
_COMMAND_MODIFIERS = Qt.KeyboardModifier.ControlModifier | Qt.KeyboardModifier.MetaModifier
_COMMAND_KEYS = (Qt.Key.Key_Escape, Qt.Key.Key_F1, Qt.Key.Key_F11)
_MOVING_KEYS = (Qt.Key.Key_Left, Qt.Key.Key_Right, Qt.Key.Key_Comma, Qt.Key.Key_Period)
_AT_ONCE_MS = 5


def is_typing(event: QKeyEvent) -> bool:
    """A field claims letters by itself, but would lose Enter, Up and the like to the window's shortcuts."""
    commands = event.modifiers() & _COMMAND_MODIFIERS or event.key() in _COMMAND_KEYS
    opens_menu = event.modifiers() & Qt.KeyboardModifier.AltModifier and Qt.Key.Key_A <= event.key() <= Qt.Key.Key_Z
    return isinstance(QApplication.focusWidget(), _FIELDS) and not commands and not opens_menu


class HeldKeys:
    """Qt does not mark every repeat of a held key on X11, where one is a release and a press at the same instant."""

    def __init__(self) -> None:
        self._released = (0, 0)

    def note_release(self, event: QKeyEvent) -> None:
        self._released = event.key(), event.timestamp()

    def repeats(self, event: QKeyEvent) -> bool:
        """Keys that move through a video are meant to be held, so they never count."""
        key, at_ms = self._released
        at_once = key == event.key() and at_ms > 0 and event.timestamp() - at_ms <= _AT_ONCE_MS
        return (event.isAutoRepeat() or at_once) and event.key() not in _MOVING_KEYS
