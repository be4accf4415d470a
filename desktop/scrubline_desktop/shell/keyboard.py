"""Keeping the window's plain keys quiet while the user types."""

from __future__ import annotations

from PySide6.QtCore import Qt
from PySide6.QtGui import QKeyEvent
from PySide6.QtWidgets import QAbstractSpinBox, QApplication, QComboBox, QLineEdit, QPlainTextEdit, QTextEdit

_FIELDS = (QLineEdit, QPlainTextEdit, QTextEdit, QAbstractSpinBox, QComboBox)
_COMMAND_MODIFIERS = Qt.KeyboardModifier.ControlModifier | Qt.KeyboardModifier.MetaModifier
_COMMAND_KEYS = (Qt.Key.Key_Escape, Qt.Key.Key_F1, Qt.Key.Key_F11)


def is_typing(event: QKeyEvent) -> bool:
    """A field claims letters by itself, but would lose Enter, Up and the like to the window's shortcuts."""
    commands = event.modifiers() & _COMMAND_MODIFIERS or event.key() in _COMMAND_KEYS
    opens_menu = event.modifiers() & Qt.KeyboardModifier.AltModifier and Qt.Key.Key_A <= event.key() <= Qt.Key.Key_Z
    return isinstance(QApplication.focusWidget(), _FIELDS) and not commands and not opens_menu
